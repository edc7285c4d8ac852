#include "lapack/common/trtri.hpp"

#include <algorithm>

#include "blas/derived.hpp"
#include "blas/level3.hpp"
#include "blas/partition.hpp"
#include "blas/square_scratch.hpp"
#include "kernels/elementwise/elementwise.hpp"
#include "kernels/elementwise/scan.hpp"
#include "lapack/common/read_back.hpp"

namespace hyla::lapack {
namespace {

using runtime::Queue;

constexpr Index widest_block = 512;

/// Halves the triangle until its diagonal blocks fit in `room`, where they are ordinary matrices.
template <typename T>
void invert(Queue& queue, Diag diag, Matrix<T> l, Matrix<T> room) {
  if (l.rows <= room.rows) {
    const Matrix<T> inverse = room.block(0, 0, l.rows, l.rows);
    const Index top = diag == Diag::unit ? 1 : 0;
    kernels::set_identity(queue, inverse);
    blas::trsm(queue, Uplo::lower, diag, T{1}, l, inverse);
    kernels::copy<T>(queue, inverse.from(top, 0), l.from(top, 0), Fill::lower);
    return;
  }
  const auto [l11, l21, l12, l22] = blas::quarter(l, room.rows);
  invert(queue, diag, l11, room);
  // X₂₁ = −L₂₂⁻¹ L₂₁ X₁₁. Multiplying by the computed X₁₁ keeps L X − I small at any condition
  // number, which a solve with L₁₁ would not.
  blas::trmm(queue, Uplo::upper, diag, T{-1}, l11.t(), l21.t());
  blas::trsm(queue, Uplo::lower, diag, T{1}, l22, l21);
  invert(queue, diag, l22, room);
}

}  // namespace

template <typename T>
Index first_zero_pivot(Queue& queue, Matrix<const T> factor) {
  const auto find = [&](kernels::Finding* finding) {
    runtime::zero(queue.stream(), finding, sizeof *finding);
    kernels::scan(queue, kernels::Flaw::zero, factor.diagonal(), finding);
  };
  const auto position = kernels::position_of(read_back<kernels::Finding>(queue, 1, find).front());
  return position ? *position + 1 : 0;
}

template <typename T>
Index trtri(Queue& queue, Diag diag, Matrix<T> l) {
  const Index info = diag == Diag::unit ? 0 : first_zero_pivot<T>(queue, l);
  if (info == 0 && !l.empty()) {
    const blas::SquareScratch<T> room(queue, std::min(l.rows, widest_block));
    invert(queue, diag, l, room.matrix());
  }
  return info;
}

#define HYLA_INSTANTIATE(T)                                 \
  template Index first_zero_pivot(Queue&, Matrix<const T>); \
  template Index trtri(Queue&, Diag, Matrix<T>);
HYLA_FOR_EACH_PRECISION(HYLA_INSTANTIATE)

}  // namespace hyla::lapack
