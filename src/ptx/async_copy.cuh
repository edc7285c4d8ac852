// cp.async: copies from global to shared memory that bypass the registers. Before sm_80 they are
// ordinary loads and stores.
#pragma once

#include "ptx/shared.cuh"

namespace hyla::ptx {

/// Starts a copy of `Bytes` (4, 8 or 16) between addresses aligned to that. Only the first
/// `valid_bytes`, a multiple of 4, are read; the rest become zeros.
template <int Bytes>
__device__ __forceinline__ void copy_async(void* shared, const void* global,
                                           int valid_bytes = Bytes) {
#if __CUDA_ARCH__ >= 800
  if constexpr (Bytes == 16) {
    asm volatile("cp.async.cg.shared.global [%0], [%1], 16, %2;" ::"r"(shared_address(shared)),
                 "l"(global), "r"(valid_bytes));
  } else {
    asm volatile("cp.async.ca.shared.global [%0], [%1], %2, %3;" ::"r"(shared_address(shared)),
                 "l"(global), "n"(Bytes), "r"(valid_bytes));
  }
#else
#pragma unroll
  for (int word = 0; word < Bytes / 4; ++word) {
    static_cast<int*>(shared)[word] =
        4 * word < valid_bytes ? static_cast<const int*>(global)[word] : 0;
  }
#endif
}

/// Closes this thread's current group of copies.
__device__ __forceinline__ void commit_copies() {
#if __CUDA_ARCH__ >= 800
  asm volatile("cp.async.commit_group;" ::: "memory");
#endif
}

/// Waits until all but the newest `Pending` of this thread's groups have landed.
template <int Pending>
__device__ __forceinline__ void wait_for_copies() {
#if __CUDA_ARCH__ >= 800
  asm volatile("cp.async.wait_group %0;" ::"n"(Pending) : "memory");
#endif
}

/// Asks for the cache line at `global` to be brought into L2.
__device__ __forceinline__ void prefetch(const void* global) {
  asm volatile("prefetch.global.L2 [%0];" ::"l"(global));
}

}  // namespace hyla::ptx
