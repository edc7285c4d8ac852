// Right-looking Cholesky of up to 128 columns in one block's registers.
//
// The threads form a 16×16 grid that repeats over the matrix, so each owns one entry of every 16×16
// tile in the lower triangle and all stay busy as it shrinks. For each column, the half-warp that
// owns it scales it and posts it in shared memory; after one barrier every thread subtracts its
// part of the outer product. Two posts alternate, so nobody overwrites one that is still being
// read.
//
// A smaller matrix sits in the bottom right corner of the 128×128 frame, whose start is skipped.
#include "kernels/potrf_block.hpp"

#include <algorithm>

#include "ptx/grid.cuh"
#include "ptx/shared.cuh"
#include "runtime/launch.cuh"

namespace hyla::kernels {
namespace {

constexpr int tile = 16;
constexpr int frame = potrf_block_limit / tile;

__device__ double inverse_root(double x) {
  return rsqrt(x);
}

/// The hardware's estimate is two ulps off; a Newton step mends that, for finite x.
__device__ float inverse_root(float x) {
  const float estimate = rsqrtf(x);
  return estimate == 0 ? 0 : fmaf(0.5F * estimate, fmaf(-x * estimate, estimate, 1), estimate);
}

/// Calls visit(held value, row, column) for this thread's entries of the matrix's lower triangle.
template <typename T, typename Visit>
__device__ __forceinline__ void for_each_entry(T (&held)[frame][frame], int origin, Visit visit) {
#pragma unroll
  for (int c = 0; c < frame; ++c) {
#pragma unroll
    for (int r = c; r < frame; ++r) {
      const int row = r * tile + static_cast<int>(threadIdx.x) - origin;
      const int col = c * tile + static_cast<int>(threadIdx.y) - origin;
      if (col >= 0 && row >= col) {
        visit(held[r][c], row, col);
      }
    }
  }
}

template <typename T>
__device__ void factor(const Matrix<T>& a, int* info, Index offset) {
  auto* const posts = ptx::shared_memory<T[frame * tile]>();
  const int i = static_cast<int>(threadIdx.x);
  const int j = static_cast<int>(threadIdx.y);
  const unsigned half_warp = j % 2 == 0 ? 0xffffU : 0xffff0000U;
  const int origin = frame * tile - static_cast<int>(a.rows);

  T held[frame][frame] = {};
  for_each_entry(held, origin, [&](T& value, int row, int col) { value = a(row, col); });
#pragma unroll
  for (int t = 0; t < frame; ++t) {
#pragma unroll 1
    for (int k = max(origin - t * tile, 0); k < tile; ++k) {
      T* const post = posts[k % 2];
      if (j == k) {
        const T pivot = __shfl_sync(half_warp, held[t][t], k, tile);
        const T scale = inverse_root(pivot);
#pragma unroll
        for (int r = t; r < frame; ++r) {
          held[r][t] *= r > t || i > k ? scale : T{1};  // the root is taken at the end
          post[r * tile + i] = held[r][t];
        }
        if (!(pivot > 0) && i == k && *info == 0) {
          *info = static_cast<int>(offset) + t * tile + k - origin + 1;
        }
      }
      __syncthreads();
#pragma unroll
      for (int c = t; c < frame; ++c) {
        const T across = post[c * tile + j];
#pragma unroll
        for (int r = c; r < frame; ++r) {
          const T updated = held[r][c] - post[r * tile + i] * across;
          held[r][c] = c > t || j > k ? updated : held[r][c];
        }
      }
    }
  }
#pragma unroll
  for (int t = 0; t < frame; ++t) {
    held[t][t] = i == j && held[t][t] > 0 ? sqrt(held[t][t]) : held[t][t];
  }
  for_each_entry(held, origin, [&](T& value, int row, int col) { a(row, col) = value; });
}

template <typename T>
__global__ void __launch_bounds__(tile* tile)
    potrf_block_kernel(Matrix<T> a, int* info, Index offset) {
  ptx::wait_for_earlier_kernels();
  for (Index member = blockIdx.x; member < a.count; member += gridDim.x) {
    factor(a.member(member), info + member, offset);
    __syncthreads();
  }
}

}  // namespace

template <typename T>
void potrf_block(runtime::Queue& queue, Matrix<T> a, int* info, Index offset) {
  constexpr Index most_blocks = 1 << 20;
  const runtime::Launch shape{.grid = static_cast<unsigned>(std::min(a.count, most_blocks)),
                              .block = {tile, tile},
                              .shared_bytes = sizeof(T[2][frame * tile]),
                              .early = true};
  runtime::launch<potrf_block_kernel<T>>(queue, shape, a, info, offset);
}

template void potrf_block(runtime::Queue&, Matrix<float>, int*, Index);
template void potrf_block(runtime::Queue&, Matrix<double>, int*, Index);

}  // namespace hyla::kernels
