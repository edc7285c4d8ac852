// The ways in which recursive routines cut their operands.
#pragma once

#include <array>

#include "core/matrix.hpp"

namespace hyla::blas {

/// {A₁₁, A₂₁, A₁₂, A₂₂} of a square wider than `unit`, cut near its middle at a multiple of `unit`.
template <typename T>
std::array<Matrix<T>, 4> quarter(Matrix<T> a, Index unit) {
  const Index first = round_up(a.rows / 2, unit);
  const Index second = a.rows - first;
  return {a.block(0, 0, first, first), a.block(first, 0, second, first),
          a.block(0, first, first, second), a.from(first, first)};
}

/// The first `height` rows, and the rest.
template <typename T>
std::array<Matrix<T>, 2> split_rows(Matrix<T> b, Index height) {
  return {b.row_range(0, height), b.from(height, 0)};
}

}  // namespace hyla::blas
