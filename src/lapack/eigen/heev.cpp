#include "lapack/eigen/heev.hpp"

#include <cmath>

#include "blas/derived.hpp"
#include "blas/level3.hpp"
#include "core/gain.hpp"
#include "kernels/eigen/bisect.hpp"
#include "kernels/eigen/chase.hpp"
#include "kernels/small/small.hpp"
#include "lapack/common/host_vector.hpp"
#include "lapack/common/magnitude.hpp"
#include "lapack/common/temporary.hpp"
#include "lapack/eigen/band.hpp"
#include "lapack/eigen/divide.hpp"
#include "lapack/qr/apply_q.hpp"
#include "runtime/timeline.hpp"

namespace hyla::lapack {
namespace {

using kernels::bandwidth;
using runtime::Lane;
using runtime::Queue;
using runtime::Span;

/// A whole Hermitian matrix in workspace, with zeros after it up to a multiple of the bandwidth.
template <typename T>
struct Padded {
  Padded(Queue& queue, In<T> lower)
      : room(queue, round_up(lower.rows, bandwidth), round_up(lower.rows, bandwidth)),
        matrix(room.matrix.block(0, 0, lower.rows, lower.rows)) {
    kernels::copy(queue, lower, matrix, Fill::lower);
    kernels::scale(queue, T{0}, room.matrix.from(lower.rows, 0));
    kernels::mirror_lower(queue, room.matrix);
  }

