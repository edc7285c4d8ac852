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

/// C = op(Q) C or C op(Q), as the API has it: a conjugated `qr` stands for its entries, and leaves
/// the τ as they are.
template <typename T>
void unmqr(runtime::Queue& queue, Side side, Op op, In<T> qr, VectorIn<T> tau, Matrix<T> c);

}  // namespace hyla::lapack
