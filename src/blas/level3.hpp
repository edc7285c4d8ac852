// Matrix-matrix routines on device memory. Arguments are already checked; everything is
// asynchronous on the queue, and works on batches unless it says otherwise.
#pragma once

#include "core/matrix.hpp"
#include "runtime/queue.hpp"

namespace hyla::blas {

using runtime::Queue;

/// C = alpha A B + beta C, on the `fill` part of C, which need not be square.
template <typename T>
void gemm(Queue& queue, T alpha, In<T> a, In<T> b, T beta, Matrix<T> c, Fill fill = Fill::full);

/// C = alpha A Aᵀ + beta C
template <typename T>
void syrk(Queue& queue, Uplo uplo, T alpha, In<T> a, T beta, Matrix<T> c) {
  gemm(queue, alpha, a, a.t(), beta, c, fill_of(uplo));
}

/// B = alpha A⁻¹ B. A solve from the right is this one on transposed views.
template <typename T>
void trsm(Queue& queue, Uplo uplo, Diag diag, T alpha, In<T> a, Matrix<T> b);

}  // namespace hyla::blas
