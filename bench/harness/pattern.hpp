// Matrices given by a formula, so that writing one again needs no copy of it.
#pragma once

#include <cmath>
#include <cstdint>

#include "core/matrix.hpp"

namespace hyla::bench {

struct Pattern {
  enum class Kind { constant, uniform, positive_definite, circulant };

  Kind kind;
  std::uint64_t seed = 0;
  double value = 0;  // of every entry, or of the diagonal
  const double* first_column = nullptr;

  static Pattern constant(double value) { return {Kind::constant, 0, value}; }

  /// U(-1, 1), with a seed of its own.
  static Pattern uniform() { return {Kind::uniform, next_seed()}; }

  /// Symmetric U(-1, 1) under a diagonal that puts the condition number below ten: the rest has
  /// its eigenvalues within 1.16 √n. Either triangle is a well-conditioned triangular matrix too.
  static Pattern positive_definite(Index n) {
    return {Kind::positive_definite, next_seed(), 1.5 * std::sqrt(static_cast<double>(n)) + 2};
  }

  /// Entry (i, j) is `first_column[|i - j|]`, which lies in the memory of the matrix.
  static Pattern circulant(const double* first_column) {
    return {Kind::circulant, 0, 0, first_column};
  }

  HYLA_ANYWHERE double operator()(Index row, Index col, Index member = 0) const {
    const Index low = row < col ? row : col;
    const Index high = row < col ? col : row;
    switch (kind) {
      case Kind::uniform:
        return random(row, col, member);
      case Kind::positive_definite:
        return row == col ? value : random(high, low, member);
      case Kind::circulant:
        return first_column[high - low];
      default:
        return value;
    }
  }

 private:
  static std::uint64_t next_seed() {
    static std::uint64_t seeds = 0;
    return mix(++seeds);
  }

  /// The finaliser of SplitMix64.
  HYLA_ANYWHERE static std::uint64_t mix(std::uint64_t x) {
    x = (x ^ (x >> 30U)) * 0xbf58476d1ce4e5b9U;
    x = (x ^ (x >> 27U)) * 0x94d049bb133111ebU;
    return x ^ (x >> 31U);
  }

  [[nodiscard]] HYLA_ANYWHERE double random(std::uint64_t row, std::uint64_t col,
                                            std::uint64_t member) const {
    const std::uint64_t bits = mix(seed + row * 0x9e3779b97f4a7c15U + col * 0xd1b54a32d192ed03U +
                                   member * 0x8cb92ba72f3d8dd7U);
    return static_cast<double>(static_cast<std::int64_t>(bits)) * 0x1p-63;
  }
};

}  // namespace hyla::bench
