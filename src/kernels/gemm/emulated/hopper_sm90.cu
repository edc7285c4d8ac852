// Products of planes on Hopper: persistent, warp-specialised, wgmma fed by TMA.
//
// A cluster of two blocks computes one plane of a tile, each block 128 of its columns. They share
// the rows, and each fetches half of those for both. One producer thread keeps a ring of stages
// full, and two consumer warpgroups take 64 columns each, with both operands in shared memory.
#include "kernels/gemm/emulated/residue.cuh"
#include "kernels/gemm/resources.cuh"
#include "kernels/gemm/ring.cuh"
#include "ptx/barrier.cuh"
#include "ptx/bulk_copy.cuh"
#include "ptx/grid.cuh"
#include "ptx/wgmma.cuh"
#include "runtime/launch.cuh"

namespace hyla::kernels::emulated {
namespace {

constexpr int cluster = tile_side / slab_rows;
constexpr int stages = 4;
constexpr int threads = warpgroup + consumers;
constexpr int group_cols = 64;

struct Stage {
  unsigned char left[cluster][slab_bytes];
  unsigned char right[slab_bytes];
};

struct Shared {
  Stage ring[stages];
  ptx::Barrier full[stages];
  ptx::Barrier empty[stages];
};

__device__ int rank() {
  return static_cast<int>(blockIdx.x) % cluster;
}

/// Calls visit(plane, tile) for this cluster's jobs.
template <typename Visit>
__device__ __forceinline__ void for_each_job(const Panel& panel, Visit visit) {
  const int tiles = panel.map.size();
#pragma unroll 1
  for (int job = blockIdx.x / cluster; job < tiles * panel.planes; job += gridDim.x / cluster) {
    visit(job / tiles, job % tiles);
  }
}

__device__ __forceinline__ void produce(Shared& shared, const Panel& panel) {
  RingPosition<stages> at;
  for_each_job(panel, [&](int plane, int tile) {
    const TileMap::Corner corner = panel.map[tile];
    const unsigned char* left = panel.left.slab(plane, corner.row + rank() * slab_rows, 0);
    const unsigned char* right = panel.right.slab(plane, corner.col + rank() * slab_rows, 0);
    for (int k = 0; k < panel.left.slabs_deep; ++k, at.advance()) {
      Stage& stage = shared.ring[at.stage];
      ptx::Barrier& full = shared.full[at.stage];
      shared.empty[at.stage].wait(at.parity ^ 1);
      full.arrive_expecting(sizeof(stage));
      ptx::multicast_bulk(stage.left[rank()], left + k * slab_bytes, slab_bytes, full,
                          (1 << cluster) - 1);
      ptx::copy_bulk(stage.right, right + k * slab_bytes, slab_bytes, full);
    }
  });
}

/// Tells both producers that this warp has finished with a stage.
__device__ __forceinline__ void release(ptx::Barrier& empty) {
  if (const int lane = lane_index(); lane < cluster) {
    empty.arrive_in(lane);
  }
}

/// A stage is released while the next one's products are under way.
__device__ __forceinline__ void consume(Shared& shared, const Panel& panel, const Moduli& moduli) {
  const int group = warpgroup_index() - 1;
  const int col =
      rank() * slab_rows + (static_cast<int>(threadIdx.x) - warpgroup) / warp_size * piece_cols;
  const ptx::Descriptor left(shared.ring[0].left, core_bytes, band_bytes);
  const ptx::Descriptor right(shared.ring[0].right + core_row_offset(group * group_cols, 0),
                              core_bytes, band_bytes);
  RingPosition<stages> at;
  std::uint32_t sums[tile_side / 8][4] = {};
  for_each_job(panel, [&](int plane, int tile) {
    int before = 0;
#pragma unroll 1
    for (int k = 0; k < panel.left.slabs_deep; ++k, before = at.stage, at.advance()) {
      shared.full[at.stage].wait(at.parity);
      ptx::wgmma_fence();
#pragma unroll
      for (int core = 0; core < slab_depth / core_depth; core += mma_depth / core_depth) {
        const std::uint32_t offset = at.stage * sizeof(Stage) + core_row_offset(0, core);
        ptx::wgmma_u8(sums, right.advanced(offset), left.advanced(offset), k > 0 || core > 0);
      }
      ptx::wgmma_commit();
      ptx::wgmma_wait_for_all_but_last();
      if (k > 0) {
        release(shared.empty[before]);
      }
    }
    ptx::wgmma_wait(sums);
    release(shared.empty[before]);
    store_residues(sums, moduli.planes[plane], panel.pieces(plane, tile, 0, col));
  });
}

__global__ void __launch_bounds__(threads, 1)
    hopper_kernel(const __grid_constant__ Panel panel, const __grid_constant__ Moduli moduli) {
  ptx::wait_for_earlier_kernels();
  if (*panel.refused != 0) {
    return;
  }
  auto& shared = *ptx::shared_memory<Shared>();
  if (threadIdx.x < stages) {
    shared.full[threadIdx.x].init(1);
    shared.empty[threadIdx.x].init(cluster * consumers / warp_size);
    ptx::publish_barriers();
  }
  ptx::sync_cluster();
  if (warpgroup_index() == 0) {
    ptx::shrink_registers<producer_registers>();
    if (threadIdx.x == 0) {
      produce(shared, panel);
    }
    __syncwarp();
  } else {
    ptx::grow_registers<consumer_registers>();
    consume(shared, panel, moduli);
  }
  ptx::sync_cluster();  // a block's barriers must outlive its partner's arrivals
}

}  // namespace

bool has_wgmma(const runtime::Device& device) {
  return runs_on_hopper<hopper_kernel>(device);
}

void multiply_on_hopper(runtime::Queue& queue, const Panel& panel, const Moduli& moduli) {
  const int clusters = queue.blocks_for(panel.map.size() * panel.planes * cluster) / cluster;
  const runtime::Launch shape{.grid = static_cast<unsigned>(clusters * cluster),
                              .block = threads,
                              .shared_bytes = sizeof(Shared),
                              .early = true,
                              .cluster = cluster};
  runtime::launch<hopper_kernel>(queue, shape, panel, moduli);
}

}  // namespace hyla::kernels::emulated
