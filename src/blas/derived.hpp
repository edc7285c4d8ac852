// Matrix-matrix routines that are thin layers on gemm, for single matrices in device memory.
// Arguments are already checked, and everything is asynchronous on the queue. A product from the
// right is the one from the left on transposed views, with `uplo` flipped.
#pragma once

#include "core/matrix.hpp"
#include "runtime/queue.hpp"

namespace hyla::blas {

/// C = alpha A B + beta C, with A symmetric or Hermitian
template <typename T>
void symm(runtime::Queue& queue, Symmetry symmetry, Uplo uplo, T alpha, In<T> a, In<T> b, T beta,
          Matrix<T> c);

/// C = alpha (A Bᵀ + B Aᵀ) + beta C, or alpha A Bᴴ + conj(alpha) B Aᴴ + beta C with a real beta
template <typename T>
void syr2k(runtime::Queue& queue, Symmetry symmetry, Uplo uplo, T alpha, In<T> a, In<T> b, T beta,
           Matrix<T> c);

/// B = alpha A B, with A triangular
template <typename T>
void trmm(runtime::Queue& queue, Uplo uplo, Diag diag, T alpha, In<T> a, Matrix<T> b);

}  // namespace hyla::blas
