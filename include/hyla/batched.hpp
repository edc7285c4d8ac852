// Strided batches: each routine does to every member what its namesake does to one.
//
// All batches of a call have the same count, and the members of an output must not overlap. On
// device views every routine here is asynchronous. Plain pointers lie in the memory of the views.
#pragma once

#include <hyla/context.hpp>
#include <hyla/views.hpp>

namespace hyla {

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

/// Writes the number of non-zero entries of `info[0..count)` to `*failed_count`, and their 0-based
/// positions to `failed`, which needs room for `count`. The order of the positions is unspecified.
/// All three arrays are in device memory.
HYLA_API void select_failed(Context& ctx, const int* info, Index count, int* failed,
                            int* failed_count);

}  // namespace hyla
