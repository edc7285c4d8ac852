// Light work on each member of a batch, straight in global memory. Operands may be empty.
#pragma once

#include "core/matrix.hpp"
#include "kernels/elementwise/swap_rows.hpp"
#include "runtime/queue.hpp"

namespace hyla::kernels::small {

/// kernels::swap_rows by a thread to each column, which suits short ones.
template <typename T>
void swap_rows(runtime::Queue& queue, Matrix<T> a, Vector<const int> pivots, Direction direction);

/// Copies the members whose `info` is not 0.
template <typename T>
void copy_failed(runtime::Queue& queue, const int* info, In<T> from, Matrix<T> to);

/// Writes `value` to every entry of those members.
template <typename T>
void fill_failed(runtime::Queue& queue, const int* info, T value, Matrix<T> a);

/// Writes ln det A for each member, given the diagonals of the Cholesky factors.
template <typename T>
void log_det(runtime::Queue& queue, Vector<const T> diagonals, double* results);

}  // namespace hyla::kernels::small
