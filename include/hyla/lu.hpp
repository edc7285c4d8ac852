// LU factorization with partial pivoting, and what stands on it. Factors and pivots are LAPACK's:
// row i was exchanged with row pivots[i], both counted from 1. Pivots lie in the memory of the
// views. Calls that return a value block; the others are asynchronous on device views.
#pragma once

#include <hyla/context.hpp>
#include <hyla/views.hpp>

namespace hyla {
namespace detail {

template <typename T, Memory M>
HYLA_API Result getrf(Context& ctx, MatrixView<T, M> a, int* pivots);
template <typename T, Memory M>
HYLA_API void getrs(Context& ctx, Op op, MatrixView<const T, M> lu, const int* pivots,
                    MatrixView<T, M> b);
template <typename T, Memory M>
HYLA_API Result gesv(Context& ctx, MatrixView<T, M> a, int* pivots, MatrixView<T, M> b);
template <typename T, Memory M>
HYLA_API MixedResult gesv_mixed(Context& ctx, MatrixView<T, M> a, int* pivots,
                                MatrixView<const T, M> b, MatrixView<T, M> x);
template <typename T, Memory M>
HYLA_API Result getri(Context& ctx, MatrixView<T, M> lu, const int* pivots);
template <typename T, Memory M>
HYLA_API Result trtri(Context& ctx, Uplo uplo, Diag diag, MatrixView<T, M> a);
template <typename T, Memory M>
HYLA_API Real<T> gecon(Context& ctx, Norm norm, MatrixView<const T, M> lu, Real<T> a_norm);

}  // namespace detail

/// Overwrites the m×n matrix A with L and U of P A = L U, and writes min(m, n) pivots. A zero on
/// U's diagonal is reported in `info`, and the factorization is still complete.
template <typename T, Memory M>
Result getrf(Context& ctx, MatrixView<T, M> a, int* pivots) {
  detail::require_supported<T>();
  return detail::getrf(ctx, a, pivots);
}

/// B = op(A)⁻¹ B, given the results of getrf.
template <typename T, Memory M>
void getrs(Context& ctx, Op op, detail::MatrixIn<T, M> lu, const int* pivots, MatrixView<T, M> b) {
  detail::require_supported<T>();
  detail::getrs(ctx, op, lu, pivots, b);
}

/// The same for one vector with a positive increment.
template <typename T, Memory M>
void getrs(Context& ctx, Op op, detail::MatrixIn<T, M> lu, const int* pivots, VectorView<T, M> b) {
  hyla::getrs(ctx, op, lu, pivots, detail::as_column("getrs", "b", b));
}

/// getrf, then getrs. B is unchanged if A is singular.
template <typename T, Memory M>
Result gesv(Context& ctx, MatrixView<T, M> a, int* pivots, MatrixView<T, M> b) {
  detail::require_supported<T>();
  return detail::gesv(ctx, a, pivots, b);
}

/// The same for one vector with a positive increment.
template <typename T, Memory M>
Result gesv(Context& ctx, MatrixView<T, M> a, int* pivots, VectorView<T, M> b) {
  return hyla::gesv(ctx, a, pivots, detail::as_column("gesv", "b", b));
}

/// X = A⁻¹ B to double accuracy from a single-precision factorization, like LAPACK's dsgesv and
/// zcgesv. A is unchanged unless the result's `iterations` is negative. The pivots are those of
/// whichever factorization gave X.
template <typename T, Memory M>
MixedResult gesv_mixed(Context& ctx, MatrixView<T, M> a, int* pivots, detail::MatrixIn<T, M> b,
                       MatrixView<T, M> x) {
  detail::require_supported<T>();
  static_assert(!std::is_same_v<Real<T>, float>, "a mixed solve takes double precision");
  return detail::gesv_mixed(ctx, a, pivots, b, x);
}

/// Overwrites the results of getrf with A⁻¹. A zero on U's diagonal is reported in `info`, and
/// nothing is written.
template <typename T, Memory M>
Result getri(Context& ctx, MatrixView<T, M> lu, const int* pivots) {
  detail::require_supported<T>();
  return detail::getri(ctx, lu, pivots);
}

/// Overwrites a triangle with its inverse. A zero on its diagonal is reported in `info`, and
/// nothing is written.
template <typename T, Memory M>
Result trtri(Context& ctx, Uplo uplo, Diag diag, MatrixView<T, M> a) {
  detail::require_supported<T>();
  return detail::trtri(ctx, uplo, diag, a);
}

/// An estimate of 1 / (‖A‖ ‖A⁻¹‖), given the factors from getrf and ‖A‖.
template <typename T, Memory M>
[[nodiscard]] Real<T> gecon(Context& ctx, Norm norm, MatrixView<T, M> lu, Real<T> a_norm) {
  detail::require_supported<std::remove_const_t<T>>();
  return detail::gecon<std::remove_const_t<T>, M>(ctx, norm, lu, a_norm);
}

}  // namespace hyla
