#include "lapack/qr/reflectors.hpp"

#include <algorithm>

#include "blas/level3.hpp"
#include "kernels/elementwise/elementwise.hpp"

namespace hyla::lapack {
namespace {

using runtime::Queue;

/// Turns the Vᴴ C of `products` = [Vᴴ V  Vᴴ C] into T Vᴴ C, or Tᴴ Vᴴ C, and returns it.
template <typename T>
Matrix<T> solve(Queue& queue, bool adjoint, Vector<const T> tau, bool conjugated,
                Matrix<T> products) {
  const Matrix<T> w = products.from(0, tau.size);
  kernels::scale_rows(queue, as_column(tau).conj_if(adjoint != conjugated), products);
  blas::trsm(queue, adjoint ? Uplo::lower : Uplo::upper, Diag::unit, T{1},
             products.col_range(0, tau.size), w);
  return w;
}

/// A wide block makes the products efficient, but its own triangle is extra work, and its copy
/// takes room.
template <typename T>
Index block_width(Index rows, Index reflectors, Index cols) {
  constexpr Index narrowest = 128;
  constexpr Index widest = 512;
  constexpr Index most_bytes = 256 << 20;
  Index width = std::clamp(cols / 16 / narrowest * narrowest, narrowest, widest);
  while (width > narrowest / 4 && rows * width * Index{sizeof(T)} > most_bytes) {
    width /= 2;
  }
  return std::min(width, reflectors);
}

}  // namespace

template <typename T>
Matrix<T> coefficients(Queue& queue, In<T> both, VectorIn<T> tau, Matrix<T> room) {
  const Matrix<T> products = room.block(0, 0, tau.size, both.cols);
  blas::gemm(queue, T{1}, both.col_range(0, tau.size).h(), both, T{0}, products);
  return solve(queue, true, tau, false, products);
}

template <typename T>
StoredReflectors<T>::StoredReflectors(Queue& queue, In<T> qr, VectorIn<T> tau, Index most_cols)
    : width(block_width<T>(qr.rows, tau.size, most_cols)),
      queue_(queue),
      qr_(qr),
      all_tau_(tau),
      copies_(queue, qr.rows, width),
      room_(queue, width, width + most_cols) {}

template <typename T>
void StoredReflectors<T>::load(Index first) {
  tau_ = all_tau_.part(first, std::min(width, all_tau_.size - first));
  v_ = copies_.matrix.block(0, 0, qr_.rows - first, tau_.size);
  kernels::copy(queue_, qr_.block(first, first, v_.rows, v_.cols), v_, Fill::lower);
  kernels::set_identity(queue_, v_.row_range(0, v_.cols), Fill::upper);
}

template <typename T>
void StoredReflectors<T>::apply(bool adjoint, Matrix<T> c) const {
  const Matrix<T> products = room_.matrix.block(0, 0, v_.cols, v_.cols + c.cols);
  blas::gemm(queue_, T{1}, v_.h(), v_, T{0}, products.col_range(0, v_.cols));
  blas::gemm(queue_, T{1}, v_.h(), c, T{0}, products.from(0, v_.cols));
  blas::gemm(queue_, T{-1}, v_, solve(queue_, adjoint, tau_, qr_.conjugated, products), T{1}, c);
}

#define HYLA_INSTANTIATE(T)                                               \
  template Matrix<T> coefficients(Queue&, In<T>, VectorIn<T>, Matrix<T>); \
  template class StoredReflectors<T>;
HYLA_FOR_EACH_PRECISION(HYLA_INSTANTIATE)

}  // namespace hyla::lapack
