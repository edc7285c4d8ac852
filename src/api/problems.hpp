// What the single and the batched form of a routine share. Each check takes views or batches of
// views, and returns the operands.
#pragma once

#include <cmath>
#include <string>

#include "api/call.hpp"

namespace hyla::api {

/// A vector that the layers below take as a matrix of one column, which can only run forwards.
template <typename View>
auto forward_vector(Call& call, const char* name, View view) {
  auto x = call.vector(name, view);
  if (x.size <= 1) {
    x.step = 1;
  }
  if (x.step <= 0) {
    call.fit(false, (name + std::string(" must have a positive increment")).c_str());
  }
  return x;
}

/// Whether two operands of one shape are the same view.
template <typename T, typename U>
bool same_entries(Matrix<T> a, Matrix<U> b) {
  return a.data == b.data && a.row_step == b.row_step && a.col_step == b.col_step &&
         a.stride == b.stride;
}

/// The operands of gemm and syrk.
template <typename T>
struct Product {
  Matrix<const T> a;
  Matrix<const T> b;
  Matrix<T> c;
};

template <typename T, typename Input, typename Output>
Product<T> check_gemm(Call& call, T alpha, Input a_view, Input b_view, Output c_view) {
  const auto a = call.matrix("A", a_view);
  const auto b = call.matrix("B", b_view);
  const auto c = call.matrix("C", c_view);
  call.fit(a.cols == b.rows, "the columns of A must match the rows of B");
  call.fit(c.rows == a.rows && c.cols == b.cols, "C must have the rows of A and the columns of B");
  if (alpha != 0) {
    call.not_in_place();
  }
  call.log_as(calls::Routine::gemm, c, a.cols);
  return {a, b, c};
}

template <typename T, typename Input, typename Output>
Product<T> check_syrk(Call& call, Symmetry symmetry, Uplo uplo, T alpha, Input a_view,
                      Output c_view) {
  const auto a = call.matrix("A", a_view);
  const auto c = call.triangle("C", uplo, c_view);
  call.fit(c.rows == a.rows, "C must have the rows of A");
  if (alpha != 0) {
    call.not_in_place();
  }
  call.log_as(calls::routine_for<T>(symmetry, calls::Routine::herk), c, a.cols);
  return {a, mirror(symmetry, a), c};
}

template <typename T>
struct VectorProduct {
  Matrix<const T> a;
  Vector<const T> x;
  Vector<T> y;
};

template <typename T, typename MatrixInput, typename Input, typename Output>
VectorProduct<T> check_gemv(Call& call, T alpha, MatrixInput a_view, Input x_view, Output y_view) {
  const auto a = call.matrix("A", a_view);
  const auto x = call.vector("x", x_view);
  const auto y = call.vector("y", y_view);
  call.fit(x.size == a.cols, "x's size must match A's columns");
  call.fit(y.size == a.rows, "y's size must match A's rows");
  call.not_in_place(alpha != 0);
  return {a, x, y};
}

/// A triangle, and what it multiplies or divides from the left.
template <typename T>
struct Triangular {
  Uplo uplo;
  Matrix<const T> a;
  Matrix<T> b;
};

/// For trmm and trsm.
template <typename T, typename Input, typename Output>
Triangular<T> check_triangular(Call& call, calls::Routine routine, Side side, Uplo uplo, Diag diag,
                               T alpha, Input a_view, Output b_view) {
  call.enums(side);
  const auto a = call.triangle("A", uplo, a_view, diag);
  const auto b = call.matrix("B", b_view);
  call.fit_side(side, a.rows, b.rows, b.cols);
  if (diag == Diag::non_unit) {
    call.not_in_place(alpha != 0);
  } else if (alpha != 0) {
    call.disjoint();
  }
  const auto from_left =
      side == Side::left ? Triangular<T>{uplo, a, b} : Triangular<T>{flip(uplo), a.t(), b.t()};
  call.log_as(routine, from_left.b, a.rows);
  return from_left;
}

/// The view of a Hermitian matrix or Cholesky factor in which the `uplo` triangle is the lower one.
template <typename View>
auto lower_triangle(Call& call, const char* name, Uplo uplo, View a) {
  return as_lower(uplo, call.triangle(name, uplo, a));
}

template <typename T, typename Input, typename Output>
Triangular<T> check_potrs(Call& call, Uplo uplo, Input factor_view, Output b_view) {
  const auto factor = lower_of(uplo, call.triangle("the factor", uplo, factor_view));
  const auto b = call.matrix("B", b_view);
  call.fit(b.rows == factor.rows, "B must have the rows of the factor");
  call.not_in_place();
  call.log_as(calls::Routine::potrs, b, factor.rows);
  return {Uplo::lower, factor, b};
}

/// The operands of getrs.
template <typename T>
struct Substitution {
  Matrix<const T> lu;
  Matrix<T> b;
};

template <typename T, typename Input, typename Output>
Substitution<T> check_getrs(Call& call, Op op, Input lu_view, const int* pivots, Memory memory,
                            Output b_view) {
  call.enums(op);
  const auto lu = call.square("LU", lu_view);
  const auto b = call.matrix("B", b_view);
  call.fit(b.rows == lu.rows, "B must have the rows of LU");
  call.given_pivots(pivots, b.rows, b.count, memory);
  call.not_in_place();
  call.log_as(calls::Routine::getrs, b, b.rows);
  return {lu, b};
}

/// ln det A, given its Cholesky factor in host memory.
template <typename T>
double log_det_on_host(Matrix<const T> factor) {
  double sum = 0;
  for (Index i = 0; i < factor.rows; ++i) {
    sum += std::log(double{real_part(factor(i, i))});
  }
  return 2 * sum;
}

}  // namespace hyla::api
