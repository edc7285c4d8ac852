// Eigenvalues and eigenvectors of Hermitian matrices; the names serve real symmetric ones too. Only
// the `uplo` triangles are read, and A's is destroyed. The values ascend in `w`, which needs a
// positive increment. Every routine here blocks.
//
// `info` is 1, and the results are NaN, if A has a NaN or an Inf, or the iteration fails.
#pragma once

#include <hyla/context.hpp>
#include <hyla/views.hpp>

namespace hyla {
namespace detail {

// `z` is null if no vectors are wanted.
template <typename T, Memory M>
HYLA_API Result heev(Context& ctx, Uplo uplo, MatrixView<T, M> a, VectorView<Real<T>, M> w,
                     const MatrixView<T, M>* z);
template <typename T, Memory M>
HYLA_API Result hegv(Context& ctx, Uplo uplo, MatrixView<T, M> a, MatrixView<T, M> b,
                     VectorView<Real<T>, M> w, const MatrixView<T, M>* z);

}  // namespace detail

/// The eigenvalues of A.
template <typename T, Memory M>
Result heev(Context& ctx, Uplo uplo, MatrixView<T, M> a, VectorView<Real<T>, M> w) {
  detail::require_supported<T>();
  return detail::heev<T, M>(ctx, uplo, a, w, nullptr);
}

/// A = Z diag(w) Zᴴ, with orthonormal columns in Z, which may be A itself.
template <typename T, Memory M>
Result heev(Context& ctx, Uplo uplo, MatrixView<T, M> a, VectorView<Real<T>, M> w,
            MatrixView<T, M> z) {
  detail::require_supported<T>();
  return detail::heev<T, M>(ctx, uplo, a, w, &z);
}

/// The λ of A x = λ B x, for a positive definite B, which gets its Cholesky factor. If potrf would
/// report pivot i of B, `info` is n + i, and only B has been written.
template <typename T, Memory M>
Result hegv(Context& ctx, Uplo uplo, MatrixView<T, M> a, MatrixView<T, M> b,
            VectorView<Real<T>, M> w) {
  detail::require_supported<T>();
  return detail::hegv<T, M>(ctx, uplo, a, b, w, nullptr);
}

/// The same with A Z = B Z diag(w) and Zᴴ B Z = I. Z may be A itself.
template <typename T, Memory M>
Result hegv(Context& ctx, Uplo uplo, MatrixView<T, M> a, MatrixView<T, M> b,
            VectorView<Real<T>, M> w, MatrixView<T, M> z) {
  detail::require_supported<T>();
  return detail::hegv<T, M>(ctx, uplo, a, b, w, &z);
}

}  // namespace hyla
