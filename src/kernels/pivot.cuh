#pragma once

#include <cuda_runtime.h>

#include <limits>

namespace hyla::kernels {

/// Substitution multiplies by the reciprocals of its pivots, which keeps division off its critical
/// path. That is sound only if pivot and reciprocal are both normal numbers; otherwise it divides.
template <typename T>
__device__ __forceinline__ bool has_reciprocal(T pivot) {
  constexpr T least = std::numeric_limits<T>::min();
  return fabs(pivot) >= least && fabs(pivot) <= 1 / least;
}

}  // namespace hyla::kernels
