#include "lapack/qr/reflectors.hpp"

#include <algorithm>

#include "blas/gemm_plan.hpp"
#include "blas/level3.hpp"
#include "kernels/elementwise/elementwise.hpp"

namespace hyla::lapack {
namespace {

using runtime::Queue;

/// W = Vᴴ C. The error of these long sums is most of QR's, and grows with the terms that are added
/// one after another. So the rows go in a few parts, where gemm would not cut them up itself.
template <typename T>
void project(Queue& queue, In<T> v, In<T> c, Matrix<T> w) {
  constexpr Index longest_sum = 2048 / components<T>;
  constexpr Index most_parts = 16;
  const auto plan = blas::plan_gemm(
      queue.device, queue.math, kernels::product<T>(1, v.h(), c, 0, w), blas::Workspace::allowed);
  const Index terms = plan.variant->splits() ? 1 : plan.whole > 0 ? v.rows : v.rows / plan.slices;
  const Index part =
      kernels::slice_depth(v.rows, std::min(ceil_div(terms, longest_sum), most_parts));
  for (Index first = 0; first < v.rows; first += part) {
    const Index rows = std::min(part, v.rows - first);
    blas::gemm(queue, T{1}, v.row_range(first, rows).h(), c.row_range(first, rows), T(first > 0),
               w);
  }
}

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
  project(queue, both.col_range(0, tau.size), both, products);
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
  project(queue_, v_, v_, products.col_range(0, v_.cols));
  project(queue_, v_, c, products.from(0, v_.cols));
  blas::gemm(queue_, T{-1}, v_, solve(queue_, adjoint, tau_, qr_.conjugated, products), T{1}, c);
}

#define HYLA_INSTANTIATE(T)                                               \
  template Matrix<T> coefficients(Queue&, In<T>, VectorIn<T>, Matrix<T>); \
  template class StoredReflectors<T>;
HYLA_FOR_EACH_PRECISION(HYLA_INSTANTIATE)

}  // namespace hyla::lapack
