// A list of row exchanges, seen as the one permutation that it amounts to.
#pragma once

#include <cuda_runtime.h>

#include "core/matrix.hpp"

namespace hyla::kernels {

struct alignas(8) Swap {
  int one;
  int other;
};

/// LAPACK's pivots for the rows from `first` on, in the order in which they are to be made. One
/// that names none of the `rows` exchanges nothing.
struct SwapList {
  Vector<const int> pivots;
  int first;
  Index rows;
  bool backwards;

  [[nodiscard]] __device__ int size() const { return static_cast<int>(pivots.size); }

  __device__ Swap operator[](int turn) const {
    const int i = backwards ? size() - 1 - turn : turn;
    const int named = pivots[i];
    return {first + i, 1 <= named && named <= rows ? named - 1 : first + i};
  }
};

/// The row whose contents end in `row`.
__device__ inline int source_of(int row, const Swap* swaps, int count) {
#pragma unroll 8
  for (int i = count - 1; i >= 0; --i) {
    const Swap swap = swaps[i];
    row = row == swap.one ? swap.other : row == swap.other ? swap.one : row;
  }
  return row;
}

}  // namespace hyla::kernels
