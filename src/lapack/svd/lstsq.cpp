// With A = Q R, X is R⁺ Qᴴ B. A wide A is Rᵀ Qᵀ, and X is then the conjugate of Q times (Rᵀ)⁺ B.
#include "lapack/svd/lstsq.hpp"

#include <algorithm>
#include <limits>
#include <vector>

#include "blas/level3.hpp"
#include "lapack/common/host_vector.hpp"
#include "lapack/svd/scaled_qr.hpp"
#include "lapack/svd/svd.hpp"

namespace hyla::lapack {
namespace {

using runtime::Queue;

/// C = R⁺ C, for a triangle whose singular values also go to `s`.
template <typename T>
Fit divide(runtime::Gpu& gpu, Uplo uplo, In<T> r, Matrix<T> c, Vector<Real<T>> s, double rcond) {
  Queue& queue = gpu.queue;
  const Temporary<T> u(queue, r.rows, r.rows);
  const Temporary<T> vt(queue, r.rows, r.rows);
  if (const Outcome outcome = svd(gpu, r, s, u.matrix, vt.matrix); outcome != Outcome::done) {
    return {outcome, 0};
  }
  // No entry on the diagonal is less than the last singular value, and a zero there is exact.
  std::vector<Real<T>> values = download<Real<T>>(queue, s);
  for (const T entry : download(queue, r.diagonal())) {
    values.back() = std::min(values.back(), modulus(entry));
  }
  upload(queue, values, s);

  std::vector<T> inverses;
  for (const Real<T> value : values) {
    if (value > rcond * values.front()) {
      inverses.push_back(1 / value);
    }
  }
  const Index rank = std::ssize(inverses);
  if (c.empty()) {
    return {Outcome::done, rank};
  }
  if (rank == r.rows) {  // substitution loses nothing to columns of different scales
    blas::trsm(queue, uplo, Diag::non_unit, T{1}, r, c);
  } else if (rank == 0) {
    kernels::scale(queue, T{0}, c);
  } else {
    const Temporary<T> y(queue, rank, c.cols);
    blas::gemm(queue, T{1}, u.matrix.col_range(0, rank).h(), c, T{0}, y.matrix);
    scale_rows(queue, inverses, y.matrix);
    blas::gemm(queue, T{1}, vt.matrix.row_range(0, rank).h(), y.matrix, T{0}, c);
  }
  return {Outcome::done, rank};
}

}  // namespace

template <typename T>
Fit lstsq(runtime::Gpu& gpu, In<T> a, Matrix<T> b, Vector<Real<T>> s, double rcond) {
  using R = Real<T>;
  Queue& queue = gpu.queue;
  if (a.empty()) {
    kernels::scale(queue, T{0}, b.row_range(0, a.cols));
    return {Outcome::done, 0};
  }
  const bool wide = a.rows < a.cols;
  const ScaledQr<T> qr(gpu, wide ? a.t() : a, ScaledQr<T>::Square::factored);
  if (!qr.finite()) {
    return {fail(queue, Outcome::not_finite, as_column(s), b), 0};
  }
  const Matrix<T> given = b.row_range(0, a.rows);
  const double b_size = b.empty() ? 0 : largest_entry<T>(queue, given);
  const R b_gain = b_size > 0 ? safe_gain<R>(b_size) : 1;
  kernels::scale(queue, T{b_gain}, given);
  if (!wide) {
    qr.apply(Op::adjoint, b);
  }
  const Fit fit = divide<T>(gpu, wide ? Uplo::lower : Uplo::upper, wide ? qr.r().t() : qr.r(),
                            b.row_range(0, s.size), s,
                            rcond > 0 && rcond < 1 ? rcond : std::numeric_limits<R>::epsilon() / 2);
  if (fit.outcome != Outcome::done) {
    return {fail(queue, fit.outcome, as_column(s), b), 0};
  }
  if (wide) {
    kernels::scale(queue, T{0}, b.from(a.rows, 0));
    qr.apply(Op::none, b, true);
  }
  kernels::scale(queue, 1 / qr.gain(), as_column(s));
  kernels::scale(queue, T{qr.gain() / b_gain}, b.row_range(0, a.cols));
  kernels::scale(queue, T{1 / b_gain}, b.from(a.cols, 0));
  return fit;
}

// NOLINTBEGIN(bugprone-macro-parentheses): T is a type
#define HYLA_INSTANTIATE(T) \
  template Fit lstsq(runtime::Gpu&, In<T>, Matrix<T>, Vector<Real<T>>, double);
// NOLINTEND(bugprone-macro-parentheses)
HYLA_FOR_EACH_PRECISION(HYLA_INSTANTIATE)

}  // namespace hyla::lapack
