// A block holds the whole triangle and 32 columns of B in shared memory, so it can work in place.
// A thread owns one row of several of those columns, and sums over that row's part of the triangle
// alone: multiplying by the zeros outside it would carry a NaN or Inf in B to rows it cannot reach.
#include "kernels/blocks/trmm_block.hpp"

#include "kernels/common/arithmetic.cuh"
#include "kernels/common/tile_walk.cuh"
#include "ptx/grid.cuh"
#include "ptx/shared.cuh"
#include "runtime/launch.cuh"

namespace hyla::kernels {
namespace {

constexpr int width = 32;
constexpr int threads = 256;

template <typename T>
struct Tiles {
  static constexpr int order = trmm_block_order<T>;
  T a[order][order + 1];  // [column][row], padded so that either layout is free of bank conflicts
  T b[width][order + 1];
};

template <typename T>
__global__ void __launch_bounds__(threads)
    trmm_block_kernel(Fill fill, Diag diag, T alpha, Matrix<const T> a, Matrix<T> all_b) {
  constexpr int order = Tiles<T>::order;
  constexpr int owned = order * width / threads;
  Tiles<T>& tiles = *ptx::shared_memory<Tiles<T>>();
  const Matrix<T> b = all_b.from(0, Index{blockIdx.x} * width);
  ptx::wait_for_earlier_kernels();
  walk_tile<order, order, threads>(a, [&](int i, int k, bool exists) {
    const bool stored = exists && covers(fill, i, k) && (i != k || diag == Diag::non_unit);
    tiles.a[k][i] = stored ? a.value(i, k) : T{1};
  });
  walk_tile<order, width, threads>(
      b, [&](int k, int j, bool exists) { tiles.b[j][k] = exists ? b(k, j) : T{0}; });
  __syncthreads();

  const int row = static_cast<int>(threadIdx.x) % order;
  const int col = static_cast<int>(threadIdx.x) / order * owned;
  T sums[owned] = {};
  for (int k = 0; k < static_cast<int>(a.cols); ++k) {
    if (covers(fill, row, k)) {
#pragma unroll
      for (int j = 0; j < owned; ++j) {
        add_product(sums[j], tiles.a[k][row], tiles.b[col + j][k]);
      }
    }
  }
  __syncthreads();
#pragma unroll
  for (int j = 0; j < owned; ++j) {
    tiles.b[col + j][row] = scale_by(alpha, sums[j]);
  }
  __syncthreads();
  walk_tile<order, width, threads>(b, [&](int i, int j, bool exists) {
    if (exists) {
      b(i, j) = tiles.b[j][i];
    }
  });
}

}  // namespace

template <typename T>
void trmm_block(runtime::Queue& queue, Uplo uplo, Diag diag, T alpha, In<T> a, Matrix<T> b) {
  const runtime::Launch shape{.grid = static_cast<unsigned>(ceil_div(b.cols, width)),
                              .block = threads,
                              .shared_bytes = sizeof(Tiles<T>),
                              .early = true};
  runtime::launch<trmm_block_kernel<T>>(queue, shape, fill_of(uplo), diag, alpha, a, b);
}

#define HYLA_INSTANTIATE(T) \
  template void trmm_block(runtime::Queue&, Uplo, Diag, T, In<T>, Matrix<T>);
HYLA_FOR_EACH_PRECISION(HYLA_INSTANTIATE)

}  // namespace hyla::kernels
