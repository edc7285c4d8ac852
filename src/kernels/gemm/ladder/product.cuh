// What every rung is given, and how a block finds its part of it.
#pragma once

#include <cuda_runtime.h>

#include "core/matrix.hpp"

namespace hyla::kernels::ladder {

/// C = alpha A B + beta C, with C column-major.
struct Product {
  float alpha;
  Matrix<const float> a;
  Matrix<const float> b;
  float beta;
  Matrix<float> c;

  /// The product that starts at this block's `size` by `size` tile of C.
  [[nodiscard]] __device__ Product for_this_block(int size) const {
    const auto down = static_cast<unsigned>(ceil_div(c.rows, size));
    const Index row = Index{blockIdx.x % down} * size;
    const Index col = Index{blockIdx.x / down} * size;
    return {alpha, a.from(row, 0), b.from(0, col), beta, c.from(row, col)};
  }

  /// Writes entry (i, j), if C has one, given that entry of A B.
  __device__ void finish(int i, int j, float sum) const {
    if (i < c.rows && j < c.cols) {
      c(i, j) = beta == 0 ? alpha * sum : alpha * sum + beta * c(i, j);
    }
  }
};

}  // namespace hyla::kernels::ladder
