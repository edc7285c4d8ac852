#include "harness/kernels.hpp"

#include <algorithm>

#include "runtime/launch.cuh"

namespace hyla::bench {
namespace {

constexpr int threads = 256;

runtime::Launch one_thread_each(Index count) {
  return {.grid = static_cast<unsigned>(ceil_div(count, threads)), .block = threads};
}

__device__ Index thread_index() {
  return Index{blockIdx.x} * threads + threadIdx.x;
}

/// Enough threads to keep the memory system busy.
Index resident_threads(const runtime::Device& device) {
  return Index{device.multiprocessors} * 2048;
}

/// Each thread owns one row, in every `groups`-th column of the batch.
template <typename T>
__global__ void fill_kernel(Matrix<T> a, Pattern pattern, Index groups) {
  const Index row = thread_index() % a.rows;
  const Index group = thread_index() / a.rows;
  for (Index line = group; group < groups && line < a.cols * a.count; line += groups) {
    const Index member = a.count == 1 ? 0 : line / a.cols;
    const Index col = line - member * a.cols;
    a.member(member)(row, col) = static_cast<T>(pattern(row, col, member));
  }
}

/// sum += a x, keeping the rounding errors of the product (by FMA) and of the sum (by two-sum).
__device__ void accumulate(Wide& sum, double a, Wide x) {
  const double product = fma(a, x.high, 0.0);  // an FMA, so that no later add is fused with it
  const double total = sum.high + product;
  const double taken = total - sum.high;
  sum.low +=
      (sum.high - (total - taken)) + (product - taken) + fma(a, x.high, -product) + a * x.low;
  sum.high = total;
}

/// Each thread sums every `groups`-th entry of one row. Neighbours read neighbouring entries.
template <typename T>
__global__ void partial_products_kernel(Matrix<const T> a, Part part, const Wide* x, Index groups,
                                        Wide* partials) {
  const Index id = thread_index();
  if (id >= a.rows * groups) {
    return;
  }
  const Index row = runs_down(a) ? id % a.rows : id / groups;
  const Index group = runs_down(a) ? id / a.rows : id % groups;
  Wide sum;
  for (Index col = group; col < a.cols; col += groups) {
    if (first_column(part, row) <= col && col < end_column(part, row, a.cols)) {
      accumulate(sum, a(row, col), x[col]);
    }
  }
  partials[group * a.rows + row] = sum;
}

__global__ void add_partials_kernel(const Wide* partials, Index rows, Index groups, Wide* y) {
  const Index row = thread_index();
  if (row < rows) {
    Wide sum;
    for (Index group = 0; group < groups; ++group) {
      accumulate(sum, 1, partials[group * rows + row]);
    }
    y[row] = sum;
  }
}

constexpr int vectors_per_tile = stream_tile / 4;
constexpr int loads_in_flight = vectors_per_tile / threads;

__global__ void read_kernel(const float4* from, Index tiles, float* sums) {
  float sum = 0;
  for (Index tile = blockIdx.x; tile < tiles; tile += gridDim.x) {
#pragma unroll
    for (Index load = 0; load < loads_in_flight; ++load) {
      const float4 values = from[tile * vectors_per_tile + load * threads + threadIdx.x];
      sum += (values.x + values.y) + (values.z + values.w);
    }
  }
  sums[thread_index()] = sum;
}

__global__ void copy_kernel(const float4* from, float4* to) {
  to[thread_index()] = from[thread_index()];
}

}  // namespace

template <typename T>
void fill_on_device(runtime::Queue& queue, Matrix<T> a, const Pattern& pattern) {
  const Index groups =
      std::clamp<Index>(4 * resident_threads(queue.device) / a.rows, 1, a.cols * a.count);
  runtime::launch<fill_kernel<T>>(queue, one_thread_each(a.rows * groups), a, pattern, groups);
}

template <typename T>
void multiply_on_device(runtime::Queue& queue, Matrix<const T> a, Part part, const Wide* x,
                        Wide* y) {
  constexpr Index most_groups = 1024;  // one thread adds them all
  const Index groups =
      std::min({ceil_div(4 * resident_threads(queue.device), a.rows), a.cols, most_groups});
  const runtime::Scratch partials(queue, a.rows * groups * sizeof(Wide));
  runtime::launch<partial_products_kernel<T>>(queue, one_thread_each(a.rows * groups), a, part, x,
                                              groups, partials.as<Wide>());
  runtime::launch<add_partials_kernel>(queue, one_thread_each(a.rows), partials.as<const Wide>(),
                                       a.rows, groups, y);
}

Index stream_sums(const runtime::Device& device) {
  return 4 * resident_threads(device);
}

void stream_read(runtime::Queue& queue, const float* from, Index tiles, float* sums) {
  runtime::launch<read_kernel>(queue, one_thread_each(stream_sums(queue.device)),
                               reinterpret_cast<const float4*>(from), tiles, sums);
}

void stream_copy(runtime::Queue& queue, const float* from, Index tiles, float* to) {
  runtime::launch<copy_kernel>(queue, one_thread_each(tiles * vectors_per_tile),
                               reinterpret_cast<const float4*>(from),
                               reinterpret_cast<float4*>(to));
}

template void fill_on_device(runtime::Queue&, Matrix<float>, const Pattern&);
template void fill_on_device(runtime::Queue&, Matrix<double>, const Pattern&);
template void multiply_on_device(runtime::Queue&, Matrix<const float>, Part, const Wide*, Wide*);
template void multiply_on_device(runtime::Queue&, Matrix<const double>, Part, const Wide*, Wide*);

}  // namespace hyla::bench
