// Rung 3 adds shared memory: the block walks along k in 32×32 tiles of A and B.
//
// Each thread fetches one entry of each tile, along whichever direction is contiguous, and 32
// threads use it: a thirty-second of the global loads, and coalesced in any layout.
#pragma once

#include "kernels/gemm/ladder/naive.cuh"
#include "kernels/gemm/ladder/tile.cuh"
#include "ptx/shared.cuh"

namespace hyla::kernels::ladder {

struct SmallTiles {
  Tile<small_tile, small_tile> a;
  Tile<small_tile, small_tile> b;
};

/// The kernel, with its inner loop unrolled `Unroll` times.
template <int Unroll>
__device__ void multiply_small_tiles(const Product& p) {
  Reader<small_tile, small_tile, small_threads> a(p.a);
  Reader<small_tile, small_tile, small_threads> b(p.b.t());
  SmallTiles& tiles = *ptx::shared_memory<SmallTiles>();
  const int i = static_cast<int>(threadIdx.x) % small_tile;
  const int j = static_cast<int>(threadIdx.x) / small_tile;
  float sum = 0;
  for (Index first = 0; first < p.a.cols; first += small_tile) {
    a.fetch(first);
    b.fetch(first);
    a.put(tiles.a);
    b.put_transposed(tiles.b);
    __syncthreads();
#pragma unroll Unroll
    for (int k = 0; k < small_tile; ++k) {
      sum += tiles.a(i, k) * tiles.b(k, j);
    }
    __syncthreads();
  }
  p.finish(i, j, sum);
}

static __global__ void __launch_bounds__(small_threads) shared_tiled(Product whole) {
  multiply_small_tiles<1>(whole.for_this_block(small_tile));
}

}  // namespace hyla::kernels::ladder
