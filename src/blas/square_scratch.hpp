#pragma once

#include <cstddef>
#include <optional>

#include "core/matrix.hpp"
#include "runtime/queue.hpp"

namespace hyla::blas {

/// Workspace for one diagonal block: of the order wanted, or smaller where memory is short.
template <typename T>
class SquareScratch {
 public:
  SquareScratch(runtime::Queue& queue, Index wanted) : order_(wanted) {
    for (; order_ > narrowest; order_ = round_up(order_ / 2, narrowest)) {
      if (scratch_.emplace(queue, bytes(), runtime::Scratch::IfAvailable{})) {
        return;
      }
    }
    scratch_.emplace(queue, bytes());
  }

  [[nodiscard]] Matrix<T> matrix() const {
    return column_major(scratch_->template as<T>(), order_, order_, ld());
  }

 private:
  static constexpr Index narrowest = 32;

  [[nodiscard]] Index ld() const { return round_up(order_, 4); }  // for 16-byte loads
  [[nodiscard]] std::size_t bytes() const { return ld() * order_ * sizeof(T); }

  Index order_;
  std::optional<runtime::Scratch> scratch_;
};

}  // namespace hyla::blas
