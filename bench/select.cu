// select_failed, beside CUB and beside the kernel that warp aggregation improves on.
#include <thrust/iterator/counting_iterator.h>
#include <cub/device/device_select.cuh>

#include <string>

#include "harness/bench.hpp"
#include "harness/operands.hpp"
#include "runtime/launch.cuh"

namespace hyla::bench {
namespace {

constexpr int threads = 256;
constexpr int one_atomic_each = 1;  // a Variant's id

__device__ Index thread_index() {
  return Index{blockIdx.x} * threads + threadIdx.x;
}

__global__ void mark_kernel(Pattern pattern, double fraction, int* info, Index count) {
  const Index i = thread_index();
  if (i < count) {
    info[i] = (pattern(i, 0) + 1) / 2 < fraction ? 1 : 0;
  }
}

/// atomicInc, because the compiler merges a warp's calls of atomicAdd into one.
__global__ void atomic_each_kernel(const int* info, Index count, int* failed, int* failed_count) {
  const Index i = thread_index();
  if (i < count && info[i] != 0) {
    const unsigned place = atomicInc(reinterpret_cast<unsigned*>(failed_count), count);
    failed[place] = static_cast<int>(i);
  }
}

/// Adds one to `tally` at each of the first `*listed` positions; a stray one spoils entry 0.
__global__ void tally_kernel(const int* positions, const int* listed, int* tally, Index count) {
  const Index i = thread_index();
  if (i < count && i < *listed) {
    const bool inside = positions[i] >= 0 && positions[i] < count;
    atomicAdd(&tally[inside ? positions[i] : 0], inside ? 1 : 2);
  }
}

__global__ void compare_kernel(const int* info, const int* tally, Index count, int* wrong) {
  const Index i = thread_index();
  if (i < count && info[i] != tally[i]) {
    *wrong = 1;
  }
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

  std::size_t cub_bytes = 0;
  const auto run_cub = [&](void* workspace) {
    runtime::check(cub::DeviceSelect::Flagged(workspace, cub_bytes, thrust::counting_iterator(0),
                                              info.data(), failed.data(), failed_count.data(),
                                              count, queue.stream().handle()),
                   "running CUB");
  };
  run_cub(nullptr);
  const runtime::Allocation workspace = runtime::allocate_device(cub_bytes);
  run_cub(workspace.get());
  const int selected = download(bench, failed_count.data(), 1)[0];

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
    DeviceMatrix<int> tally(bench.context(), count + 1, 1);
    int* const wrong = tally.data() + count;
    runtime::zero(queue.stream(), tally.data(), (count + 1) * sizeof(int));
    runtime::launch<tally_kernel>(queue, each, failed.data(), failed_count.data(), tally.data(),
                                  count);
    runtime::launch<compare_kernel>(queue, each, info.data(), tally.data(), count, wrong);
    const bool right =
        download(bench, wrong, 1)[0] == 0 && download(bench, failed_count.data(), 1)[0] == selected;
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
