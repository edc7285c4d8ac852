#include "lapack/lu/getrf.hpp"

#include <algorithm>
#include <vector>

#include "blas/level3.hpp"
#include "kernels/blocks/getrf_panel.hpp"
#include "kernels/elementwise/row_permutation.hpp"
#include "kernels/elementwise/swap_rows.hpp"
#include "lapack/common/fork.hpp"
#include "lapack/common/look_ahead.hpp"
#include "runtime/timeline.hpp"

namespace hyla::lapack {
namespace {

using kernels::GetrfPanel;
using runtime::Lane;
using runtime::Queue;
using runtime::Span;

/// A factorization under way, and the steps that it is made of.
template <typename T>
struct Lu {
  Matrix<T> a;
  Vector<int> pivots;
  int* info;

  /// The part of some columns that lies from row `top` down.
  [[nodiscard]] Matrix<T> below(Index top, Columns columns) const {
    return a.block(top, columns.first, a.rows - top, columns.size());
  }

  /// Makes a factored panel's row exchanges in other columns.
  void swap(Queue& queue, Columns panel, Columns others) const {
    kernels::swap_rows(queue, below(0, others), pivots.part(panel.first, panel.size()),
                       panel.first);
  }

  /// U₁₂ = L₁₁⁻¹ P A₁₂
  void solve(Queue& queue, Columns panel, Columns right) const {
    swap(queue, panel, right);
    blas::trsm(queue, Uplo::lower, Diag::unit, T{1}, top_of(panel, panel), top_of(panel, right));
  }

  /// A₂₂ −= L₂₁ U₁₂
  void subtract(Queue& queue, Columns panel, Columns right) const {
    blas::gemm(queue, T{-1}, below(panel.end, panel), top_of(panel, right), T{1},
               below(panel.end, right));
  }

  void update(Queue& queue, Columns panel, Columns right) const {
    solve(queue, panel, right);
    subtract(queue, panel, right);
  }

  /// Factors a panel by halving it, down to strips that are done from left to right.
  void factor(Queue& queue, GetrfPanel<T>& leaves, Columns panel) const {
    const auto plan = GetrfPanel<T>::plan(queue.device, a.rows - panel.first, a.count);
    if (panel.size() <= plan.strip) {
      for (Index first = panel.first; first < panel.end; first += plan.width) {
        const Columns leaf{first, std::min(first + plan.width, panel.end)};
        leaves.factor(below(first, panel), first - panel.first, pivots.part(first, leaf.size()),
                      info, first);
        subtract(queue, leaf, {leaf.end, panel.end});
      }
      return;
    }
    const Columns left{panel.first, panel.first + round_up(panel.size() / 2, plan.strip)};
    const Columns right{left.end, panel.end};
    factor(queue, leaves, left);
    update(queue, left, right);
    factor(queue, leaves, right);
    swap(queue, right, left);
  }

  /// The rows of a panel's diagonal block, in some columns.
  [[nodiscard]] Matrix<T> top_of(Columns panel, Columns columns) const {
    return below(panel.first, columns).row_range(0, panel.size());
  }
};

template <typename T>
PanelWork work_of(const runtime::Device& device, Matrix<T> panel) {
  constexpr double column_seconds = 2e-6;
  return {column_seconds * static_cast<double>(panel.cols),
          GetrfPanel<T>::plan(device, panel.rows, 1).blocks};
}

/// Each panel's exchanges are owed to the finished columns on its left. Those that have very many
/// still to come wait, and get them all in one pass at the end.
template <typename T>
class LeftSwaps {
 public:
  LeftSwaps(Queue& queue, const Lu<T>& lu) : queue_(queue), lu_(lu) {}

  void add(Columns panel) {
    // With fewer to come, the updates leave time for them.
    const Index worth_waiting_for = Index{16} * queue_.device.multiprocessors;
    const Index prompt = waiting_.empty() ? 0 : waiting_.back().end;
    const Index later = lu_.pivots.size - panel.end;
    lu_.swap(queue_, panel, {prompt, panel.first});
    if (panel.first == prompt && later >= worth_waiting_for &&
        kernels::pays_to_permute(lu_.below(panel.end, panel), later)) {
      waiting_.push_back(panel);
    }
  }

