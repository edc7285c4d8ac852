// The inverse of a matrix from its Cholesky factor, on device memory. Upper is lower on a
// transposed view.
#pragma once

#include "core/matrix.hpp"
#include "runtime/queue.hpp"

namespace hyla::lapack {

/// Queues the replacement of L by the lower triangle of (L Lᴴ)⁻¹, and returns 0; or, writing
/// nothing, returns `first_zero_pivot`.
template <typename T>
Index potri(runtime::Queue& queue, Matrix<T> l);

}  // namespace hyla::lapack
