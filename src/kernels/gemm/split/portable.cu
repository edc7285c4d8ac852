// The main loop over split operands for any GPU with BF16 tensor cores: mma.sync fed by cp.async.
//
// A block of eight warps computes a 128×128 tile, each warp 64 rows by 32 columns. Shared memory
// holds two stages of one slab of each operand. As on Hopper, a slab's products are summed on the
// tensor cores from zero and then added to the running total in FP32.
#include <string>
#include <type_traits>

#include "kernels/gemm/resources.cuh"
#include "kernels/gemm/split/pass.cuh"
#include "kernels/gemm/split/variants.hpp"
#include "kernels/gemm/tile_map.hpp"
#include "ptx/async_copy.cuh"
#include "ptx/grid.cuh"
#include "ptx/mma.cuh"

namespace hyla::kernels::split {
namespace {

constexpr int warp_rows = 64;
constexpr int warp_cols = 32;
constexpr int warps_down = slab_rows / warp_rows;
constexpr int threads = warps_down * slab_rows / warp_cols * warp_size;

// Each product waits for the one before it in its sum, so several sums advance side by side.
constexpr int runs_at_once = 2;
constexpr int chains = runs_at_once * warp_cols / 16;

using Accumulator = MmaAccumulator<float, warp_rows, warp_cols>;

template <typename Format>
struct Stage {
  unsigned char left[slab_bytes<Format>];
  unsigned char right[slab_bytes<Format>];
};

template <typename Format>
__device__ __forceinline__ void copy_slab(unsigned char* to, const unsigned char* from) {
  constexpr int parts_bytes = Format::parts * part_bytes;
  to += 16 * threadIdx.x;
  from += 16 * threadIdx.x;
#pragma unroll
  for (int pass = 0; pass < parts_bytes; pass += 16 * threads) {
    ptx::copy_async<16>(to + pass, from + pass);
  }
  if (!Format::scaled && threadIdx.x == 0) {
    ptx::copy_async<16>(to + parts_bytes, from + parts_bytes);  // the trailer's unit
  }
}

template <typename Format>
__device__ __forceinline__ void multiply_stage(Accumulator& sum, const Stage<Format>& stage,
                                               int warp_row, int warp_col) {
  const int lane = lane_index();
  const float unit = unit_of<Format>(stage.left) * unit_of<Format>(stage.right);
  std::uint32_t right[warp_cols / 16][Format::parts][steps][4];
#pragma unroll
  for (int j = 0; j < warp_cols / 16; ++j) {
    load_columns<Format>(right[j], stage.right, warp_col + 16 * j, lane);
  }
#pragma unroll
  for (int first_run = 0; first_run < Accumulator::runs; first_run += runs_at_once) {
    std::uint32_t left[runs_at_once][Format::parts][4];
#pragma unroll
    for (int r = 0; r < runs_at_once; ++r) {
      const int offset =
          core_row_offset(warp_row + (first_run + r) * core + lane % core, lane / core);
#pragma unroll
      for (int part = 0; part < Format::parts; ++part) {
        ptx::load_matrices(left[r][part], stage.left + part * part_bytes + offset);
      }
    }
    float partial[chains][4] = {};
    for_each_product<Format>([&](int left_part, int right_part, int step, bool /*first*/) {
#pragma unroll
      for (int chain = 0; chain < chains; ++chain) {
        const std::uint32_t* const pair = left[chain % runs_at_once][left_part] + 2 * step;
        const auto& columns = right[chain / runs_at_once][right_part][step];
        if constexpr (std::is_same_v<Format, Bf16x3>) {
          ptx::mma_bf16(partial[chain], columns, {pair[0], pair[1]});
        } else {
          ptx::mma_f16(partial[chain], columns, {pair[0], pair[1]});
        }
      }
    });
#pragma unroll
    for (int chain = 0; chain < chains; ++chain) {
      auto& totals = sum.values[chain / runs_at_once][first_run + chain % runs_at_once];
#pragma unroll
      for (int i = 0; i < 4; ++i) {
        promote<Format>(totals[i], partial[chain][i], unit);
      }
    }
  }
}

template <typename Format, typename T>
__global__ void __launch_bounds__(threads, 1)
    portable_kernel(Product<T> p, Operands operands, TileMap map) {
  auto* const stages = ptx::shared_memory<Stage<Format>>();
  TileMap::Corner tile = map[static_cast<int>(blockIdx.x)];
  tile.row *= components<T>;
  const int warp = warp_index();
  const int warp_row = warp % warps_down * warp_rows;
  const int warp_col = warp / warps_down * warp_cols;
  const auto fetch = [&](int k) {
    copy_slab<Format>(stages[k % 2].left, operands.slab<Format>(operands.left, tile.row, k));
    copy_slab<Format>(stages[k % 2].right, operands.slab<Format>(operands.right, tile.col, k));
    ptx::commit_copies();
  };

  ptx::wait_for_earlier_kernels();
  if (!operands.guard.allows_tile(tile.row, tile.col)) {
    return;
  }
  Accumulator sum;
  fetch(0);
  for (int k = 0; k < operands.slabs_deep; ++k) {
    ptx::wait_for_copies<0>();
    __syncthreads();
    if (k + 1 < operands.slabs_deep) {
      fetch(k + 1);
    }
    multiply_stage(sum, stages[k % 2], warp_row, warp_col);
  }
  finish<Format>(sum, p, operands, tile.row + warp_row, tile.col + warp_col);
}

template <typename Format, typename T>
void portable_main_loop(runtime::Queue& queue, const Product<T>& p, const Operands& operands) {
  const TileMap map(p.c.rows, p.c.cols, p.fill, slab_rows / components<T>, slab_rows);
  const runtime::Launch shape{.grid = static_cast<unsigned>(map.size()),
                              .block = threads,
                              .shared_bytes = sizeof(Stage<Format>[2]),
                              .early = true};
  runtime::launch<portable_kernel<Format, T>>(queue, shape, p, operands, map);
}

template <typename Format, typename T>
GemmVariant<T> portable(double efficiency) {
  constexpr std::size_t shared = sizeof(Stage<Format>[2]);
  return {.name = std::string("mma_") + Format::name + "_" +
                  std::to_string(slab_rows / components<T>) + "x128",
          .arithmetic = Format::arithmetic,
          .presplit = Presplit::both,
          .rows = slab_rows / components<T>,
          .cols = slab_rows,
          .depth = slab_depth / components<T>,
          .warps = threads / warp_size,
          .blocks = 1,
          .efficiency = efficiency,
          .runs_on = [](const runtime::Device& device) { return device.arch >= 80; },
          .resources = resources_of<portable_kernel<Format, T>, threads, shared>,
          .launch = launch<T, Format, portable_main_loop<Format, T>, Presplit::both>};
}

}  // namespace

template <typename T>
std::vector<GemmVariant<T>> portable_variants() {
  return {portable<Bf16x3, T>(0.38), portable<Fp16x2, T>(0.32)};
}

template std::vector<GemmVariant<float>> portable_variants();
template std::vector<GemmVariant<Complex<float>>> portable_variants();

}  // namespace hyla::kernels::split
