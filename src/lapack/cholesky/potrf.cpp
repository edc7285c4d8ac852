#include "lapack/cholesky/potrf.hpp"

#include <algorithm>

#include "blas/level3.hpp"
#include "kernels/blocks/potrf_failure.hpp"
#include "lapack/cholesky/diagonal.hpp"
#include "lapack/common/fork.hpp"
#include "lapack/common/look_ahead.hpp"
#include "runtime/timeline.hpp"

namespace hyla::lapack {
namespace {

using runtime::Lane;
using runtime::Queue;
using runtime::Span;

/// Factors a tall panel by halving its columns. Returns false once it is known to have failed.
template <typename T>
bool factor_panel(Queue& queue, Matrix<T> a, Index offset,
                  const DiagonalFactorer& factor_diagonal) {
  if (a.cols <= diagonal_block<T>) {
    const Matrix<T> a11 = a.row_range(0, a.cols);
    const Matrix<T> a21 = a.from(a.cols, 0);
    // A₁₁ = L₁₁ L₁₁ᴴ
    if (!factor_diagonal(queue, a11, offset)) {
      return false;
    }
    // L₂₁ = A₂₁ L₁₁⁻ᴴ
    blas::trsm(queue, Uplo::lower, Diag::non_unit, T{1}, a11.conj(), a21.t());
    return true;
  }
  const Index half = round_up(a.cols / 2, diagonal_block<T>);
  if (!factor_panel(queue, a.col_range(0, half), offset, factor_diagonal)) {
    return false;
  }
  blas::subtract_square(queue, a.block(half, 0, a.rows - half, half), a.from(half, half));
  return factor_panel(queue, a.from(half, half), offset + half, factor_diagonal);
}

template <typename T>
Index panel_width(const Queue& queue, Matrix<T> rest) {
  constexpr PanelWidths widths{
      .narrowest = diagonal_block<T>, .widest = 2048, .panels_to_widen = 12};
  return std::max(widths.at(rest.cols), emulated_panel<T>(queue, rest.cols));
}

/// Right-looking with look-ahead: the next panel is updated and factored on the urgent queue while
/// the main one updates the rest. carry_on(columns) is asked after each panel has been queued.
template <typename T, typename CarryOn>
void factor(runtime::Gpu& gpu, Matrix<T> a, Index offset, const DiagonalFactorer& factor_diagonal,
            CarryOn carry_on) {
  const Fork fork(gpu);
  for (Index done = 0; done < a.cols;) {
    const Matrix<T> rest = a.from(done, done);
    const Index width = panel_width(gpu.queue, rest);
    const Matrix<T> l21 = rest.block(width, 0, rest.rows - width, width);
    const Matrix<T> a22 = rest.from(width, width);
    const Index next = panel_width(gpu.queue, a22);

    bool healthy = true;
    {  // [A₁₁; A₂₁] = [L₁₁; L₂₁] L₁₁ᴴ
      const Span span(Lane::panel, "panel", gpu.urgent.stream());
      healthy = factor_panel(gpu.urgent, rest.col_range(0, width), offset + done, factor_diagonal);
    }
    fork.meet();
    done += width;
    if (healthy) {  // A₂₂ -= L₂₁ L₂₁ᴴ, the next panel first
      {
        const Span span(Lane::panel, "look-ahead", gpu.urgent.stream());
        blas::subtract_square(gpu.urgent, l21, a22.col_range(0, next));
      }
      const Span span(Lane::update, "trailing update", gpu.queue.stream());
      blas::subtract_square(gpu.queue, l21.from(next, 0), a22.from(next, next));
    }
    if (!healthy || !carry_on(done)) {
      break;
    }
  }
  gpu.queue.follow(gpu.urgent);
  kernels::clear_past_bad_pivot(gpu.queue, a, factor_diagonal.device_info, offset);
}

/// Left to choose, the GPU factors diagonal blocks, unless they are double and it is a consumer
/// part: one multiprocessor's two FP64 lanes take longer than the round trip to the CPU.
template <typename T>
DiagonalFactorer factorer(runtime::Gpu& gpu, int* device_info, Panel panel) {
  const bool gpu_is_slow = std::is_same_v<Real<T>, double> && gpu.device.fp32_per_fp64 > 2;
  const bool on_cpu = panel == Panel::automatic ? gpu_is_slow : panel == Panel::cpu;
  return {device_info, on_cpu ? gpu.mailbox<void>() : nullptr};
}

}  // namespace

template <typename T>
Index potrf(runtime::Gpu& gpu, Matrix<T> a, const PotrfOptions& options) {
  if (a.empty() && options.progress) {
    options.progress(0, 0);
  }
  const runtime::Scratch workspace(gpu.queue, sizeof(int));
  int* const info = workspace.as<int>();
  runtime::zero(gpu.queue.stream(), info, sizeof(int));
  factor(gpu, a, 0, factorer<T>(gpu, info, options.panel), [&](Index done) {
    if (!options.progress) {
      return true;
    }
    // Only the urgent queue is waited for: the trailing update keeps the GPU busy meanwhile.
    if (gpu.fetch(info, gpu.urgent) != 0) {
      return false;
    }
    options.progress(done, a.cols);
    return true;
  });
  return gpu.fetch(info);
}

template <typename T>
void potrf(runtime::Gpu& gpu, Matrix<T> a, int* device_info, Index offset, Panel panel) {
  factor(gpu, a, offset, factorer<T>(gpu, device_info, panel), [](Index) { return true; });
}

template <typename T>
void potrf_recursive(Queue& queue, Matrix<T> a, int* device_info) {
  if (!a.empty()) {
    factor_panel(queue, a, 0, {device_info});
  }
}

#define HYLA_INSTANTIATE(T)                                            \
  template Index potrf(runtime::Gpu&, Matrix<T>, const PotrfOptions&); \
  template void potrf(runtime::Gpu&, Matrix<T>, int*, Index, Panel);   \
  template void potrf_recursive(Queue&, Matrix<T>, int*);
HYLA_FOR_EACH_PRECISION(HYLA_INSTANTIATE)

}  // namespace hyla::lapack
