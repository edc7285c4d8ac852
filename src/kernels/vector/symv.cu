// symv in one pass over the triangle.
//
// A block takes one 128×128 tile (I, J) and forms both Aᵢⱼ xⱼ and Aᵢⱼᵀ xᵢ. They go to blocks (I, J)
// and (J, I) of a matrix of partial sums with one column to a tile, so that each of its entries has
// one writer, and y is the sum of its columns. A warp takes whole columns of the tile, a few at a
// time, and a lane every 32nd row. For a Hermitian matrix, read Aᵢⱼᴴ for Aᵢⱼᵀ.
#include "kernels/vector/symv.hpp"

#include "kernels/common/arithmetic.cuh"
#include "kernels/common/run.cuh"
#include "kernels/common/warp.cuh"
#include "kernels/vector/gemv.hpp"
#include "ptx/grid.cuh"
#include "ptx/shared.cuh"
#include "runtime/launch.cuh"

namespace hyla::kernels {
namespace {

constexpr int symv_tile = 128;
constexpr int symv_warps = 8;
constexpr int symv_threads = symv_warps * warp_size;
constexpr int rows_per_lane = symv_tile / warp_size;

template <typename T>
struct TileSums {
  T x[symv_tile];                    // xⱼ
  T of_rows[symv_warps][symv_tile];  // each warp's share of Aᵢⱼ xⱼ
  T of_columns[symv_tile];           // Aᵢⱼᵀ xᵢ
};

/// `Plain` tiles are whole and off the diagonal. In the others, only the `fill` part is stored.
template <typename T, bool Plain>
__device__ __forceinline__ void multiply_tile(const Matrix<const T>& a, Fill fill, bool hermitian,
                                              const Vector<const T>& x, TileSums<T>& sums) {
  constexpr int batch = Plain || ComplexNumber<T> ? 32 / sizeof(T) : 4;  // columns in flight
  const int lane = static_cast<int>(threadIdx.x % warp_size);
  const int warp = static_cast<int>(threadIdx.x / warp_size);
  const int rows = static_cast<int>(a.rows);
  const int cols = static_cast<int>(a.cols);
  const int above = fill == Fill::lower ? 0 : symv_tile;
  const int below = fill == Fill::upper ? 0 : symv_tile;
  const auto stored = [&](int i, int j) {
    return Plain || (i < rows && j < cols && j - i <= above && i - j <= below);
  };
  T weights[rows_per_lane];
  T of_rows[rows_per_lane] = {};
#pragma unroll
  for (int r = 0; r < rows_per_lane; ++r) {
    const int i = lane + r * warp_size;
    weights[r] = Plain || i < rows ? x[i] : T{0};
  }
#pragma unroll 1
  for (int first = warp * batch; first < cols; first += symv_warps * batch) {
    T entries[batch][rows_per_lane];
#pragma unroll
    for (int c = 0; c < batch; ++c) {
#pragma unroll
      for (int r = 0; r < rows_per_lane; ++r) {
        const int i = lane + r * warp_size;
        entries[c][r] =
            stored(i, first + c) ? load_whole(a.data + i + (first + c) * a.col_step) : T{0};
      }
    }
#pragma unroll
    for (int c = 0; c < batch; ++c) {
      const int j = first + c;
      T of_column = 0;
#pragma unroll
      for (int r = 0; r < rows_per_lane; ++r) {
        const int i = lane + r * warp_size;
        if (stored(i, j)) {
          const bool mirrored = Plain || fill == Fill::full || i != j;
          const T entry = conjugate_if(a.conjugated, entries[c][r]);
          add_product(of_rows[r], hermitian && !mirrored ? T{real_part(entry)} : entry, sums.x[j]);
          if (mirrored) {
            add_product(of_column, conjugate_if(hermitian, entry), weights[r]);
          }
        }
      }
      of_column = warp_sum(of_column);
      if (lane == 0) {
        sums.of_columns[j] = of_column;
      }
    }
  }
#pragma unroll
  for (int r = 0; r < rows_per_lane; ++r) {
    sums.of_rows[warp][lane + r * warp_size] = of_rows[r];
  }
}

/// `a` is column-major. The grid is a square of tiles, half of which have nothing to do.
template <typename T>
__global__ void __launch_bounds__(symv_threads, 3)
    symv_kernel(Matrix<const T> a, Fill fill, Symmetry symmetry, Vector<const T> x,
                Matrix<T> partial) {
  const Index down = blockIdx.x % partial.cols;
  const Index across = blockIdx.x / partial.cols;
  ptx::wait_for_earlier_kernels();
  ptx::admit_next_kernel();
  if (!covers(fill, down, across)) {
    return;
  }
  auto& sums = *ptx::shared_memory<TileSums<T>>();
  const Index row = down * symv_tile;
  const Index col = across * symv_tile;
  const Index rows = a.rows - row < symv_tile ? a.rows - row : symv_tile;
  const Index cols = a.cols - col < symv_tile ? a.cols - col : symv_tile;
  const Matrix<const T> tile = a.block(row, col, rows, cols);
  const int i = static_cast<int>(threadIdx.x);
  if (i < cols) {
    sums.x[i] = x[col + i];
  }
  __syncthreads();
  if (row != col && rows == symv_tile && cols == symv_tile) {
    multiply_tile<T, true>(tile, Fill::full, is_hermitian<T>(symmetry), x.part(row, rows), sums);
  } else {
    multiply_tile<T, false>(tile, row == col ? fill : Fill::full, is_hermitian<T>(symmetry),
                            x.part(row, rows), sums);
  }
  __syncthreads();
  if (i < rows) {
    T sum = row == col ? sums.of_columns[i] : T{0};
    for (const auto& share : sums.of_rows) {
      sum += share[i];
    }
    partial(row + i, across) = sum;
  }
  if (i < cols && row != col) {
    partial(col + i, down) = sums.of_columns[i];
  }
}

}  // namespace

template <typename T>
void symv(runtime::Queue& queue, Symmetry symmetry, Uplo uplo, T alpha, In<T> a, VectorIn<T> x,
          T beta, Vector<T> y) {
  if (a.row_step != 1) {
    a = mirror(symmetry, a);
    uplo = flip(uplo);
  }
  const Index tiles = ceil_div(a.rows, symv_tile);
  const runtime::Scratch scratch(queue, sizeof(T) * a.rows * tiles);
  const Matrix<T> partial = column_major(scratch.as<T>(), a.rows, tiles, a.rows);
  runtime::launch<symv_kernel<T>>(queue,
                                  {.grid = static_cast<unsigned>(tiles * tiles),
                                   .block = symv_threads,
                                   .shared_bytes = sizeof(TileSums<T>),
                                   .early = true},
                                  a, fill_of(uplo), symmetry, x, partial);
  sum_columns(queue, alpha, partial, beta, y);
}

#define HYLA_INSTANTIATE(T) \
  template void symv(runtime::Queue&, Symmetry, Uplo, T, In<T>, VectorIn<T>, T, Vector<T>);
HYLA_FOR_EACH_PRECISION(HYLA_INSTANTIATE)

}  // namespace hyla::kernels
