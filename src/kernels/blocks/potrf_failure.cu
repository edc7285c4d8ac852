// A warp looks at the `info` of 256 members, and clears those that have failed one after another.
// The warps at one place in the grid's rows share those members' lines.
#include "kernels/blocks/potrf_failure.hpp"

#include <algorithm>

#include "kernels/common/warp.cuh"
#include "ptx/grid.cuh"
#include "runtime/launch.cuh"

namespace hyla::kernels {
namespace {

constexpr int threads = 256;
constexpr int members_per_lane = 8;  // whose loads are in flight together
constexpr int members_per_warp = members_per_lane * warp_size;

/// Clears this warp's share of the lower trapezoid that starts at a bad pivot.
template <typename T>
__device__ void clear(const Matrix<T>& rest, int lane) {
  const bool down = rest.row_step == 1;
  const Matrix<T> lines = down ? rest : rest.t();
  for (Index line = blockIdx.y; line < lines.cols; line += gridDim.y) {
    const Index end = down ? lines.rows : min(line + 1, lines.rows);
    for (Index at = (down ? line : 0) + lane; at < end; at += warp_size) {
      if (line + at > 0 || !(real_part(lines(0, 0)) < 0)) {
        lines(at, line) = 0;
      }
    }
  }
}

template <typename T>
__global__ void __launch_bounds__(threads)
    clear_kernel(Matrix<T> a, const int* info, Index offset) {
  const int lane = lane_index();
  const Index first = (Index{blockIdx.x} * blockDim.x + threadIdx.x - lane) * members_per_lane;
  ptx::wait_for_earlier_kernels();
  unsigned failures = 0;
#pragma unroll
  for (int i = 0; i < members_per_lane; ++i) {
    const Index member = first + i * warp_size + lane;
    failures |= (member < a.count ? info[member] : 0) > offset ? 1U << i : 0;
  }
  if (__ballot_sync(whole_warp, failures != 0) == 0) {
    return;
  }
  for (int i = 0; i < members_per_lane; ++i) {
    for (unsigned rest = __ballot_sync(whole_warp, (failures >> i & 1) != 0); rest != 0;
         rest &= rest - 1) {
      const Index member = first + i * warp_size + __ffs(static_cast<int>(rest)) - 1;
      const Index pivot = info[member] - 1 - offset;
      clear(a.member(member).from(pivot, pivot), lane);
    }
  }
}

}  // namespace

template <typename T>
void clear_past_bad_pivot(runtime::Queue& queue, Matrix<T> lower, const int* info, Index offset) {
  if (lower.empty()) {
    return;
  }
  constexpr Index blocks_per_multiprocessor = 8;
  const Index lanes = ceil_div(lower.count, members_per_warp) * warp_size;
  const Index across = ceil_div(lanes, threads);
  const Index filling = ceil_div(blocks_per_multiprocessor * queue.device.multiprocessors, across);
  const Index down = std::min(ceil_div(lower.cols, warp_size), filling);
  const runtime::Launch shape{.grid = {static_cast<unsigned>(across), static_cast<unsigned>(down)},
                              .block = static_cast<unsigned>(std::min<Index>(lanes, threads)),
                              .early = true};
  runtime::launch<clear_kernel<T>>(queue, shape, lower, info, offset);
}

#define HYLA_INSTANTIATE(T) \
  template void clear_past_bad_pivot(runtime::Queue&, Matrix<T>, const int*, Index);
HYLA_FOR_EACH_PRECISION(HYLA_INSTANTIATE)

}  // namespace hyla::kernels
