#include "blas/batched.hpp"

#include <algorithm>

#include "blas/level2.hpp"
#include "blas/level3.hpp"
#include "kernels/elementwise.hpp"

namespace hyla::blas::batched {
namespace {

namespace small = kernels::small;

constexpr Index product_limit = 48 << 10;
constexpr Index trsm_leaf = 48;

template <typename T>
bool is_small_product(const runtime::Device& device, T alpha, In<T> a, Matrix<T> c) {
  const Index bytes = ((c.rows + c.cols) * a.cols + c.rows * c.cols) * Index{sizeof(T)};
  return alpha != 0 && !a.empty() && !c.empty() &&
         bytes <= std::min(product_limit, small::product_capacity(device));
}

}  // namespace

template <typename T>
void gemm(runtime::Queue& queue, T alpha, In<T> a, In<T> b, T beta, Matrix<T> c, Fill fill) {
  if (is_small_product(queue.device, alpha, a, c)) {
    small::gemm(queue, alpha, a, b, beta, c, fill);
  } else {
    blas::gemm(queue, alpha, a, b, beta, c, fill);
  }
}

template <typename T>
void gemv(runtime::Queue& queue, T alpha, In<T> a, VectorIn<T> x, T beta, Vector<T> y) {
  if (is_small_product(queue.device, alpha, a, as_column(y))) {
    small::gemm(queue, alpha, a, as_column(x), beta, as_column(y), Fill::full);
  } else {
    blas::gemv(queue, alpha, a, x, beta, y);
  }
}

template <typename T>
void trsm(runtime::Queue& queue, Uplo uplo, Diag diag, T alpha, In<T> a, Matrix<T> b) {
  if (alpha == 0 || b.empty()) {
    kernels::scale(queue, T{0}, b);
  } else if (is_small_solve(queue.device, b) &&
             (b.rows <= trsm_leaf || !is_crowded(queue.device, b))) {
    const auto by = diag == Diag::unit ? small::Divide::unit_triangle : small::Divide::triangle;
    small::solve(queue, uplo, by, alpha, a, b);
  } else if (is_crowded(queue.device, b)) {
    // Part 1 is solved first: the top of a lower triangle, the bottom of an upper one.
    const Index top = split_point(b.rows);
    const bool lower = uplo == Uplo::lower;
    const Index at1 = lower ? 0 : top;
    const Index at2 = lower ? top : 0;
    const Index n1 = lower ? top : b.rows - top;
    const Index n2 = b.rows - n1;
    const Matrix<T> b1 = b.row_range(at1, n1);
    const Matrix<T> b2 = b.row_range(at2, n2);
    batched::trsm(queue, uplo, diag, alpha, a.block(at1, at1, n1, n1), b1);
    batched::gemm(queue, T{-1}, a.block(at2, at1, n2, n1), b1, alpha, b2);
    batched::trsm(queue, uplo, diag, T{1}, a.block(at2, at2, n2, n2), b2);
  } else {
    blas::trsm(queue, uplo, diag, alpha, a, b);
  }
}

#define HYLA_INSTANTIATE(T)                                                 \
  template void gemm(runtime::Queue&, T, In<T>, In<T>, T, Matrix<T>, Fill); \
  template void gemv(runtime::Queue&, T, In<T>, VectorIn<T>, T, Vector<T>); \
  template void trsm(runtime::Queue&, Uplo, Diag, T, In<T>, Matrix<T>);
HYLA_INSTANTIATE(float)
HYLA_INSTANTIATE(double)

}  // namespace hyla::blas::batched
