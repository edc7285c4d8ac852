// Rung 5 adds register tiling: a thread keeps 8×8 entries of C, and its block 128×128.
//
// A step along k is then an outer product, in which 16 values from shared memory feed 64 FMAs. The
// block takes eight steps at a time, from 128×8 slabs of A and Bᵀ.
#pragma once

#include "kernels/gemm/ladder/product.cuh"
#include "kernels/gemm/ladder/tile.cuh"
#include "ptx/shared.cuh"

namespace hyla::kernels::ladder {

constexpr int large_tile = 128;
constexpr int large_threads = 256;
constexpr int slab_depth = 8;

struct Slabs {
  Tile<large_tile, slab_depth> a;
  Tile<large_tile, slab_depth> b;
};

struct SlabReader {
  Reader<large_tile, slab_depth, large_threads> a;
  Reader<large_tile, slab_depth, large_threads> b;

  __device__ explicit SlabReader(const Product& p) : a(p.a), b(p.b.t()) {}

  __device__ void fetch(Index first) {
    a.fetch(first);
    b.fetch(first);
  }

  __device__ void put(Slabs& slabs) const {
    a.put(slabs.a);
    b.put(slabs.b);
  }
};

class RegisterTile {
 public:
  __device__ void add(const Slabs& slabs) {
#pragma unroll
    for (int k = 0; k < slab_depth; ++k) {
      for_each([&](float& sum, int i, int j) { sum += slabs.a(i, k) * slabs.b(j, k); });
    }
  }

  __device__ void finish(const Product& p) {
    for_each([&](float sum, int i, int j) { p.finish(i, j, sum); });
  }

 private:
  static constexpr int size = 8;
  static constexpr int run = 4;  // floats in a 16-byte load
  static constexpr int threads_down = large_tile / size;

  /// A thread's rows (or columns) are a run in each half of the tile, so that a warp's 16-byte
  /// loads are contiguous.
  static __device__ int place(unsigned thread, int index) {
    return static_cast<int>(thread) * run + index / run * (large_tile / 2) + index % run;
  }

  template <typename Visit>
  __device__ void for_each(Visit visit) {
#pragma unroll
    for (int entry = 0; entry < size * size; ++entry) {
      visit(sums_[entry], place(threadIdx.x % threads_down, entry % size),
            place(threadIdx.x / threads_down, entry / size));
    }
  }

  float sums_[size * size] = {};
};

static __global__ void __launch_bounds__(large_threads, 2) register_tiled(Product whole) {
  const Product p = whole.for_this_block(large_tile);
  Slabs& slabs = *ptx::shared_memory<Slabs>();
  SlabReader reader(p);
  RegisterTile tile;
  for (Index first = 0; first < p.a.cols; first += slab_depth) {
    reader.fetch(first);
    reader.put(slabs);
    __syncthreads();
    tile.add(slabs);
    __syncthreads();
  }
  tile.finish(p);
}

}  // namespace hyla::kernels::ladder
