// Deterministic reductions of short vectors, a block to each. Results go to device memory.
#pragma once

#include "core/matrix.hpp"
#include "runtime/queue.hpp"

namespace hyla::kernels {

/// Σ ln Re xᵢ, in double.
template <typename T>
void sum_of_logs(runtime::Queue& queue, Vector<const T> x, double* result);

/// The largest |re| + |im| in each column, as LAPACK measures a residual; or NaN if the column has
/// one.
template <typename T>
void column_maxima(runtime::Queue& queue, Matrix<const T> a, double* results);

}  // namespace hyla::kernels
