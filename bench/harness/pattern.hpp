// Matrices given by a formula, so that writing one again needs no copy of it.
#pragma once

#include <cmath>
#include <cstdint>
#include <numbers>

#include "core/matrix.hpp"

namespace hyla::bench {

struct Pattern {
  enum class Kind {
    constant,
    uniform,
    normal,
    specked,
    hermitian,
    positive_definite,
    skew,
    circulant,
    gaussian,
    laplacian
  };

  Kind kind;
  std::uint64_t seed = 0;
  double value = 0;  // of every entry, of the largest, or of the diagonal; or the spread
  const double* first_column = nullptr;

  static Pattern constant(double value) { return {Kind::constant, 0, value}; }

  /// U(-largest, largest), with a seed of its own.
  static Pattern uniform(double largest = 1) { return {Kind::uniform, next_seed(), largest}; }

  /// x exp(spread y), for standard normal x and y.
  static Pattern normal(double spread = 0) { return {Kind::normal, next_seed(), spread}; }

  /// U(-1, 1), but for one entry in 100,000, which is 10⁻³⁵.
  static Pattern specked() { return {Kind::specked, next_seed()}; }

  /// The kernels exp(−d²/0.02) and exp(−d/0.02) of points uniform in [−1, 1]³, plus 0.1 I. Their
  /// tails run through the subnormal floats to zero.
  static Pattern gaussian() { return {Kind::gaussian, next_seed(), 1.1}; }
  static Pattern laplacian() { return {Kind::laplacian, next_seed(), 1.1}; }

  /// Symmetric U(-1, 1), with eigenvalues of both signs.
  static Pattern hermitian() { return {Kind::hermitian, next_seed()}; }

  /// Symmetric U(-1, 1) under a diagonal that puts the condition number below ten: the rest has
  /// its eigenvalues within 1.16 √n. Either triangle is a well-conditioned triangular matrix too.
  /// Imaginary parts double the variance, so a complex T needs a larger diagonal.
  template <typename T = double>
  static Pattern positive_definite(Index n) {
    const auto terms = static_cast<double>(components<T> * n);
    return {Kind::positive_definite, next_seed(), 1.5 * std::sqrt(terms) + 2};
  }

  /// Entry (i, j) is `first_column[|i - j|]`, which lies in the memory of the matrix.
  static Pattern circulant(const double* first_column) {
    return {Kind::circulant, 0, 0, first_column};
  }

  /// The imaginary parts that go with these real ones. A positive definite matrix is Hermitian.
  [[nodiscard]] Pattern imaginary() const {
    const bool skew = kind == Kind::hermitian || kind == Kind::positive_definite;
    return {skew ? Kind::skew : kind, mix(seed), value, first_column};
  }

  HYLA_ANYWHERE double operator()(Index row, Index col, Index member = 0) const {
    const Index low = row < col ? row : col;
    const Index high = row < col ? col : row;
    switch (kind) {
      case Kind::uniform:
        return value * random(row, col, member);
      case Kind::normal:
        return spread_normal(random(row, col, member), random(row, col, ~member));
      case Kind::specked:
        return random(row, col, ~member) > 1 - 2e-5 ? 1e-35 : random(row, col, member);
      case Kind::gaussian:
        return row == col ? value : std::exp(-squared_distance(row, col, member) / kernel_width);
      case Kind::laplacian:
        return row == col ? value
                          : std::exp(-std::sqrt(squared_distance(row, col, member)) / kernel_width);
      case Kind::hermitian:
        return random(high, low, member);
      case Kind::positive_definite:
        return row == col ? value : random(high, low, member);
      case Kind::skew:
        return row == col ? 0 : (row > col ? 1 : -1) * random(high, low, member);
      case Kind::circulant:
        return first_column[high - low];
      default:
        return value;
    }
  }

 private:
  static constexpr double kernel_width = 0.02;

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

  /// Box and Muller's two normal numbers from two of U(-1, 1).
  [[nodiscard]] HYLA_ANYWHERE double spread_normal(double size, double turn) const {
    const double radius = std::sqrt(-2 * std::log(std::fabs(size)));
    const double angle = std::numbers::pi * turn;
    return radius * std::cos(angle) * std::exp(value * radius * std::sin(angle));
  }

  [[nodiscard]] HYLA_ANYWHERE double squared_distance(Index one, Index other, Index member) const {
    double sum = 0;
    for (int axis = 0; axis < 3; ++axis) {
      const double gap = random(one, axis, member) - random(other, axis, member);
      sum += gap * gap;
    }
    return sum;
  }
};

}  // namespace hyla::bench
