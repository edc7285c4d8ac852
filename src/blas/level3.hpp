// Matrix-matrix routines on device memory. Arguments are already checked; everything is
// asynchronous on the queue, and works on batches unless it says otherwise.
#pragma once

#include "core/matrix.hpp"
#include "kernels/elementwise/elementwise.hpp"
#include "runtime/queue.hpp"

namespace hyla::blas {

using runtime::Queue;

/// C = alpha A B + beta C, on the `fill` part of C, which need not be square.
template <typename T>
void gemm(Queue& queue, T alpha, In<T> a, In<T> b, T beta, Matrix<T> c, Fill fill = Fill::full);

/// C = alpha A Aᵀ + beta C, or alpha A Aᴴ + beta C with real scalars
template <typename T>
void syrk(Queue& queue, Symmetry symmetry, Uplo uplo, T alpha, In<T> a, T beta, Matrix<T> c) {
  gemm(queue, alpha, a, mirror(symmetry, a), beta, c, fill_of(uplo));
  if (makes_diagonal_real(symmetry, alpha, a.cols, beta)) {
    kernels::make_diagonal_real(queue, c);
  }
}

/// C -= L Lᴴ on the lower trapezoid of C, which has L's rows and at most as many columns.
/// The imaginary part of C's diagonal is left meaningless.
template <typename T>
void subtract_square(Queue& queue, In<T> l, Matrix<T> c) {
  gemm(queue, T{-1}, l, l.row_range(0, c.cols).h(), T{1}, c, Fill::lower);
}

/// B = alpha A⁻¹ B. A solve from the right is this one on transposed views.
template <typename T>
void trsm(Queue& queue, Uplo uplo, Diag diag, T alpha, In<T> a, Matrix<T> b);

}  // namespace hyla::blas
