#include "blas/level2.hpp"
#include "blas/level3.hpp"
#include "kernels/elementwise.hpp"
#include "kernels/trsm_block.hpp"

namespace hyla::blas {

// Halves the triangle until it fits the substitution kernel, which leaves nearly all the work to
// gemm. Nothing is inverted, so the solve is backward stable however ill-conditioned A is.
template <typename T>
void trsm(Queue& queue, Uplo uplo, Diag diag, T alpha, In<T> a, Matrix<T> b) {
  if (b.empty() || alpha == 0) {
    kernels::scale(queue, T{0}, b);
    return;
  }
  const Index n = a.rows;
  const Index leaf = kernels::trsm_block_limit<T>(queue.device);
  if (n <= leaf) {
    kernels::trsm_block(queue, uplo, diag, alpha, a, b);
    return;
  }
  if (b.cols <= few_columns && b.count == 1) {  // bound by reading A, which trsv does in one launch
    kernels::scale(queue, alpha, b);
    trsv(queue, uplo, diag, a, b);
    return;
  }
  // The unknowns that can be solved first are at the top of a lower triangle.
  const Index half = round_up(n / 2, leaf);
  const bool lower = uplo == Uplo::lower;
  const Index first = lower ? 0 : half;
  const Index second = lower ? half : 0;
  const Matrix<T> b1 = b.row_range(first, lower ? half : n - half);
  const Matrix<T> b2 = b.row_range(second, n - b1.rows);

  trsm(queue, uplo, diag, alpha, a.block(first, first, b1.rows, b1.rows), b1);
  gemm(queue, T{-1}, a.block(second, first, b2.rows, b1.rows), b1, alpha, b2);
  trsm(queue, uplo, diag, T{1}, a.block(second, second, b2.rows, b2.rows), b2);
}

template void trsm(Queue&, Uplo, Diag, float, In<float>, Matrix<float>);
template void trsm(Queue&, Uplo, Diag, double, In<double>, Matrix<double>);

}  // namespace hyla::blas
