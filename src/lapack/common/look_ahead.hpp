// What the look-ahead of LU and of QR share: their panels, and an update that leaves room for them.
#pragma once

#include "core/matrix.hpp"
#include "runtime/queue.hpp"

namespace hyla::lapack {

/// The columns from `first` up to `end`.
struct Columns {
  Index first;
  Index end;

  [[nodiscard]] Index size() const { return end - first; }
};

/// The panel that starts at column `first` of `order`. None is wider than the one before.
Columns panel_at(Index first, Index order);

/// Urgent work: many short kernels, some of which need all their `blocks` resident together.
struct PanelWork {
  double seconds;
  int blocks;
};

/// C −= A B, which leaves the panel multiprocessors of its own for as long as it will take.
template <typename T>
void subtract_beside(runtime::Queue& queue, PanelWork panel, In<T> a, In<T> b, Matrix<T> c);

}  // namespace hyla::lapack
