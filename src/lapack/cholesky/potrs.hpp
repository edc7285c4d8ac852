#pragma once

#include "core/matrix.hpp"
#include "runtime/queue.hpp"

namespace hyla::lapack {

/// Queues B = (L Lᴴ)⁻¹ B on device memory, for each member of a batch.
template <typename T>
void potrs(runtime::Queue& queue, In<T> lower_factor, Matrix<T> b);

}  // namespace hyla::lapack
