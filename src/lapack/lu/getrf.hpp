// LU factorization with partial pivoting, on device memory. Pivots are LAPACK's, min(m, n) to a
// matrix.
#pragma once

#include "core/matrix.hpp"
#include "runtime/gpu.hpp"

namespace hyla::lapack {

/// Factors `a`, waits, and returns LAPACK's info.
template <typename T>
Index getrf(runtime::Gpu& gpu, Matrix<T> a, int* pivots);

/// Queues the rest of a factorization whose first `done` columns are finished, but have not been
/// applied to the others. The first zero pivot's position goes to `*device_info`, unless that
/// already holds one: the caller zeroes it.
template <typename T>
void getrf(runtime::Gpu& gpu, Matrix<T> a, int* pivots, int* device_info, Index done = 0);

/// Queues the factorization of a batch without look-ahead, one zeroed info to a matrix.
template <typename T>
void getrf_recursive(runtime::Queue& queue, Matrix<T> a, Vector<int> pivots, int* device_info);

}  // namespace hyla::lapack
