#include "support/qr_oracle.hpp"

#include <algorithm>
#include <cmath>
#include <vector>

#include "support/reference.hpp"

namespace hyla::test {
namespace {

using testing::AssertionFailure;
using testing::AssertionResult;
using testing::AssertionSuccess;

/// Has the range for the square of any double.
using Extended = long double;

template <typename T>
Extended squared(T entry) {
  const Extended re = real_part(entry);
  const Extended im = imaginary_part(entry);
  return re * re + im * im;
}

template <typename T>
Extended column_norm(const Dense<T>& a, Index col, Index top = 0) {
  Extended sum = 0;
  for (Index row = top; row < a.rows(); ++row) {
    sum += squared(a(row, col));
  }
  return std::sqrt(sum);
}

/// The largest error of a column, in units of T's ε times its expected norm. NaN if any is.
template <typename T, typename U>
double column_ratio(const Dense<U>& got, const Dense<Wide<T>>& expected) {
  double worst = 0;
  for (Index col = 0; col < got.cols(); ++col) {
    Extended sum = 0;
    for (Index row = 0; row < got.rows(); ++row) {
      sum += squared(Wide<T>(got(row, col)) - expected(row, col));
    }
    const auto ratio = static_cast<double>(
        sum == 0 ? 0 : std::sqrt(sum) / (Limits<T>::epsilon() * column_norm(expected, col)));
    worst = ratio > worst || std::isnan(ratio) ? ratio : worst;
  }
  return worst;
}

template <typename T>
Dense<T> conjugate(const Dense<T>& a) {
  return a.h().t();
}

template <typename T>
Dense<T> unit_columns(Index rows, Index cols) {
  return resized(Dense<T>::identity(cols), rows, cols);
}

/// Enough for any of LAPACK's QR routines to work in blocks on so many columns.
template <typename T>
std::vector<T> workspace(Index cols) {
  return std::vector<T>(64 * (cols + 128));
}

double bound_for(Index rows) {
  return 8 + std::sqrt(rows);
}

template <typename T>
Dense<T> reference_gels(Dense<T> a, const Dense<T>& b) {
  const auto gels = form_for<T>(LAPACKE_sgels, LAPACKE_dgels, LAPACKE_cgels, LAPACKE_zgels);
  Dense<T> x = resized(b, std::max(a.rows(), a.cols()), b.cols());
  gels(LAPACK_COL_MAJOR, 'N', narrow(a.rows()), narrow(a.cols()), narrow(b.cols()), a.data(),
       narrow(a.ld()), x.data(), narrow(x.ld()));
  return x;
}

}  // namespace

template <typename T>
Dense<T> Qr<T>::r() const {
  return resized(factors, tau.rows(), factors.cols()).part(Fill::upper);
}

template <typename T>
Dense<Wide<T>> Qr<T>::q_times(Op op, const Dense<Wide<T>>& c) const {
  using W = Wide<T>;
  if (op == Op::transpose) {
    return conjugate(q_times(Op::adjoint, conjugate(c)));
  }
  const auto unmqr = form_for<W>(LAPACKE_sormqr_work, LAPACKE_dormqr_work, LAPACKE_cunmqr_work,
                                 LAPACKE_zunmqr_work);
  const char trans = op == Op::none ? 'N' : ComplexNumber<T> ? 'C' : 'T';
  Dense<W> product = c;
  std::vector<W> work = workspace<W>(c.cols());
  unmqr(LAPACK_COL_MAJOR, 'L', trans, narrow(c.rows()), narrow(c.cols()), narrow(tau.rows()),
        factors.widened().data(), narrow(factors.ld()), tau.widened().data(), product.data(),
        narrow(c.ld()), work.data(), narrow(std::ssize(work)));
  return product;
}

template <typename T>
Qr<T> reference_geqrf(const Dense<T>& a) {
  const auto geqrf = form_for<T>(LAPACKE_sgeqrf_work, LAPACKE_dgeqrf_work, LAPACKE_cgeqrf_work,
                                 LAPACKE_zgeqrf_work);
  Qr<T> qr{a, {std::min(a.rows(), a.cols()), 1}};
  std::vector<T> work = workspace<T>(a.cols());
  geqrf(LAPACK_COL_MAJOR, narrow(a.rows()), narrow(a.cols()), qr.factors.data(), narrow(a.ld()),
        qr.tau.data(), work.data(), narrow(std::ssize(work)));
  return qr;
}

template <typename T>
Dense<T> resized(const Dense<T>& a, Index rows, Index cols, T rest) {
  return {rows, cols,
          [&](Index i, Index j) { return i < a.rows() && j < a.cols() ? a(i, j) : rest; }};
}

template <typename T>
AssertionResult close_by_columns(const Dense<T>& got, const Dense<Wide<T>>& expected) {
  const double ratio = column_ratio<T>(got, expected);
  const double bound = bound_for(got.rows());
  if (ratio <= bound) {
    return AssertionSuccess();
  }
  return AssertionFailure() << "a column's error is " << ratio << " ε, and the bound " << bound;
}

template <typename T>
QrErrors errors_of(const Qr<T>& qr, const Dense<T>& a) {
  const Index order = qr.tau.rows();
  const auto q = qr.q_times(Op::none, unit_columns<Wide<T>>(a.rows(), order));
  return {column_ratio<T>(reference_gemm(q.h(), q), Dense<Wide<T>>::identity(order)),
          column_ratio<T>(reference_gemm(q, qr.r().widened()), a.widened())};
}

template <typename T>
AssertionResult factors(const Qr<T>& qr, const Dense<T>& a) {
  const auto [orthogonality, residual] = errors_of(qr, a);
  const double bound = bound_for(a.rows());
  if (orthogonality <= bound && residual <= bound) {
    return has_real_diagonal(resized(qr.factors, qr.tau.rows(), qr.tau.rows()));
  }
  return AssertionFailure() << "Qᴴ Q − I is " << orthogonality << " ε, Q R − A is " << residual
                            << " ε, and the bound " << bound;
}

template <typename T>
AssertionResult like_lapackes(const Dense<T>& factors, const Dense<T>& a) {
  const Dense<Wide<T>> theirs = reference_geqrf(a.widened()).factors;
  const AssertionResult r = close_by_columns(factors.part(Fill::upper), theirs.part(Fill::upper));
  return r ? close_by_columns(factors.triangular(Uplo::lower, Diag::unit),
                              theirs.triangular(Uplo::lower, Diag::unit))
           : r;
}

template <typename T>
AssertionResult forms_q(const Dense<T>& q, const Qr<T>& qr) {
  return close_by_columns(q, qr.q_times(Op::none, unit_columns<Wide<T>>(q.rows(), q.cols())));
}

template <typename T>
AssertionResult applies_q(const Dense<T>& got, Side side, Op op, const Qr<T>& qr,
                          const Dense<T>& c) {
  if (side == Side::left) {
    return close_by_columns(got, qr.q_times(op, c.widened()));
  }
  return op == Op::transpose
             ? applies_q(got.t(), Side::left, Op::none, qr, c.t())
             : applies_q(got.h(), Side::left, op == Op::none ? Op::adjoint : Op::none, qr, c.h());
}

// A solution may be far smaller than B's errors, so it is measured in B's units, and together with
// the residual's norm.
template <typename T>
AssertionResult solves_least_squares(const Dense<T>& a, const Dense<T>& x, const Dense<T>& b) {
  const Dense<Wide<T>> theirs = reference_gels(a.widened(), b.widened());
  const auto gain = static_cast<double>(column_norm(a.rows() < a.cols() ? a.t() : a, 0));
  const auto measured = [&](const auto& result, const auto& residual) {
    return Dense<Wide<T>>(std::max(a.rows(), a.cols()) + 1, b.cols(), [&](Index i, Index j) {
      return i < a.cols()    ? Wide<T>(result(i, j)) * gain
             : i == a.cols() ? static_cast<double>(column_norm(residual, j, a.cols()))
                             : 0;
    });
  };
  const Dense<Wide<T>> ours = x.rows() > a.cols() ? measured(x, x) : measured(x, theirs);
  return close_by_columns(Dense<T>(ours.rows(), ours.cols(), ours), measured(theirs, theirs));
}

// NOLINTBEGIN(bugprone-macro-parentheses): T is a type
#define HYLA_INSTANTIATE(T)                                                                     \
  template struct Qr<T>;                                                                        \
  template Qr<T> reference_geqrf(const Dense<T>&);                                              \
  template Dense<T> resized(const Dense<T>&, Index, Index, T);                                  \
  template AssertionResult close_by_columns(const Dense<T>&, const Dense<Wide<T>>&);            \
  template QrErrors errors_of(const Qr<T>&, const Dense<T>&);                                   \
  template AssertionResult factors(const Qr<T>&, const Dense<T>&);                              \
  template AssertionResult like_lapackes(const Dense<T>&, const Dense<T>&);                     \
  template AssertionResult forms_q(const Dense<T>&, const Qr<T>&);                              \
  template AssertionResult applies_q(const Dense<T>&, Side, Op, const Qr<T>&, const Dense<T>&); \
  template AssertionResult solves_least_squares(const Dense<T>&, const Dense<T>&, const Dense<T>&);
// NOLINTEND(bugprone-macro-parentheses)
HYLA_FOR_EACH_PUBLIC_TYPE(HYLA_INSTANTIATE)

}  // namespace hyla::test
