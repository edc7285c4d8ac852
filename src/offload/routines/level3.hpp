// Level 3 on host memory. Each call blocks, is logged, and completes: on the GPU where that pays or
// is asked for, and on the CPU otherwise or from wherever the GPU gave up. Arguments are already
// checked, and are single matrices in any layout; empty ones are fine.
//
// Routines with a side work from the left: the right is the left on transposed views. An Index
// result is LAPACK's info.
#pragma once

#include "core/matrix.hpp"
#include "offload/transport/client.hpp"

namespace hyla::offload {

/// C = alpha A B + beta C
template <typename T>
void gemm(Client& client, T alpha, In<T> a, In<T> b, T beta, Matrix<T> c);

/// C = alpha A B + beta C, with A symmetric or Hermitian
template <typename T>
void symm(Client& client, Symmetry symmetry, Uplo uplo, T alpha, In<T> a, In<T> b, T beta,
          Matrix<T> c);

/// C = alpha A Aᵀ + beta C, or alpha A Aᴴ + beta C with real scalars
template <typename T>
void syrk(Client& client, Symmetry symmetry, Uplo uplo, T alpha, In<T> a, T beta, Matrix<T> c);

/// C = alpha (A Bᵀ + B Aᵀ) + beta C, or alpha A Bᴴ + conj(alpha) B Aᴴ + beta C with a real beta
template <typename T>
void syr2k(Client& client, Symmetry symmetry, Uplo uplo, T alpha, In<T> a, In<T> b, T beta,
           Matrix<T> c);

/// B = alpha A B, with A triangular
template <typename T>
void trmm(Client& client, Uplo uplo, Diag diag, T alpha, In<T> a, Matrix<T> b);

/// B = alpha A⁻¹ B, with A triangular
template <typename T>
void trsm(Client& client, Uplo uplo, Diag diag, T alpha, In<T> a, Matrix<T> b);

/// B = A⁻¹ B, unless the triangular A has a zero on its diagonal.
template <typename T>
Index trtrs(Client& client, Uplo uplo, Diag diag, In<T> a, Matrix<T> b);

}  // namespace hyla::offload
