// LAPACK's QR routines on the CPU, on the terms of host/blas.hpp. They allocate the workspace that
// the library asks for.
#pragma once

#include "core/matrix.hpp"

namespace hyla::host {

/// There are min(m, n) τ.
template <typename T>
void geqrf(Matrix<T> a, Vector<T> tau);

/// A has no more columns than rows, and no more τ than columns.
template <typename T>
void ungqr(Matrix<T> a, VectorIn<T> tau);

/// C = op(Q) C or C op(Q). `qr` has a column for each τ.
template <typename T>
void unmqr(Side side, Op op, In<T> qr, VectorIn<T> tau, Matrix<T> c);

/// Solves with A or, for any other `op`, with Aᴴ. B has max(m, n) rows. Returns LAPACK's info.
template <typename T>
Index gels(Op op, Matrix<T> a, Matrix<T> b);

}  // namespace hyla::host
