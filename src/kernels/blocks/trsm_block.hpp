#pragma once

#include "core/matrix.hpp"
#include "runtime/queue.hpp"

namespace hyla::kernels {

/// The largest triangle that trsm_block takes on this device: 128, or less for the widest
/// numbers and in small shared memory.
template <typename T>
Index trsm_block_limit(const runtime::Device& device);

/// B = alpha A⁻¹ B by substitution, for a small triangle and any number of right-hand sides.
template <typename T>
void trsm_block(runtime::Queue& queue, Uplo uplo, Diag diag, T alpha, In<T> a, Matrix<T> b);

}  // namespace hyla::kernels
