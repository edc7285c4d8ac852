// Ordered split-k: each slice of k leaves its sum in workspace, and a second kernel adds them up.
#include "kernels/gemm/accumulator.cuh"
#include "kernels/gemm/gemm.hpp"
#include "ptx/grid.cuh"
#include "ptx/shared.cuh"
#include "runtime/launch.cuh"

namespace hyla::kernels {
namespace {

constexpr int threads = 256;

/// blockDim.x neighbouring entries a block. Each of blockDim.y groups adds every blockDim.y-th
/// slice, and the first group then adds the groups, so the order is fixed.
template <typename T>
__global__ void add_slices(Product<T> p, const T* sums, int slices, Index entries) {
  T* const partial = ptx::shared_memory<T>();
  const Index entry = Index{blockIdx.x} * blockDim.x + threadIdx.x;
  const Index row = entry % p.c.rows;
  const Index col = entry / p.c.rows % p.c.cols;
  const bool wanted = entry < entries && covers(p.fill, row, col);
  ptx::wait_for_earlier_kernels();

  T sum = 0;
#pragma unroll 8
  for (Index slice = threadIdx.y; wanted && slice < slices; slice += blockDim.y) {
    sum += sums[slice * entries + entry];
  }
  partial[threadIdx.y * blockDim.x + threadIdx.x] = sum;
  __syncthreads();
  if (wanted && threadIdx.y == 0) {
    for (unsigned group = 1; group < blockDim.y; ++group) {
      sum += partial[group * blockDim.x + threadIdx.x];
    }
    T& c = p.c.member(entry / (p.c.rows * p.c.cols))(row, col);
    c = p.beta == 0 ? p.alpha * sum : p.alpha * sum + p.beta * c;
  }
}

}  // namespace

template <typename T>
bool gemm(runtime::Queue& queue, const GemmVariant<T>& variant, const Product<T>& product,
          int slices) {
  slices = static_cast<int>(ceil_div(product.depth(), slice_depth(product.depth(), slices)));
  if (slices == 1) {
    return variant.launch(queue, product, 1, 0);
  }
  const Matrix<T> c = product.c;
  const Index entries = c.rows * c.cols * c.count;
  const runtime::Scratch sums(queue, sizeof(T) * entries * slices, runtime::Scratch::IfAvailable{});
  if (!sums) {
    return false;
  }
  const Matrix<T> first_sum{sums.as<T>(), c.rows, c.cols, 1, c.rows, c.rows * c.cols, c.count};
  variant.launch(queue, {1, product.left, product.right, 0, first_sum, product.fill}, slices,
                 entries);

  const unsigned groups = slices > 16 ? threads / warp_size : 1;
  const dim3 block(threads / groups, groups);
  const dim3 grid(ceil_div(entries, block.x));
  runtime::launch<add_slices<T>>(queue, {grid, block, sizeof(T[threads]), /*early=*/true}, product,
                                 sums.as<const T>(), slices, entries);
  return true;
}

template bool gemm(runtime::Queue&, const GemmVariant<float>&, const Product<float>&, int);
template bool gemm(runtime::Queue&, const GemmVariant<double>&, const Product<double>&, int);

}  // namespace hyla::kernels
