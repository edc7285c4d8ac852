// Factoring a diagonal block of a matrix in device memory, on either processor.
#pragma once

#include "core/matrix.hpp"
#include "kernels/blocks/potrf_block.hpp"
#include "runtime/queue.hpp"

namespace hyla::lapack {

template <typename T>
constexpr Index diagonal_block = kernels::potrf_block_limit<T>;

/// Who factors diagonal blocks, and where a failure is recorded.
struct DiagonalFactorer {
  int* device_info;
  /// Pinned memory for the hand-off to the CPU; null keeps the blocks on the GPU.
  void* mailbox = nullptr;

  /// Factors the block that starts at column `offset` of the whole matrix. Returns false if it is
  /// known already that the factorization has failed, which only the CPU can tell.
  template <typename T>
  [[nodiscard]] bool operator()(runtime::Queue& queue, Matrix<T> a, Index offset) const;
};

}  // namespace hyla::lapack