  Temporary<T> room;
  Matrix<T> matrix;
};

template <typename T>
bool tridiagonal_vectors(Queue& queue, kernels::Tridiagonal<Real<T>> t, Matrix<T> z) {
  const Span span(Lane::update, "divide and conquer", queue.stream());
  if constexpr (ComplexNumber<T>) {
    const Temporary<Real<T>> real(queue, z.rows, z.cols);
    const bool converged = divide_and_conquer(queue, t, real.matrix);
    kernels::copy<Real<T>>(queue, real.matrix, z);
    return converged;
  } else {
    return divide_and_conquer(queue, t, z);
  }
}

/// For a matrix whose largest entries are near 1, and a column-major Z. Returns whether it
/// converged.
template <typename T>
bool solve_in_stages(Queue& queue, const Padded<T>& a, Vector<Real<T>> w, Matrix<T> z) {
  const Index n = a.matrix.rows;
  const Index padded = a.room.matrix.rows;
  const Temporary<T> tau(queue, padded, 1);
  const Temporary<T> band(queue, kernels::band_depth, padded);
  const Temporary<Real<T>> diagonals(queue, n, 2);
  const kernels::Tridiagonal<Real<T>> t{&diagonals.matrix(0, 0), &diagonals.matrix(0, 1), n};
  {  // A = Q₁ B Q₁ᴴ
    const Span span(Lane::update, "band", queue.stream());
    kernels::scale(queue, T{0}, band.matrix);
    reduce_to_band(queue, a.room.matrix, tau.matrix.column(0),
                   kernels::band_in(band.matrix.data, padded));
  }
  {  // B = Q₂ T Q₂ᴴ
    const Span span(Lane::update, "bulge chasing", queue.stream());
    kernels::chase_bulges(queue, kernels::band_in(band.matrix.data, n), t,
                          z.empty() ? z : a.matrix);
  }
  if (z.empty()) {
    const Span span(Lane::update, "bisection", queue.stream());
    kernels::bisect(queue, t, w);
    return true;
  }
  if (!tridiagonal_vectors(queue, t, z)) {
    return false;
  }
  kernels::copy<Real<T>>(queue, diagonals.matrix.col_range(0, 1), as_column(w));
  {  // Z = Q₂ Z
    const Span span(Lane::update, "back from tridiagonal", queue.stream());
    kernels::apply_sweeps<T>(queue, a.matrix, z);
  }
  // Z = Q₁ Z
  const Span span(Lane::update, "back from band", queue.stream());
  unmqr<T>(queue, Op::none, a.matrix.from(bandwidth, 0),
           tau.matrix.column(0).part(0, n - bandwidth), z.from(bandwidth, 0));
  return true;
}

template <typename T>
bool solve(runtime::Gpu& gpu, const Padded<T>& a, Vector<Real<T>> w, Matrix<T> z) {
  Queue& queue = gpu.queue;
  if (a.matrix.rows <= kernels::small::largest_eigenproblem) {
    const runtime::Scratch info(queue, sizeof(int));
    kernels::small::heev<T>(queue, a.matrix, w, z, info.as<int>());
    return gpu.fetch(info.as<int>()) == 0;
  }
  if (z.empty() || z.row_step == 1) {
    return solve_in_stages(queue, a, w, z);
  }
  const Temporary<T> columns(queue, z.rows, z.cols);
  const bool converged = solve_in_stages(queue, a, w, columns.matrix);
  kernels::copy<T>(queue, columns.matrix, z);
  return converged;
}

template <typename T>
Outcome decompose(runtime::Gpu& gpu, const Padded<T>& a, Vector<Real<T>> w, Matrix<T> z) {
  Queue& queue = gpu.queue;
  const double largest = largest_entry<T>(queue, a.matrix);
  if (!std::isfinite(largest)) {
    return fail(queue, Outcome::not_finite, as_column(w), z);
  }
  const auto gain = unit_gain<Real<T>>(largest);
  kernels::scale(queue, T{gain}, a.matrix);
  if (!solve(gpu, a, w, z)) {
    return fail(queue, Outcome::no_convergence, as_column(w), z);
  }
  kernels::scale(queue, 1 / gain, as_column(w));
  return Outcome::done;
}

}  // namespace

template <typename T>
Outcome heev(runtime::Gpu& gpu, Uplo uplo, In<T> a, Vector<Real<T>> w, Matrix<T> z) {
  return a.empty() ? Outcome::done : decompose(gpu, Padded<T>(gpu.queue, lower_of(uplo, a)), w, z);
}

template <typename T>
void heev(runtime::Gpu& gpu, Uplo uplo, In<T> a, Vector<Real<T>> w, Matrix<T> z, int* device_info) {
  if (a.count == 0) {
    return;
  }
  if (a.rows == 0) {
    runtime::zero(gpu.queue.stream(), device_info, a.count * sizeof(int));
  } else if (a.rows <= kernels::small::largest_eigenproblem) {
    kernels::small::heev<T>(gpu.queue, lower_of(uplo, a), w, z, device_info);
  } else {
    std::vector<int> infos(a.count);
    for (Index i = 0; i < a.count; ++i) {
      infos[i] = heev<T>(gpu, uplo, a.member(i), w.member(i), z.empty() ? z : z.member(i)) !=
                 Outcome::done;
    }
    upload(gpu.queue, infos, {device_info, a.count});
  }
}

// With B = L Lᴴ, the eigenvalues are those of L⁻¹ A L⁻ᴴ or of Lᴴ A L.
template <typename T>
Outcome hegv(runtime::Gpu& gpu, Pencil pencil, Uplo uplo, In<T> a, In<T> factor, Vector<Real<T>> w,
             Matrix<T> z) {
  if (a.empty()) {
    return Outcome::done;
  }
  Queue& queue = gpu.queue;
  const Matrix<const T> l = lower_of(uplo, factor);
  if (!std::isfinite(largest_entry(queue, as_column(l.diagonal())))) {
    return fail(queue, Outcome::not_finite, as_column(w), z);
  }
  const Padded<T> c(queue, lower_of(uplo, a));
  if (pencil == Pencil::a_over_b) {
    blas::trsm(queue, Uplo::lower, Diag::non_unit, T{1}, l, c.matrix);
    blas::trsm(queue, Uplo::lower, Diag::non_unit, T{1}, l.conj(), c.matrix.t());
  } else {
    blas::trmm(queue, Uplo::upper, Diag::non_unit, T{1}, l.h(), c.matrix);
    blas::trmm(queue, Uplo::upper, Diag::non_unit, T{1}, l.t(), c.matrix.t());
  }
  kernels::mirror_lower(queue, c.matrix);
  const Outcome outcome = decompose(gpu, c, w, z);
  if (z.empty()) {
    return outcome;
  }
  if (pencil == Pencil::b_times_a) {
    blas::trmm(queue, Uplo::lower, Diag::non_unit, T{1}, l, z);
  } else {
    blas::trsm(queue, Uplo::upper, Diag::non_unit, T{1}, l.h(), z);
  }
  return outcome;
}

// NOLINTBEGIN(bugprone-macro-parentheses): T is a type
#define HYLA_INSTANTIATE(T)                                                         \
  template Outcome heev(runtime::Gpu&, Uplo, In<T>, Vector<Real<T>>, Matrix<T>);    \
  template void heev(runtime::Gpu&, Uplo, In<T>, Vector<Real<T>>, Matrix<T>, int*); \
  template Outcome hegv(runtime::Gpu&, Pencil, Uplo, In<T>, In<T>, Vector<Real<T>>, Matrix<T>);
// NOLINTEND(bugprone-macro-parentheses)
HYLA_FOR_EACH_PRECISION(HYLA_INSTANTIATE)

}  // namespace hyla::lapack
