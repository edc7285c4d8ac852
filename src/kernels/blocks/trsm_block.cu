// Forward substitution with a triangle of up to 128 rows, 16 rows at a time.
//
// A block stages the triangle in shared memory, as 16×16 tiles, and holds a group of right-hand
// sides in registers: its threads form a 16×16 grid, turned to suit B's layout, that repeats over
// them. Each row of tiles in turn is posted in shared memory, solved there a right-hand side to a
// thread, and multiplied into the rows below. Two posts alternate, so nobody overwrites one that is
// still being read.
//
// A smaller triangle sits in the bottom right corner of the frame. Whole tile columns
// before it are skipped, and the inner loops stay free of size tests.
//
// To solve with a conjugated triangle is to solve with the stored one for conjugated sides.
#include "kernels/blocks/trsm_block.hpp"

#include <algorithm>

#include "kernels/common/arithmetic.cuh"
#include "kernels/common/run.cuh"
#include "kernels/common/substitution.cuh"
#include "ptx/async_copy.cuh"
#include "ptx/grid.cuh"
#include "runtime/launch.cuh"

namespace hyla::kernels {
namespace {

constexpr int tile = 16;
template <typename T>
constexpr int frame = sizeof(T) <= 8 ? 8 : 4;  // tiles
constexpr int threads = tile * tile;
constexpr int tile_pitch = tile + 1;
constexpr int tile_size = tile * tile_pitch;

HYLA_ANYWHERE constexpr int triangle_size(int tiles) {
  return tiles * (tiles + 1) / 2 * tile_size;
}

/// Tile columns are stored last first, so a small triangle needs only the start of the array.
template <typename T>
HYLA_ANYWHERE constexpr int tile_offset(int tile_row, int tile_col) {
  return triangle_size(frame<T> - 1 - tile_col) + (tile_row - tile_col) * tile_size;
}

/// A block's shared memory, when each thread has a part in `Owned` right-hand sides.
template <typename T, int Owned>
struct Shared {
  static constexpr int width = Owned * tile;
  static constexpr int run = std::min<int>(Owned, 16 / sizeof(T));
  static constexpr int pitch = width + run;  // padded for the banks
  using Post = Run<T, run>[tile][pitch / run];

  Post posts[2];
  T pivots[frame<T> * tile];  // by row of the frame
  T inverses[frame<T> * tile];
  T triangle[triangle_size(frame<T>)];

