// Rounding A and measuring it share one pass. A block stages a 64×64 tile, already rounded, in
// shared memory, so that it reads and writes along each matrix's own layout; a thread to a row then
// sums what is staged. A second kernel adds each row's pieces in order.
#include "kernels/elementwise/refinement.hpp"

#include <cmath>

#include "kernels/common/flat_grid.cuh"
#include "kernels/common/tile_walk.cuh"
#include "ptx/shared.cuh"
#include "runtime/launch.cuh"

namespace hyla::kernels {
namespace {

constexpr int tile = 64;
constexpr int threads = 256;
using Grid = FlatGrid<threads>;

template <typename T>
using Staged = Single<T>[tile][tile + 1];  // [column][row]

/// A block rounds one tile. Entry (i, t) of `sums` is the part of row i's sum in the t-th tile
/// column. A tile of a triangle also stands for its mirror image, and so gives two pieces of that.
template <typename T>
__global__ void __launch_bounds__(threads)
    narrow_kernel(Fill fill, Matrix<const T> a, Matrix<Single<T>> narrow, Matrix<double> sums) {
  const Index row = blockIdx.x % sums.cols * tile;
  const Index col = blockIdx.x / sums.cols * tile;
  if (!covers(fill, row, col)) {
    return;
  }
  Staged<T>& staged = *ptx::shared_memory<Staged<T>>();
  const bool diagonal = fill == Fill::lower && row == col;
  const Matrix<const T> from = a.from(row, col);
  const Matrix<Single<T>> to = narrow.from(row, col);
  walk_tile<tile, tile, threads>(from, [&](int i, int j, bool exists) {
    const T entry = exists && (!diagonal || i >= j) ? from.value(i, j) : T{0};
    staged[j][i] = static_cast<Single<T>>(diagonal && i == j ? T{real_part(entry)} : entry);
  });
  __syncthreads();
  walk_tile<tile, tile, threads>(to, [&](int i, int j, bool exists) {
    if (exists && (!diagonal || i >= j)) {
      to(i, j) = staged[j][i];
    }
  });

  const int line = static_cast<int>(threadIdx.x) % tile;
  const bool mirrored = threadIdx.x >= tile;
  const Index summed_row = (mirrored ? col : row) + line;
  if (threadIdx.x < (diagonal || fill == Fill::full ? tile : 2 * tile) && summed_row < a.rows) {
    double sum = 0;
    for (int k = 0; k < tile; ++k) {
      sum += modulus(mirrored || (diagonal && k > line) ? staged[line][k] : staged[k][line]);
    }
    sums(summed_row, (mirrored ? row : col) / tile) = sum;
  }
}

__global__ void add_columns_kernel(Matrix<const double> a, double* totals) {
  if (const Index row = Grid::thread(); row < a.rows) {
    double total = 0;
    for (Index col = 0; col < a.cols; ++col) {
      total += a(row, col);
    }
    totals[row] = total;
  }
}

template <typename T>
__global__ void add_correction_kernel(Matrix<const Single<T>> correction, Matrix<T> x) {
  const Index row = Grid::thread() % x.rows;
  if (const Index col = Grid::thread() / x.rows; col < x.cols) {
    x(row, col) += T(correction(row, col));
  }
}

}  // namespace

template <typename T>
void narrow(runtime::Queue& queue, Fill fill, Matrix<const T> a, Matrix<Single<T>> rounded,
            double* row_sums) {
  const Index tiles = ceil_div(a.rows, tile);
  const runtime::Scratch scratch(queue, a.rows * tiles * sizeof(double));
  const Matrix<double> sums = column_major(scratch.as<double>(), a.rows, tiles, a.rows);
  const runtime::Launch shape{.grid = static_cast<unsigned>(tiles * tiles),
                              .block = threads,
                              .shared_bytes = sizeof(Staged<T>)};
  runtime::launch<narrow_kernel<T>>(queue, shape, fill, a, rounded, sums);
  runtime::launch<add_columns_kernel>(queue, Grid::of(a.rows), Matrix<const double>(sums),
                                      row_sums);
}

template <typename T>
void add_correction(runtime::Queue& queue, In<Single<T>> correction, Matrix<T> x) {
  runtime::launch<add_correction_kernel<T>>(queue, Grid::of(x.rows * x.cols), correction, x);
}

// NOLINTBEGIN(bugprone-macro-parentheses): T is a type
#define HYLA_INSTANTIATE(T)                                                                 \
  template void narrow(runtime::Queue&, Fill, Matrix<const T>, Matrix<Single<T>>, double*); \
  template void add_correction(runtime::Queue&, In<Single<T>>, Matrix<T>);
// NOLINTEND(bugprone-macro-parentheses)
HYLA_FOR_EACH_WIDE(HYLA_INSTANTIATE)

}  // namespace hyla::kernels
