// Batches on device memory: many small members go to the kernels that hold several in a block, and
// the rest to the general routines, whose signatures these share.
#pragma once

#include "core/matrix.hpp"
#include "kernels/elementwise/elementwise.hpp"
#include "kernels/small/small.hpp"
#include "runtime/queue.hpp"

namespace hyla::blas::batched {

template <typename T>
void gemm(runtime::Queue& queue, T alpha, In<T> a, In<T> b, T beta, Matrix<T> c,
          Fill fill = Fill::full);

template <typename T>
void gemv(runtime::Queue& queue, T alpha, In<T> a, VectorIn<T> x, T beta, Vector<T> y);

template <typename T>
void syrk(runtime::Queue& queue, Symmetry symmetry, Uplo uplo, T alpha, In<T> a, T beta,
          Matrix<T> c) {
  batched::gemm(queue, alpha, a, mirror(symmetry, a), beta, c, fill_of(uplo));
  if (makes_diagonal_real(symmetry, alpha, a.cols, beta)) {
    kernels::make_diagonal_real(queue, c);
  }
}

template <typename T>
void trsm(runtime::Queue& queue, Uplo uplo, Diag diag, T alpha, In<T> a, Matrix<T> b);

/// Whether the members alone occupy the GPU, so that each needs little parallel work of its own.
template <typename T>
bool is_crowded(const runtime::Device& device, Matrix<T> a) {
  constexpr Index largest_member = 512;
  return a.count >= device.multiprocessors && a.rows <= largest_member && a.cols <= largest_member;
}

/// Whether to halve the triangle that goes with A's rows, which leaves much of its work to gemm.
template <typename T>
bool is_better_halved(const runtime::Device& device, Matrix<T> a) {
  constexpr Index largest_whole = 48;
  return a.rows > largest_whole && is_crowded(device, a);
}

/// Whether the solve for B goes straight to the small kernel.
template <typename T>
bool is_small_solve(const runtime::Device& device, Matrix<T> b) {
  return b.rows <= kernels::small::largest_order<T> &&
         (b.cols <= kernels::small::sides_per_launch || is_crowded(device, b));
}

/// A recursion cuts a triangle at a multiple of this, so that its parts are made of whole tiles.
constexpr Index cut_unit = 32;

}  // namespace hyla::blas::batched
