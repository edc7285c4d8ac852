#pragma once

#include "core/matrix.hpp"
#include "kernels/elementwise/swap_rows.hpp"
#include "runtime/queue.hpp"

namespace hyla::kernels {

/// Whether a RowPermutation can make so many exchanges in `a`, and sooner than they are made
/// singly.
template <typename T>
bool pays_to_permute(Matrix<T> a, Index swaps) {
  return a.count == 1 && a.row_step == 1 && 4 * swaps >= a.rows;
}

/// Many row exchanges as one pass over a column-major matrix. Made one by one, each would cost a
/// column two scattered visits to memory. It holds workspace of the queue's.
template <typename T>
class RowPermutation {
 public:
  /// The identity.
  RowPermutation(runtime::Queue& queue, Index rows);

  /// Whether the workspace could be had. If not, nothing else may be called.
  explicit operator bool() const { return static_cast<bool>(workspace_); }

  /// Puts the exchanges that swap_rows would make before those that are here already.
  void prepend(Vector<const int> pivots, Index first, Direction direction = Direction::forwards);

  /// Permutes the rows of `a` from `top` down; none above may have been exchanged.
  void apply(Matrix<T> a, Index top = 0) const;

 private:
  [[nodiscard]] int* sources() const { return workspace_.as<int>(rows_ * buffers_ * sizeof(T)); }

  runtime::Queue& queue_;
  Index rows_;
  Index buffers_;
  runtime::Scratch workspace_;  // the buffers, and then each row's source
  bool identity_ = true;
};

}  // namespace hyla::kernels
