#include "lapack/cholesky/posv_mixed.hpp"

#include <algorithm>
#include <cmath>
#include <limits>
#include <vector>

#include "blas/derived.hpp"
#include "blas/level2.hpp"
#include "kernels/elementwise/elementwise.hpp"
#include "kernels/elementwise/fold.hpp"
#include "kernels/elementwise/refinement.hpp"
#include "lapack/cholesky/potrf.hpp"
#include "lapack/cholesky/potrs.hpp"
#include "lapack/common/read_back.hpp"
#include "runtime/error.hpp"

namespace hyla::lapack {
namespace {

using runtime::Queue;

constexpr int most_steps = 30;
constexpr double unit_roundoff = std::numeric_limits<double>::epsilon() / 2;
constexpr double infinity = std::numeric_limits<double>::infinity();

// dsposv's reasons for factoring in double.
constexpr int no_workspace = -1;
constexpr int out_of_range = -2;
constexpr int indefinite_in_float = -3;
constexpr int no_convergence = -most_steps - 1;

template <typename T>
class Temporary {
 public:
  Temporary(Queue& queue, Index rows, Index cols)
      : scratch_(queue, round_up(rows, line) * cols * sizeof(T)),
        matrix(column_major(scratch_.as<T>(), rows, cols, round_up(rows, line))) {}

 private:
  static constexpr Index line = 128 / sizeof(T);
  runtime::Scratch scratch_;

 public:
  const Matrix<T> matrix;
};

/// ‖column‖∞ for each column. Blocks.
template <typename T>
std::vector<double> column_norms(Queue& queue, Matrix<const T> a) {
  return read_back<double>(queue, a.cols,
                           [&](double* norms) { kernels::column_maxima(queue, a, norms); });
}

/// Rounds A into `narrow`, and returns ‖A‖∞, or infinity if A is beyond float's range.
template <typename T>
double narrow_and_measure(Queue& queue, Matrix<const T> a, Matrix<Single<T>> narrow) {
  const Temporary<double> row_sums(queue, a.rows, 1);
  kernels::narrow_hermitian(queue, a, narrow, row_sums.matrix.data);
  return column_norms<double>(queue, row_sums.matrix).front();
}

/// R −= A X
template <typename T>
void subtract_product(Queue& queue, In<T> a, In<T> x, Matrix<T> r) {
  constexpr Index most_for_symv = 4;  // symv reads the triangle once a column, and symm twice
  // In a small system the limit on the residual is no larger than the errors of computing it. There
  // symm does that, as in dsposv and in its callers' checks, so that they find what it found.
  constexpr Index largest_small = 128;
  if (x.cols > most_for_symv || a.rows <= largest_small) {
    blas::symm(queue, Symmetry::hermitian, Uplo::lower, T{-1}, a, x, T{1}, r);
    return;
  }
  for (Index j = 0; j < x.cols; ++j) {
    blas::symv(queue, Symmetry::hermitian, Uplo::lower, T{-1}, a, x.column(j), T{1}, r.column(j));
  }
}

/// The worst column's ‖r‖∞ / ‖x‖∞, or NaN if some residual is beyond float's range.
template <typename T>
double relative_residual(Queue& queue, In<T> r, In<T> x) {
  const std::vector<double> r_norms = column_norms(queue, r);
  const std::vector<double> x_norms = column_norms(queue, x);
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

/// Whether only rounding errors are left of a residual, given in units of ε ‖A‖ ‖x‖. Until then,
/// each step shrinks it by about the same factor, its gain; a small one needs less of a fall-off.
bool has_settled(double residual, double gain, double last_gain) {
  return gain <= std::sqrt(last_gain) || (residual <= 1 && gain <= last_gain / 4);
}

/// Returns the number of steps, or why it failed.
///
/// dsposv stops once ‖r‖ <= √n ε ‖A‖ ‖x‖, which can be a thousand times what a double Cholesky
/// solve leaves. This asks the same, and then goes on until the residual has settled.
template <typename T>
int refine(Queue& queue, In<T> a, double a_norm, In<Single<T>> factor, In<T> b, Matrix<T> x) {
  const Temporary<T> r(queue, b.rows, b.cols);
  const Temporary<Single<T>> correction(queue, b.rows, b.cols);
  const double acceptable = std::sqrt(static_cast<double>(a.rows));
  double last_residual = 0;
  double last_gain = 1;
  kernels::scale(queue, T{0}, x);
  for (int step = 0;; ++step) {
    // X += (L Lᴴ)⁻¹ R
    kernels::copy<T>(queue, step == 0 ? b : r.matrix, correction.matrix);
    potrs(queue, factor, correction.matrix);
    kernels::add_correction(queue, correction.matrix, x);
    // R = B − A X
    kernels::copy(queue, b, r.matrix);
    subtract_product(queue, a, x, r.matrix);

    const double residual = relative_residual<T>(queue, r.matrix, x) / a_norm / unit_roundoff;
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

/// Returns the number of refinement steps, or why it failed. A is unchanged.
template <typename T>
int solve_through_float(runtime::Gpu& gpu, In<T> a, In<T> b, Matrix<T> x) {
  const Temporary<Single<T>> factor(gpu.queue, a.rows, a.cols);
  const double a_norm = narrow_and_measure(gpu.queue, a, factor.matrix);
  if (std::isinf(a_norm)) {
    return out_of_range;
  }
  if (potrf(gpu, factor.matrix, PotrfOptions{}) != 0) {
    return indefinite_in_float;
  }
  return b.empty() ? 0 : refine(gpu.queue, a, a_norm, factor.matrix, b, x);
}

/// Where memory is short, each stage needs the room that the one before it kept.
void free_workspace(runtime::Gpu& gpu) {
  gpu.queue.trim();
  gpu.urgent.trim();
}

}  // namespace

template <typename T>
MixedResult posv_mixed(runtime::Gpu& gpu, Uplo uplo, Matrix<T> a, In<T> b, Matrix<T> x) {
  MixedResult result;
  if (a.empty()) {
    return result;
  }
  try {
    result.iterations = solve_through_float(gpu, lower_of(uplo, a), b, x);
  } catch (const runtime::OutOfMemory&) {
    result.iterations = no_workspace;
  }
  if (result.iterations < 0) {
    free_workspace(gpu);
    result.info = potrf(gpu, as_lower(uplo, a), PotrfOptions{});
    if (result.info == 0 && !b.empty()) {
      free_workspace(gpu);
      kernels::copy(gpu.queue, b, x);
      potrs(gpu.queue, lower_of(uplo, a), x);
      gpu.queue.stream().synchronize();
    }
  }
  return result;
}

#define HYLA_INSTANTIATE(T) \
  template MixedResult posv_mixed(runtime::Gpu&, Uplo, Matrix<T>, In<T>, Matrix<T>);
HYLA_FOR_EACH_WIDE(HYLA_INSTANTIATE)

}  // namespace hyla::lapack
