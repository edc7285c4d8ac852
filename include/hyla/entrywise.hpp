// The passes over device matrices that come before and after a factorization. Only `norm` blocks.
#pragma once

#include <hyla/context.hpp>
#include <hyla/views.hpp>

namespace hyla {
namespace detail {

template <typename S, typename T>
HYLA_API void convert(Context& ctx, Batch<DeviceView<const S>> from, Batch<DeviceView<T>> to);
template <typename T>
HYLA_API void keep_triangle(Context& ctx, Uplo uplo, Batch<DeviceView<T>> a);
template <typename T>
HYLA_API double general_norm(Context& ctx, Norm which, DeviceView<const T> a);
template <typename T>
HYLA_API double hermitian_norm(Context& ctx, Uplo uplo, DeviceView<const T> a);
template <typename T>
HYLA_API void det(Context& ctx, Batch<DeviceView<const T>> lu, const int* pivots, T* values,
                  double* logs);

}  // namespace detail

/// Copies between batches of one shape, in any layouts, and between single and double precision.
template <typename S, typename T>
void convert(Context& ctx, Batch<DeviceView<S>> from, Batch<DeviceView<T>> to) {
  using Source = std::remove_const_t<S>;
  if constexpr (!std::is_same_v<Source, int> || !std::is_same_v<T, int>) {
    detail::require_supported<Source>();
    detail::require_supported<T>();
  }
  static_assert(detail::ComplexNumber<S> == detail::ComplexNumber<T>,
                "hyla::convert takes real numbers to real ones, and complex to complex");
  detail::convert<Source, T>(ctx, from, to);
}

/// Zeroes what lies outside the `uplo` triangle, or trapezoid, of each member.
template <typename T>
void keep_triangle(Context& ctx, Uplo uplo, Batch<DeviceView<T>> a) {
  detail::require_supported<T>();
  detail::keep_triangle(ctx, uplo, a);
}

/// ‖A‖, summed in double. It is NaN or infinite if an entry is.
template <typename T>
[[nodiscard]] double norm(Context& ctx, Norm which, DeviceView<T> a) {
  detail::require_supported<std::remove_const_t<T>>();
  return detail::general_norm<std::remove_const_t<T>>(ctx, which, a);
}

/// The same of a Hermitian matrix, whose two norms are equal, from its `uplo` triangle.
template <typename T>
[[nodiscard]] double norm(Context& ctx, Uplo uplo, DeviceView<T> a) {
  detail::require_supported<std::remove_const_t<T>>();
  return detail::hermitian_norm<std::remove_const_t<T>>(ctx, uplo, a);
}

/// Writes det A for each member, given the results of getrf. With `logs`, it writes ln |det A|
/// there instead, and the sign det A / |det A| to `values`: −∞ and 0 for a singular member.
template <typename T>
void det(Context& ctx, detail::MatricesIn<T, Memory::device> lu, const int* pivots, T* values,
         double* logs = nullptr) {
  detail::require_supported<T>();
  detail::det<T>(ctx, lu, pivots, values, logs);
}

}  // namespace hyla
