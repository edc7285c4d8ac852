#include "lapack/common/look_ahead.hpp"

#include <algorithm>

#include "blas/gemm_plan.hpp"
#include "blas/level3.hpp"

namespace hyla::lapack {

// Wide panels make the trailing update efficient; narrow ones keep the critical path short.
Columns panel_at(Index first, Index order) {
  constexpr Index narrowest = 128;
  constexpr Index widest = 1024;
  const Index left = order - first;
  Index width = narrowest;
  while (width < widest && left >= 24 * width) {
    width *= 2;
  }
  return {first, first + std::min(width, left)};
}

template <typename T>
void subtract_beside(runtime::Queue& queue, PanelWork panel, In<T> a, In<T> b, Matrix<T> c) {
  constexpr int fewest_spared = 32;
  const int all = queue.device.multiprocessors;
  Index beside = 0;
  if (!c.empty() && panel.seconds > 0) {
    const auto product = kernels::product<T>(-1, a, b, 1, c);
    const double seconds =
        blas::plan_gemm(queue.device, queue.math, product, blas::Workspace::allowed).seconds;
    queue.spared = std::min(std::max(panel.blocks, fewest_spared), all / 2);
    const double share = std::min(1.0, panel.seconds * (all - queue.spared) / all / seconds);
    beside =
        std::min(round_up(static_cast<Index>(share * static_cast<double>(c.cols)), 256), c.cols);
    blas::gemm(queue, T{-1}, a, b.col_range(0, beside), T{1}, c.col_range(0, beside));
    queue.spared = 0;
  }
  blas::gemm(queue, T{-1}, a, b.from(0, beside), T{1}, c.from(0, beside));
}

#define HYLA_INSTANTIATE(T) \
  template void subtract_beside(runtime::Queue&, PanelWork, In<T>, In<T>, Matrix<T>);
HYLA_FOR_EACH_PRECISION(HYLA_INSTANTIATE)

}  // namespace hyla::lapack
