// Strided batches: each routine does to every member what its namesake does to one.
//
// All batches of a call have the same count, and the members of an output must not overlap. On
// device views every routine here is asynchronous, except heev above order 32. Plain pointers lie
// in the memory of the views.
#pragma once

#include <hyla/context.hpp>
#include <hyla/views.hpp>

namespace hyla {
namespace detail {

template <typename T, Memory M>
using Matrices = Batch<MatrixView<T, M>>;
template <typename T, Memory M>
using Values = Batch<VectorView<Real<T>, M>>;

template <typename T, Memory M>
HYLA_API void batched_posv(Context& ctx, Uplo uplo, Matrices<T, M> a, Matrices<T, M> b, int* info);
template <typename T, Memory M>
HYLA_API void batched_log_det(Context& ctx, Matrices<const T, M> factors, double* results);
template <typename T, Memory M>
HYLA_API void batched_getrf(Context& ctx, Matrices<T, M> a, int* pivots, int* info);
template <typename T, Memory M>
HYLA_API void batched_getrs(Context& ctx, Op op, Matrices<const T, M> lu, const int* pivots,
                            Matrices<T, M> b);
template <typename T, Memory M>
HYLA_API void batched_gesv(Context& ctx, Matrices<T, M> a, int* pivots, Matrices<T, M> b,
                           int* info);
template <typename T, Memory M>
HYLA_API void batched_inverse(Context& ctx, Matrices<const T, M> a, Matrices<T, M> out, int* info);
/// `z` is null if no vectors are wanted.
template <typename T, Memory M>
HYLA_API void batched_heev(Context& ctx, Uplo uplo, Matrices<T, M> a, Values<T, M> w,
                           const Matrices<T, M>* z, int* info);

}  // namespace detail

template <typename T, Memory M>
HYLA_API void gemm(Context& ctx, detail::Scalar<T> alpha, detail::MatricesIn<T, M> a,
                   detail::MatricesIn<T, M> b, detail::Scalar<T> beta, Batch<MatrixView<T, M>> c);

template <typename T, Memory M>
HYLA_API void gemv(Context& ctx, detail::Scalar<T> alpha, detail::MatricesIn<T, M> a,
                   detail::VectorsIn<T, M> x, detail::Scalar<T> beta, Batch<VectorView<T, M>> y);

template <typename T, Memory M>
HYLA_API void syrk(Context& ctx, Uplo uplo, detail::Scalar<T> alpha, detail::MatricesIn<T, M> a,
                   detail::Scalar<T> beta, Batch<MatrixView<T, M>> c);

template <typename T, Memory M>
HYLA_API void herk(Context& ctx, Uplo uplo, Real<T> alpha, detail::MatricesIn<T, M> a, Real<T> beta,
                   Batch<MatrixView<T, M>> c);

template <typename T, Memory M>
HYLA_API void trsm(Context& ctx, Side side, Uplo uplo, Diag diag, detail::Scalar<T> alpha,
                   detail::MatricesIn<T, M> a, Batch<MatrixView<T, M>> b);

/// Writes one LAPACK `info` per matrix. A matrix that fails does not disturb the others.
template <typename T, Memory M>
HYLA_API void potrf(Context& ctx, Uplo uplo, Batch<MatrixView<T, M>> a, int* info);

template <typename T, Memory M>
HYLA_API void potrs(Context& ctx, Uplo uplo, detail::MatricesIn<T, M> factors,
                    Batch<MatrixView<T, M>> b);

// These two put M first, so that `posv<T, M>` and `log_det<T, M>` name only the single forms.

/// potrf, then potrs. The B of a member that fails is unchanged.
template <Memory M, typename T>
void posv(Context& ctx, Uplo uplo, Batch<MatrixView<T, M>> a, Batch<MatrixView<T, M>> b,
          int* info) {
  detail::require_supported<T>();
  detail::batched_posv(ctx, uplo, a, b, info);
}

/// Writes ln det A for each member, given the Cholesky factors, of either triangle.
template <Memory M, typename T>
void log_det(Context& ctx, Batch<MatrixView<T, M>> factors, double* results) {
  detail::require_supported<std::remove_const_t<T>>();
  detail::batched_log_det<std::remove_const_t<T>, M>(ctx, factors, results);
}

/// Writes min(m, n) pivots for each matrix, straight after those of the one before, and one `info`.
template <typename T, Memory M>
void getrf(Context& ctx, Batch<MatrixView<T, M>> a, int* pivots, int* info) {
  detail::require_supported<T>();
  detail::batched_getrf(ctx, a, pivots, info);
}

/// Each member has pivots of its own, even if the factors are shared.
template <typename T, Memory M>
void getrs(Context& ctx, Op op, detail::MatricesIn<T, M> lu, const int* pivots,
           Batch<MatrixView<T, M>> b) {
  detail::require_supported<T>();
  detail::batched_getrs<T, M>(ctx, op, lu, pivots, b);
}

/// getrf, then getrs. The B of a singular member is unchanged.
template <typename T, Memory M>
void gesv(Context& ctx, Batch<MatrixView<T, M>> a, int* pivots, Batch<MatrixView<T, M>> b,
          int* info) {
  detail::require_supported<T>();
  detail::batched_gesv(ctx, a, pivots, b, info);
}

/// Writes each A⁻¹ to `out`, which may be A itself, and the `info` of A's LU factorization. The
/// inverse of a singular member is all NaN.
template <typename T, Memory M>
void inverse(Context& ctx, detail::MatricesIn<T, M> a, Batch<MatrixView<T, M>> out, int* info) {
  detail::require_supported<T>();
  detail::batched_inverse<T, M>(ctx, a, out, info);
}

/// Writes each member's eigenvalues, and one `info`: 0, or 1 if its results are NaN.
template <typename T, Memory M>
void heev(Context& ctx, Uplo uplo, Batch<MatrixView<T, M>> a, Batch<VectorView<Real<T>, M>> w,
          int* info) {
  detail::require_supported<T>();
  detail::batched_heev<T, M>(ctx, uplo, a, w, nullptr, info);
}

/// The same with the eigenvectors. Z may be A itself.
template <typename T, Memory M>
void heev(Context& ctx, Uplo uplo, Batch<MatrixView<T, M>> a, Batch<VectorView<Real<T>, M>> w,
          Batch<MatrixView<T, M>> z, int* info) {
  detail::require_supported<T>();
  detail::batched_heev<T, M>(ctx, uplo, a, w, &z, info);
}

/// Writes the number of non-zero entries of `info[0..count)` to `*failed_count`, and their 0-based
/// positions to `failed`, which needs room for `count`. The order of the positions is unspecified.
/// All three arrays are in device memory.
HYLA_API void select_failed(Context& ctx, const int* info, Index count, int* failed,
                            int* failed_count);

}  // namespace hyla
