#include "lapack/qr/geqrf.hpp"

#include "blas/level3.hpp"
#include "lapack/common/fork.hpp"
#include "lapack/common/look_ahead.hpp"
#include "lapack/qr/panel.hpp"
#include "lapack/qr/reflectors.hpp"
#include "runtime/timeline.hpp"

namespace hyla::lapack {
namespace {

using kernels::GeqrfPanel;
using runtime::Lane;
using runtime::Span;

template <typename T>
PanelWork work_of(const runtime::Device& device, Index rows, Columns panel) {
  constexpr double column_seconds = 3e-6;
  return {column_seconds * static_cast<double>(panel.size()), GeqrfPanel<T>::blocks(device, rows)};
}

}  // namespace

// Right-looking with look-ahead: the next panel is updated and factored on the urgent queue while
// the main one updates the rest. The update reads V as an ordinary matrix, so a panel's R waits in
// workspace until the next panel is done, and only then takes its place on top of V.
template <typename T>
void geqrf(runtime::Gpu& gpu, Matrix<T> a, Vector<T> tau) {
  if (a.empty()) {
    return;
  }
  const Index widest = panel_at(0, tau.size).size();
  const Temporary<T> triangles(gpu.queue, widest, 2 * widest);  // of two panels, in turn
  const Temporary<T> panel_room(gpu.queue, widest, widest);
  const Temporary<T> room(gpu.queue, widest, a.cols);
  GeqrfPanel<T> leaves(gpu.urgent);
  const Fork fork(gpu);
  Matrix<T> r;
  Matrix<T> place_of_r;
  for (Index done = 0, turn = 0; done < tau.size; ++turn) {
    const Columns panel = panel_at(done, tau.size);
    const Columns next = panel_at(panel.end, tau.size);
    const Matrix<T> v = a.from(done, done).col_range(0, panel.size());
    const Matrix<T> c = a.from(done, panel.end);
    const Vector<T> own_tau = tau.part(done, v.cols);
    const Matrix<T> new_r = triangles.matrix.block(0, turn % 2 * widest, v.cols, v.cols);
    {  // A₁ = Q R₁₁
      const Span span(Lane::panel, "panel", gpu.urgent.stream());
      factor_panel(gpu.urgent, leaves, v, own_tau, new_r, panel_room.matrix);
    }
    gpu.queue.follow(gpu.urgent);
    kernels::copy<T>(gpu.queue, r, place_of_r, Fill::upper);
    if (!c.empty()) {  // A₂ = Qᴴ A₂ = A₂ − V W
      const Span span(Lane::update, "trailing update", gpu.queue.stream());
      const Matrix<T> w = coefficients<T>(gpu.queue, a.from(done, done), own_tau, room.matrix);
      gpu.urgent.follow(gpu.queue);
      blas::gemm(gpu.urgent, T{-1}, v, w.col_range(0, next.size()), T{1},
                 c.col_range(0, next.size()));
      subtract_beside<T>(gpu.queue, work_of<T>(gpu.device, v.rows, next), v, w.from(0, next.size()),
                         c.from(0, next.size()));
    }
    r = new_r;
    place_of_r = v.row_range(0, v.cols);
    done = panel.end;
  }
  gpu.queue.follow(gpu.urgent);
  kernels::copy<T>(gpu.queue, r, place_of_r, Fill::upper);
}

#define HYLA_INSTANTIATE(T) template void geqrf(runtime::Gpu&, Matrix<T>, Vector<T>);
HYLA_FOR_EACH_PRECISION(HYLA_INSTANTIATE)

}  // namespace hyla::lapack
