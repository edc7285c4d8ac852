// BLAS in float, double and std::complex of either.
//
// Calls on device views are asynchronous on the context's stream, unless they return a value.
// Calls on host views block. As in reference BLAS, beta = 0 does not read the output and alpha = 0
// does not read the inputs. Only the `uplo` triangle of a symmetric, Hermitian or triangular
// matrix is touched. The diagonal of a Hermitian matrix is taken as real, and is written so. On
// real numbers, a Hermitian routine is its symmetric namesake.
#pragma once

#include <hyla/context.hpp>
#include <hyla/views.hpp>

namespace hyla {

/// The rungs of the sgemm ladder, slowest first. All but `automatic` use FP32 FMA arithmetic.
enum class GemmKernel {
  automatic,
  naive,
  coalesced,
  shared_tiled,
  unrolled,
  register_tiled,
  prefetched,
  warp_tiled,
};

struct GemmOptions {
  /// Anything but `automatic` needs float device views.
  GemmKernel kernel = GemmKernel::automatic;
};

/// C = alpha A B + beta C
template <typename T, Memory M>
HYLA_API void gemm(Context& ctx, detail::Scalar<T> alpha, detail::MatrixIn<T, M> a,
                   detail::MatrixIn<T, M> b, detail::Scalar<T> beta, MatrixView<T, M> c,
                   const GemmOptions& options = {});

/// C = alpha A B + beta C (left) or alpha B A + beta C (right), with A symmetric
template <typename T, Memory M>
HYLA_API void symm(Context& ctx, Side side, Uplo uplo, detail::Scalar<T> alpha,
                   detail::MatrixIn<T, M> a, detail::MatrixIn<T, M> b, detail::Scalar<T> beta,
                   MatrixView<T, M> c);

/// C = alpha A Aᵀ + beta C, with C symmetric
template <typename T, Memory M>
HYLA_API void syrk(Context& ctx, Uplo uplo, detail::Scalar<T> alpha, detail::MatrixIn<T, M> a,
                   detail::Scalar<T> beta, MatrixView<T, M> c);

/// C = alpha (A Bᵀ + B Aᵀ) + beta C, with C symmetric
template <typename T, Memory M>
HYLA_API void syr2k(Context& ctx, Uplo uplo, detail::Scalar<T> alpha, detail::MatrixIn<T, M> a,
                    detail::MatrixIn<T, M> b, detail::Scalar<T> beta, MatrixView<T, M> c);

/// C = alpha A B + beta C (left) or alpha B A + beta C (right), with A Hermitian
template <typename T, Memory M>
HYLA_API void hemm(Context& ctx, Side side, Uplo uplo, detail::Scalar<T> alpha,
                   detail::MatrixIn<T, M> a, detail::MatrixIn<T, M> b, detail::Scalar<T> beta,
                   MatrixView<T, M> c);

/// C = alpha A Aᴴ + beta C, with C Hermitian
template <typename T, Memory M>
HYLA_API void herk(Context& ctx, Uplo uplo, Real<T> alpha, detail::MatrixIn<T, M> a, Real<T> beta,
                   MatrixView<T, M> c);

/// C = alpha A Bᴴ + conj(alpha) B Aᴴ + beta C, with C Hermitian
template <typename T, Memory M>
HYLA_API void her2k(Context& ctx, Uplo uplo, detail::Scalar<T> alpha, detail::MatrixIn<T, M> a,
                    detail::MatrixIn<T, M> b, Real<T> beta, MatrixView<T, M> c);

/// B = alpha A B (left) or alpha B A (right), with A triangular
template <typename T, Memory M>
HYLA_API void trmm(Context& ctx, Side side, Uplo uplo, Diag diag, detail::Scalar<T> alpha,
                   detail::MatrixIn<T, M> a, MatrixView<T, M> b);

/// B = alpha A⁻¹ B (left) or alpha B A⁻¹ (right), with A triangular
template <typename T, Memory M>
HYLA_API void trsm(Context& ctx, Side side, Uplo uplo, Diag diag, detail::Scalar<T> alpha,
                   detail::MatrixIn<T, M> a, MatrixView<T, M> b);

/// y = alpha A x + beta y. As in BLAS, an A with no columns leaves y as it is.
template <typename T, Memory M>
HYLA_API void gemv(Context& ctx, detail::Scalar<T> alpha, detail::MatrixIn<T, M> a,
                   detail::VectorIn<T, M> x, detail::Scalar<T> beta, VectorView<T, M> y);

/// y = alpha A x + beta y, with A symmetric
template <typename T, Memory M>
HYLA_API void symv(Context& ctx, Uplo uplo, detail::Scalar<T> alpha, detail::MatrixIn<T, M> a,
                   detail::VectorIn<T, M> x, detail::Scalar<T> beta, VectorView<T, M> y);

/// y = alpha A x + beta y, with A Hermitian
template <typename T, Memory M>
HYLA_API void hemv(Context& ctx, Uplo uplo, detail::Scalar<T> alpha, detail::MatrixIn<T, M> a,
                   detail::VectorIn<T, M> x, detail::Scalar<T> beta, VectorView<T, M> y);

/// x = A⁻¹ x, with A triangular
template <typename T, Memory M>
HYLA_API void trsv(Context& ctx, Uplo uplo, Diag diag, detail::MatrixIn<T, M> a,
                   VectorView<T, M> x);

/// y = alpha x + y
template <typename T, Memory M>
HYLA_API void axpy(Context& ctx, detail::Scalar<T> alpha, detail::VectorIn<T, M> x,
                   VectorView<T, M> y);

/// x = alpha x
template <typename T, Memory M>
HYLA_API void scal(Context& ctx, detail::Scalar<T> alpha, VectorView<T, M> x);

namespace detail {

template <typename T, Memory M>
HYLA_API void dot(Context& ctx, VectorView<const T, M> x, VectorView<const T, M> y, T* result,
                  Memory result_memory);
template <typename T, Memory M>
HYLA_API void dotu(Context& ctx, VectorView<const T, M> x, VectorView<const T, M> y, T* result,
                   Memory result_memory);
template <typename T, Memory M>
HYLA_API void nrm2(Context& ctx, VectorView<const T, M> x, T* result, Memory result_memory);
template <typename R, Memory M>
HYLA_API void nrm2(Context& ctx, VectorView<const std::complex<R>, M> x, R* result,
                   Memory result_memory);

}  // namespace detail

/// xᴴ y
template <typename T, Memory M>
[[nodiscard]] std::remove_const_t<T> dot(Context& ctx, VectorView<T, M> x,
                                         detail::VectorIn<T, M> y) {
  detail::require_supported<std::remove_const_t<T>>();
  std::remove_const_t<T> result{};
  detail::dot<decltype(result), M>(ctx, x, y, &result, Memory::host);
  return result;
}

/// xᴴ y, written asynchronously to device memory
template <typename T>
void dot(Context& ctx, detail::VectorIn<T, Memory::device> x, detail::VectorIn<T, Memory::device> y,
         T* device_result) {
  detail::require_supported<T>();
  detail::dot<T, Memory::device>(ctx, x, y, device_result, Memory::device);
}

/// xᵀ y
template <typename T, Memory M>
[[nodiscard]] std::remove_const_t<T> dotu(Context& ctx, VectorView<T, M> x,
                                          detail::VectorIn<T, M> y) {
  detail::require_supported<std::remove_const_t<T>>();
  std::remove_const_t<T> result{};
  detail::dotu<decltype(result), M>(ctx, x, y, &result, Memory::host);
  return result;
}

/// xᵀ y, written asynchronously to device memory
template <typename T>
void dotu(Context& ctx, detail::VectorIn<T, Memory::device> x,
          detail::VectorIn<T, Memory::device> y, T* device_result) {
  detail::require_supported<T>();
  detail::dotu<T, Memory::device>(ctx, x, y, device_result, Memory::device);
}

/// ‖x‖₂, without overflow or underflow on the way
template <typename T, Memory M>
[[nodiscard]] Real<T> nrm2(Context& ctx, VectorView<T, M> x) {
  detail::require_supported<std::remove_const_t<T>>();
  Real<T> result{};
  detail::nrm2<decltype(result), M>(ctx, x, &result, Memory::host);
  return result;
}

/// ‖x‖₂, written asynchronously to device memory
template <typename T>
void nrm2(Context& ctx, detail::VectorIn<T, Memory::device> x, T* device_result) {
  detail::require_supported<T>();
  static_assert(!detail::ComplexNumber<T>, "the norm of a complex vector is a real number");
  detail::nrm2<T, Memory::device>(ctx, x, device_result, Memory::device);
}

/// The same for a complex vector.
template <detail::ComplexNumber T>
void nrm2(Context& ctx, DeviceVectorView<T> x, Real<T>* device_result) {
  detail::require_supported<std::remove_const_t<T>>();
  detail::nrm2<Real<T>, Memory::device>(ctx, x, device_result, Memory::device);
}

}  // namespace hyla