  static constexpr std::size_t bytes(int tiles) {
    return sizeof(Shared) - sizeof(triangle) + sizeof(T) * triangle_size(tiles);
  }
};

/// Copies what lies strictly below the diagonal; the rest of each tile becomes zero.
template <typename T>
__device__ void stage_triangle(T* triangle, const Matrix<const T>& a, int first_tile) {
  const int lane = static_cast<int>(threadIdx.x) % tile;
  const int line = static_cast<int>(threadIdx.x) / tile;
  const int i = runs_down(a) ? lane : line;
  const int j = runs_down(a) ? line : lane;
  const int origin = frame<T> * tile - static_cast<int>(a.rows);
  for (int tile_col = first_tile; tile_col < frame<T>; ++tile_col) {
    const int col = tile_col * tile + j - origin;
    int row = tile_col * tile + i - origin;
    const T* from = a.data + row * a.row_step + col * a.col_step;
    T* to = triangle + tile_offset<T>(tile_col, tile_col) + j * tile_pitch + i;
    for (; row < a.rows; row += tile, from += tile * a.row_step, to += tile_size) {
      ptx::copy_async<sizeof(T)>(to, from, col >= 0 && row > col ? sizeof(T) : 0);
    }
  }
}

/// Solves the diagonal tile `l` for one right-hand side, whose posted entries are `Pitch` apart.
template <int Pitch, typename T>
__device__ __attribute__((noinline)) void solve_tile(const T* l, const T* inverses, T* side) {
  T x[tile];
#pragma unroll
  for (int i = 0; i < tile; ++i) {
    x[i] = load_whole(side + i * Pitch);
  }
#pragma unroll
  for (int j = 0; j < tile; ++j) {
    x[j] *= load_whole(inverses + j);
#pragma unroll
    for (int i = j + 1; i < tile; ++i) {
      subtract_product(x[i], load_whole(l + j * tile_pitch + i), x[j]);
    }
  }
#pragma unroll
  for (int i = 0; i < tile; ++i) {
    side[i * Pitch] = x[i];
  }
}

/// The same, for the rare triangle with a pivot that has no reciprocal.
template <int Pitch, typename T>
__device__ __attribute__((noinline)) void divide_tile(const T* l, const T* pivots, T* side) {
#pragma unroll 1
  for (int j = 0; j < tile; ++j) {
    side[j * Pitch] /= pivots[j];
#pragma unroll 1
    for (int i = j + 1; i < tile; ++i) {
      subtract_product(side[i * Pitch], l[j * tile_pitch + i], side[j * Pitch]);
    }
  }
}

/// Solves for the first group of B's columns.
template <int Owned, typename T>
__device__ __forceinline__ void solve(Diag diag, T alpha, const Matrix<const T>& a,
                                      const Matrix<T>& b) {
  using Memory = Shared<T, Owned>;
  constexpr int run = Memory::run;
  Memory& shared = *ptx::shared_memory<Memory>();
  const int thread = static_cast<int>(threadIdx.x);
  const int origin = frame<T> * tile - static_cast<int>(a.rows);
  stage_triangle(shared.triangle, a, origin / tile);
  ptx::commit_copies();

  const int i = runs_down(b) ? thread % tile : thread / tile;
  const int j = runs_down(b) ? thread / tile : thread % tile;
  const T* const corner = b.data + (i - origin) * b.row_step + j * b.col_step;
  const int cols = b.cols < Memory::width ? static_cast<int>(b.cols) : Memory::width;
  const auto exists = [&](int r, int c) { return r * tile + i >= origin && c * tile + j < cols; };
  T x[frame<T>][Owned];
#pragma unroll
  for (int r = 0; r < frame<T>; ++r) {
#pragma unroll
    for (int c = 0; c < Owned; ++c) {
      x[r][c] = exists(r, c) ? load_whole(corner + (r * b.row_step + c * b.col_step) * tile) : T{0};
    }
  }

  const bool has_pivot = diag == Diag::non_unit && origin <= thread && thread < frame<T> * tile;
  const T pivot = has_pivot ? a(thread - origin, thread - origin) : T{1};
  if (thread < frame<T> * tile) {
    shared.pivots[thread] = pivot;
    shared.inverses[thread] = reciprocal(pivot);
  }
#pragma unroll
  for (int r = 0; r < frame<T>; ++r) {
#pragma unroll
    for (int c = 0; c < Owned; ++c) {
      x[r][c] = exists(r, c) ? conj_if(a.conjugated, scale_by(alpha, x[r][c])) : T{0};
    }
  }
  ptx::wait_for_copies<0>();
  const bool invertible = __syncthreads_and(has_reciprocal(pivot)) != 0;

#pragma unroll
  for (int t = 0; t < frame<T>; ++t) {
    if (t < origin / tile) {
      continue;
    }
    auto& post = shared.posts[t % 2];
#pragma unroll
    for (int c = 0; c < Owned; c += run) {
      Run<T, run> entries;
#pragma unroll
      for (int e = 0; e < run; ++e) {
        entries.values[e] = x[t][c + e];
      }
      post[i][c / run * tile + j] = entries;
    }
    __syncthreads();
    if (thread < Memory::width) {
      const T* const l = shared.triangle + tile_offset<T>(t, t);
      T* const side = reinterpret_cast<T*>(post) + thread;
      if (invertible) {
        solve_tile<Memory::pitch>(l, shared.inverses + t * tile, side);
      } else {
        divide_tile<Memory::pitch>(l, shared.pivots + t * tile, side);
      }
    }
    __syncthreads();
    const auto known = [&](int row, int c) {
      return post[row][c / run * tile + j].values[c % run];
    };
#pragma unroll
    for (int c = 0; c < Owned; ++c) {
      if (exists(t, c)) {
        b(t * tile + i - origin, c * tile + j) = conj_if(a.conjugated, known(i, c));
      }
    }
#pragma unroll 4
    for (int k = 0; k < tile; ++k) {
#pragma unroll
      for (int r = t + 1; r < frame<T>; ++r) {
        const T l = shared.triangle[tile_offset<T>(r, t) + k * tile_pitch + i];
#pragma unroll
        for (int c = 0; c < Owned; ++c) {
          subtract_product(x[r][c], l, known(k, c));
        }
      }
    }
  }
}

template <int Owned, typename T>
__global__ void __launch_bounds__(threads, 2)
    trsm_block_kernel(Diag diag, T alpha, Matrix<const T> a, Matrix<T> b, unsigned groups) {
  ptx::wait_for_earlier_kernels();
  const unsigned member = blockIdx.x / groups;
  const Index first = Index{blockIdx.x % groups} * Shared<T, Owned>::width;
  solve<Owned>(diag, alpha, a.member(member), b.member(member).from(0, first));
}

template <int Owned, typename T>
void launch_solve(runtime::Queue& queue, Diag diag, T alpha, In<T> a, Matrix<T> b) {
  const auto groups = static_cast<unsigned>(ceil_div(b.cols, Shared<T, Owned>::width));
  const runtime::Launch shape{
      .grid = static_cast<unsigned>(groups * b.count),
      .block = threads,
      .shared_bytes = Shared<T, Owned>::bytes(ceil_div(static_cast<int>(a.rows), tile)),
      .early = true};
  runtime::launch<trsm_block_kernel<Owned, T>>(queue, shape, diag, alpha, a, b, groups);
}

}  // namespace

template <typename T>
Index trsm_block_limit(const runtime::Device& device) {
  return sizeof(Shared<T, 4>) <= device.shared_per_block ? frame<T> * tile : frame<T> * tile / 2;
}

template <typename T>
void trsm_block(runtime::Queue& queue, Uplo uplo, Diag diag, T alpha, In<T> a, Matrix<T> b) {
  make_lower(uplo, a, b);
  // Narrow groups finish sooner, so long as each has a multiprocessor to itself.
  if (ceil_div(b.cols, 2 * tile) * b.count <= queue.device.multiprocessors) {
    launch_solve<2>(queue, diag, alpha, a, b);
  } else {
    launch_solve<4>(queue, diag, alpha, a, b);
  }
}

#define HYLA_INSTANTIATE(T)                                   \
  template Index trsm_block_limit<T>(const runtime::Device&); \
  template void trsm_block(runtime::Queue&, Uplo, Diag, T, In<T>, Matrix<T>);
HYLA_FOR_EACH_PRECISION(HYLA_INSTANTIATE)

}  // namespace hyla::kernels
