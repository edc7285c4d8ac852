// select_failed, beside CUB and beside the kernel that warp aggregation improves on.
#include <thrust/iterator/counting_iterator.h>
#include <cub/device/device_select.cuh>

#include <algorithm>
#include <string>
#include <vector>

#include "harness/bench.hpp"
#include "harness/operands.hpp"
#include "runtime/launch.cuh"

namespace hyla::bench {
namespace {

constexpr int threads = 256;
constexpr int one_atomic_each = 1;  // a Variant's id

__global__ void mark_kernel(Pattern pattern, double fraction, int* info, Index count) {
  const Index i = Index{blockIdx.x} * threads + threadIdx.x;
  if (i < count) {
    info[i] = (pattern(i, 0) + 1) / 2 < fraction ? 1 : 0;
  }
}

/// atomicInc, because the compiler merges a warp's calls of atomicAdd into one.
__global__ void atomic_each_kernel(const int* info, Index count, int* failed, int* failed_count) {
  const Index i = Index{blockIdx.x} * threads + threadIdx.x;
  if (i < count && info[i] != 0) {
    const unsigned place = atomicInc(reinterpret_cast<unsigned*>(failed_count), count);
    failed[place] = static_cast<int>(i);
  }
}

/// Whether `positions` names each non-zero entry of `info` once, and nothing else.
bool lists_exactly(std::vector<int> info, const std::vector<int>& positions) {
  for (const int position : positions) {
    if (position < 0 || position >= std::ssize(info) || info[position] == 0) {
      return false;
    }
    info[position] = 0;
  }
  return std::ranges::count(info, 0) == std::ssize(info);
}

void select_row(Bench& bench) {
  const Index count = bench.size(0);
  runtime::Queue& queue = bench.queue();
  DeviceMatrix<int> info(bench.context(), count, 1);
  DeviceMatrix<int> failed(bench.context(), count, 1);
  DeviceMatrix<int> failed_count(bench.context(), 1, 1);
  const runtime::Launch each{.grid = static_cast<unsigned>(ceil_div(count, threads)),
                             .block = threads};
  runtime::launch<mark_kernel>(queue, each, Pattern::uniform(), std::stod(bench.form()) / 100,
                               info.data(), count);
  const std::vector<int> flags = download(bench, info.data(), count);
  const Index selected = count - std::ranges::count(flags, 0);

  std::size_t cub_bytes = 0;
  const auto run_cub = [&](void* workspace) {
    runtime::check(cub::DeviceSelect::Flagged(workspace, cub_bytes, thrust::counting_iterator(0),
                                              info.data(), failed.data(), failed_count.data(),
                                              count, queue.stream().handle()),
                   "running CUB");
  };
  run_cub(nullptr);
  const runtime::Allocation workspace = runtime::allocate_device(cub_bytes);

  const auto ours = [&](const Variant& variant) {
    if (variant.id == one_atomic_each) {
      runtime::zero(queue.stream(), failed_count.data(), sizeof(int));
      runtime::launch<atomic_each_kernel>(queue, each, info.data(), count, failed.data(),
                                          failed_count.data());
    } else {
      select_failed(bench.context(), info.data(), count, failed.data(), failed_count.data());
    }
  };
  const auto error = [&] {
    const bool right = download(bench, failed_count.data(), 1)[0] == selected &&
                       lists_exactly(flags, download(bench, failed.data(), selected));
    return right ? 0.0 : 1.0;
  };
  bench.compare(
      {.bytes = static_cast<double>(count + selected) * sizeof(int),
       .ceiling = Ceiling::copy,
       .prepare = [&] { runtime::zero(queue.stream(), failed.data(), count * sizeof(int)); },
       .hyla = ours,
       .peers = {{"CUB", [&] { run_cub(workspace.get()); }}},
       .error = error});
}

constexpr Index entries = Index{1} << 26;

const Register select_rows({.name = "select_failed",
                            .about = "the positions of the non-zero ints, by the share that are",
                            .dimensions = "n",
                            .cases = {{{entries}, "0%"},
                                      {{entries}, "1%"},
                                      {{entries}, "10%"},
                                      {{entries}, "50%"},
                                      {{entries}, "100%"}},
                            .variants = {{}, {.label = "atomic each", .id = one_atomic_each}},
                            .in_float = select_row});

}  // namespace
}  // namespace hyla::bench
