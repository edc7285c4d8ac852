// The passes over memory that a mixed-precision solve adds to the BLAS. No matrix may be empty.
#pragma once

#include "core/matrix.hpp"
#include "runtime/queue.hpp"

namespace hyla::kernels {

/// Rounds a square matrix into a column-major `rounded`, and sums the magnitudes in each whole row.
/// With Fill::lower it is Hermitian, and only that triangle is touched. An entry beyond float's
/// range makes its row's sum infinite.
template <typename T>
void narrow(runtime::Queue& queue, Fill fill, Matrix<const T> a, Matrix<Single<T>> rounded,
            double* row_sums);

/// X += correction
template <typename T>
void add_correction(runtime::Queue& queue, In<Single<T>> correction, Matrix<T> x);

}  // namespace hyla::kernels
