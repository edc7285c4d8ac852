// Row exchanges, applied as gathered permutations of up to 256 exchanges each.
//
// Two threads belong to each exchange, one to either of its rows. Each traces its row back through
// the list to find where its contents come from. Then, a few columns at a time, all threads load,
// and all store. A block keeps its columns from the first exchange to the last.
#include "kernels/elementwise/swap_rows.hpp"

#include <algorithm>

#include "kernels/common/run.cuh"
#include "kernels/common/swaps.cuh"
#include "kernels/common/warp.cuh"
#include "kernels/elementwise/row_permutation.hpp"
#include "ptx/grid.cuh"
#include "ptx/shared.cuh"
#include "runtime/launch.cuh"

namespace hyla::kernels {
namespace {

constexpr int most_swaps = 256;
constexpr int cols_in_flight = 8;

/// `groups` blocks share the columns of each member.
template <typename T>
__global__ void __launch_bounds__(2 * most_swaps)
    swap_kernel(Matrix<T> all, SwapList list, unsigned groups) {
  Swap* const swaps = ptx::shared_memory<Swap>();
  const Matrix<T> a = all.member(blockIdx.x / groups);
  list.pivots = list.pivots.member(blockIdx.x / groups);
  const int half = static_cast<int>(blockDim.x / 2);
  const int thread = static_cast<int>(threadIdx.x);
  ptx::wait_for_earlier_kernels();
  for (int done = 0; done < list.size(); done += half) {
    const int count = min(half, list.size() - done);
    if (thread < count) {
      swaps[thread] = list[done + thread];
    }
    __syncthreads();
    const bool exists = thread % half < count;
    const int to = !exists ? -1 : thread < half ? swaps[thread].one : swaps[thread - half].other;
    const int from = source_of(to, swaps, count);
    for (Index col = Index{blockIdx.x % groups} * cols_in_flight; col < a.cols;
         col += Index{groups} * cols_in_flight) {
      const int wanted =
          from == to ? 0 : static_cast<int>(min(a.cols - col, Index{cols_in_flight}));
      T moved[cols_in_flight];
#pragma unroll
      for (int c = 0; c < cols_in_flight; ++c) {
        moved[c] = c < wanted ? load_whole(&a(from, col + c)) : T{0};
      }
      __syncthreads();
#pragma unroll
      for (int c = 0; c < cols_in_flight; ++c) {
        if (c < wanted) {
          a(to, col + c) = moved[c];  // a row that is named twice gets the same from both
        }
      }
    }
  }
}

}  // namespace

template <typename T>
void swap_rows(runtime::Queue& queue, Matrix<T> a, Vector<const int> pivots, Index first,
               Direction direction) {
  if (a.empty() || pivots.size == 0) {
    return;
  }
  if (pivots.size > most_swaps && pays_to_permute(a, pivots.size)) {
    if (RowPermutation<T> permutation(queue, a.rows); permutation) {
      permutation.prepend(pivots, first, direction);
      permutation.apply(a);
      return;
    }
  }
  constexpr Index blocks_per_multiprocessor = 4;
  const Index filling = ceil_div(blocks_per_multiprocessor * queue.device.multiprocessors, a.count);
  const auto groups = static_cast<unsigned>(std::min(ceil_div(a.cols, cols_in_flight), filling));
  const Index swaps = std::min<Index>(round_up(pivots.size, warp_size / 2), most_swaps);
  const runtime::Launch shape{.grid = static_cast<unsigned>(groups * a.count),
                              .block = static_cast<unsigned>(2 * swaps),
                              .shared_bytes = swaps * sizeof(Swap),
                              .early = true};
  const SwapList list{pivots, static_cast<int>(first), a.rows, direction == Direction::backwards};
  runtime::launch<swap_kernel<T>>(queue, shape, a, list, groups);
}

#define HYLA_INSTANTIATE(T) \
  template void swap_rows(runtime::Queue&, Matrix<T>, Vector<const int>, Index, Direction);
HYLA_FOR_EACH_PRECISION(HYLA_INSTANTIATE)

}  // namespace hyla::kernels
