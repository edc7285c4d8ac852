#include "lapack/common/look_ahead.hpp"

#include <algorithm>

#include "blas/gemm_plan.hpp"
#include "blas/level3.hpp"

namespace hyla::lapack {

Index PanelWidths::at(Index left) const {
  Index width = narrowest;
  while (width < widest && left >= panels_to_widen * width) {
    width *= 2;
  }
  return std::min(width, left);
}

Columns panel_at(Index first, Index order) {
  constexpr PanelWidths widths{.narrowest = 128, .widest = 1024, .panels_to_widen = 24};
  return {first, first + widths.at(order - first)};
}

template <typename T>
void subtract_beside(runtime::Queue& queue, PanelWork panel, In<T> a, In<T> b, Matrix<T> c) {
  constexpr int fewest_spared = 32;
  constexpr Index whole_tiles = 256;  // columns
  const int all = queue.device.multiprocessors;
  Index beside = 0;  // the columns that are updated while the panel is factored
  if (!c.empty() && panel.seconds > 0) {
    const auto product = kernels::product<T>(-1, a, b, 1, c);
    const double seconds =
        blas::plan_gemm(queue.device, queue.math, product, blas::Workspace::allowed).seconds;
    queue.spared = std::min(std::max(panel.blocks, fewest_spared), all / 2);
    const double share = std::min(1.0, panel.seconds * (all - queue.spared) / all / seconds);
    const auto wanted = static_cast<Index>(share * static_cast<double>(c.cols));
    beside = std::min(round_up(wanted, whole_tiles), c.cols);
    blas::gemm(queue, T{-1}, a, b.col_range(0, beside), T{1}, c.col_range(0, beside));
    queue.spared = 0;
  }
  blas::gemm(queue, T{-1}, a, b.from(0, beside), T{1}, c.from(0, beside));
}

#define HYLA_INSTANTIATE(T) \
  template void subtract_beside(runtime::Queue&, PanelWork, In<T>, In<T>, Matrix<T>);
HYLA_FOR_EACH_PRECISION(HYLA_INSTANTIATE)

}  // namespace hyla::lapack
