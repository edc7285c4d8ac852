// What follows from a few factored columns, for the others of their strip.
#pragma once

#include "core/matrix.hpp"
#include "kernels/common/arithmetic.cuh"
#include "kernels/common/run.cuh"
#include "kernels/common/swaps.cuh"
#include "kernels/common/warp.cuh"

namespace hyla::kernels {

/// The top square of `cols` factored columns, and their exchanges. Every block has a copy.
template <typename T, int Width>
struct Factored {
  T top[Width][Width + 1];  // by rows
  Swap swaps[Width];

  /// Makes the exchanges in a strip's other columns, and solves for U in those on the right. Each
  /// of `warps` takes a column at a time, with an exchange to a lane.
  __device__ void apply(Matrix<T> strip, int first, int cols, int warp, int warps) const {
    const int lane = static_cast<int>(threadIdx.x % warp_size);
    if (warp >= strip.cols - cols) {
      return;
    }
    const int upper = min(lane, cols - 1);
    const int lower = swaps[upper].other;
    const int upper_source = source_of(upper, swaps, cols);
    const int lower_source = source_of(lower, swaps, cols);
#pragma unroll 1
    for (int other = warp; other < strip.cols - cols; other += warps) {
      const Vector<T> column = strip.column(other < first ? other : other + cols);
      T entry = load_whole(&column[upper_source]);
      const T displaced = load_whole(&column[lower_source]);
      __syncwarp();
      if (lane < cols && lower >= cols) {
        column[lower] = displaced;  // a row that is named twice gets the same from both
      }
      const int steps = other < first ? 0 : cols - 1;
#pragma unroll 4
      for (int k = 0; k < steps; ++k) {
        const T solved = multiply_add(-top[upper][k], shuffle(entry, k), entry);
        entry = lane > k ? solved : entry;
      }
      if (lane < cols) {
        column[upper] = entry;
      }
    }
  }
};

}  // namespace hyla::kernels
