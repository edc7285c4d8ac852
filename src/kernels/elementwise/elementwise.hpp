// Kernels that visit each entry of a matrix, or of a batch, once.
#pragma once

#include "core/matrix.hpp"
#include "runtime/queue.hpp"

namespace hyla::kernels {

/// C = beta C on the `fill` part; beta = 0 does not read C.
template <typename T>
void scale(runtime::Queue& queue, T beta, Matrix<T> c, Fill fill = Fill::full);

/// Multiplies each row of C by its entry of the column `factors`. A zero does not read it.
template <typename T>
void scale_rows(runtime::Queue& queue, In<T> factors, Matrix<T> c);

/// C = alpha A + beta C, for single matrices, which is quickest if the two have one layout.
template <typename T>
void add(runtime::Queue& queue, Real<T> alpha, In<T> a, Real<T> beta, Matrix<T> c);

/// Rounds each part of each entry to a multiple of a power of two.
template <typename T>
void round_to_multiples(runtime::Queue& queue, Real<T> unit, Matrix<T> c);

/// C += shift I
template <typename T>
void shift_diagonal(runtime::Queue& queue, Real<T> shift, Matrix<T> c);

/// Makes the `fill` part of each member that of the identity.
template <typename T>
void set_identity(runtime::Queue& queue, Matrix<T> c, Fill fill = Fill::full);

/// Zeroes the imaginary parts on the diagonal of each member.
template <typename T>
void make_diagonal_real(runtime::Queue& queue, Matrix<T> c);

/// Copies the `fill` part between any two layouts, converting between single and double, or from
/// real to complex. Either side may be pinned host memory.
template <typename From, typename To>
void copy(runtime::Queue& queue, Matrix<const From> from, Matrix<To> to, Fill fill = Fill::full);

/// Fills in what lies above the diagonal of a Hermitian matrix.
template <typename T>
void mirror_lower(runtime::Queue& queue, Matrix<T> c) {
  copy(queue, c.h(), c, Fill::upper);
  make_diagonal_real(queue, c);
}

}  // namespace hyla::kernels
