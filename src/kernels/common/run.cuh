#pragma once

#include <cuda_runtime.h>

namespace hyla::kernels {

/// Consecutive values that move in one access.
template <typename T, int Size>
struct alignas(sizeof(T) * Size) Run {
  T values[Size];
};

/// A complex number too moves in one access, where the compiler cannot see that it is aligned.
template <typename T>
__device__ __forceinline__ T load_whole(const T* entry) {
  return reinterpret_cast<const Run<T, 1>*>(entry)->values[0];
}

}  // namespace hyla::kernels
