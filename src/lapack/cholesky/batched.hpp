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

/// Takes A as it is given. Leaves the B of a member that fails as it was.
template <typename T>
void posv(runtime::Queue& queue, Uplo uplo, Matrix<T> a, Matrix<T> b, int* device_info);

template <typename T>
void log_det(runtime::Queue& queue, Matrix<const T> factors, double* device_results);

}  // namespace hyla::lapack::batched
