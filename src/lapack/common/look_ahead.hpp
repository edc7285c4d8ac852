// What the factorizations share for look-ahead: panels, and an update that leaves room for them.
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

/// Wide panels make the trailing update efficient; narrow ones keep the critical path short.
struct PanelWidths {
  Index narrowest;
  Index widest;
  Index panels_to_widen;  // a width doubles while at least so many panels of it are left

  /// With `left` columns to go.
  [[nodiscard]] Index at(Index left) const;
};

/// LU's or QR's panel that starts at column `first` of `order`. None is wider than the one before.
Columns panel_at(Index first, Index order);

/// The width of a panel whose update is deep enough to gain by emulation, with `left` columns to
/// go; or 0 if the usual one is better.
template <typename T>
Index emulated_panel(const runtime::Queue& queue, Index left) {
  constexpr Index width = 4096;
  const bool emulates =
      std::is_same_v<Real<T>, double> && queue.double_math == DoubleMath::emulated;
  return emulates && left >= 3 * width ? width : 0;
}

/// Urgent work: many short kernels, some of which need all their `blocks` resident together.
struct PanelWork {
  double seconds;
  int blocks;
};

/// C −= A B, which leaves the panel multiprocessors of its own for as long as it will take.
template <typename T>
void subtract_beside(runtime::Queue& queue, PanelWork panel, In<T> a, In<T> b, Matrix<T> c);

}  // namespace hyla::lapack
