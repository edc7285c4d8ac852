// Columns whose entries are all so small that their pivot may be subnormal. OpenBLAS's getrf then
// multiplies by an infinite reciprocal or, in later releases, skips the column.
#pragma once

#include <algorithm>
#include <cmath>
#include <limits>

#include "core/matrix.hpp"

namespace hyla::host {

/// Looks at the diagonal first, which nearly always settles it.
template <typename T>
bool is_faint(Matrix<T> a, Index col) {
  using Limits = std::numeric_limits<Real<T>>;
  const auto tiny = [](T entry) {
    constexpr Real<T> least = Limits::min() / Limits::epsilon();
    return std::isless(std::abs(real_part(entry)), least) &&
           std::isless(std::abs(imaginary_part(entry)), least);
  };
  bool all_tiny = tiny(a(col, col));
  bool all_zero = true;
  for (Index row = 0; all_tiny && row < a.rows; ++row) {
    all_tiny = tiny(a(row, col));
    all_zero = all_zero && a(row, col) == 0;
  }
  return all_tiny && !all_zero;
}

/// Among the columns that get a pivot.
template <typename T>
bool has_faint_column(Matrix<T> a) {
  for (Index col = 0; col < std::min(a.rows, a.cols); ++col) {
    if (is_faint(a, col)) {
      return true;
    }
  }
  return false;
}

}  // namespace hyla::host
