// Matrix-vector routines on device memory. Arguments are already checked; everything is
// asynchronous on the queue.
#pragma once

#include "core/matrix.hpp"
#include "runtime/queue.hpp"

namespace hyla::blas {

/// y = alpha A x + beta y, for each member of the batch y. An A with no columns leaves y as it is.
template <typename T>
void gemv(runtime::Queue& queue, T alpha, In<T> a, VectorIn<T> x, T beta, Vector<T> y);

/// y = alpha A x + beta y, for a single symmetric or Hermitian A.
template <typename T>
void symv(runtime::Queue& queue, Symmetry symmetry, Uplo uplo, T alpha, In<T> a, VectorIn<T> x,
          T beta, Vector<T> y);

/// B = A⁻¹ B, with A triangular, for each member of the batch B. Up to `few_columns` of B, this is
/// faster than trsm.
template <typename T>
void trsv(runtime::Queue& queue, Uplo uplo, Diag diag, In<T> a, Matrix<T> b);

constexpr Index few_columns = 32;

/// x = A⁻¹ x
template <typename T>
void trsv(runtime::Queue& queue, Uplo uplo, Diag diag, In<T> a, Vector<T> x) {
  trsv(queue, uplo, diag, a, as_column(x));
}

}  // namespace hyla::blas
