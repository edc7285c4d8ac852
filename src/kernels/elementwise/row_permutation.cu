// The permutation is kept as each row's source, and a list of exchanges passes through shared
// memory to change those. To apply it, a block takes whole columns through a buffer that stays in
// L2, so the scattered reads never reach memory.
#include "kernels/elementwise/row_permutation.hpp"

#include <algorithm>

#include "kernels/common/run.cuh"
#include "kernels/common/swaps.cuh"
#include "ptx/grid.cuh"
#include "ptx/shared.cuh"
#include "runtime/launch.cuh"

namespace hyla::kernels {
namespace {

constexpr int tracers = 256;
constexpr int most_movers = 1024;
constexpr int in_flight = 8;
constexpr Index most_buffer_bytes = 32 << 20;  // which stay in L2

/// A thread to each row follows its source further back, through the whole list.
__global__ void __launch_bounds__(tracers)
    trace_kernel(Vector<int> sources, bool identity, SwapList list) {
  Swap* const swaps = ptx::shared_memory<Swap>();
  const int thread = static_cast<int>(threadIdx.x);
  const Index row = Index{blockIdx.x} * tracers + thread;
  ptx::wait_for_earlier_kernels();
  int source = identity || row >= sources.size ? static_cast<int>(row) : sources[row];
  for (int end = list.size(); end > 0; end -= tracers) {
    const int count = min(end, tracers);
    if (thread < count) {
      swaps[thread] = list[end - count + thread];
    }
    __syncthreads();
    source = source_of(source, swaps, count);
    __syncthreads();
  }
  if (row < sources.size) {
    sources[row] = source;
  }
}

/// to[i] = from[source(i)] from `top` down, by the whole block.
template <typename T, typename Source>
__device__ __forceinline__ void gather(const T* from, T* to, Index top, Index rows, Source source) {
  for (Index first = top + threadIdx.x; first < rows; first += in_flight * blockDim.x) {
    T moved[in_flight];
#pragma unroll
    for (int i = 0; i < in_flight; ++i) {
      moved[i] = load_whole(from + source(min(first + i * blockDim.x, rows - 1)));
    }
#pragma unroll
    for (int i = 0; i < in_flight; ++i) {
      if (first + i * blockDim.x < rows) {
        to[first + i * blockDim.x] = moved[i];
      }
    }
  }
  __syncthreads();
}

/// A block copies a column to its own buffer, and gathers it back from there.
template <typename T>
__global__ void __launch_bounds__(most_movers)
    permute_kernel(Matrix<T> a, Index top, const int* sources, T* buffers) {
  T* const buffer = buffers + blockIdx.x * a.rows;
  ptx::wait_for_earlier_kernels();
  for (Index col = blockIdx.x; col < a.cols; col += gridDim.x) {
    gather(&a(0, col), buffer, top, a.rows, [](Index row) { return row; });
    gather(buffer, &a(0, col), top, a.rows, [=](Index row) { return sources[row]; });
  }
}

}  // namespace

template <typename T>
RowPermutation<T>::RowPermutation(runtime::Queue& queue, Index rows)
    : queue_(queue),
      rows_(rows),
      buffers_(std::clamp<Index>(most_buffer_bytes / (rows * sizeof(T)), 1,
                                 queue.device.multiprocessors)),
      workspace_(queue, rows * (buffers_ * sizeof(T) + sizeof(int)),
                 runtime::Scratch::IfAvailable{}) {}

template <typename T>
void RowPermutation<T>::prepend(Vector<const int> pivots, Index first, Direction direction) {
  const runtime::Launch shape{.grid = static_cast<unsigned>(ceil_div(rows_, tracers)),
                              .block = tracers,
                              .shared_bytes = tracers * sizeof(Swap),
                              .early = true};
  runtime::launch<trace_kernel>(
      queue_, shape, Vector<int>{sources(), rows_}, identity_,
      SwapList{pivots, static_cast<int>(first), rows_, direction == Direction::backwards});
  identity_ = false;
}

template <typename T>
void RowPermutation<T>::apply(Matrix<T> a, Index top) const {
  if (identity_ || a.cols == 0) {
    return;
  }
  const Index movers = round_up(ceil_div(rows_ - top, in_flight), tracers);
  const runtime::Launch shape{.grid = static_cast<unsigned>(std::min(a.cols, buffers_)),
                              .block = static_cast<unsigned>(std::min<Index>(movers, most_movers)),
                              .early = true};
  runtime::launch<permute_kernel<T>>(queue_, shape, a, top, sources(), workspace_.as<T>());
}

#define HYLA_INSTANTIATE(T) template class RowPermutation<T>;
HYLA_FOR_EACH_PRECISION(HYLA_INSTANTIATE)

}  // namespace hyla::kernels
