// Rung 6 adds prefetching: the next slabs are on their way while these are multiplied.
//
// The arithmetic hides global memory's latency. Shared memory holds two pairs of slabs, one being
// read and one being written, so one barrier a step is enough.
#pragma once

#include "kernels/gemm/ladder/register_tiled.cuh"

namespace hyla::kernels::ladder {

static __global__ void __launch_bounds__(large_threads, 2) prefetched(Product whole) {
  const Product p = whole.for_this_block(large_tile);
  auto* const slabs = ptx::shared_memory<Slabs>();
  SlabReader reader(p);
  RegisterTile tile;
  int current = 0;
  reader.fetch(0);
  reader.put(slabs[current]);
  __syncthreads();
  for (Index first = slab_depth; first < p.a.cols; first += slab_depth) {
    reader.fetch(first);
    tile.add(slabs[current]);
    current ^= 1;
    reader.put(slabs[current]);
    __syncthreads();
  }
  tile.add(slabs[current]);
  tile.finish(p);
}

}  // namespace hyla::kernels::ladder
