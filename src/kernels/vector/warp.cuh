#pragma once

#include <cuda_runtime.h>

namespace hyla::kernels {

constexpr int warp_lanes = 32;
constexpr unsigned whole_warp = 0xffffffffU;

/// Sums over the lanes whose numbers differ only in the bits from `low` up to, but not including,
/// `high`, both powers of two. Each of those lanes gets the same result.
template <typename T>
__device__ __forceinline__ T warp_sum(T value, int low = 1, int high = warp_lanes) {
#pragma unroll
  for (int bit = 1; bit < warp_lanes; bit *= 2) {
    if (low <= bit && bit < high) {
      value += __shfl_xor_sync(whole_warp, value, bit);
    }
  }
  return value;
}

}  // namespace hyla::kernels
