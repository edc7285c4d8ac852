// The matrix and vector descriptors that every layer passes down, kernels included.
#pragma once

#include <hyla/types.hpp>

#include <type_traits>

#include "core/scalar.hpp"

namespace hyla {

template <typename I, typename J>
HYLA_ANYWHERE constexpr I ceil_div(I value, J divisor) {
  return (value + divisor - 1) / divisor;
}

template <typename I, typename J>
HYLA_ANYWHERE constexpr I round_up(I value, J multiple) {
  return ceil_div(value, multiple) * multiple;
}

/// The entries of a matrix that take part: all, those with row >= col, or those with row <= col.
enum class Fill { full, lower, upper };

constexpr Fill fill_of(Uplo uplo) {
  return uplo == Uplo::lower ? Fill::lower : Fill::upper;
}

/// How a matrix's other triangle follows from the one that is stored.
enum class Symmetry { symmetric, hermitian };

/// Only complex numbers tell the two apart.
template <typename T>
HYLA_ANYWHERE constexpr bool is_hermitian(Symmetry symmetry) {
  return ComplexNumber<T> && symmetry == Symmetry::hermitian;
}

/// What a triangle becomes under transposition.
constexpr Uplo flip(Uplo uplo) {
  return uplo == Uplo::lower ? Uplo::upper : Uplo::lower;
}

constexpr Fill flip(Fill fill) {
  return fill == Fill::full ? fill : fill == Fill::lower ? Fill::upper : Fill::lower;
}

HYLA_ANYWHERE constexpr bool covers(Fill fill, Index row, Index col) {
  return fill == Fill::full || (fill == Fill::lower ? row >= col : row <= col);
}

/// `count` vectors, `stride` apart. `data` is element 0, whatever the sign of `step`.
template <typename T>
struct Vector {
  T* data = nullptr;
  Index size = 0;
  Index step = 1;
  Index stride = 0;
  Index count = 1;

  HYLA_ANYWHERE T& operator[](Index i) const { return data[i * step]; }

  [[nodiscard]] HYLA_ANYWHERE Vector part(Index first, Index length) const {
    return {data + first * step, length, step, stride, count};
  }
  [[nodiscard]] HYLA_ANYWHERE Vector member(Index index) const {
    return {data + index * stride, size, step};
  }
  template <typename U, typename = std::enable_if_t<std::is_same_v<U, const T>>>
  HYLA_ANYWHERE operator Vector<U>() const {
    return {data, size, step, stride, count};
  }
};

/// `count` matrices, `stride` apart: a batch is a stride, and a single matrix is a batch of one.
/// Entry (i, j) lies at i * row_step + j * col_step, and one of the two steps is 1.
template <typename T>
struct Matrix {
  T* data = nullptr;
  Index rows = 0;
  Index cols = 0;
  Index row_step = 1;
  Index col_step = 1;
  Index stride = 0;
  Index count = 1;
  /// The entries are the conjugates of what is stored. Only a read-only, complex matrix can be.
  bool conjugated = false;

  /// What is stored, as are the vectors that are taken from a matrix.
  HYLA_ANYWHERE T& operator()(Index row, Index col) const {
    return data[row * row_step + col * col_step];
  }
  [[nodiscard]] HYLA_ANYWHERE std::remove_const_t<T> value(Index row, Index col) const {
    return hyla::conj_if(conjugated, (*this)(row, col));
  }

  [[nodiscard]] HYLA_ANYWHERE bool empty() const { return rows == 0 || cols == 0 || count == 0; }

  /// Both steps are 1 only in a single row or column, which then reads as whichever layout gives
  /// it a legal leading dimension.
  [[nodiscard]] HYLA_ANYWHERE bool column_major() const {
    return row_step == 1 && (col_step != 1 || rows <= 1);
  }
  [[nodiscard]] HYLA_ANYWHERE Index ld() const { return column_major() ? col_step : row_step; }

