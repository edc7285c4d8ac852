// Householder QR, and least squares. The factors are LAPACK's: R, and below it the vectors of the
// reflectors whose product is Q, with their scalars in `tau`, which needs a positive increment. The
// names serve real types too. gels blocks; the others are asynchronous on device views.
#pragma once

#include <hyla/context.hpp>
#include <hyla/views.hpp>

namespace hyla {
namespace detail {

template <typename T, Memory M>
HYLA_API void geqrf(Context& ctx, MatrixView<T, M> a, VectorView<T, M> tau);
template <typename T, Memory M>
HYLA_API void ungqr(Context& ctx, MatrixView<T, M> a, VectorView<const T, M> tau);
template <typename T, Memory M>
HYLA_API void unmqr(Context& ctx, Side side, Op op, MatrixView<const T, M> qr,
                    VectorView<const T, M> tau, MatrixView<T, M> c);
template <typename T, Memory M>
HYLA_API Result gels(Context& ctx, MatrixView<T, M> a, MatrixView<T, M> b);

}  // namespace detail

/// Overwrites the m×n matrix A with the factors of A = Q R. `tau` has min(m, n) elements.
template <typename T, Memory M>
void geqrf(Context& ctx, MatrixView<T, M> a, VectorView<T, M> tau) {
  detail::require_supported<T>();
  detail::geqrf(ctx, a, tau);
}

/// Overwrites the m×n matrix A, with n ≤ m, by the first n columns of Q. A starts with a column of
/// geqrf's result for each element of `tau`; any further columns are not read.
template <typename T, Memory M>
void ungqr(Context& ctx, MatrixView<T, M> a, detail::VectorIn<T, M> tau) {
  detail::require_supported<T>();
  detail::ungqr(ctx, a, tau);
}

/// C = op(Q) C or C op(Q), for the square Q that the results of geqrf stand for.
template <typename T, Memory M>
void unmqr(Context& ctx, Side side, Op op, detail::MatrixIn<T, M> qr, detail::VectorIn<T, M> tau,
           MatrixView<T, M> c) {
  detail::require_supported<T>();
  detail::unmqr(ctx, side, op, qr, tau, c);
}

/// For an m×n matrix A of full rank, finds the X that minimises ‖B − A X‖ or, if m < n, the least X
/// with A X = B. `b` has max(m, n) rows: B is given in the first m, and X is left in the first n.
/// Any rows below X have the norms of the residual's columns. A is overwritten by its factors. A
/// zero on their diagonal is reported in `info`, and `b` then holds no solution.
template <typename T, Memory M>
Result gels(Context& ctx, MatrixView<T, M> a, MatrixView<T, M> b) {
  detail::require_supported<T>();
  return detail::gels(ctx, a, b);
}

/// The same for one vector with a positive increment.
template <typename T, Memory M>
Result gels(Context& ctx, MatrixView<T, M> a, VectorView<T, M> b) {
  return hyla::gels(ctx, a, detail::as_column("gels", "b", b));
}

}  // namespace hyla
