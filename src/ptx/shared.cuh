#pragma once

#include <cuda_runtime.h>

#include <cstdint>

namespace hyla::ptx {

/// The block's dynamic shared memory, 128-byte aligned. Kernels use no other kind.
template <typename T>
__device__ __forceinline__ T* shared_memory() {
  extern __shared__ __align__(128) unsigned char block_shared[];
  return reinterpret_cast<T*>(block_shared);
}

__device__ __forceinline__ std::uint32_t shared_address(const void* pointer) {
  return static_cast<std::uint32_t>(__cvta_generic_to_shared(pointer));
}

}  // namespace hyla::ptx
