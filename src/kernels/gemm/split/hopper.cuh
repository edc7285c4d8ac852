// The Hopper main loop over split operands: persistent, warp-specialised, wgmma fed by TMA.
//
// A block computes `slabs` × 128 rows by 128 columns of C. One producer thread keeps a ring of
// stages full, each holding every part of one slab depth. Two consumer warpgroups take 64 columns
// each: they read their share of the right operand into registers once, and use each part, from
// registers or from the ring, in up to three products.
//
// A slab's products are summed on the tensor cores from zero, then promoted: added to the running
// total by ordinary FP32 adds. The warpgroups take turns, so one promotes while the other
// multiplies.
//
// In a cluster of two, the blocks share their rows, and each fetches half of those for both.
#pragma once

#include <algorithm>
#include <string>

#include "kernels/gemm/resources.cuh"
#include "kernels/gemm/ring.cuh"
#include "kernels/gemm/split/pass.cuh"
#include "kernels/gemm/split/turns.cuh"
#include "kernels/gemm/tile_map.hpp"
#include "ptx/barrier.cuh"
#include "ptx/bulk_copy.cuh"
#include "ptx/grid.cuh"
#include "ptx/mma.cuh"
#include "ptx/wgmma.cuh"

namespace hyla::kernels::split {

struct HopperTiling {
  int slabs;
  int cluster;
  int stages;
};

template <typename T, typename SplitFormat, HopperTiling Shape>
struct Hopper {
  using Value = T;
  using Format = SplitFormat;
  static constexpr int slabs = Shape.slabs;
  static constexpr int cluster = Shape.cluster;
  static constexpr int stages = Shape.stages;
  static constexpr int rows = slabs * slab_rows;
  static constexpr int rows_of_c = rows / components<T>;
  static constexpr int threads = warpgroup + consumers;

