// Numbers that sum up a matrix, added in double and in a fixed order. Results go to device memory.
#pragma once

#include "core/matrix.hpp"
#include "runtime/queue.hpp"

namespace hyla::kernels {

/// The sum of magnitudes in each column of one matrix. Unless `fill` is full, the matrix is
/// Hermitian, and only that triangle is read.
template <typename T>
void column_sums(runtime::Queue& queue, Fill fill, Matrix<const T> a, double* sums);

/// Each member's determinant, from the diagonal of U and the pivots. With `logs`, `values` gets
/// only its sign, and `logs` the logarithm of its magnitude.
template <typename T>
void determinants(runtime::Queue& queue, Vector<const T> diagonals, const int* pivots, T* values,
                  double* logs);

}  // namespace hyla::kernels
