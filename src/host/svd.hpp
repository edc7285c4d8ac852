// The SVD and least squares on the CPU, on the terms of host/blas.hpp. The library works on a copy
// of A. An info of 1, with NaN results, says that A is not finite or the iteration failed.
#pragma once

#include <hyla/svd.hpp>

#include "core/matrix.hpp"

namespace hyla::host {

/// A = U diag(s) Vᴴ, with k = min(m, n) values. U is m×k or m×m, and `vt` is k×n or n×n. Either is
/// empty if it is not wanted, and one may lie over A.
template <typename T>
Index svd(In<T> a, Vector<Real<T>> s, Matrix<T> u, Matrix<T> vt);

/// As gelsd, with max(m, n) rows in B. An `rcond` outside (0, 1) stands for the unit roundoff. A
/// column of B that is not finite gives one of NaN.
template <typename T>
LstsqResult lstsq(In<T> a, Matrix<T> b, Vector<Real<T>> s, double rcond);

}  // namespace hyla::host