  void catch_up() {
    if (waiting_.empty()) {
      return;
    }
    kernels::RowPermutation<T> later(queue_, lu_.a.rows);
    for (Index end = lu_.pivots.size; !waiting_.empty(); waiting_.pop_back()) {
      const Columns panel = waiting_.back();
      if (later) {
        later.prepend(lu_.pivots.part(panel.end, end - panel.end), panel.end);
        later.apply(lu_.below(0, panel), panel.end);
        end = panel.end;
      } else {
        lu_.swap(queue_, {panel.end, end}, panel);
      }
    }
  }

 private:
  Queue& queue_;
  const Lu<T>& lu_;
  std::vector<Columns> waiting_;
};

}  // namespace

// Right-looking with look-ahead: the next panel is updated and factored on the urgent queue while
// the main one updates the rest.
template <typename T>
void getrf(runtime::Gpu& gpu, Matrix<T> a, int* pivots, int* device_info, Index done) {
  const Index order = std::min(a.rows, a.cols);
  const Lu<T> lu{a, {pivots, order}, device_info};
  LeftSwaps<T> left(gpu.queue, lu);
  if (done > 0) {
    left.add({0, std::min(done, order)});
    lu.update(gpu.queue, {0, std::min(done, order)}, {done, a.cols});
  }
  GetrfPanel<T> leaves(gpu.urgent);
  const Fork fork(gpu);
  const auto panel_from = [&](Index first) {
    const Index deep = emulated_panel<T>(gpu.queue, order - first);
    return deep > 0 ? Columns{first, first + deep} : panel_at(first, order);
  };
  while (done < order) {
    const Columns panel = panel_from(done);
    const Columns next = panel_from(panel.end);
    const Columns rest{next.end, a.cols};
    {  // P [A₁₁; A₂₁] = [L₁₁; L₂₁] U₁₁
      const Span span(Lane::panel, "panel", gpu.urgent.stream());
      lu.factor(gpu.urgent, leaves, panel);
    }
    fork.meet();
    {
      const Span span(Lane::panel, "look-ahead", gpu.urgent.stream());
      lu.update(gpu.urgent, panel, next);
    }
    const Span span(Lane::update, "trailing update", gpu.queue.stream());
    lu.solve(gpu.queue, panel, rest);
    subtract_beside<T>(gpu.queue, work_of(gpu.device, lu.below(next.first, next)),
                       lu.below(panel.end, panel), lu.top_of(panel, rest),
                       lu.below(panel.end, rest));
    left.add(panel);
    done = panel.end;
  }
  gpu.queue.follow(gpu.urgent);
  left.catch_up();
}

template <typename T>
Index getrf(runtime::Gpu& gpu, Matrix<T> a, int* pivots) {
  const runtime::Scratch workspace(gpu.queue, sizeof(int));
  int* const info = workspace.as<int>();
  runtime::zero(gpu.queue.stream(), info, sizeof(int));
  getrf(gpu, a, pivots, info);
  return gpu.fetch(info);
}

template <typename T>
void getrf_recursive(Queue& queue, Matrix<T> a, Vector<int> pivots, int* device_info) {
  if (a.empty()) {
    return;
  }
  const Lu<T> lu{a, pivots, device_info};
  const Columns square{0, std::min(a.rows, a.cols)};
  GetrfPanel<T> leaves(queue);
  lu.factor(queue, leaves, square);
  lu.solve(queue, square, {square.end, a.cols});
}

#define HYLA_INSTANTIATE(T)                                         \
  template Index getrf(runtime::Gpu&, Matrix<T>, int*);             \
  template void getrf(runtime::Gpu&, Matrix<T>, int*, int*, Index); \
  template void getrf_recursive(Queue&, Matrix<T>, Vector<int>, int*);
HYLA_FOR_EACH_PRECISION(HYLA_INSTANTIATE)

}  // namespace hyla::lapack
