// Cholesky on batches in device memory, on the lower triangle (see as_lower and lower_of).
// Asynchronous.
#pragma once

#include "core/matrix.hpp"
#include "runtime/queue.hpp"

namespace hyla::lapack::batched {

/// Writes LAPACK's info for each member.
template <typename T>
void potrf(runtime::Queue& queue, Matrix<T> a, int* device_info);

template <typename T>
void potrs(runtime::Queue& queue, In<T> factor, Matrix<T> b);

}  // namespace hyla::lapack::batched
