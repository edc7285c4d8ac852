#pragma once

#include "core/matrix.hpp"
#include "runtime/queue.hpp"

namespace hyla::lapack {

/// Queues B = op(A)⁻¹ B on device memory, for each member of a batch, given the results of getrf.
template <typename T>
void getrs(runtime::Queue& queue, Op op, In<T> lu, Vector<const int> pivots, Matrix<T> b);

}  // namespace hyla::lapack
