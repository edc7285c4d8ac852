#pragma once

#include "core/matrix.hpp"
#include "runtime/queue.hpp"

namespace hyla::kernels {

/// What fits in every GPU's shared memory.
template <typename T>
constexpr int trmm_block_order = sizeof(T) <= 8 ? 64 : 32;

/// B = alpha A B, for a triangular A of at most that order and a B that is not empty.
template <typename T>
void trmm_block(runtime::Queue& queue, Uplo uplo, Diag diag, T alpha, In<T> a, Matrix<T> b);

}  // namespace hyla::kernels
