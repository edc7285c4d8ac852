// Plain host matrices: test data, and results read back.
#pragma once

#include <hyla/types.hpp>
#include <hyla/views.hpp>

#include <cstdint>
#include <functional>
#include <limits>
#include <vector>

#include "core/matrix.hpp"

namespace hyla::test {

template <typename T>
constexpr T nan = std::numeric_limits<T>::quiet_NaN();
template <typename T>
constexpr T infinity = std::numeric_limits<T>::infinity();

/// Column-major and unpadded, of float, double or int. A vector is one column.
template <typename T>
class Dense {
 public:
  Dense(Index rows, Index cols, T value = 0);
  /// `entry(i, j)` gives each value.
  Dense(Index rows, Index cols, const std::function<double(Index, Index)>& entry);
  /// Row by row, as it is written on paper.
  static Dense of(std::initializer_list<std::initializer_list<T>> rows);
  static Dense identity(Index n, T scale = 1);

  [[nodiscard]] Index rows() const { return rows_; }
  [[nodiscard]] Index cols() const { return cols_; }
  [[nodiscard]] Index ld() const { return rows_ > 1 ? rows_ : 1; }
  [[nodiscard]] T* data() { return values_.data(); }
  [[nodiscard]] const T* data() const { return values_.data(); }
  [[nodiscard]] HostView<T> view() { return {data(), rows_, cols_, ld()}; }
  [[nodiscard]] HostView<const T> view() const { return {data(), rows_, cols_, ld()}; }
  /// For calls to the layers below the public API.
  [[nodiscard]] Matrix<T> matrix() { return column_major(data(), rows_, cols_, ld()); }
  T& operator()(Index row, Index col = 0) { return values_[row + col * rows_]; }
  T operator()(Index row, Index col = 0) const { return values_[row + col * rows_]; }

  /// The transpose.
  [[nodiscard]] Dense t() const;
  /// The `fill` part, with `rest` elsewhere.
  [[nodiscard]] Dense part(Fill fill, T rest = 0) const;
  /// The triangular matrix that a routine sees.
  [[nodiscard]] Dense triangular(Uplo uplo, Diag diag = Diag::non_unit) const;
  /// The symmetric matrix that a routine sees.
  [[nodiscard]] Dense symmetric(Uplo uplo) const;
  [[nodiscard]] Dense<double> widened() const;

 private:
  Index rows_;
  Index cols_;
  std::vector<T> values_;
};

/// How an operand lies in memory.
struct Layout {
  bool transposed = false;
  Index padding = 3;  // ld less the length of a line; for a vector, unused
  Index offset = 0;   // elements past a 256-byte boundary
  Index gap = 5;      // elements between the members of a batch
  /// The allocation ends with the last element, so that a sanitizer sees any read beyond it.
  bool tight = false;
};

/// A seeded source of test data, the same on every machine.
class Random {
 public:
  explicit Random(std::uint64_t seed) : seed_(seed), state_(seed) {}

  [[nodiscard]] std::uint64_t seed() const { return seed_; }

  double uniform(double low = -1, double high = 1);
  /// Both ends are included.
  Index between(Index low, Index high);
  bool coin() { return between(0, 1) == 1; }
  template <typename V>
  V pick(std::initializer_list<V> choices) {
    return choices.begin()[between(0, static_cast<Index>(choices.size()) - 1)];
  }

  /// Often aligned and unpadded, which the fastest paths ask for, and often not.
  Layout layout();

  template <typename T>
  Dense<T> matrix(Index rows, Index cols, double low = -1, double high = 1);
  /// An operand that `scalar` multiplies. If that is zero it must not be read, and is full of NaN.
  template <typename T>
  Dense<T> operand(T scalar, Index rows, Index cols) {
    return scalar == 0 ? Dense<T>(rows, cols, nan<T>) : matrix<T>(rows, cols);
  }
  /// Symmetric, well conditioned, and with both triangles filled.
  template <typename T>
  Dense<T> positive_definite(Index n);
  /// Well conditioned, with NaN wherever a routine must not look.
  template <typename T>
  Dense<T> triangular(Index n, Uplo uplo, Diag diag);

 private:
  std::uint64_t next();

  std::uint64_t seed_;
  std::uint64_t state_;
};

}  // namespace hyla::test
