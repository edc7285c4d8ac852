// Rung 4 adds unrolling: the loop over a tile's 32 steps is written out in full.
//
// Its counter, branch and address arithmetic disappear, and four neighbouring entries of B arrive
// in one 16-byte load: five loads from shared memory for four FMAs, where there were eight.
#pragma once

#include "kernels/gemm/ladder/shared_tiled.cuh"

namespace hyla::kernels::ladder {

static __global__ void __launch_bounds__(small_threads) unrolled(Product whole) {
  multiply_small_tiles<small_tile>(whole.for_this_block(small_tile));
}

}  // namespace hyla::kernels::ladder
