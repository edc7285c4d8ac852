#pragma once

#include <cstdint>

#include "core/matrix.hpp"
#include "runtime/queue.hpp"

namespace hyla::kernels {

/// Factors a few columns at a time, built for latency. It holds workspace of the queue's.
template <typename T>
class GetrfPanel {
 public:
  explicit GetrfPanel(runtime::Queue& queue);

  /// How a panel is shared out.
  struct Plan {
    int width;   // the most columns that it may have
    int blocks;  // for each member, each with a multiprocessor to itself
    int level;   // each thread has 2^level times as many rows, and fewer columns, as at first
  };
  /// The members of a batch have one block each.
  static Plan plan(const runtime::Device& device, Index rows, Index count);

  /// Factors each member of `a`, which is no wider than tall or than its plan allows, and starts at
  /// (offset, offset) of the whole matrix. Rows are exchanged only within `a`. Writes a pivot for
  /// each column, and the position of the first zero one to the member's `info` if that is still 0.
  void factor(Matrix<T> a, Vector<int> pivots, int* info, Index offset);

 private:
  runtime::Queue& queue_;
  runtime::Scratch words_;
  std::uint32_t rounds_ = 0;
};

}  // namespace hyla::kernels
