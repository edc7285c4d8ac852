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

/// The blocks of A X = B, with A triangular, numbered in the order in which they can be solved:
/// from the top of a lower triangle, and from the bottom of an upper one.
template <typename T>
struct HalvedSystem {
  Matrix<const T> a11;
  Matrix<const T> a21;
  Matrix<const T> a22;
  Matrix<T> b1;
  Matrix<T> b2;
};

template <typename T>
HalvedSystem<T> halve(Uplo uplo, In<T> a, Matrix<T> b, Index unit) {
  const auto [a11, a21, a12, a22] = quarter(a, unit);
  const auto [b1, b2] = split_rows(b, a11.rows);
  if (uplo == Uplo::lower) {
    return {a11, a21, a22, b1, b2};
  }
  return {a22, a12, a11, b2, b1};
}

}  // namespace hyla::blas
