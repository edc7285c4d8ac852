// The pieces into which a launch of an IEEE kernel is cut: a job for each tile of each member, and
// then, if there are `Slices`, a job for each of those.
#pragma once

#include <algorithm>
#include <limits>

#include "kernels/gemm/epilogue.cuh"
#include "kernels/gemm/gemm.hpp"
#include "kernels/gemm/tile_map.hpp"

namespace hyla::kernels {

struct Job {
  Index row;
  Index col;
  int member;
  int first_k;
  int depth;
  bool sliced;
  int slice;  // if so, the tile of workspace that takes its sums
};

template <typename T>
struct Jobs {
  Product<T> product;
  TileMap map;
  Slices<T> slices;
  unsigned count;

  __device__ __forceinline__ Job operator[](int id) const {
    const int slice = id - slices.whole;
    const bool sliced = slices.count > 0 && slice >= 0;
    const int tile = sliced ? slices.whole + slice % slices.tiles : id;
    const int member = tile / map.size();
    const auto [row, col] = map[tile % map.size()];
    const int first_k = sliced ? slice / slices.tiles * slices.depth : 0;
    const int rest = static_cast<int>(product.depth()) - first_k;
    return {row, col, member, first_k, sliced ? min(rest, slices.depth) : rest, sliced, slice};
  }
};

/// Calls launch(jobs) for as many members at a time as an int can count the tiles of.
template <typename Config, typename T, typename Launch>
void for_each_launch(const Product<T>& p, const Slices<T>& slices, Launch launch) {
  const TileMap map(p.c.rows, p.c.cols, p.fill, Config::rows, Config::cols);
  const Index most_members = std::numeric_limits<int>::max() / map.size();
  for (Index first = 0; first < p.c.count; first += most_members) {
    Product<T> part = p;
    part.left.data += first * p.left.stride;
    part.right.data += first * p.right.stride;
    part.c.data += first * p.c.stride;
    const int tiles = map.size() * static_cast<int>(std::min(most_members, p.c.count - first));
    const int count = slices.count > 0 ? slices.whole + slices.tiles * slices.count : tiles;
    launch(Jobs<T>{part, map, slices, static_cast<unsigned>(count)});
  }
}

/// Whether a job can use the loaders that make wide accesses.
template <typename LeftLoader, typename RightLoader, typename T>
__device__ __forceinline__ bool has_wide_operands(const Product<T>& p, const Job& job) {
  return LeftLoader::suits(p.left.member(job.member), job.row, job.first_k, job.depth) &&
         RightLoader::suits(p.right.member(job.member), job.col, job.first_k, job.depth);
}

/// Where a warp's part lies in its block's tile.
struct WarpCorner {
  int row;
  int col;
};

template <typename Config>
__device__ __forceinline__ WarpCorner warp_corner(int thread) {
  constexpr int warps_down = Config::rows / Config::warp_rows;
  const int warp = thread / warp_size;
  return {warp % warps_down * Config::warp_rows, warp / warps_down * Config::warp_cols};
}

/// Writes a warp's sums to where its job's belong.
template <typename Config, typename T, typename Accumulator>
__device__ __forceinline__ void deliver(Accumulator& sum, const Jobs<T>& jobs, const Job& job,
                                        WarpCorner warp) {
  if (job.sliced) {
    T* const sums = jobs.slices.sums + Index{job.slice} * Config::rows * Config::cols;
    store_sums(sum, jobs.product.alpha, sums + warp.col * Config::rows + warp.row, Config::rows);
  } else {
    store_tile(sum, jobs.product, job.member, job.row + warp.row, job.col + warp.col);
  }
}

}  // namespace hyla::kernels
