#pragma once

#include <cuda_runtime.h>

#include <cstdint>

namespace hyla::ptx {

/// Gives every lane of a whole warp the largest of their values: one instruction from sm_80 on.
__device__ __forceinline__ std::uint32_t warp_max(std::uint32_t value) {
#if __CUDA_ARCH__ >= 800
  return __reduce_max_sync(~0U, value);
#else
#pragma unroll
  for (int bit = 1; bit < 32; bit *= 2) {
    value = max(value, __shfl_xor_sync(~0U, value, bit));
  }
  return value;
#endif
}

}  // namespace hyla::ptx
