#include "api/unpublished.hpp"

#include "api/call.hpp"
#include "kernels/elementwise/elementwise.hpp"
#include "kernels/elementwise/measures.hpp"

namespace hyla::unpublished {

using api::Call;
using api::Gpu;

template <typename S, typename T>
void convert(Context& ctx, Batch<DeviceView<const S>> from, Batch<DeviceView<T>> to) {
  Call call(ctx, "convert");
  const auto source = call.matrix("the source", from);
  const auto target = call.matrix("the destination", to);
  call.fit(source.rows == target.rows && source.cols == target.cols, "the shapes must match");
  call.not_in_place();
  call.on_device([&](Gpu& gpu) { kernels::copy(gpu.queue, source, target); });
}

template <typename T>
void keep_triangle(Context& ctx, Uplo uplo, Batch<DeviceView<T>> a_views) {
  Call call(ctx, "keep_triangle");
  call.enums(uplo);
  const auto a = as_lower(uplo, call.matrix("A", a_views));
  call.on_device([&](Gpu& gpu) {
    if (!a.empty()) {
      kernels::scale(gpu.queue, api::Native<T>{0}, a.from(0, 1), Fill::upper);
    }
  });
}

template <typename T>
void det(Context& ctx, Batch<DeviceView<const T>> lu_views, const int* pivots, T* values,
         double* logs) {
  Call call(ctx, "det");
  const auto lu = call.square("LU", lu_views);
  call.fit(!lu.conjugated, "LU cannot be conjugated");
  call.given_pivots(pivots, lu.rows, lu.count, Memory::device);
  call.array("values", values, lu.count, Memory::device);
  call.array("logs", logs, logs != nullptr ? lu.count : 0, Memory::device);
  call.not_in_place();
  call.on_device([&](Gpu& gpu) {
    kernels::determinants(gpu.queue, lu.diagonal(), pivots, api::native(values), logs);
  });
}

// NOLINTBEGIN(bugprone-macro-parentheses): S and T are types
#define HYLA_INSTANTIATE_CONVERSION(S, T) \
  template void convert(Context&, Batch<DeviceView<const S>>, Batch<DeviceView<T>>);
#define HYLA_INSTANTIATE(T)                                          \
  HYLA_INSTANTIATE_CONVERSION(api::Public<Single<T>>, T)             \
  HYLA_INSTANTIATE_CONVERSION(api::Public<Double<T>>, T)             \
  template void keep_triangle(Context&, Uplo, Batch<DeviceView<T>>); \
  template void det(Context&, Batch<DeviceView<const T>>, const int*, T*, double*);
// NOLINTEND(bugprone-macro-parentheses)
HYLA_INSTANTIATE_CONVERSION(int, int)
HYLA_FOR_EACH_PUBLIC_TYPE(HYLA_INSTANTIATE)

}  // namespace hyla::unpublished
