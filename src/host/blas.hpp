// BLAS on the CPU, for single matrices and vectors in any layout. Arguments are already checked.
// Results are those of reference BLAS, also where the library behind differs from it. A call that
// the library's integers cannot describe is split, or else refused with an Error.
//
// Routines with a side work from the left: the right is the left on transposed views.
#pragma once

#include "core/matrix.hpp"

namespace hyla::host {

/// C = beta C on the `fill` part; beta = 0 does not read C.
template <typename T>
void scale(T beta, Matrix<T> c, Fill fill = Fill::full);

/// C = alpha A B + beta C
template <typename T>
void gemm(T alpha, In<T> a, In<T> b, T beta, Matrix<T> c);

/// C = alpha A B + beta C, with A symmetric or Hermitian
template <typename T>
void symm(Symmetry symmetry, Uplo uplo, T alpha, In<T> a, In<T> b, T beta, Matrix<T> c);

/// C = alpha A Aᵀ + beta C, or alpha A Aᴴ + beta C with real scalars
template <typename T>
void syrk(Symmetry symmetry, Uplo uplo, T alpha, In<T> a, T beta, Matrix<T> c);

/// C = alpha (A Bᵀ + B Aᵀ) + beta C, or alpha A Bᴴ + conj(alpha) B Aᴴ + beta C with a real beta
template <typename T>
void syr2k(Symmetry symmetry, Uplo uplo, T alpha, In<T> a, In<T> b, T beta, Matrix<T> c);

/// B = alpha A B, with A triangular
template <typename T>
void trmm(Uplo uplo, Diag diag, T alpha, In<T> a, Matrix<T> b);

/// B = alpha A⁻¹ B, with A triangular
template <typename T>
void trsm(Uplo uplo, Diag diag, T alpha, In<T> a, Matrix<T> b);

/// y = alpha A x + beta y; an A with no columns leaves y as it is.
template <typename T>
void gemv(T alpha, In<T> a, VectorIn<T> x, T beta, Vector<T> y);

/// y = alpha A x + beta y, with A symmetric or Hermitian
template <typename T>
void symv(Symmetry symmetry, Uplo uplo, T alpha, In<T> a, VectorIn<T> x, T beta, Vector<T> y);

/// x = A⁻¹ x, with A triangular
template <typename T>
void trsv(Uplo uplo, Diag diag, In<T> a, Vector<T> x);

/// y = alpha x + y
template <typename T>
void axpy(T alpha, VectorIn<T> x, Vector<T> y);

/// x = alpha x; NaN and Inf times 0 are NaN.
template <typename T>
void scal(T alpha, Vector<T> x);

/// xᴴ y if it `conjugates`, and otherwise xᵀ y
template <typename T>
T dot(Vector<const T> x, VectorIn<T> y, bool conjugates);

template <typename T>
Real<T> nrm2(Vector<const T> x);

}  // namespace hyla::host
