// Products of planes for any GPU from sm_80 on: mma.sync fed by cp.async.
//
// A block of eight warps computes a quarter of a tile of one plane, each warp 64 rows by 32
// columns. Shared memory holds two stages of one slab of each operand.
#include "kernels/gemm/emulated/residue.cuh"
#include "ptx/async_copy.cuh"
#include "ptx/mma.cuh"
#include "runtime/launch.cuh"

namespace hyla::kernels::emulated {
namespace {

constexpr int warp_rows = 64;
constexpr int warp_cols = 32;
constexpr int warps_down = slab_rows / warp_rows;
constexpr int threads = warps_down * slab_rows / warp_cols * warp_size;
constexpr int slabs_across = tile_side / slab_rows;

using Sums = std::uint32_t[warp_cols / piece_cols][warp_rows / 8][4];

struct Stage {
  unsigned char left[slab_bytes];
  unsigned char right[slab_bytes];
};

__device__ __forceinline__ void copy_slab(unsigned char* to, const unsigned char* from) {
#pragma unroll
  for (int pass = 0; pass < slab_bytes; pass += 16 * threads) {
    ptx::copy_async<16>(to + pass + 16 * threadIdx.x, from + pass + 16 * threadIdx.x);
  }
}

__device__ __forceinline__ void multiply_stage(Sums& sums, const Stage& stage, int row, int col) {
  const int lane = lane_index();
#pragma unroll
  for (int core = 0; core < slab_depth / core_depth; core += mma_depth / core_depth) {
    std::uint32_t right[warp_cols / piece_cols][4];
#pragma unroll
    for (int j = 0; j < warp_cols / piece_cols; ++j) {
      ptx::load_matrices(right[j], stage.right + core_row_offset(col + j * piece_cols + lane % 16,
                                                                 core + lane / 16));
    }
#pragma unroll
    for (int run = 0; run < warp_rows / 8; run += 2) {
      std::uint32_t left[4];
      ptx::load_matrices(left, stage.left + core_row_offset(row + 8 * (run + lane / 16) + lane % 8,
                                                            core + lane / 8 % 2));
#pragma unroll
      for (int j = 0; j < warp_cols / piece_cols; ++j) {
        ptx::mma_u8(sums[j][run], right[j], {left[0], left[1]});
        ptx::mma_u8(sums[j][run + 1], right[j], {left[2], left[3]});
      }
    }
  }
}

__global__ void __launch_bounds__(threads, 2)
    portable_kernel(Panel panel, const __grid_constant__ Moduli moduli) {
  if (*panel.refused != 0) {
    return;
  }
  auto* const stages = ptx::shared_memory<Stage>();
  const int plane = static_cast<int>(blockIdx.y);
  const int block = static_cast<int>(blockIdx.x);
  const int tile = block / (slabs_across * slabs_across);
  const int top = block % slabs_across * slab_rows;
  const int left = block / slabs_across % slabs_across * slab_rows;
  const TileMap::Corner corner = panel.map[tile];
  const int warp = warp_index();
  const int row = warp % warps_down * warp_rows;
  const int col = warp / warps_down * warp_cols;
  const auto fetch = [&](int k) {
    copy_slab(stages[k % 2].left, panel.left.slab(plane, corner.row + top, k));
    copy_slab(stages[k % 2].right, panel.right.slab(plane, corner.col + left, k));
    ptx::commit_copies();
  };

  Sums sums = {};
  fetch(0);
  for (int k = 0; k < panel.left.slabs_deep; ++k) {
    ptx::wait_for_copies<0>();
    __syncthreads();
    if (k + 1 < panel.left.slabs_deep) {
      fetch(k + 1);
    }
    multiply_stage(sums, stages[k % 2], row, col);
  }
#pragma unroll
  for (int j = 0; j < warp_cols / piece_cols; ++j) {
    store_residues(sums[j], moduli.planes[plane],
                   panel.pieces(plane, tile, top + row, left + col + j * piece_cols));
  }
}

}  // namespace

void multiply_portably(runtime::Queue& queue, const Panel& panel, const Moduli& moduli) {
  const dim3 grid(panel.map.size() * slabs_across * slabs_across, panel.planes);
  runtime::launch<portable_kernel>(queue, {grid, threads, sizeof(Stage[2])}, panel, moduli);
}

}  // namespace hyla::kernels::emulated
