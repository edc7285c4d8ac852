// Forward substitution with a triangle of up to 128 rows; an upper one is lower when read
// backwards.
//
// A block stages the triangle, as 16×16 tiles, and 256 bytes' width of right-hand sides in shared
// memory. Each half-warp then solves a few of those in registers: a lane owns every sixteenth row,
// and each unknown is passed round by a shuffle as it is found, so the solve needs no barrier.
//
// A smaller triangle sits in the bottom right corner of the 128×128 frame. Whole tile columns
// before it are skipped, and the inner loops stay free of size tests.
#include "kernels/trsm_block.hpp"

#include <algorithm>

#include "kernels/substitution.cuh"
#include "ptx/async_copy.cuh"
#include "ptx/grid.cuh"
#include "runtime/launch.cuh"

namespace hyla::kernels {
namespace {

constexpr int tile = 16;
constexpr int frame = 8;  // tiles
constexpr int threads = tile * tile;
constexpr int tile_pitch = tile + 1;
constexpr int tile_size = tile * tile_pitch;

template <typename T>
constexpr int block_width = 256 / sizeof(T);

/// Tile columns are stored last first, so a small triangle needs only the start of the array.
HYLA_ANYWHERE constexpr int tile_offset(int tile_row, int tile_col) {
  const int later = frame - 1 - tile_col;
  return (later * (later + 1) / 2 + tile_row - tile_col) * tile_size;
}

HYLA_ANYWHERE constexpr int triangle_size(int tiles) {
  return tiles * (tiles + 1) / 2 * tile_size;
}

template <typename T>
constexpr std::size_t shared_bytes(int tiles) {
  return sizeof(T) * (triangle_size(tiles) + tiles * tile + block_width<T> * (tiles * tile + 1));
}

/// Copies what lies strictly below the diagonal; the rest of each tile becomes zero.
template <typename T>
__device__ void stage_triangle(T* triangle, const Matrix<const T>& a, int first_tile) {
  const int lane = static_cast<int>(threadIdx.x) % tile;
  const int line = static_cast<int>(threadIdx.x) / tile;
  const int i = runs_down(a) ? lane : line;
  const int j = runs_down(a) ? line : lane;
  const int origin = frame * tile - static_cast<int>(a.rows);
  for (int tile_col = first_tile; tile_col < frame; ++tile_col) {
    const int col = tile_col * tile + j - origin;
    int row = tile_col * tile + i - origin;
    const T* from = a.data + row * a.row_step + col * a.col_step;
    T* to = triangle + tile_offset(tile_col, tile_col) + j * tile_pitch + i;
    for (; row < a.rows; row += tile, from += tile * a.row_step, to += tile_size) {
      ptx::copy_async<sizeof(T)>(to, from, col >= 0 && row > col ? sizeof(T) : 0);
    }
  }
}

/// Calls visit(staged entry, entry of B, whether that exists) along B's contiguous direction.
template <typename T, typename Visit>
__device__ void for_each_side(T* sides, int height, const Matrix<T>& b, Visit visit) {
  const int thread = static_cast<int>(threadIdx.x);
  const bool down = runs_down(b);
  const int rows_at_once = down ? tile : threads / block_width<T>;
  const int cols_at_once = threads / rows_at_once;
  const int padding = height - static_cast<int>(b.rows);
  const int top = down ? thread % tile : thread / block_width<T>;
  for (int j = down ? thread / tile : thread % block_width<T>; j < block_width<T>;
       j += cols_at_once) {
    T* entry = b.data + (top - padding) * b.row_step + j * b.col_step;
#pragma unroll 4
    for (int i = top; i < height; i += rows_at_once, entry += rows_at_once * b.row_step) {
      visit(sides + j * (height + 1) + i, entry, i >= padding && j < b.cols);
    }
  }
}

/// `sides` and `inverses` are indexed by row of the frame.
template <typename T>
__device__ void substitute(const T* triangle, const T* inverses, T* sides, int pitch, T alpha,
                           int first_tile) {
  constexpr int width = block_width<T> / (threads / tile);
  const int lane = static_cast<int>(threadIdx.x) % tile;
  T* const mine = sides + static_cast<int>(threadIdx.x) / tile * width * pitch + lane;
  T x[frame][width];
#pragma unroll
  for (int t = 0; t < frame; ++t) {
#pragma unroll
    for (int w = 0; w < width; ++w) {
      x[t][w] = t >= first_tile ? alpha * mine[w * pitch + t * tile] : 0;
    }
  }
#pragma unroll
  for (int t = 0; t < frame; ++t) {
    if (t < first_tile) {
      continue;
    }
    const T inverse = inverses[t * tile + lane];
#pragma unroll 4
    for (int j = 0; j < tile; ++j) {
      const T* const column = triangle + j * tile_pitch + lane;
#pragma unroll
      for (int w = 0; w < width; ++w) {
        const T found = __shfl_sync(~0U, x[t][w] * inverse, j, tile);
        x[t][w] = lane > j ? x[t][w] - column[tile_offset(t, t)] * found : x[t][w];
#pragma unroll
        for (int below = t + 1; below < frame; ++below) {
          x[below][w] -= column[tile_offset(below, t)] * found;
        }
      }
    }
#pragma unroll
    for (int w = 0; w < width; ++w) {
      mine[w * pitch + t * tile] = x[t][w] * inverse;
    }
  }
}

/// For the rare triangle with a pivot that has no reciprocal: a thread to a right-hand side.
template <typename T>
__device__ void substitute_by_division(const Matrix<const T>& a, T alpha, T* x) {
#pragma unroll 1
  for (int row = 0; row < a.rows; ++row) {
    T rest = alpha * x[row];
#pragma unroll 1
    for (int col = 0; col < row; ++col) {
      rest -= a(row, col) * x[col];
    }
    x[row] = rest / a(row, row);
  }
}

template <typename T>
__global__ void __launch_bounds__(threads, 2)
    trsm_block_kernel(Diag diag, T alpha, Matrix<const T> all_a, Matrix<T> all_b, Index groups) {
  const int tiles = ceil_div(static_cast<int>(all_a.rows), tile);
  const int height = tiles * tile;
  const int first_tile = frame - tiles;
  T* const triangle = ptx::shared_memory<T>();
  T* const inverses = triangle + triangle_size(tiles);
  T* const sides = inverses + height;

  ptx::wait_for_earlier_kernels();
  for (Index id = blockIdx.x; id < groups * all_b.count; id += gridDim.x) {
    const Matrix<const T> a = all_a.member(id / groups);
    const Matrix<T> b = all_b.member(id / groups).from(0, id % groups * block_width<T>);
    stage_triangle(triangle, a, first_tile);
    for_each_side(sides, height, b, [](T* staged, const T* entry, bool exists) {
      ptx::copy_async<sizeof(T)>(staged, entry, exists ? sizeof(T) : 0);
    });
    ptx::commit_copies();
    const int thread = static_cast<int>(threadIdx.x);
    const Index padding = height - a.rows;
    const bool has_pivot = diag == Diag::non_unit && padding <= thread && thread < height;
    const T pivot = has_pivot ? a(thread - padding, thread - padding) : T{1};
    if (thread < height) {
      inverses[thread] = 1 / pivot;
    }
    ptx::wait_for_copies<0>();
    if (const int skipped = first_tile * tile; __syncthreads_and(has_reciprocal(pivot)) != 0) {
      substitute(triangle, inverses - skipped, sides - skipped, height + 1, alpha, first_tile);
    } else if (thread < block_width<T>) {
      substitute_by_division(a, alpha, sides + thread * (height + 1) + padding);
    }
    __syncthreads();
    for_each_side(sides, height, b, [](const T* staged, T* entry, bool exists) {
      if (exists) {
        *entry = *staged;
      }
    });
    __syncthreads();
  }
}

}  // namespace

template <typename T>
Index trsm_block_limit(const runtime::Device& device) {
  return shared_bytes<T>(frame) <= device.shared_per_block ? frame * tile : frame * tile / 2;
}

template <typename T>
void trsm_block(runtime::Queue& queue, Uplo uplo, Diag diag, T alpha, In<T> a, Matrix<T> b) {
  make_lower(uplo, a, b);
  constexpr Index most_blocks = 1 << 20;
  const Index groups = ceil_div(b.cols, block_width<T>);
  const runtime::Launch shape{
      .grid = static_cast<unsigned>(std::min(groups * b.count, most_blocks)),
      .block = threads,
      .shared_bytes = shared_bytes<T>(ceil_div(static_cast<int>(a.rows), tile)),
      .early = true};
  runtime::launch<trsm_block_kernel<T>>(queue, shape, diag, alpha, a, b, groups);
}

template Index trsm_block_limit<float>(const runtime::Device&);
template Index trsm_block_limit<double>(const runtime::Device&);
template void trsm_block(runtime::Queue&, Uplo, Diag, float, In<float>, Matrix<float>);
template void trsm_block(runtime::Queue&, Uplo, Diag, double, In<double>, Matrix<double>);

}  // namespace hyla::kernels
