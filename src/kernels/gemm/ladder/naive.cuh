// Rung 1: a thread for each entry of C.
//
// A warp takes a row of its block's 32×32 tile, so in column-major matrices its 32 threads read 32
// different cache lines of B at every step.
#pragma once

#include "kernels/gemm/ladder/product.cuh"

namespace hyla::kernels::ladder {

constexpr int small_tile = 32;
constexpr int small_threads = small_tile * small_tile;

__device__ inline void compute_entry(const Product& p, int i, int j) {
  if (i < p.c.rows && j < p.c.cols) {
    float sum = 0;
    for (Index k = 0; k < p.a.cols; ++k) {
      sum += p.a(i, k) * p.b(k, j);
    }
    p.finish(i, j, sum);
  }
}

static __global__ void __launch_bounds__(small_threads, 1) naive(Product whole) {
  const int thread = static_cast<int>(threadIdx.x);
  compute_entry(whole.for_this_block(small_tile), thread / small_tile, thread % small_tile);
}

}  // namespace hyla::kernels::ladder
