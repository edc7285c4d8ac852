// BLAS and LAPACK arguments: options, as CBLAS numbers them and Fortran spells them, and matrices.
#pragma once

#include <algorithm>
#include <cstdint>
#include <type_traits>

#include "core/matrix.hpp"

namespace hyla::bridge {

// An option holds whatever the caller passed, which may be none of its names.
enum class LayoutOption : int { row_major = 101, column_major = 102 };
enum class TransOption : int { invalid, no = 111, yes = 112, conjugate = 113 };
enum class UploOption : int { invalid, upper = 121, lower = 122 };
enum class DiagOption : int { invalid, non_unit = 131, unit = 132 };
enum class SideOption : int { invalid, left = 141, right = 142 };
enum class NormOption : int { invalid, one, infinity };
// These have no CBLAS number, and are their letters.
enum class VectorsOption : char { no = 'N', yes = 'V' };
enum class RangeOption : char { all = 'A', values = 'V', indices = 'I' };
enum class JobOption : char { all = 'A', some = 'S', over_a = 'O', none = 'N' };

/// Turns no other character into a letter, and heeds no locale.
constexpr char capital(char letter) {
  return static_cast<char>(letter & ~('a' - 'A'));
}

template <typename Option>
constexpr Option option_from(char letter) {
  const auto is = [letter](char name) { return capital(letter) == name; };
  using enum TransOption;
  if constexpr (std::is_same_v<std::underlying_type_t<Option>, char>) {
    return static_cast<Option>(capital(letter));
  } else if constexpr (std::is_same_v<Option, TransOption>) {
    return is('N') ? no : is('T') ? yes : is('C') ? conjugate : invalid;
  } else if constexpr (std::is_same_v<Option, UploOption>) {
    return is('U') ? Option::upper : is('L') ? Option::lower : Option::invalid;
  } else if constexpr (std::is_same_v<Option, DiagOption>) {
    return is('N') ? Option::non_unit : is('U') ? Option::unit : Option::invalid;
  } else if constexpr (std::is_same_v<Option, NormOption>) {
    return letter == '1' || is('O') ? Option::one : is('I') ? Option::infinity : Option::invalid;
  } else {
    return is('L') ? Option::left : is('R') ? Option::right : Option::invalid;
  }
}

/// One of the caller's integers, which have 64 bits if they are `wide`, and otherwise 32.
struct IntegerAt {
  void* address;
  bool wide;

  [[nodiscard]] Index get() const {
    return wide ? *static_cast<std::int64_t*>(address) : *static_cast<std::int32_t*>(address);
  }
  void set(Index value) const {
    if (wide) {
      *static_cast<std::int64_t*>(address) = value;
    } else {
      *static_cast<std::int32_t*>(address) = static_cast<std::int32_t>(value);
    }
  }
  /// The entry of an array that starts here.
  IntegerAt operator[](Index index) const {
    return {static_cast<std::int32_t*>(address) + (wide ? 2 * index : index), wide};
  }
};

/// What is done to a stored matrix to get the operand.
struct OpFlags {
  bool transposed = false;
  bool conjugated = false;

  /// What gives the operand's transpose, if that is `wanted`.
  [[nodiscard]] OpFlags transposed_if(bool wanted) const {
    return {transposed != wanted, conjugated};
  }
};

/// Turns one call's arguments into hyla's terms, and notes whether all of them are valid. Which
/// one is not is for the host library to say.
class Reader {
 public:
  explicit Reader(LayoutOption layout)
      : row_major_(is_first(layout, LayoutOption::row_major, LayoutOption::column_major)) {}

  [[nodiscard]] bool valid() const { return valid_; }
  void require(bool condition) { valid_ &= condition; }

  OpFlags op(TransOption trans) {
    const bool conjugated = trans == TransOption::conjugate;
    return {conjugated || is_first(trans, TransOption::yes, TransOption::no), conjugated};
  }
  /// That of a rank update, which for complex numbers must be the one that preserves the symmetry.
  template <typename T>
  OpFlags op(TransOption trans, Symmetry symmetry) {
    const OpFlags given = op(trans);
    valid_ &=
        !ComplexNumber<T> || !given.transposed || given.conjugated == is_hermitian<T>(symmetry);
    return given;
  }
  /// For a routine that takes T for real numbers and C for complex ones, and never the other.
  template <typename T>
  Op none_or_adjoint(TransOption trans) {
    constexpr auto adjoint = ComplexNumber<T> ? TransOption::conjugate : TransOption::yes;
    return is_first(trans, adjoint, TransOption::no) ? Op::adjoint : Op::none;
  }
  bool left(SideOption side) { return is_first(side, SideOption::left, SideOption::right); }
  bool wanted(VectorsOption jobz) { return is_first(jobz, VectorsOption::yes, VectorsOption::no); }
  Diag diag(DiagOption option) {
    return is_first(option, DiagOption::unit, DiagOption::non_unit) ? Diag::unit : Diag::non_unit;
  }
  Norm norm(NormOption option) {
    return is_first(option, NormOption::one, NormOption::infinity) ? Norm::one : Norm::infinity;
  }
  /// The triangle that `option` names, as seen through a transposition if there is one.
  Uplo uplo(UploOption option, bool transposed = false) {
    const bool lower = is_first(option, UploOption::lower, UploOption::upper);
    return lower != transposed ? Uplo::lower : Uplo::upper;
  }

  /// The rows×cols matrix that is stored at `data`, or whose transpose is.
  template <typename T>
  Matrix<T> matrix(T* data, Index rows, Index cols, Index ld, bool transposed = false) {
    const bool by_rows = row_major_ != transposed;
    valid_ &= rows >= 0 && cols >= 0 && ld >= std::max<Index>(1, by_rows ? cols : rows);
    return by_rows ? column_major(data, cols, rows, ld).t() : column_major(data, rows, cols, ld);
  }

  /// The rows×cols matrix that `op` makes of the one at `data`.
  template <typename T>
  Matrix<const T> operand(const T* data, Index rows, Index cols, Index ld, OpFlags op) {
    return matrix(data, rows, cols, ld, op.transposed).conj_if(op.conjugated);
  }

  /// The n×n matrix at `data`, seen so that the triangle `option` is its lower one.
  template <typename T>
  Matrix<T> lower(UploOption option, T* data, Index n, Index ld) {
    return as_lower(uplo(option), matrix(data, n, n, ld));
  }

 private:
  template <typename Option>
  bool is_first(Option option, Option first, Option second) {
    valid_ &= option == first || option == second;
    return option == first;
  }

  bool valid_ = true;
  bool row_major_;
};

}  // namespace hyla::bridge
