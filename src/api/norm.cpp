#include <hyla/norm.hpp>

#include "api/call.hpp"
#include "lapack/common/magnitude.hpp"

namespace hyla::detail {
namespace {

using api::Call;
using api::Gpu;

template <typename T>
double largest_column_sum(Call& call, Fill fill, Matrix<const T> a) {
  const auto work = [&](Gpu& gpu) { return a.empty() ? 0 : lapack::one_norm(gpu.queue, fill, a); };
  return call.on_device(work, api::Waits::yes);
}

}  // namespace

template <typename T>
double general_norm(Context& ctx, Norm which, DeviceView<const T> a_view) {
  Call call(ctx, "norm");
  call.enums(which);
  const auto a = call.matrix("A", a_view);
  return largest_column_sum(call, Fill::full, which == Norm::one ? a : a.t());
}

template <typename T>
double hermitian_norm(Context& ctx, Uplo uplo, DeviceView<const T> a_view) {
  Call call(ctx, "norm");
  const auto a = call.triangle("A", uplo, a_view);
  return a.row_step == 1 ? largest_column_sum(call, fill_of(uplo), a)
                         : largest_column_sum(call, fill_of(flip(uplo)), a.t());
}

#define HYLA_INSTANTIATE(T)                                          \
  template double general_norm(Context&, Norm, DeviceView<const T>); \
  template double hermitian_norm(Context&, Uplo, DeviceView<const T>);
HYLA_FOR_EACH_PUBLIC_TYPE(HYLA_INSTANTIATE)

}  // namespace hyla::detail
