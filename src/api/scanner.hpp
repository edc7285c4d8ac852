// The Python package's checks of its operands. Like unpublished.hpp, this may change in any
// release.
#pragma once

#include <hyla/context.hpp>
#include <hyla/views.hpp>

#include <memory>
#include <optional>

namespace hyla::unpublished {

struct Findings {
  bool not_finite = false;
  /// Counted from 0, through the diagonals of all the members.
  std::optional<Index> first_zero;
};

/// A scan starts after the work now on the context's stream, and runs beside later work, which must
/// not write the operand until `findings` has returned. Scans cannot be captured in a graph.
class HYLA_API Scanner {
 public:
  explicit Scanner(Context& ctx);
  ~Scanner();
  Scanner(const Scanner&) = delete;
  Scanner& operator=(const Scanner&) = delete;

  template <typename T>
  void scan_for_non_finite(DeviceVectorView<const T> x);

  template <typename T>
  void scan_diagonal_for_zero(Batch<DeviceView<const T>> a);

  /// Waits for the scans since the last call, and for nothing that was queued after them.
  Findings findings();

 private:
  class State;

  Context& ctx_;
  std::unique_ptr<State> state_;
};

}  // namespace hyla::unpublished
