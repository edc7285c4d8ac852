// Ordered split-k: each slice of k leaves its sum in workspace, and a second kernel adds them up.
#include "kernels/common/arithmetic.cuh"
#include "kernels/common/run.cuh"
#include "kernels/gemm/gemm.hpp"
#include "kernels/gemm/tile_map.hpp"
#include "ptx/grid.cuh"
#include "ptx/shared.cuh"
#include "runtime/launch.cuh"

namespace hyla::kernels {
namespace {

constexpr std::size_t piece_bytes = 16;
constexpr int threads = 256;
constexpr int most_groups = 16;

/// blockIdx.x is a sliced tile, and blockIdx.y a run of blockDim.x pieces of its columns. Each of
/// blockDim.y groups adds every blockDim.y-th slice, and the first group then adds the groups, so
/// the order is fixed.
template <typename T>
__global__ void add_slices(Product<T> p, TileMap map, Slices<T> slices, int tile_rows,
                           int tile_size) {
  constexpr int run = piece_bytes / sizeof(T);
  using Piece = Run<T, run>;
  const int tile = slices.whole + static_cast<int>(blockIdx.x);
  const int entry = static_cast<int>(blockIdx.y * blockDim.x + threadIdx.x) * run;
  const TileMap::Corner corner = map[tile % map.size()];
  const Index row = corner.row + entry % tile_rows;
  const Index col = corner.col + entry / tile_rows;
  const bool wanted = entry < tile_size && row < p.c.rows && col < p.c.cols;
  ptx::wait_for_earlier_kernels();
  if (p.guard.takes_all()) {
    return;
  }

  Piece sum{};
  const auto add = [&sum](const Piece piece) {
#pragma unroll
    for (int i = 0; i < run; ++i) {
      sum.values[i] += piece.values[i];
    }
  };
#pragma unroll 4
  for (Index slice = threadIdx.y; wanted && slice < slices.count; slice += blockDim.y) {
    const T* const part = slices.sums + (slice * slices.tiles + blockIdx.x) * tile_size;
    add(*reinterpret_cast<const Piece*>(part + entry));
  }
  Piece* const groups = ptx::shared_memory<Piece>() + threadIdx.x;
  groups[threadIdx.y * blockDim.x] = sum;
  __syncthreads();
  if (!wanted || threadIdx.y != 0) {
    return;
  }
  for (unsigned group = 1; group < blockDim.y; ++group) {
    add(groups[group * blockDim.x]);
  }
#pragma unroll
  for (int i = 0; i < run; ++i) {
    if (row + i < p.c.rows && covers(p.fill, row + i, col)) {
      T& c = p.c.member(tile / map.size())(row + i, col);
      c = p.beta == 0 ? sum.values[i] : scale_add(p.beta, c, sum.values[i]);
    }
  }
}

}  // namespace

template <typename T>
bool gemm(runtime::Queue& queue, const GemmVariant<T>& variant, const Product<T>& product,
          int slices, int whole) {
  const Index depth = slice_depth(product.depth(), slices);
  if (depth >= product.depth()) {
    return variant.launch(queue, product, {});
  }
  const TileMap map(product.c.rows, product.c.cols, product.fill, variant.rows, variant.cols);
  const int tile_size = variant.rows * variant.cols;
  Slices<T> cut{.whole = whole,
                .tiles = static_cast<int>(map.size() * product.c.count) - whole,
                .count = static_cast<int>(ceil_div(product.depth(), depth)),
                .depth = static_cast<int>(depth)};
  const runtime::Scratch sums(queue, sizeof(T) * tile_size * cut.tiles * cut.count,
                              runtime::Scratch::IfAvailable{});
  if (!sums) {
    return false;
  }
  cut.sums = sums.as<T>();
  variant.launch(queue, product, cut);

  const unsigned groups = cut.count > most_groups ? most_groups : 1;
  const dim3 block(threads / groups, groups);
  const dim3 grid(cut.tiles, ceil_div(sizeof(T) * tile_size, block.x * piece_bytes));
  const runtime::Launch shape{
      .grid = grid, .block = block, .shared_bytes = threads * piece_bytes, .early = true};
  runtime::launch<add_slices<T>>(queue, shape, product, map, cut, variant.rows, tile_size);
  return true;
}

#define HYLA_INSTANTIATE(T) \
  template bool gemm(runtime::Queue&, const GemmVariant<T>&, const Product<T>&, int, int);
HYLA_FOR_EACH_PRECISION(HYLA_INSTANTIATE)

}  // namespace hyla::kernels
