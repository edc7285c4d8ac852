#include "blas/batched.hpp"

#include <algorithm>

#include "blas/level2.hpp"
#include "blas/level3.hpp"
#include "blas/partition.hpp"
#include "kernels/elementwise/elementwise.hpp"

namespace hyla::blas::batched {
namespace {

namespace small = kernels::small;

template <typename T>
bool fits_small_kernel(const runtime::Device& device, T alpha, In<T> a, Matrix<T> c) {
  const Index bytes = ((c.rows + c.cols) * a.cols + c.rows * c.cols) * Index{sizeof(T)};
  return alpha != 0 && !a.empty() && !c.empty() && bytes <= small::product_capacity(device);
}

/// The gemm core wins on members that fill its tiles, or are large enough that the edges matter
/// little, unless only the small kernel can use the tensor cores.
template <typename T>
bool core_is_faster(const runtime::Queue& queue, Matrix<T> c) {
  constexpr Index tile = 32;
  const bool whole_tiles = c.rows % tile == 0 && c.cols % tile == 0;
  if (small::uses_tensor_cores<T>(queue)) {
    return whole_tiles && std::is_same_v<Real<T>, double>;
  }
  return whole_tiles || std::min(c.rows, c.cols) > tile + tile / 2;
}

}  // namespace

template <typename T>
void gemm(runtime::Queue& queue, T alpha, In<T> a, In<T> b, T beta, Matrix<T> c, Fill fill) {
  if (fits_small_kernel(queue.device, alpha, a, c) && !core_is_faster(queue, c)) {
    small::gemm(queue, alpha, a, b, beta, c, fill);
  } else {
    blas::gemm(queue, alpha, a, b, beta, c, fill);
  }
}

template <typename T>
void gemv(runtime::Queue& queue, T alpha, In<T> a, VectorIn<T> x, T beta, Vector<T> y) {
  constexpr Index longest_row = 128;  // that one thread should sum
  if (a.cols <= longest_row && fits_small_kernel(queue.device, alpha, a, as_column(y))) {
    small::gemm(queue, alpha, a, as_column(x), beta, as_column(y), Fill::full);
  } else {
    blas::gemv(queue, alpha, a, x, beta, y);
  }
}

template <typename T>
void trsm(runtime::Queue& queue, Uplo uplo, Diag diag, T alpha, In<T> a, Matrix<T> b) {
  if (alpha == 0 || b.empty()) {
    kernels::scale(queue, T{0}, b);
  } else if (is_better_halved(queue.device, b)) {
    const auto [a11, a21, a22, b1, b2] = halve(uplo, a, b, cut_unit);
    batched::trsm(queue, uplo, diag, alpha, a11, b1);
    batched::gemm(queue, T{-1}, a21, b1, alpha, b2);
    batched::trsm(queue, uplo, diag, T{1}, a22, b2);
  } else if (is_small_solve(queue.device, b)) {
    const auto by = diag == Diag::unit ? small::Divide::unit_triangle : small::Divide::triangle;
    small::solve(queue, uplo, by, alpha, a, b);
  } else {
    blas::trsm(queue, uplo, diag, alpha, a, b);
  }
}

#define HYLA_INSTANTIATE(T)                                                 \
  template void gemm(runtime::Queue&, T, In<T>, In<T>, T, Matrix<T>, Fill); \
  template void gemv(runtime::Queue&, T, In<T>, VectorIn<T>, T, Vector<T>); \
  template void trsm(runtime::Queue&, Uplo, Diag, T, In<T>, Matrix<T>);
HYLA_FOR_EACH_PRECISION(HYLA_INSTANTIATE)

}  // namespace hyla::blas::batched
