// A⁻¹ = L⁻ᴴ L⁻¹, in place and in LAPACK's two steps. Each step halves the triangle until its
// diagonal blocks fit in a small workspace, where they are treated as ordinary matrices.
#include "lapack/cholesky/potri.hpp"

#include <algorithm>

#include "blas/derived.hpp"
#include "blas/level3.hpp"
#include "blas/partition.hpp"
#include "blas/square_scratch.hpp"
#include "kernels/elementwise/elementwise.hpp"
#include "kernels/elementwise/fold.hpp"
#include "kernels/elementwise/identity.hpp"
#include "lapack/common/read_back.hpp"

namespace hyla::lapack {
namespace {

using runtime::Queue;

constexpr Index widest_block = 512;

/// L = L⁻¹, like trtri.
template <typename T>
void invert(Queue& queue, Matrix<T> l, Matrix<T> room) {
  if (l.rows <= room.rows) {
    const Matrix<T> inverse = room.block(0, 0, l.rows, l.rows);
    kernels::set_identity(queue, inverse);
    blas::trsm(queue, Uplo::lower, Diag::non_unit, T{1}, l, inverse);
    kernels::copy<T>(queue, inverse, l, Fill::lower);
    return;
  }
  const auto [l11, l21, l12, l22] = blas::quarter(l, room.rows);
  // L₂₁ = −L₂₂⁻¹ L₂₁ L₁₁⁻¹
  blas::trsm(queue, Uplo::upper, Diag::non_unit, T{-1}, l11.t(), l21.t());
  blas::trsm(queue, Uplo::lower, Diag::non_unit, T{1}, l22, l21);
  invert(queue, l11, room);
  invert(queue, l22, room);
}

/// L = the lower triangle of Lᴴ L, like lauum.
template <typename T>
void square(Queue& queue, Matrix<T> l, Matrix<T> room) {
  if (l.rows <= room.rows) {
    const Matrix<T> padded = room.block(0, 0, l.rows, l.rows);
    kernels::scale(queue, T{0}, padded, Fill::upper);
    kernels::copy<T>(queue, l, padded, Fill::lower);
    blas::syrk(queue, Symmetry::hermitian, Uplo::lower, T{1}, padded.h(), T{0}, l);
    return;
  }
  const auto [l11, l21, l12, l22] = blas::quarter(l, room.rows);
  // L₁₁ = L₁₁ᴴ L₁₁ + L₂₁ᴴ L₂₁
  square(queue, l11, room);
  blas::syrk(queue, Symmetry::hermitian, Uplo::lower, T{1}, l21.h(), T{1}, l11);
  // L₂₁ = L₂₂ᴴ L₂₁
  blas::trmm(queue, Uplo::upper, Diag::non_unit, T{1}, l22.h(), l21);
  square(queue, l22, room);
}

}  // namespace

template <typename T>
Index first_zero_pivot(Queue& queue, Matrix<const T> factor) {
  const auto find = [&](Index* result) { kernels::find_zero(queue, factor.diagonal(), result); };
  const Index position = read_back<Index>(queue, 1, find).front();
  return position < factor.rows ? position + 1 : 0;
}

template <typename T>
Index potri(Queue& queue, Matrix<T> l) {
  const Index info = first_zero_pivot<T>(queue, l);
  if (info == 0 && !l.empty()) {
    const blas::SquareScratch<T> room(queue, std::min(l.rows, widest_block));
    invert(queue, l, room.matrix());
    square(queue, l, room.matrix());
  }
  return info;
}

#define HYLA_INSTANTIATE(T)                                 \
  template Index first_zero_pivot(Queue&, Matrix<const T>); \
  template Index potri(Queue&, Matrix<T>);
HYLA_FOR_EACH_PRECISION(HYLA_INSTANTIATE)

}  // namespace hyla::lapack
