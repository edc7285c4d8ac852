// Calling the CPU library's Fortran routines with hyla's own types.
#pragma once

#include <algorithm>
#include <cstddef>
#include <limits>
#include <string>
#include <type_traits>
#include <vector>

#include "calls/catalogue.hpp"
#include "core/matrix.hpp"
#include "host/copy.hpp"
#include "host/library.hpp"

namespace hyla::host::fortran {

inline bool fits(Index value) {
  const auto within = [value](Index largest) { return -largest <= value && value <= largest; };
  return within(std::numeric_limits<int>::max()) || within(library().largest_integer());
}

/// An integer that the library writes. On a little-endian machine, a zeroed Index receives either
/// width, just as an Index that fits can be read as either.
struct Output {
  Index value = 0;

  [[nodiscard]] int get() const { return static_cast<int>(value); }
};

/// An array of integers, in the width that the library's LAPACK has.
class IntegerArray {
 public:
  explicit IntegerArray(Index size, const int* values = nullptr)
      : wide_(library().integers(Part::lapack) == Integers::wide), words_(wide_ ? 2 * size : size) {
    for (Index i = 0; values != nullptr && i < size; ++i) {
      (*this)[i] = values[i];
    }
  }

  [[nodiscard]] int* data() { return words_.data(); }
  /// One that is not negative.
  int& operator[](Index index) { return words_[wide_ ? 2 * index : index]; }

 private:
  bool wide_;
  std::vector<int> words_;
};

template <typename Value>
const void* by_reference(calls::Routine routine, const Value& value) {
  if constexpr (std::is_pointer_v<Value>) {
    return value;
  } else {
    if constexpr (std::is_integral_v<Value> && !std::is_same_v<Value, char>) {
      static_assert(std::is_same_v<Value, Index>);
      if (!fits(value)) {
        throw Error(std::string(entry(routine).name) + ": the size or stride " +
                    std::to_string(value) + " is too large for the CPU library's 32-bit integers");
      }
    }
    return &value;
  }
}

/// Calls the routine in T's precision. Pointers are passed as they are, and all else by reference.
template <typename T, typename Return = void, typename... Arguments>
Return call(calls::Routine routine, const Arguments&... arguments) {
  void* const address = library().routine({routine, precision_of<T>});
  // Each character has a hidden length after the other arguments; a routine ignores spare ones.
  using Length = std::size_t;
  using Function =
      Return (*)(decltype(by_reference(routine, arguments))..., Length, Length, Length, Length);
  const Inside inside;
  return reinterpret_cast<Function>(address)(by_reference(routine, arguments)..., 1, 1, 1, 1);
}

/// The column-major matrix that holds `a`: itself or its transpose.
template <typename T>
Matrix<T> stored(Matrix<T> a) {
  return a.column_major() ? a : a.t();
}

/// A legal leading dimension, even where `a` is a single line and has no real one.
template <typename T>
Index ld(Matrix<T> a) {
  const Matrix<T> held = stored(a);
  return held.cols > 1 ? held.col_step : std::max<Index>(held.rows, 1);
}

template <typename T>
char trans(Matrix<T> a) {
  return a.column_major() ? 'N' : a.conjugated ? 'C' : 'T';
}

/// BLAS conjugates a matrix only if it also transposes it.
template <typename T>
bool has_trans(Matrix<T> a) {
  return !(a.conjugated && a.column_major());
}

/// Which triangle of the storage holds the `uplo` triangle of `a`.
template <typename T>
char triangle(Uplo uplo, Matrix<T> a) {
  return (uplo == Uplo::lower) == a.column_major() ? 'L' : 'U';
}

inline char unit(Diag diag) {
  return diag == Diag::unit ? 'U' : 'N';
}

/// Fortran names a vector by its lowest address.
template <typename T>
T* start(Vector<T> x) {
  return x.step < 0 ? &x[x.size - 1] : x.data;
}

template <typename T>
Index step(Vector<T> x) {
  return x.size > 1 ? x.step : 1;
}

/// A matrix shaped like `a`, in `storage`.
template <typename T>
Matrix<T> room_like(In<T> a, bool by_columns, std::vector<T>& storage) {
  storage.resize((a.rows + 1) * (a.cols + 1));
  // The spare entry in each line keeps the two steps apart, and so the layout unambiguous.
  return by_columns ? column_major(storage.data(), a.rows, a.cols, a.rows + 1)
                    : column_major(storage.data(), a.cols, a.rows, a.cols + 1).t();
}

/// `a` in the form that a routine insists on: itself, or a copy that lives in `storage`.
template <typename T>
Matrix<const T> laid_out(In<T> a, bool by_columns, std::vector<T>& storage,
                         bool conjugated = false) {
  if (a.column_major() == by_columns && a.conjugated == conjugated) {
    return a;
  }
  const Matrix<T> twin = room_like(a, by_columns, storage);
  copy(a.conj_if(conjugated), twin);
  return twin.conj_if(conjugated);
}

/// `a` by columns: itself, or a copy that `write_back` returns to it.
template <typename T>
class ByColumns {
 public:
  explicit ByColumns(Matrix<T> a)
      : original_(a), matrix(a.column_major() ? a : room_like(a, true, storage_)) {
    if (!storage_.empty()) {
      copy<T>(original_, matrix);
    }
  }

  void write_back() const {
    if (!storage_.empty()) {
      copy<T>(matrix, original_);
    }
  }

 private:
  Matrix<T> original_;
  std::vector<T> storage_;

 public:
  const Matrix<T> matrix;
};

}  // namespace hyla::host::fortran
