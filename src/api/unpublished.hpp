// Passes over device memory that the Python package needs round a factorization. The library
// exports them, but they may change in any release, since the package brings its own copy of it.
// None blocks.
#pragma once

#include <hyla/context.hpp>
#include <hyla/views.hpp>

namespace hyla::unpublished {

/// Copies between batches of one shape, in any layouts, and between single and double precision.
/// It also copies int.
template <typename S, typename T>
HYLA_API void convert(Context& ctx, Batch<DeviceView<const S>> from, Batch<DeviceView<T>> to);

/// Zeroes what lies outside the `uplo` triangle, or trapezoid, of each member.
template <typename T>
HYLA_API void keep_triangle(Context& ctx, Uplo uplo, Batch<DeviceView<T>> a);

/// Writes det A for each member, given the results of getrf. With `logs`, it writes ln |det A|
/// there instead, and the sign det A / |det A| to `values`: −∞ and 0 for a singular member.
template <typename T>
HYLA_API void det(Context& ctx, Batch<DeviceView<const T>> lu, const int* pivots, T* values,
                  double* logs = nullptr);

}  // namespace hyla::unpublished
