// A⁻¹ = L⁻ᴴ L⁻¹, in place and in LAPACK's two steps.
#include "lapack/cholesky/potri.hpp"

#include <algorithm>

#include "blas/derived.hpp"
#include "blas/level3.hpp"
#include "blas/partition.hpp"
#include "blas/square_scratch.hpp"
#include "kernels/elementwise/elementwise.hpp"
#include "lapack/common/trtri.hpp"

namespace hyla::lapack {
namespace {

using runtime::Queue;

constexpr Index widest_block = 512;

/// L = the lower triangle of Lᴴ L, like lauum. It halves the triangle until its diagonal blocks
/// fit in `room`, where they are ordinary matrices.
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
Index potri(Queue& queue, Matrix<T> l) {
  if (l.empty()) {
    return 0;
  }
  const blas::SquareScratch<T> room(queue, std::min(l.rows, widest_block));
  const Index info = trtri(queue, Diag::non_unit, l);
  if (info == 0) {
    square(queue, l, room.matrix());
  }
  return info;
}

#define HYLA_INSTANTIATE(T) template Index potri(Queue&, Matrix<T>);
HYLA_FOR_EACH_PRECISION(HYLA_INSTANTIATE)

}  // namespace hyla::lapack
