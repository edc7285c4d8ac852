#include "kernels/elementwise/scan.hpp"

#include <algorithm>

#include "kernels/common/flat_grid.cuh"
#include "runtime/launch.cuh"

namespace hyla::kernels {
namespace {

constexpr int threads = 256;
constexpr int loads = 4;  // that a thread has in flight
using Grid = FlatGrid<threads>;

template <typename T>
__global__ void scan_kernel(Flaw flaw, Vector<const T> x, Finding* finding) {
  const Index total = x.size * x.count;
  const Index step = Index{gridDim.x} * threads;
  for (Index first = Grid::thread(); first < total; first += loads * step) {
    T entries[loads];
#pragma unroll
    for (int i = 0; i < loads; ++i) {
      const Index id = first + i * step;
      entries[i] = id >= total ? T{1} : id < x.size ? x[id] : x.member(id / x.size)[id % x.size];
    }
#pragma unroll
    for (int i = 0; i < loads; ++i) {
      if (flaw == Flaw::zero ? entries[i] == 0 : !is_finite(entries[i])) {
        atomicMax(finding, ~static_cast<Finding>(first + i * step));
        return;
      }
    }
  }
}

}  // namespace

template <typename T>
void scan(runtime::Queue& queue, Flaw flaw, Vector<const T> x, Finding* finding) {
  const Index enough = Index{queue.device.multiprocessors} * 4 * threads;
  if (const Index total = x.size * x.count; total > 0) {
    const Index wanted = std::min(ceil_div(total, loads), enough);
    runtime::launch<scan_kernel<T>>(queue, Grid::of(wanted), flaw, x, finding);
  }
}

#define HYLA_INSTANTIATE(T) template void scan(runtime::Queue&, Flaw, Vector<const T>, Finding*);
HYLA_FOR_EACH_PRECISION(HYLA_INSTANTIATE)  // NOLINT(bugprone-macro-parentheses): T is a type

}  // namespace hyla::kernels