  /// The transpose.
  [[nodiscard]] HYLA_ANYWHERE Matrix t() const {
    return {data, cols, rows, col_step, row_step, stride, count, conjugated};
  }
  [[nodiscard]] HYLA_ANYWHERE Matrix<const T> conj_if(bool wanted) const {
    const bool flag = ComplexNumber<T> && conjugated != wanted;
    return {data, rows, cols, row_step, col_step, stride, count, flag};
  }
  [[nodiscard]] HYLA_ANYWHERE Matrix<const T> conj() const { return conj_if(true); }
  /// The conjugate transpose.
  [[nodiscard]] HYLA_ANYWHERE Matrix<const T> h() const { return t().conj(); }
  [[nodiscard]] HYLA_ANYWHERE Matrix block(Index row, Index col, Index height, Index width) const {
    T* const first = data + row * row_step + col * col_step;
    return {first, height, width, row_step, col_step, stride, count, conjugated};
  }
  [[nodiscard]] HYLA_ANYWHERE Matrix row_range(Index first, Index height) const {
    return block(first, 0, height, cols);
  }
  [[nodiscard]] HYLA_ANYWHERE Matrix col_range(Index first, Index width) const {
    return block(0, first, rows, width);
  }
  /// Everything below and to the right of (row, col), that entry included.
  [[nodiscard]] HYLA_ANYWHERE Matrix from(Index row, Index col) const {
    return block(row, col, rows - row, cols - col);
  }
  [[nodiscard]] HYLA_ANYWHERE Vector<T> column(Index col) const {
    return {data + col * col_step, rows, row_step, stride, count};
  }
  [[nodiscard]] HYLA_ANYWHERE Vector<T> diagonal() const {
    return {data, rows < cols ? rows : cols, row_step + col_step, stride, count};
  }
  [[nodiscard]] HYLA_ANYWHERE Matrix member(Index index) const {
    return {data + index * stride, rows, cols, row_step, col_step, 0, 1, conjugated};
  }
  template <typename U, typename = std::enable_if_t<std::is_same_v<U, const T>>>
  HYLA_ANYWHERE operator Matrix<U>() const {
    return {data, rows, cols, row_step, col_step, stride, count};
  }
};

template <typename T>
HYLA_ANYWHERE Matrix<T> column_major(T* data, Index rows, Index cols, Index ld) {
  return {data, rows, cols, 1, ld};
}

template <typename T>
Matrix<T> as_column(Vector<T> x) {
  return {x.data, x.size, 1, x.step, 1, x.stride, x.count};
}

/// Read-only parameters that take no part in deduction, so that mutable arguments convert.
template <typename T>
using In = std::type_identity_t<Matrix<const T>>;
template <typename T>
using VectorIn = std::type_identity_t<Vector<const T>>;

/// A, Aᵀ or Aᴴ.
template <typename T>
Matrix<const T> applied(Op op, Matrix<T> a) {
  return (op == Op::none ? a : a.t()).conj_if(op == Op::adjoint);
}

/// Aᵀ or Aᴴ, whichever equals a matrix of this symmetry.
template <typename T>
Matrix<const T> mirror(Symmetry symmetry, Matrix<T> a) {
  return a.t().conj_if(symmetry == Symmetry::hermitian);
}

/// The view in which the `uplo` triangle is the lower one. Of a Hermitian matrix that is a view of
/// the conjugate, whose Cholesky factor and inverse are the right ones, transposed.
template <typename T>
Matrix<T> as_lower(Uplo uplo, Matrix<T> a) {
  return uplo == Uplo::lower ? a : a.t();
}

/// The lower triangle of the very matrix whose `uplo` triangle is given. For a Cholesky factor, it
/// is L of A = L Lᴴ.
template <typename T>
Matrix<const T> lower_of(Uplo uplo, Matrix<T> a, Symmetry symmetry = Symmetry::hermitian) {
  return uplo == Uplo::lower ? a.conj_if(false) : mirror(symmetry, a);
}

/// Whether a Hermitian update must make C's diagonal real. As in BLAS, one that changes nothing
/// leaves even that alone.
template <typename T>
bool makes_diagonal_real(Symmetry symmetry, T alpha, Index depth, T beta) {
  return is_hermitian<T>(symmetry) && (beta != 1 || (alpha != 0 && depth != 0));
}

}  // namespace hyla
