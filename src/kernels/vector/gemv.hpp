#pragma once

#include "core/matrix.hpp"
#include "runtime/queue.hpp"

namespace hyla::kernels {

/// y = alpha A x + beta y, for each member of the batch y. A is not empty.
template <typename T>
void gemv(runtime::Queue& queue, T alpha, In<T> a, VectorIn<T> x, T beta, Vector<T> y);

/// gemv with an x of ones, for a column-major matrix of partial sums. Needs no workspace.
template <typename T>
void sum_columns(runtime::Queue& queue, T alpha, In<T> partial, T beta, Vector<T> y);

}  // namespace hyla::kernels
