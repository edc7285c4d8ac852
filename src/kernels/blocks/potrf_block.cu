// Right-looking Cholesky of up to 128 columns in one block's registers, 16 columns at a time.
//
// The threads form a 16×16 grid that repeats over the matrix, so each owns one entry of every 16×16
// tile in the lower triangle and all stay busy as it shrinks. Each tile column in turn is posted in
// shared memory, factored there a row to a thread, and multiplied into the tiles to its right. Two
// posts alternate, so nobody overwrites one that is still being read. The grid is turned to suit
// A's layout, and all of global memory is reached through it.
//
// Products are summed from zero and subtracted from A's entry only when that is needed. Taking them
// off one by one would round a large diagonal entry 127 times, and quadruple the backward error.
//
// A smaller matrix sits in the bottom right corner of an identity of full size, whose start is
// skipped.
#include "kernels/blocks/potrf_block.hpp"

#include <algorithm>

#include "kernels/common/arithmetic.cuh"
#include "ptx/grid.cuh"
#include "ptx/shared.cuh"
#include "runtime/launch.cuh"

namespace hyla::kernels {
namespace {

constexpr int tile = 16;
constexpr int threads = tile * tile;
template <typename T>
constexpr int frame = potrf_block_limit<T> / tile;

__device__ double inverse_root(double x) {
  return rsqrt(x);
}

/// The hardware's estimate is two ulps off; a Newton step mends that, for finite x.
__device__ float inverse_root(float x) {
  const float estimate = rsqrtf(x);
  return estimate == 0 ? 0 : fmaf(0.5F * estimate, fmaf(-x * estimate, estimate, 1), estimate);
}

/// By column, then row of the frame; padded for the banks.
template <typename T>
using Post = T[tile][frame<T> * tile + 1];

template <typename T>
struct alignas(16) Column {
  T values[tile];
};

template <typename T>
struct Shared {
  Post<T> posts[2];
  Column<T> diagonal_tiles[frame<T> - 1][tile];  // one for each warp that factors
};

/// Factors the posted columns, which start at `first` in the frame. L replaces them, but for its
/// diagonal tile, which is left as the first of `diagonal_tiles`. The frame starts at column
/// `offset` of the whole matrix.
///
/// A lane owns a row. The first half of every warp factors its own copy of the diagonal tile, and
/// the second half carries one of the tiles below along, so the warps need no barrier between them.
template <typename T>
__device__ __attribute__((noinline)) void factor_post(int first, int* info, int offset) {
  Shared<T>& shared = *ptx::shared_memory<Shared<T>>();
  Post<T>& post = shared.posts[first / tile % 2];
  const int lane = static_cast<int>(threadIdx.x);
  const int warp = static_cast<int>(threadIdx.y) / 2;
  const int below = first + (warp + 1) * tile;
  const bool is_below = threadIdx.y % 2 == 1 && below < frame<T> * tile;
  const int row = (is_below ? below : first) + lane;
  Column<T>* const unscaled = shared.diagonal_tiles[warp];

  // Each holds a sum of products until its column's turn comes, and an entry of L from then on.
  T l[tile] = {};
#pragma unroll
  for (int j = 0; j < tile; ++j) {
    const T entry = post[j][row] - l[j];
    if (threadIdx.y % 2 == 0) {
      unscaled[j].values[lane] = entry;
    }
    __syncwarp();
    const Column<T> column = unscaled[j];
    const Real<T> scale = inverse_root(real_part(column.values[j]));
    l[j] = entry * scale;
    const T multiplier = l[j] * scale;
#pragma unroll
    for (int c = j + 1; c < tile; ++c) {
      add_product(l[c], multiplier, conj(column.values[c]));
    }
  }
  const Real<T> pivot = real_part(unscaled[lane].values[lane]);
  const unsigned bad = __ballot_sync(~0U, !(pivot > 0));
  __syncwarp();
  if (is_below) {
#pragma unroll
    for (int j = 0; j < tile; ++j) {
      post[j][row] = l[j];
    }
  } else if (threadIdx.y == 0) {
#pragma unroll
    for (int j = 0; j < tile; ++j) {
      unscaled[j].values[lane] = l[j];
    }
    unscaled[lane].values[lane] = pivot > 0 ? sqrt(pivot) : pivot;
    if (lane == 0 && bad != 0 && *info == 0) {
      *info = offset + first + __ffs(static_cast<int>(bad));
    }
  }
}

template <typename T>
__device__ void factor(const Matrix<T>& a, int* info, int offset) {
  Shared<T>& shared = *ptx::shared_memory<Shared<T>>();
  const int i = static_cast<int>(a.row_step == 1 ? threadIdx.x : threadIdx.y);
  const int j = static_cast<int>(a.row_step == 1 ? threadIdx.y : threadIdx.x);
  const int origin = frame<T> * tile - static_cast<int>(a.rows);
  T* const corner = a.data + (i - origin) * a.row_step + (j - origin) * a.col_step;
  const auto mine = [&](int r, int c) { return corner + (r * a.row_step + c * a.col_step) * tile; };
  const auto is_stored = [&](int r, int c) {
    return c * tile + j >= origin && (r > c || (r == c && i >= j));
  };

  T entries[frame<T>];  // of A in the next tile column, fetched while the one before is factored
  const auto fetch = [&](int c) {
#pragma unroll
    for (int r = 0; r < frame<T>; ++r) {
      entries[r] = is_stored(r, c) ? *mine(r, c) : T(r == c && i == j);
    }
  };
  fetch(origin / tile);

  T sums[frame<T>][frame<T>] = {};
#pragma unroll
  for (int t = 0; t < frame<T>; ++t) {
    if (t < origin / tile) {
      continue;
    }
    Post<T>& post = shared.posts[t % 2];
#pragma unroll
    for (int r = t; r < frame<T>; ++r) {
      post[j][r * tile + i] = entries[r] - sums[r][t];
    }
    fetch(t + 1);
    __syncthreads();
    if (const int warp = static_cast<int>(threadIdx.y) / 2; warp == 0 || warp < frame<T> - 1 - t) {
      factor_post<T>(t * tile, info, offset - origin);
    }
    __syncthreads();
#pragma unroll
    for (int r = t; r < frame<T>; ++r) {
      if (is_stored(r, t)) {
        *mine(r, t) = r == t ? shared.diagonal_tiles[0][j].values[i] : post[j][r * tile + i];
      }
    }
    T squares[frame<T>] = {};  // the diagonal's terms never cancel, so they are added by posts
#pragma unroll 2
    for (const T* column : post) {
#pragma unroll
      for (int c = t + 1; c < frame<T>; ++c) {
#pragma unroll
        for (int r = c; r < frame<T>; ++r) {
          add_product(r == c ? squares[c] : sums[r][c], column[r * tile + i],
                      conj(column[c * tile + j]));
        }
      }
    }
#pragma unroll
    for (int c = t + 1; c < frame<T>; ++c) {
      sums[c][c] += squares[c];
    }
  }
}

template <typename T>
__global__ void __launch_bounds__(threads) potrf_block_kernel(Matrix<T> a, int* info, int offset) {
  ptx::wait_for_earlier_kernels();
  factor(a.member(blockIdx.x), info + blockIdx.x, offset);
}

}  // namespace

template <typename T>
void potrf_block(runtime::Queue& queue, Matrix<T> a, int* info, Index offset) {
  const runtime::Launch shape{.grid = static_cast<unsigned>(a.count),
                              .block = {tile, tile},
                              .shared_bytes = sizeof(Shared<T>),
                              .early = true};
  runtime::launch<potrf_block_kernel<T>>(queue, shape, a, info, static_cast<int>(offset));
}

#define HYLA_INSTANTIATE(T) template void potrf_block(runtime::Queue&, Matrix<T>, int*, Index);
HYLA_FOR_EACH_PRECISION(HYLA_INSTANTIATE)

}  // namespace hyla::kernels
