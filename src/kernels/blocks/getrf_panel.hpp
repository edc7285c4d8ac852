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
    int width;   // the most columns that are factored at once
    int strip;   // the most that their strip may have
    int blocks;  // for each member, each with a multiprocessor to itself
    int level;   // each thread has 2^level times as many rows, and fewer columns, as at first
  };
  /// The members of a batch have one block each.
  static Plan plan(const runtime::Device& device, Index rows, Index count);

  /// Factors a column of the strip `a` for each pivot, from column `first` on. They are no more
  /// than the rows or than the plan allows, and start at (offset, offset) of the whole matrix. Then
  /// makes their exchanges in the rest of the strip, and solves for U on their right. The position
  /// of the first zero pivot goes to the member's `info`, if that is still 0.
  void factor(Matrix<T> a, Index first, Vector<int> pivots, int* info, Index offset);

 private:
  runtime::Queue& queue_;
  runtime::Scratch words_;
  std::uint32_t rounds_ = 0;
};

}  // namespace hyla::kernels
