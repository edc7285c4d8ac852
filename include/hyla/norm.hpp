// The norms of a device matrix that gecon and pocon ask for. Both block.
#pragma once

#include <hyla/context.hpp>
#include <hyla/views.hpp>

namespace hyla {
namespace detail {

template <typename T>
HYLA_API double general_norm(Context& ctx, Norm which, DeviceView<const T> a);
template <typename T>
HYLA_API double hermitian_norm(Context& ctx, Uplo uplo, DeviceView<const T> a);

}  // namespace detail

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

}  // namespace hyla
