// LAPACK's Cholesky routines on the CPU, on the terms of host/blas.hpp. Those without an `uplo`
// work on the lower triangle (see as_lower and lower_of). An Index result is LAPACK's info.
#pragma once

#include "core/matrix.hpp"
#include "host/lapack.hpp"

namespace hyla::host {

/// What a library's potrf should have said, given that it said `info`: OpenBLAS accepts NaN pivots.
template <typename T>
Index with_nan_pivots(Index info, Vector<const T> diagonal) {
  const Index accepted = info > 0 ? info - 1 : diagonal.size;
  for (Index i = 0; i < accepted; ++i) {
    if (__builtin_isnan(real_part(diagonal[i]))) {
      return i + 1;
    }
  }
  return info;
}

template <typename T>
Index potrf(Matrix<T> a);

template <typename T>
void potrs(In<T> factor, Matrix<T> b);

template <typename T>
Index posv(Uplo uplo, Matrix<T> a, Matrix<T> b);

template <typename T>
Index potri(Matrix<T> factor);

template <typename T>
Real<T> pocon(Matrix<const T> factor, Real<T> a_norm);

template <typename T>
MixedResult posv_mixed(Uplo uplo, Matrix<T> a, In<T> b, Matrix<T> x, MixedWorkspace<T> work = {});

}  // namespace hyla::host
