// What the triangular solvers share.
#pragma once

#include <cuda_runtime.h>

#include <limits>

#include "core/matrix.hpp"

namespace hyla::kernels {

/// Substitution multiplies by the reciprocals of its pivots, which keeps division off its critical
/// path. That is sound only if pivot and reciprocal are both normal numbers; otherwise it divides.
template <typename T>
__device__ __forceinline__ bool has_reciprocal(T pivot) {
  // The larger part of a complex number can be as little as 1/√2 of it.
  constexpr Real<T> least = std::numeric_limits<Real<T>>::min() * components<T>;
  const Real<T> larger = ComplexNumber<T>
                             ? fmax(fabs(real_part(pivot)), fabs(imaginary_part(pivot)))
                             : fabs(real_part(pivot));
  return larger >= least && larger <= 1 / least;
}

/// 1 / pivot, which for a complex number of ordinary size needs no scaling.
template <typename T>
__device__ __forceinline__ T reciprocal(T pivot) {
  if constexpr (ComplexNumber<T>) {
    constexpr Real<T> ordinary = 0x1p100;
    const Real<T> square = pivot.re * pivot.re + pivot.im * pivot.im;
    if (pivot.im != 0 && square > 1 / ordinary && square < ordinary) {
      return conj(pivot) * (1 / square);
    }
  }
  return T{1} / pivot;
}

/// An upper triangle is a lower one when it and its right-hand sides are read backwards.
template <typename T>
void make_lower(Uplo uplo, Matrix<const T>& a, Matrix<T>& b) {
  const auto upside_down = [](auto matrix) {
    matrix.data = &matrix(matrix.rows - 1, 0);
    matrix.row_step = -matrix.row_step;
    return matrix;
  };
  if (uplo == Uplo::upper) {
    a = upside_down(upside_down(a).t()).t();
    b = upside_down(b);
  }
}

/// Whether consecutive rows are next to each other, in either direction.
template <typename T>
__device__ bool runs_down(const Matrix<T>& a) {
  return a.row_step == 1 || a.row_step == -1;
}

}  // namespace hyla::kernels
