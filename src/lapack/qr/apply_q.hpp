// The Q of geqrf, on device memory. Q is the product of a reflector for each τ, which are no more
// than the columns of the factors.
#pragma once

#include "core/matrix.hpp"
#include "runtime/queue.hpp"

namespace hyla::lapack {

/// Overwrites the factors with as many columns of Q, which are no more than its rows.
template <typename T>
void ungqr(runtime::Queue& queue, Matrix<T> a, VectorIn<T> tau);

/// C = op(Q) C. Conjugating `qr` conjugates Q.
template <typename T>
void unmqr(runtime::Queue& queue, Op op, In<T> qr, VectorIn<T> tau, Matrix<T> c);

/// The same, or C = C op(Q).
template <typename T>
void unmqr(runtime::Queue& queue, Side side, Op op, In<T> qr, VectorIn<T> tau, Matrix<T> c) {
  if (side == Side::left) {
    unmqr(queue, op, qr, tau, c);
  } else {  // Cᵀ = op(Q)ᵀ Cᵀ
    unmqr(queue, op == Op::none ? Op::transpose : Op::none, qr.conj_if(op == Op::adjoint), tau,
          c.t());
  }
}

}  // namespace hyla::lapack
