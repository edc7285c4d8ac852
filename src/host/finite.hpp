// Keeping NaN and Inf from the library's iterations, which may loop on them or report misuse.
#pragma once

#include <cmath>
#include <limits>

#include "core/matrix.hpp"

namespace hyla::host {

/// Unless `fill` is full, A is Hermitian: only that triangle counts, and its diagonal is real.
template <typename T>
bool all_finite(Matrix<T> a, Fill fill = Fill::full) {
  if (a.row_step > a.col_step) {
    a = a.t();
    fill = flip(fill);
  }
  for (Index col = 0; col < a.cols; ++col) {
    const Index end = fill == Fill::upper ? col + 1 : a.rows;
    for (Index row = fill == Fill::lower ? col : 0; row < end; ++row) {
      const bool real = fill != Fill::full && row == col;
      const auto entry = a(row, col);
      if (!std::isfinite(real_part(entry)) || !(real || std::isfinite(imaginary_part(entry)))) {
        return false;
      }
    }
  }
  return true;
}

/// Fills a decomposition's results with NaN, and returns the info that says so.
template <typename... T>
Index give_up(Matrix<T>... results) {
  const auto spoil = []<typename U>(Matrix<U> result) {
    const auto nan = std::numeric_limits<Real<U>>::quiet_NaN();
    for (Index col = 0; col < result.cols; ++col) {
      for (Index row = 0; row < result.rows; ++row) {
        result(row, col) = U{1} * nan;  // in both parts
      }
    }
  };
  (spoil(results), ...);
  return 1;
}

}  // namespace hyla::host
