// The passes over memory that a mixed-precision solve adds to the BLAS. No matrix may be empty.
#pragma once

#include "core/matrix.hpp"
#include "runtime/queue.hpp"

namespace hyla::kernels {

/// Rounds the lower triangle of a Hermitian matrix into a column-major `narrow`, and sums the
/// magnitudes in each whole row. An entry beyond float's range makes its row's sum infinite.
template <typename T>
void narrow_hermitian(runtime::Queue& queue, Matrix<const T> a, Matrix<Single<T>> narrow,
                      double* row_sums);

/// X += correction
template <typename T>
void add_correction(runtime::Queue& queue, In<Single<T>> correction, Matrix<T> x);

}  // namespace hyla::kernels
