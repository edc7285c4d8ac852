#pragma once

#include "core/matrix.hpp"
#include "runtime/queue.hpp"

namespace hyla::kernels {

/// What one block's registers hold.
template <typename T>
constexpr Index potrf_block_limit = sizeof(T) <= 8 ? 128 : 64;

/// Factors the lower triangle of each member, built for latency. A member's first bad pivot,
/// counted from `offset` + 1, goes to its entry of `info` unless that is already non-zero.
template <typename T>
void potrf_block(runtime::Queue& queue, Matrix<T> a, int* info, Index offset);

}  // namespace hyla::kernels
