// LAPACK's LU routines on the CPU, on the terms of host/blas.hpp. An Index result is LAPACK's info.
#pragma once

#include "core/matrix.hpp"
#include "host/lapack.hpp"

namespace hyla::host {

/// Makes P B of B, or undoes that.
template <typename T>
void swap_rows(Matrix<T> b, const int* pivots, bool backwards);

template <typename T>
Index getrf(Matrix<T> a, int* pivots);

template <typename T>
void getrs(Op op, In<T> lu, const int* pivots, Matrix<T> b);

template <typename T>
Index gesv(Matrix<T> a, int* pivots, Matrix<T> b);

template <typename T>
MixedResult gesv_mixed(Matrix<T> a, int* pivots, In<T> b, Matrix<T> x, MixedWorkspace<T> work = {});

/// The workspace with which a library's getri works in blocks. A float holds it exactly.
constexpr Index getri_workspace(Index n) {
  return 64 * n;
}

template <typename T>
Index getri(Matrix<T> lu, const int* pivots);

template <typename T>
Index trtri(Uplo uplo, Diag diag, Matrix<T> a);

template <typename T>
Real<T> gecon(Norm norm, Matrix<const T> lu, Real<T> a_norm);

}  // namespace hyla::host
