#include "blas/level2.hpp"

#include "kernels/elementwise/elementwise.hpp"
#include "kernels/vector/gemv.hpp"
#include "kernels/vector/symv.hpp"
#include "kernels/vector/trsv.hpp"

namespace hyla::blas {

template <typename T>
void gemv(runtime::Queue& queue, T alpha, In<T> a, VectorIn<T> x, T beta, Vector<T> y) {
  if (a.rows == 0 || a.cols == 0 || y.count == 0) {
    return;
  }
  if (alpha == 0) {
    kernels::scale(queue, beta, as_column(y));
  } else {
    kernels::gemv(queue, alpha, a, x, beta, y);
  }
}

template <typename T>
void symv(runtime::Queue& queue, Symmetry symmetry, Uplo uplo, T alpha, In<T> a, VectorIn<T> x,
          T beta, Vector<T> y) {
  if (alpha == 0 || a.empty()) {
    kernels::scale(queue, beta, as_column(y));
  } else {
    kernels::symv(queue, symmetry, uplo, alpha, a, x, beta, y);
  }
}

template <typename T>
void trsv(runtime::Queue& queue, Uplo uplo, Diag diag, In<T> a, Matrix<T> b) {
  if (!b.empty()) {
    kernels::trsv(queue, uplo, diag, a, b);
  }
}

#define HYLA_INSTANTIATE(T)                                                                 \
  template void gemv(runtime::Queue&, T, In<T>, VectorIn<T>, T, Vector<T>);                 \
  template void symv(runtime::Queue&, Symmetry, Uplo, T, In<T>, VectorIn<T>, T, Vector<T>); \
  template void trsv(runtime::Queue&, Uplo, Diag, In<T>, Matrix<T>);
HYLA_FOR_EACH_PRECISION(HYLA_INSTANTIATE)

}  // namespace hyla::blas
