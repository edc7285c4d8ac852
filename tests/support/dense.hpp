// Plain host matrices: test data, and results read back.
#pragma once

#include <hyla/types.hpp>
#include <hyla/views.hpp>

#include <array>
#include <complex>
#include <concepts>
#include <cstdint>
#include <functional>
#include <limits>
#include <vector>

#include "api/native.hpp"
#include "core/matrix.hpp"

namespace hyla::test {

using api::Native;
using api::Public;

/// T's kind of number in double precision.
template <typename T>
using Wide = Public<Double<T>>;

/// A real T has no use for `im`.
template <typename T>
constexpr T number(double re, double im) {
  if constexpr (ComplexNumber<T>) {
    return {static_cast<Real<T>>(re), static_cast<Real<T>>(im)};
  } else {
    return static_cast<T>(re);
  }
}

template <typename T>
using Limits = std::numeric_limits<Real<T>>;

/// In every part.
template <typename T>
constexpr T nan = number<T>(Limits<double>::quiet_NaN(), Limits<double>::quiet_NaN());
template <typename T>
constexpr T infinity = Limits<T>::infinity();

inline constexpr std::array both_symmetries{Symmetry::symmetric, Symmetry::hermitian};

/// Column-major and unpadded, of int or of a type that the API takes. A vector is one column.
template <typename T>
class Dense {
 public:
  Dense(Index rows, Index cols, T value = 0);
  /// `entry(i, j)` gives each value.
  template <std::invocable<Index, Index> Entry>
  Dense(Index rows, Index cols, const Entry& entry) : Dense(from_entries(rows, cols, entry)) {}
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
  [[nodiscard]] Matrix<Native<T>> matrix() {
    return column_major(api::native(data()), rows_, cols_, ld());
  }
  T& operator()(Index row, Index col = 0) { return values_[row + col * rows_]; }
  T operator()(Index row, Index col = 0) const { return values_[row + col * rows_]; }

  /// The transpose.
  [[nodiscard]] Dense t() const;
  /// The conjugate transpose.
  [[nodiscard]] Dense h() const { return mirror(Symmetry::hermitian); }
  /// Whichever of those two equals a matrix of this symmetry.
  [[nodiscard]] Dense mirror(Symmetry symmetry) const;
  /// The `fill` part, with `rest` elsewhere.
  [[nodiscard]] Dense part(Fill fill, T rest = 0) const;
  /// The triangular matrix that a routine sees.
  [[nodiscard]] Dense triangular(Uplo uplo, Diag diag = Diag::non_unit) const;
  /// The symmetric or Hermitian matrix that a routine sees.
  [[nodiscard]] Dense whole(Uplo uplo, Symmetry symmetry = Symmetry::hermitian) const;
  /// What a routine needs of such a matrix, with NaN wherever it must not look: in the other
  /// triangle, and in the imaginary parts of a Hermitian diagonal.
  [[nodiscard]] Dense stored(Uplo uplo, Symmetry symmetry = Symmetry::hermitian) const;
  [[nodiscard]] Dense times(Wide<T> factor) const;
  [[nodiscard]] Dense<Wide<T>> widened() const;

 private:
  static Dense from_entries(Index rows, Index cols,
                            const std::function<Wide<T>(Index, Index)>& entry);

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
  /// Memory holds the conjugates of the values, as only an input's may.
  bool conjugated = false;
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
  /// The same, and conjugated as often as not.
  Layout input_layout();
  Uplo uplo() { return pick({Uplo::lower, Uplo::upper}); }

  /// With each part between `low` and `high`.
  template <typename T>
  T entry(double low = -1, double high = 1) {
    const double re = uniform(low, high);
    return number<T>(re, ComplexNumber<T> ? uniform(low, high) : 0);
  }
  /// An alpha or a beta: one of the `usual` ones, or else a complex number that is like them in one
  /// part or in neither.
  template <typename T>
  T scalar(std::initializer_list<double> usual) {
    const double re = pick(usual);
    return number<T>(re, ComplexNumber<T> && coin() ? pick({1.0, -0.625}) : 0);
  }
  /// The same for an update of a matrix of this symmetry. A Hermitian one takes real scalars.
  template <typename T>
  T scalar(Symmetry symmetry, std::initializer_list<double> usual) {
    return symmetry == Symmetry::hermitian ? scalar<Real<T>>(usual) : scalar<T>(usual);
  }

  template <typename T>
  Dense<T> matrix(Index rows, Index cols, double low = -1, double high = 1);
  /// An operand that `scalar` multiplies. If that is zero it must not be read, and is full of NaN.
  template <typename T>
  Dense<T> operand(T scalar, Index rows, Index cols) {
    return scalar == T{} ? Dense<T>(rows, cols, nan<T>) : matrix<T>(rows, cols);
  }
  /// Hermitian, well conditioned, and with both triangles filled.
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
