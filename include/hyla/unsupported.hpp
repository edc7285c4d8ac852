// Turns a call with an unsupported element type into a compile error that says so.
//
// The routines below are only declared in their headers, and a constraint there would become part
// of their mangled names. So each has a twin, which overload resolution prefers for any other type.
// A routine that is an inline function over one in `detail`, as `dot` is, needs no twin.
#pragma once

#include <hyla/batched.hpp>
#include <hyla/blas.hpp>
#include <hyla/cholesky.hpp>

namespace hyla {
namespace detail {

template <typename T>
concept Unsupported = !Supported<T>;

}  // namespace detail

template <detail::Unsupported T, Memory M>
void gemm(Context&, detail::Scalar<T>, detail::MatrixIn<T, M>, detail::MatrixIn<T, M>,
          detail::Scalar<T>, MatrixView<T, M>, const GemmOptions& = {}) {
  detail::require_supported<T>();
}

template <detail::Unsupported T, Memory M>
void symm(Context&, Side, Uplo, detail::Scalar<T>, detail::MatrixIn<T, M>, detail::MatrixIn<T, M>,
          detail::Scalar<T>, MatrixView<T, M>) {
  detail::require_supported<T>();
}

template <detail::Unsupported T, Memory M>
void syrk(Context&, Uplo, detail::Scalar<T>, detail::MatrixIn<T, M>, detail::Scalar<T>,
          MatrixView<T, M>) {
  detail::require_supported<T>();
}

template <detail::Unsupported T, Memory M>
void syr2k(Context&, Uplo, detail::Scalar<T>, detail::MatrixIn<T, M>, detail::MatrixIn<T, M>,
           detail::Scalar<T>, MatrixView<T, M>) {
  detail::require_supported<T>();
}

template <detail::Unsupported T, Memory M>
void hemm(Context&, Side, Uplo, detail::Scalar<T>, detail::MatrixIn<T, M>, detail::MatrixIn<T, M>,
          detail::Scalar<T>, MatrixView<T, M>) {
  detail::require_supported<T>();
}

template <detail::Unsupported T, Memory M>
void herk(Context&, Uplo, Real<T>, detail::MatrixIn<T, M>, Real<T>, MatrixView<T, M>) {
  detail::require_supported<T>();
}

template <detail::Unsupported T, Memory M>
void her2k(Context&, Uplo, detail::Scalar<T>, detail::MatrixIn<T, M>, detail::MatrixIn<T, M>,
           Real<T>, MatrixView<T, M>) {
  detail::require_supported<T>();
}

template <detail::Unsupported T, Memory M>
void trmm(Context&, Side, Uplo, Diag, detail::Scalar<T>, detail::MatrixIn<T, M>, MatrixView<T, M>) {
  detail::require_supported<T>();
}

template <detail::Unsupported T, Memory M>
void trsm(Context&, Side, Uplo, Diag, detail::Scalar<T>, detail::MatrixIn<T, M>, MatrixView<T, M>) {
  detail::require_supported<T>();
}

template <detail::Unsupported T, Memory M>
void gemv(Context&, detail::Scalar<T>, detail::MatrixIn<T, M>, detail::VectorIn<T, M>,
          detail::Scalar<T>, VectorView<T, M>) {
  detail::require_supported<T>();
}

template <detail::Unsupported T, Memory M>
void symv(Context&, Uplo, detail::Scalar<T>, detail::MatrixIn<T, M>, detail::VectorIn<T, M>,
          detail::Scalar<T>, VectorView<T, M>) {
  detail::require_supported<T>();
}

template <detail::Unsupported T, Memory M>
void hemv(Context&, Uplo, detail::Scalar<T>, detail::MatrixIn<T, M>, detail::VectorIn<T, M>,
          detail::Scalar<T>, VectorView<T, M>) {
  detail::require_supported<T>();
}

template <detail::Unsupported T, Memory M>
void trsv(Context&, Uplo, Diag, detail::MatrixIn<T, M>, VectorView<T, M>) {
  detail::require_supported<T>();
}

template <detail::Unsupported T, Memory M>
void axpy(Context&, detail::Scalar<T>, detail::VectorIn<T, M>, VectorView<T, M>) {
  detail::require_supported<T>();
}

template <detail::Unsupported T, Memory M>
void scal(Context&, detail::Scalar<T>, VectorView<T, M>) {
  detail::require_supported<T>();
}

template <detail::Unsupported T, Memory M>
Result potrf(Context&, Uplo, MatrixView<T, M>, const PotrfOptions& = {}) {
  detail::require_supported<T>();
  return {};
}

template <detail::Unsupported T, Memory M>
void potrs(Context&, Uplo, detail::MatrixIn<T, M>, MatrixView<T, M>) {
  detail::require_supported<T>();
}

template <detail::Unsupported T, Memory M>
Result posv(Context&, Uplo, MatrixView<T, M>, MatrixView<T, M>, const PotrfOptions& = {}) {
  detail::require_supported<T>();
  return {};
}

template <detail::Unsupported T, Memory M>
Result potri(Context&, Uplo, MatrixView<T, M>) {
  detail::require_supported<T>();
  return {};
}

template <detail::Unsupported T, Memory M>
void gemm(Context&, detail::Scalar<T>, detail::MatricesIn<T, M>, detail::MatricesIn<T, M>,
          detail::Scalar<T>, Batch<MatrixView<T, M>>) {
  detail::require_supported<T>();
}

template <detail::Unsupported T, Memory M>
void gemv(Context&, detail::Scalar<T>, detail::MatricesIn<T, M>, detail::VectorsIn<T, M>,
          detail::Scalar<T>, Batch<VectorView<T, M>>) {
  detail::require_supported<T>();
}

template <detail::Unsupported T, Memory M>
void syrk(Context&, Uplo, detail::Scalar<T>, detail::MatricesIn<T, M>, detail::Scalar<T>,
          Batch<MatrixView<T, M>>) {
  detail::require_supported<T>();
}

template <detail::Unsupported T, Memory M>
void herk(Context&, Uplo, Real<T>, detail::MatricesIn<T, M>, Real<T>, Batch<MatrixView<T, M>>) {
  detail::require_supported<T>();
}

template <detail::Unsupported T, Memory M>
void trsm(Context&, Side, Uplo, Diag, detail::Scalar<T>, detail::MatricesIn<T, M>,
          Batch<MatrixView<T, M>>) {
  detail::require_supported<T>();
}

template <detail::Unsupported T, Memory M>
void potrf(Context&, Uplo, Batch<MatrixView<T, M>>, int*) {
  detail::require_supported<T>();
}

template <detail::Unsupported T, Memory M>
void potrs(Context&, Uplo, detail::MatricesIn<T, M>, Batch<MatrixView<T, M>>) {
  detail::require_supported<T>();
}

}  // namespace hyla
