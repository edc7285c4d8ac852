#include "lapack/common/refinement.hpp"

#include <algorithm>
#include <cmath>
#include <limits>
#include <vector>

#include "kernels/elementwise/elementwise.hpp"
#include "kernels/elementwise/refinement.hpp"
#include "lapack/common/magnitude.hpp"
#include "lapack/common/temporary.hpp"
#include "runtime/error.hpp"

namespace hyla::lapack {
namespace {

using runtime::Queue;

constexpr int most_steps = 30;
constexpr int no_convergence = -most_steps - 1;
constexpr double unit_roundoff = std::numeric_limits<double>::epsilon() / 2;
constexpr double infinity = std::numeric_limits<double>::infinity();

/// The worst column's ‖r‖∞ / ‖x‖∞, or NaN if some residual is beyond float's range.
template <typename T>
double relative_residual(Queue& queue, In<T> r, In<T> x) {
  const std::vector<double> r_norms = largest_entries(queue, r);
  const std::vector<double> x_norms = largest_entries(queue, x);
  double worst = 0;
  for (std::size_t j = 0; j < r_norms.size(); ++j) {
    if (std::isnan(r_norms[j]) || r_norms[j] > std::numeric_limits<float>::max()) {
      return std::numeric_limits<double>::quiet_NaN();
    }
    if (r_norms[j] > 0) {
      worst = std::max(worst, x_norms[j] > 0 ? r_norms[j] / x_norms[j] : infinity);
    }
  }
  return worst;
}

/// R −= A X
template <typename T>
void subtract_product(const MixedSystem<T>& system, In<T> x, Matrix<T> r) {
  // The vector kernels add in trees, with less error, but read A once for each column.
  constexpr Index most_single_columns = 4;
  // In a small system the limit on the residual is no larger than the errors of computing it. There
  // level 3 does that, as in LAPACK and in its callers' checks, so that they find what it found.
  constexpr Index largest_small = 128;
  if (x.cols > most_single_columns || x.rows <= largest_small) {
    system.subtract_product(x, r);
    return;
  }
  for (Index j = 0; j < x.cols; ++j) {
    system.subtract_column(x.column(j), r.column(j));
  }
}

/// Whether only rounding errors are left of a residual, given in units of ε ‖A‖ ‖x‖. Until then,
/// each step shrinks it by about the same factor, its gain; a small one needs less of a fall-off.
bool has_settled(double residual, double gain, double last_gain) {
  return gain <= std::sqrt(last_gain) || (residual <= 1 && gain <= last_gain / 4);
}

/// Where memory is short, each stage needs the room that the one before it kept.
void free_workspace(runtime::Gpu& gpu) {
  gpu.queue.trim();
  gpu.urgent.trim();
}

}  // namespace

template <typename T>
double narrow_and_measure(Queue& queue, Fill fill, Matrix<const T> a, Matrix<Single<T>> narrow) {
  const Temporary<double> row_sums(queue, a.rows, 1);
  kernels::narrow(queue, fill, a, narrow, row_sums.matrix.data);
  return largest_entries<double>(queue, row_sums.matrix).front();
}

// LAPACK stops once ‖r‖ <= √n ε ‖A‖ ‖x‖, which can be a thousand times what a double solve
// leaves. This asks the same, and then goes on until the residual has settled.
template <typename T>
int refine(Queue& queue, const MixedSystem<T>& system, In<T> b, Matrix<T> x) {
  if (b.empty()) {
    return 0;
  }
  const Temporary<T> r(queue, b.rows, b.cols);
  const Temporary<Single<T>> correction(queue, b.rows, b.cols);
  const double acceptable = std::sqrt(static_cast<double>(b.rows));
  double last_residual = 0;
  double last_gain = 1;
  kernels::scale(queue, T{0}, x);
  for (int step = 0;; ++step) {
    // X += A⁻¹ R
    kernels::copy<T>(queue, step == 0 ? b : r.matrix, correction.matrix);
    system.solve(correction.matrix);
    kernels::add_correction(queue, correction.matrix, x);
    // R = B − A X
    kernels::copy(queue, b, r.matrix);
    subtract_product(system, x, r.matrix);

    const double residual = relative_residual<T>(queue, r.matrix, x) / system.norm / unit_roundoff;
    if (std::isnan(residual)) {
      return out_of_range;
    }
    if (residual == 0) {
      return step;
    }
    const double gain = last_residual / residual;
    const bool settled = step > 0 && has_settled(residual, gain, last_gain);
    if (residual <= acceptable && (settled || step == most_steps)) {
      return step;
    }
    if (step == most_steps) {
      return no_convergence;
    }
    last_residual = residual;
    last_gain = std::fmax(gain, 1);
  }
}

MixedResult solve_mixed(runtime::Gpu& gpu, const std::function<int()>& through_float,
                        const std::function<Index()>& factor, const std::function<void()>& solve) {
  MixedResult result;
  try {
    result.iterations = through_float();
  } catch (const runtime::OutOfMemory&) {
    result.iterations = no_workspace;
  }
  if (result.iterations < 0) {
    free_workspace(gpu);
    result.info = factor();
    if (result.info == 0) {
      free_workspace(gpu);
      solve();
      gpu.queue.stream().synchronize();
    }
  }
  return result;
}

// NOLINTBEGIN(bugprone-macro-parentheses): T is a type
#define HYLA_INSTANTIATE(T)                                                             \
  template double narrow_and_measure(Queue&, Fill, Matrix<const T>, Matrix<Single<T>>); \
  template int refine(Queue&, const MixedSystem<T>&, In<T>, Matrix<T>);
// NOLINTEND(bugprone-macro-parentheses)
HYLA_FOR_EACH_WIDE(HYLA_INSTANTIATE)

}  // namespace hyla::lapack
