// LU on batches in device memory. Each member has min(m, n) pivots, straight after those of the one
// before, and LAPACK's info. Asynchronous.
#pragma once

#include "core/matrix.hpp"
#include "runtime/queue.hpp"

namespace hyla::lapack::batched {

template <typename T>
void getrf(runtime::Queue& queue, Matrix<T> a, int* pivots, int* device_info);

template <typename T>
void getrs(runtime::Queue& queue, Op op, In<T> lu, const int* pivots, Matrix<T> b);

/// Leaves the B of a singular member as it was.
template <typename T>
void gesv(runtime::Queue& queue, Matrix<T> a, int* pivots, Matrix<T> b, int* device_info);

/// `out` may be A. A singular member gets NaN.
template <typename T>
void inverse(runtime::Queue& queue, In<T> a, Matrix<T> out, int* device_info);

}  // namespace hyla::lapack::batched
