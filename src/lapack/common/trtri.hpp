// The inverse of a triangle in device memory.
#pragma once

#include "core/matrix.hpp"
#include "runtime/queue.hpp"

namespace hyla::lapack {

/// Returns the 1-based position of the first zero on the diagonal, or 0. Blocks.
template <typename T>
Index first_zero_pivot(runtime::Queue& queue, Matrix<const T> factor);

/// Queues the replacement of a lower triangle by its inverse, and returns 0; or, writing nothing,
/// returns `first_zero_pivot`. Upper is lower on a transposed view.
template <typename T>
Index trtri(runtime::Queue& queue, Diag diag, Matrix<T> l);

}  // namespace hyla::lapack
