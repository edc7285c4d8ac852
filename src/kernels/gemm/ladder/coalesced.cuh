// Rung 2 adds coalescing: a warp takes a column of the tile instead of a row.
//
// In column-major matrices its threads then read one cache line of A and one entry of B at every
// step, and write one line of C.
#pragma once

#include "kernels/gemm/ladder/naive.cuh"

namespace hyla::kernels::ladder {

static __global__ void __launch_bounds__(small_threads, 1) coalesced(Product whole) {
  const int thread = static_cast<int>(threadIdx.x);
  compute_entry(whole.for_this_block(small_tile), thread % small_tile, thread / small_tile);
}

}  // namespace hyla::kernels::ladder
