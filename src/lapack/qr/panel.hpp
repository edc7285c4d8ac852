#pragma once

#include "blas/level3.hpp"
#include "kernels/blocks/geqrf_panel.hpp"
#include "lapack/common/look_ahead.hpp"
#include "lapack/qr/reflectors.hpp"

namespace hyla::lapack {

/// Factors a panel by halving its columns. Its reflectors are left as an ordinary matrix, and the
/// triangle that belongs in their place goes to `r`.
template <typename T>
struct PanelQr {
  runtime::Queue& queue;
  kernels::GeqrfPanel<T>& leaves;
  Matrix<T> a;
  Vector<T> tau;
  Matrix<T> r;
  Matrix<T> room;

  void factor(Columns part) const {
    constexpr Index leaf = kernels::GeqrfPanel<T>::width;
    if (part.size() <= leaf) {
      leaves.factor(a.col_range(part.first, part.size()), part.first,
                    tau.part(part.first, part.size()), r.col_range(part.first, part.size()));
      return;
    }
    const Index half = round_up(part.size() / 2, leaf);
    const Matrix<T> both = a.from(part.first, part.first).col_range(0, part.size());
    factor({part.first, part.first + half});
    const Matrix<T> w = coefficients<T>(queue, both, tau.part(part.first, half), room);
    blas::gemm(queue, T{-1}, both.col_range(0, half), w, T{1}, both.from(0, half));
    factor({part.first + half, part.end});
  }
};

}  // namespace hyla::lapack
