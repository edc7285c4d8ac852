#include "lapack/qr/apply_q.hpp"

#include <optional>

#include "kernels/elementwise/elementwise.hpp"
#include "lapack/common/temporary.hpp"
#include "lapack/qr/reflectors.hpp"

namespace hyla::lapack {
namespace {

/// Makes some columns those of the identity.
template <typename T>
void set_unit_columns(runtime::Queue& queue, Matrix<T> a, Index first, Index cols) {
  kernels::scale(queue, T{0}, a.block(0, first, first, cols));
  kernels::set_identity(queue, a.from(first, first).col_range(0, cols));
}

}  // namespace

// From the last block to the first, so that each finds the identity in all that is before it.
template <typename T>
void ungqr(runtime::Queue& queue, Matrix<T> a, VectorIn<T> tau) {
  set_unit_columns(queue, a, tau.size, a.cols - tau.size);
  if (tau.size == 0) {
    return;
  }
  StoredReflectors<T> block(queue, a, tau, a.cols);
  for (Index end = tau.size; end > 0;) {
    const Index first = round_up(end, block.width) - block.width;
    block.load(first);
    set_unit_columns(queue, a, first, end - first);
    block.apply(false, a.from(first, first));
    end = first;
  }
}

template <typename T>
void unmqr(runtime::Queue& queue, Op op, In<T> qr, VectorIn<T> tau, Matrix<T> c) {
  if (tau.size == 0 || c.empty()) {
    return;
  }
  StoredReflectors<T> block(queue, qr.conj_if(op == Op::transpose), tau, c.cols);
  const Index blocks = ceil_div(tau.size, block.width);
  for (Index turn = 0; turn < blocks; ++turn) {
    const Index first = (op == Op::none ? blocks - 1 - turn : turn) * block.width;
    block.load(first);
    block.apply(op != Op::none, c.from(first, 0));
  }
}

template <typename T>
void unmqr(runtime::Queue& queue, Side side, Op op, In<T> qr, VectorIn<T> tau, Matrix<T> c) {
  std::optional<Temporary<T>> conjugates;
  if (qr.conjugated && tau.size > 0) {
    conjugates.emplace(queue, tau.size, 1);
    kernels::copy(queue, as_column(tau).conj(), conjugates->matrix);
    tau = conjugates->matrix.column(0);
  }
  if (side == Side::left) {
    unmqr(queue, op, qr, tau, c);
  } else {  // Cᵀ = op(Q)ᵀ Cᵀ
    unmqr(queue, op == Op::none ? Op::transpose : Op::none, qr.conj_if(op == Op::adjoint), tau,
          c.t());
  }
}

#define HYLA_INSTANTIATE(T)                                                \
  template void ungqr(runtime::Queue&, Matrix<T>, VectorIn<T>);            \
  template void unmqr(runtime::Queue&, Op, In<T>, VectorIn<T>, Matrix<T>); \
  template void unmqr(runtime::Queue&, Side, Op, In<T>, VectorIn<T>, Matrix<T>);
HYLA_FOR_EACH_PRECISION(HYLA_INSTANTIATE)

}  // namespace hyla::lapack