  struct Stage {
    unsigned char left[slabs][slab_bytes<Format>];
    unsigned char right[slab_bytes<Format>];
  };
  struct Shared {
    Stage ring[stages];
    ptx::Barrier full[stages];
    ptx::Barrier empty[stages];
  };
};

/// Calls visit(row, col) for those of this block's tiles of the real product that the guard allows.
template <typename Config, typename Visit>
__device__ __forceinline__ void for_each_tile(const TileMap& map, const Guard& guard, Visit visit) {
  const bool ordinary = *guard.unusual == 0;
  for (int id = blockIdx.x / Config::cluster; id < map.size(); id += gridDim.x / Config::cluster) {
    const auto [row_of_c, col] = map[id];
    const Index row = row_of_c * components<typename Config::Value>;
    if (ordinary || guard.allows_tile(row, col)) {
      visit(row, col + blockIdx.x % Config::cluster * slab_rows);
    }
  }
}

template <typename Config>
__device__ __forceinline__ void produce(typename Config::Shared& shared, const Operands& operands,
                                        const TileMap& map) {
  using Format = typename Config::Format;
  constexpr int bytes = slab_bytes<Format>;
  RingPosition<Config::stages> at;
  for_each_tile<Config>(map, operands.guard, [&](Index row, Index col) {
    for (int k = 0; k < operands.slabs_deep; ++k, at.advance()) {
      auto& stage = shared.ring[at.stage];
      ptx::Barrier& full = shared.full[at.stage];
      shared.empty[at.stage].wait(at.parity ^ 1);
      full.arrive_expecting(sizeof(stage));
      ptx::copy_bulk(stage.right, operands.slab<Format>(operands.right, col, k), bytes, full);
      for (int s = blockIdx.x % Config::cluster; s < Config::slabs; s += Config::cluster) {
        const void* const slab = operands.slab<Format>(operands.left, row + s * slab_rows, k);
        if constexpr (Config::cluster == 1) {
          ptx::copy_bulk(stage.left[s], slab, bytes, full);
        } else {
          ptx::multicast_bulk(stage.left[s], slab, bytes, full, (1 << Config::cluster) - 1);
        }
      }
    }
  });
}

/// Tells the producers that write to a stage that this warp has finished with it. To the partner
/// the first lane speaks for all.
template <typename Config>
__device__ __forceinline__ void release(ptx::Barrier& empty, int lane) {
  empty.arrive();
  if (Config::cluster == 2 && lane == 0) {
    empty.arrive_in(static_cast<int>(~blockIdx.x % 2));
  }
}

/// Where the partner will write, only the lane that speaks to it reads. Others could be ordered
/// through their turn's barrier, but racecheck does not follow that.
template <typename Config>
__device__ __forceinline__ float left_unit(const unsigned char* slab, int lane) {
  using Format = typename Config::Format;
  if constexpr (Config::cluster == 1 || Format::scaled) {
    return unit_of<Format>(slab);
  } else {
    return uniform(lane == 0 ? unit_of<Format>(slab) : 0);
  }
}

template <typename Config, typename T>
__device__ __forceinline__ void consume(typename Config::Shared& shared, const Product<T>& p,
                                        const Operands& operands, const TileMap& map) {
  using Format = typename Config::Format;
  const int thread = static_cast<int>(threadIdx.x) - warpgroup;
  const int lane = thread % warp_size;
  const int warp_col = thread / warp_size * 16;
  const Turns turns;
  const ptx::Descriptor first_stage(shared.ring[0].left, core_bytes, band_bytes);
  RingPosition<Config::stages> at;
  for_each_tile<Config>(map, operands.guard, [&](Index row, Index col) {
    if (p.beta != 0) {
      prefetch_tile<Config::rows_of_c, slab_rows>(p.c, row / components<T>, col, thread, consumers);
    }
    MmaAccumulator<float, Config::rows, 16> sum;
    float partial[16][4] = {};
    for (int k = 0; k < operands.slabs_deep; ++k, at.advance()) {
      const auto& stage = shared.ring[at.stage];
      shared.full[at.stage].wait(at.parity);
      const ptx::Descriptor left = first_stage.advanced(at.stage * sizeof(stage));
      std::uint32_t right[Format::parts][steps][4];
      load_columns<Format>(right, stage.right, warp_col, lane);
#pragma unroll
      for (int s = 0; s < Config::slabs; ++s) {
        const float unit = left_unit<Config>(stage.left[s], lane) * unit_of<Format>(stage.right);
        turns.multiply<Format, part_bytes>(partial, left.advanced(s * slab_bytes<Format>), right);
        if (s == Config::slabs - 1) {
          release<Config>(shared.empty[at.stage], lane);
        }
#pragma unroll
        for (int i = 0; i < 16 * 4; ++i) {
          promote<Format>(sum.values[0][s * 16 + i / 4][i % 4], partial[i / 4][i % 4], unit);
        }
      }
    }
    finish<Format>(sum, p, operands, row, col + warp_col);
  });
  turns.end();
}

template <typename Config>
__global__ void __launch_bounds__(Config::threads, 1)
    hopper_kernel(Product<typename Config::Value> p, Operands operands, TileMap map) {
  auto& shared = *ptx::shared_memory<typename Config::Shared>();
  if (threadIdx.x < Config::stages) {
    shared.full[threadIdx.x].init(1);
    shared.empty[threadIdx.x].init(consumers + (Config::cluster - 1) * consumers / warp_size);
    ptx::publish_barriers();
  }
  ptx::sync_cluster();
  ptx::wait_for_earlier_kernels();
  if (warpgroup_index() == 0) {
    ptx::shrink_registers<producer_registers>();
    if (threadIdx.x == 0) {
      produce<Config>(shared, operands, map);
    }
    __syncwarp();
  } else {
    ptx::grow_registers<consumer_registers>();
    consume<Config>(shared, p, operands, map);
  }
  if constexpr (Config::cluster > 1) {
    ptx::sync_cluster();  // a block's barriers must outlive its partner's arrivals
  }
}

template <typename Config>
void hopper_main_loop(runtime::Queue& queue, const Product<typename Config::Value>& p,
                      const Operands& operands) {
  const TileMap map(p.c.rows, p.c.cols, p.fill, Config::rows_of_c, Config::cluster * slab_rows);
  const int clusters = queue.blocks_for(map.size() * Config::cluster) / Config::cluster;
  const runtime::Launch shape{.grid = static_cast<unsigned>(clusters * Config::cluster),
                              .block = Config::threads,
                              .shared_bytes = sizeof(typename Config::Shared),
                              .early = true,
                              .cluster = Config::cluster};
  runtime::launch<hopper_kernel<Config>>(queue, shape, p, operands, map);
}

template <typename T, typename Format, HopperTiling Shape>
GemmVariant<T> hopper(double efficiency) {
  using Config = Hopper<T, Format, Shape>;
  using std::to_string;
  constexpr std::size_t shared = sizeof(typename Config::Shared);
  return {.name = std::string("wgmma_") + Format::name + "_" + to_string(Config::rows_of_c) +
                  "x128_cluster" + to_string(Shape.cluster) + "_stages" + to_string(Shape.stages),
          .arithmetic = Format::arithmetic,
          .presplit = Presplit::both,
          .rows = Config::rows_of_c,
          .cols = slab_rows,
          .depth = slab_depth / components<T>,
          .warps = Config::threads / warp_size,
          .blocks = 1,
          .efficiency = efficiency,
          .runs_on = runs_on_hopper<hopper_kernel<Config>>,
          .resources = resources_of<hopper_kernel<Config>, Config::threads, shared>,
          .launch = launch<T, Format, hopper_main_loop<Config>, Presplit::both>};
}

}  // namespace hyla::kernels::split
