// Keeping NaN and Inf from the library's iterations, which may loop on them or report misuse.
#pragma once

#include <bit>
#include <cstdint>
#include <limits>
#include <type_traits>

#include "core/matrix.hpp"

namespace hyla::host {

/// Of adjacent entries. Compilers vectorise this loop, which has no branch and compares no floats.
template <typename T>
bool all_finite(const T* entries, Index count) {
  using R = Real<T>;
  using Bits = std::conditional_t<sizeof(R) == sizeof(std::int32_t), std::int32_t, std::int64_t>;
  constexpr auto largest = std::bit_cast<Bits>(std::numeric_limits<R>::max());
  constexpr Bits magnitude = std::numeric_limits<Bits>::max();
  const R* const parts = reinterpret_cast<const R*>(entries);
  Bits room = 0;
  for (Index i = 0; i < components<T> * count; ++i) {
    room |= largest - (std::bit_cast<Bits>(parts[i]) & magnitude);
  }
  return room >= 0;
}

/// Unless `fill` is full, A is Hermitian: only that triangle counts, and its diagonal is real.
template <typename T>
bool all_finite(Matrix<T> a, Fill fill = Fill::full) {
  if (a.row_step > a.col_step) {
    a = a.t();
    fill = flip(fill);
  }
  for (Index col = 0; col < a.cols; ++col) {
    if (fill == Fill::full && a.row_step == 1) {
      if (!all_finite(a.column(col).data, a.rows)) {
        return false;
      }
      continue;
    }
    const Index end = fill == Fill::upper ? col + 1 : a.rows;
    for (Index row = fill == Fill::lower ? col : 0; row < end; ++row) {
      const bool real = fill != Fill::full && row == col;
      const auto entry = a(row, col);
      if (!(real ? is_finite(real_part(entry)) : is_finite(entry))) {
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
    for (Index col = 0; col < result.cols; ++col) {
      for (Index row = 0; row < result.rows; ++row) {
        result(row, col) = not_a_number<U>();
      }
    }
  };
  (spoil(results), ...);
  return 1;
}

}  // namespace hyla::host
