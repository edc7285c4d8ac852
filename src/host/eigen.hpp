// The Hermitian eigenproblem on the CPU, on the terms of host/blas.hpp.
#pragma once

#include "core/matrix.hpp"

namespace hyla::host {

/// A = Z diag(w) Zᴴ, by the library's heevd on a copy of A. Z is empty if it is not wanted, and may
/// lie over A. Returns 1, with NaN results, if A is not finite or the iteration fails.
template <typename T>
Index heev(Uplo uplo, In<T> a, Vector<Real<T>> w, Matrix<T> z);

/// The whole of the Hermitian matrix whose `uplo` triangle is in A.
template <typename T>
void copy_hermitian(Uplo uplo, In<T> a, Matrix<T> whole);

}  // namespace hyla::host
