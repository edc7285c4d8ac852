#pragma once

#include "core/matrix.hpp"
#include "runtime/queue.hpp"

namespace hyla::lapack {

/// Queues the replacement of getrf's results, in device memory, by A⁻¹, and returns 0; or, writing
/// nothing, returns the position of the first zero pivot.
template <typename T>
Index getri(runtime::Queue& queue, Matrix<T> lu, const int* pivots);

}  // namespace hyla::lapack
