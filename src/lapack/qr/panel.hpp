#pragma once

#include "blas/level3.hpp"
#include "kernels/blocks/geqrf_panel.hpp"
#include "lapack/qr/reflectors.hpp"

namespace hyla::lapack {

/// Factors a panel from column `first` on, by halving those columns. Its reflectors are left as an
/// ordinary matrix, and the triangle that belongs in their place goes to `r`.
template <typename T>
void factor_panel(runtime::Queue& queue, kernels::GeqrfPanel<T>& leaves, Matrix<T> a, Vector<T> tau,
                  Matrix<T> r, Matrix<T> room, Index first = 0) {
  constexpr Index leaf = kernels::GeqrfPanel<T>::width;
  const Index cols = a.cols - first;
  if (cols <= leaf) {
    leaves.factor(a.from(0, first), first, tau.part(first, cols), r.col_range(first, cols));
    return;
  }
  const Index half = round_up(cols / 2, leaf);
  const Matrix<T> both = a.from(first, first);
  // A₁ = Q R₁₁
  factor_panel(queue, leaves, a.col_range(0, first + half), tau, r, room, first);
  // A₂ = Qᴴ A₂ = A₂ − V W
  const Matrix<T> w = coefficients<T>(queue, both, tau.part(first, half), room);
  blas::gemm(queue, T{-1}, both.col_range(0, half), w, T{1}, both.from(0, half));
  factor_panel(queue, leaves, a, tau, r, room, first + half);
}

}  // namespace hyla::lapack
