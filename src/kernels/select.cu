// Stream compaction by warp-aggregated atomics. A warp reads 1024 flags, keeping one bit of each,
// and reserves room for all that it selects with a single atomic.
#include "kernels/select.hpp"

#include "kernels/vector/warp.cuh"
#include "runtime/launch.cuh"

namespace hyla::kernels {
namespace {

constexpr int select_threads = 256;
constexpr int rounds = 32;  // flags to a lane: the bits of a word

__global__ void __launch_bounds__(select_threads)
    select_kernel(const int* flags, Index count, int* positions, int* selected) {
  const unsigned lane = threadIdx.x % warp_lanes;
  const Index first = (Index{blockIdx.x} * select_threads + threadIdx.x - lane) * rounds + lane;
  int values[rounds];
#pragma unroll
  for (Index round = 0; round < rounds; ++round) {
    values[round] = round * warp_lanes < count - first ? flags[first + round * warp_lanes] : 0;
  }
  unsigned chosen = 0;
#pragma unroll
  for (int round = 0; round < rounds; ++round) {
    chosen |= values[round] != 0 ? 1U << round : 0U;
  }
  const int total = warp_sum(__popc(chosen));
  if (total == 0) {
    return;
  }
  int next = __shfl_sync(whole_warp, lane == 0 ? atomicAdd(selected, total) : 0, 0);
  const unsigned lower_lanes = (1U << lane) - 1;
#pragma unroll 8
  for (int round = 0; round < rounds; ++round) {
    const bool mine = (chosen >> round & 1U) != 0;
    const unsigned votes = __ballot_sync(whole_warp, mine);
    if (mine) {
      positions[next + __popc(votes & lower_lanes)] = static_cast<int>(first) + round * warp_lanes;
    }
    next += __popc(votes);
  }
}

}  // namespace

void select_nonzero(runtime::Queue& queue, const int* flags, Index count, int* positions,
                    int* selected) {
  runtime::zero(queue.stream(), selected, sizeof(int));
  if (count > 0) {
    const auto blocks = static_cast<unsigned>(ceil_div(count, select_threads * rounds));
    runtime::launch<select_kernel>(queue, {.grid = blocks, .block = select_threads}, flags, count,
                                   positions, selected);
  }
}

}  // namespace hyla::kernels
