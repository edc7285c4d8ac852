// Cholesky factorization and what stands on it. The triangle that `uplo` does not name is never
// read or written. Calls that return a value block; the others are asynchronous on device views.
#pragma once

#include <hyla/context.hpp>
#include <hyla/views.hpp>

#include <concepts>
#include <functional>

namespace hyla {

/// Which processor factors the diagonal blocks when the GPU runs the rest.
enum class Panel { automatic, cpu, gpu };

struct PotrfOptions {
  Panel panel = Panel::automatic;
  /// Called on the calling thread as columns are finished, last with `done` = n on success.
  std::function<void(Index done, Index n)> progress = {};
};

/// Overwrites A with L of A = L Lᴴ (lower) or U of A = Uᴴ U (upper).
template <typename T, Memory M>
HYLA_API Result potrf(Context& ctx, Uplo uplo, MatrixView<T, M> a,
                      const PotrfOptions& options = {});

namespace detail {

template <typename T>
HYLA_API void queue_potrf(Context& ctx, Uplo uplo, DeviceView<T> a, int* device_info);

}  // namespace detail

/// The same, asynchronous and wholly on the GPU, with `info` written to an int in device memory.
/// The pointer's type is deduced, so that `{}` means default options and not a null pointer.
template <typename T, std::same_as<int> Int>
void potrf(Context& ctx, Uplo uplo, DeviceView<T> a, Int* device_info) {
  detail::require_supported<T>();
  detail::queue_potrf(ctx, uplo, a, device_info);
}

/// B = A⁻¹ B, given the factor from potrf.
template <typename T, Memory M>
HYLA_API void potrs(Context& ctx, Uplo uplo, detail::MatrixIn<T, M> factor, MatrixView<T, M> b);

/// potrf, then potrs. B is unchanged if A is not positive definite.
template <typename T, Memory M>
HYLA_API Result posv(Context& ctx, Uplo uplo, MatrixView<T, M> a, MatrixView<T, M> b,
                     const PotrfOptions& options = {});

// These two put M first, so that `potrs<T, M>` and `posv<T, M>` name only the forms above.

/// b = A⁻¹ b, for one vector with a positive increment.
template <Memory M, typename T>
void potrs(Context& ctx, Uplo uplo, detail::MatrixIn<T, M> factor, VectorView<T, M> b) {
  detail::require_supported<T>();
  potrs<T, M>(ctx, uplo, factor, detail::as_column("potrs", "b", b));
}

/// potrf, then potrs, for one vector with a positive increment.
template <Memory M, typename T>
Result posv(Context& ctx, Uplo uplo, MatrixView<T, M> a, VectorView<T, M> b,
            const PotrfOptions& options = {}) {
  detail::require_supported<T>();
  return posv<T, M>(ctx, uplo, a, detail::as_column("posv", "b", b), options);
}

/// X = A⁻¹ B to double accuracy from a float factorization, like LAPACK's dsposv. A is unchanged
/// unless the result's `iterations` is negative.
template <Memory M>
HYLA_API MixedResult posv_mixed(Context& ctx, Uplo uplo, MatrixView<double, M> a,
                                detail::MatrixIn<double, M> b, MatrixView<double, M> x);

/// The same for complex numbers, like zcposv.
template <Memory M>
HYLA_API MixedResult posv_mixed(Context& ctx, Uplo uplo, MatrixView<std::complex<double>, M> a,
                                detail::MatrixIn<std::complex<double>, M> b,
                                MatrixView<std::complex<double>, M> x);

/// Overwrites the factor from potrf with that triangle of A⁻¹. A zero on the factor's diagonal is
/// reported in `info`, and nothing is written.
template <typename T, Memory M>
HYLA_API Result potri(Context& ctx, Uplo uplo, MatrixView<T, M> factor);

namespace detail {

template <typename T, Memory M>
HYLA_API Real<T> pocon(Context& ctx, Uplo uplo, MatrixView<const T, M> factor, Real<T> a_norm);

template <typename T, Memory M>
HYLA_API double log_det(Context& ctx, MatrixView<const T, M> factor);

}  // namespace detail

/// An estimate of 1 / (‖A‖₁ ‖A⁻¹‖₁), given the factor from potrf and ‖A‖₁.
template <typename T, Memory M>
[[nodiscard]] Real<T> pocon(Context& ctx, Uplo uplo, MatrixView<T, M> factor, Real<T> a_norm) {
  detail::require_supported<std::remove_const_t<T>>();
  return detail::pocon<std::remove_const_t<T>, M>(ctx, uplo, factor, a_norm);
}

/// ln det A, given the factor from potrf; summed in double.
template <typename T, Memory M>
[[nodiscard]] double log_det(Context& ctx, MatrixView<T, M> factor) {
  detail::require_supported<std::remove_const_t<T>>();
  return detail::log_det<std::remove_const_t<T>, M>(ctx, factor);
}

}  // namespace hyla
