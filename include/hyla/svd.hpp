// The singular value decomposition of an m×n matrix A, and least squares of any rank. A is
// destroyed. Its k = min(m, n) singular values descend in `s`, which needs a positive increment.
// Every routine here blocks.
//
// `info` is 1, and the results are NaN, if A has a NaN or an Inf, or the iteration fails.
#pragma once

#include <hyla/context.hpp>
#include <hyla/views.hpp>

namespace hyla {

struct [[nodiscard]] LstsqResult {
  Index info = 0;
  /// How many singular values did not count as zero.
  Index rank = 0;
};

namespace detail {

// `u` and `vt` are both null if no vectors are wanted.
template <typename T, Memory M>
HYLA_API Result svd(Context& ctx, MatrixView<T, M> a, VectorView<Real<T>, M> s,
                    const MatrixView<T, M>* u, const MatrixView<T, M>* vt);
template <typename T, Memory M>
HYLA_API LstsqResult lstsq(Context& ctx, MatrixView<T, M> a, MatrixView<T, M> b,
                           VectorView<Real<T>, M> s, double rcond);

}  // namespace detail

/// The singular values of A.
template <typename T, Memory M>
Result svd(Context& ctx, MatrixView<T, M> a, VectorView<Real<T>, M> s) {
  detail::require_supported<T>();
  return detail::svd<T, M>(ctx, a, s, nullptr, nullptr);
}

/// A = U diag(s) Vᴴ, with Vᴴ in `vt`. U is m×k or m×m, and `vt` is k×n or n×n.
template <typename T, Memory M>
Result svd(Context& ctx, MatrixView<T, M> a, VectorView<Real<T>, M> s, MatrixView<T, M> u,
           MatrixView<T, M> vt) {
  detail::require_supported<T>();
  return detail::svd<T, M>(ctx, a, s, &u, &vt);
}

/// Finds the least X that minimises ‖B − A X‖. Singular values up to `rcond` times the largest
/// count as zero; an `rcond` outside (0, 1) stands for the unit roundoff. `b` has max(m, n) rows: B
/// is given in the first m, and X is left in the first n. If the rank is n, any rows below X have
/// the norms of the residual's columns. NaN or Inf in B is not reported, but spreads through its
/// column of X.
template <typename T, Memory M>
LstsqResult lstsq(Context& ctx, MatrixView<T, M> a, MatrixView<T, M> b, VectorView<Real<T>, M> s,
                  double rcond = -1) {
  detail::require_supported<T>();
  return detail::lstsq<T, M>(ctx, a, b, s, rcond);
}

/// The same for one vector with a positive increment.
template <typename T, Memory M>
LstsqResult lstsq(Context& ctx, MatrixView<T, M> a, VectorView<T, M> b, VectorView<Real<T>, M> s,
                  double rcond = -1) {
  return hyla::lstsq(ctx, a, detail::as_column("lstsq", "b", b), s, rcond);
}

}  // namespace hyla
