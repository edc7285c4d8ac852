#include "support/spectral_oracle.hpp"

#include <algorithm>
#include <cmath>
#include <functional>

#include "support/qr_oracle.hpp"
#include "support/reference.hpp"

namespace hyla::test {
namespace {

using lapack::Pencil;
using testing::AssertionFailure;
using testing::AssertionResult;
using testing::AssertionSuccess;

/// The larger, or NaN if either is.
double worse(double x, double y) {
  return x > y || std::isnan(x) ? x : y;
}

/// The largest norm of a column. Its entries are neither huge nor, if they matter, tiny.
template <typename T>
double largest_column(const Dense<T>& a) {
  double largest = 0;
  for (Index col = 0; col < a.cols(); ++col) {
    double sum = 0;
    for (Index row = 0; row < a.rows(); ++row) {
      sum += std::norm(Wide<T>(a(row, col)));
    }
    largest = worse(largest, std::sqrt(sum));
  }
  return largest;
}

template <typename W>
double distance(Dense<W> a, const Dense<W>& b) {
  std::transform(a.data(), a.data() + a.rows() * a.cols(), b.data(), a.data(), std::minus());
  return largest_column(a);
}

template <typename W>
double departure_from_orthonormal(const Dense<W>& q) {
  return distance(reference_gemm(q.h(), q), Dense<W>::identity(q.cols()));
}

/// A diag(values), of as many columns as there are values.
template <typename W>
Dense<W> columns_times(const Dense<W>& a, const Dense<double>& values) {
  return {a.rows(), values.rows(), [&](Index i, Index j) { return a(i, j) * values(j); }};
}

/// Collects the verdicts on one result in T.
template <typename T>
class Verdict {
 public:
  explicit Verdict(Index n) : bound_(10 * (4 + std::sqrt(n))) {}

  Verdict& require(bool holds, const char* complaint) {
    if (!holds) {
      fail() << complaint << "; ";
    }
    return *this;
  }

  Verdict& bound(const char* what, double error, double scale = 1) {
    const double ratio = error == 0 ? 0 : error / (Limits<T>::epsilon() * scale);
    if (!(ratio <= bound_)) {
      fail() << what << " is " << ratio << " ε, and the bound " << bound_ << "; ";
    }
    return *this;
  }

  operator AssertionResult() const { return result_; }

 private:
  AssertionResult& fail() { return result_ = AssertionFailure() << result_.message(); }

  double bound_;
  AssertionResult result_ = AssertionSuccess();
};

template <typename R, typename Order = std::less<>>
bool in_order(const Dense<R>& values, Order order = {}) {
  return std::is_sorted(values.data(), values.data() + values.rows(), order);
}

template <typename T, typename W>
AssertionResult check_eigensystem(const Eigensystem<T>& found, const Dense<W>& z,
                                  const Dense<W>& a) {
  const Dense<double> w = found.w.widened();
  const double norm = std::max(largest_column(w.t()), largest_column(a));
  return Verdict<T>(a.rows())
      .require(found.info == 0, "info is not 0")
      .require(in_order(w), "w does not ascend")
      .bound("A Z − Z diag(w)", distance(reference_gemm(a, z), columns_times(z, w)), norm)
      .bound("Zᴴ Z − I", departure_from_orthonormal(z));
}

template <typename W>
struct Cholesky {
  explicit Cholesky(const Dense<W>& b) : l(b.part(Fill::lower)), inverse(0, 0) {
    reference_potrf(Uplo::lower, l);
    inverse = l;
    form_for<W>(LAPACKE_strtri, LAPACKE_dtrtri, LAPACKE_ctrtri, LAPACKE_ztrtri)(
        LAPACK_COL_MAJOR, 'L', 'N', narrow(l.rows()), inverse.data(), narrow(l.ld()));
  }

  /// The ordinary matrix with the pencil's eigenvalues.
  [[nodiscard]] Dense<W> reduced(Pencil pencil, const Dense<W>& a) const {
    const Dense<W> left = pencil == Pencil::a_over_b ? inverse : l.h();
    return reference_gemm(reference_gemm(left, a), left.h());
  }

  Dense<W> l;
  Dense<W> inverse;
};

/// How far the columns of A V are from being orthogonal, with the norms `s` and then 0.
template <typename W>
double departure_from_singular(const Dense<W>& a, const Dense<W>& v, const Dense<double>& s) {
  const Dense<W> av = reference_gemm(a, v);
  return distance(reference_gemm(av.h(), av), {v.cols(), v.cols(), [&](Index i, Index j) {
                                                 return i == j && i < s.rows() ? s(i) * s(i) : 0;
                                               }});
}

template <typename W>
Dense<W> orthonormal(Random& random, Index rows, Index cols) {
  return reference_geqrf(random.matrix<W>(rows, cols))
      .q_times(Op::none, resized(Dense<W>::identity(cols), rows, cols));
}

/// X, above a row with the norms of what lies below it.
template <typename W>
Dense<W> with_residual_norms(const Dense<W>& x, Index unknowns, double weight) {
  return {unknowns + 1, x.cols(), [&](Index i, Index j) -> W {
            const auto below = [&](Index row, Index) { return x(unknowns + row, j); };
            return i < unknowns ? x(i, j)
                                : weight * largest_column(Dense<W>(x.rows() - unknowns, 1, below));
          }};
}

}  // namespace

template <typename T>
Dense<double> reference_eigenvalues(const Dense<T>& a) {
  Dense<double> w(a.rows(), 1);
  form_for<Wide<T>>(LAPACKE_ssyev, LAPACKE_dsyev, LAPACKE_cheev, LAPACKE_zheev)(
      LAPACK_COL_MAJOR, 'N', 'L', narrow(a.rows()), a.widened().data(), narrow(a.ld()), w.data());
  return w;
}

template <typename T>
Dense<double> reference_eigenvalues(Pencil pencil, const Dense<T>& a, const Dense<T>& b) {
  Dense<double> w(a.rows(), 1);
  form_for<Wide<T>>(LAPACKE_ssygv, LAPACKE_dsygv, LAPACKE_chegv, LAPACKE_zhegv)(
      LAPACK_COL_MAJOR, static_cast<int>(pencil), 'N', 'L', narrow(a.rows()), a.widened().data(),
      narrow(a.ld()), b.widened().data(), narrow(b.ld()), w.data());
  return w;
}

template <typename T>
Dense<double> reference_singular_values(const Dense<T>& a) {
  Dense<double> s(std::min(a.rows(), a.cols()), 1);
  if (s.rows() > 0) {
    form_for<Wide<T>>(LAPACKE_sgesdd, LAPACKE_dgesdd, LAPACKE_cgesdd, LAPACKE_zgesdd)(
        LAPACK_COL_MAJOR, 'N', narrow(a.rows()), narrow(a.cols()), a.widened().data(),
        narrow(a.ld()), s.data(), nullptr, 1, nullptr, 1);
  }
  return s;
}

template <typename R>
AssertionResult match(const Dense<R>& values, const Dense<double>& expected, Index n, Index first) {
  if (first + values.rows() > expected.rows()) {
    return AssertionFailure() << "there are too many values";
  }
  const Dense<double> part(1, values.rows(), [&](Index, Index j) { return expected(first + j); });
  return Verdict<R>(n)
      .require(in_order(values) || in_order(values, std::greater()), "the values are out of order")
      .bound("a value's error", distance(values.widened().t(), part), largest_column(expected.t()));
}

template <typename T>
AssertionResult diagonalises(const Eigensystem<T>& found, const Dense<T>& a) {
  return check_eigensystem(found, found.z.widened(), a.widened());
}

template <typename T>
AssertionResult diagonalises(const Eigensystem<T>& found, Pencil pencil, const Dense<T>& a,
                             const Dense<T>& b) {
  const Cholesky factor(b.widened());
  const auto back = pencil == Pencil::b_times_a ? factor.inverse : factor.l.h();
  return check_eigensystem(found, reference_gemm(back, found.z.widened()),
                           factor.reduced(pencil, a.widened()));
}

template <typename T>
AssertionResult decomposes(const Svd<T>& found, const Dense<T>& a) {
  const Dense<double> s = found.s.widened();
  const auto wide = a.widened();
  const auto u = found.u.widened();
  const auto v = found.vt.widened().h();
  const double norm = largest_column(s.t());
  Verdict<T> verdict(std::max(a.rows(), a.cols()));
  verdict.require(found.info == 0, "info is not 0")
      .require(in_order(s, std::greater()), "s does not descend")
      .require(s.rows() == 0 || s(s.rows() - 1) >= 0, "a singular value is negative")
      .bound("Uᴴ U − I", departure_from_orthonormal(u))
      .bound("Vᴴ V − I", departure_from_orthonormal(v));
  if (s.rows() == 0) {
    return verdict;
  }
  if (u.cols() == 0 || v.cols() == 0) {
    const double error = u.cols() == 0 ? departure_from_singular(wide, v, s)
                                       : departure_from_singular(wide.h(), u, s);
    return verdict.require(u.cols() + v.cols() > 0, "there are no vectors")
        .bound("the error in diag(s)²", error, 2 * norm * norm);
  }
  const auto whole = reference_gemm(columns_times(u, s), resized(v, v.rows(), s.rows()).h());
  return verdict.bound("U diag(s) Vᴴ − A", distance(whole, wide), norm);
}

template <typename T>
AssertionResult fits(const LeastSquares<T>& found, const Dense<T>& a, const Dense<T>& b,
                     double rcond) {
  using W = Wide<T>;
  const Index n = a.cols();
  const Index longer = std::max(a.rows(), n);
  Dense<W> x = resized(b.widened(), longer, b.cols());
  Dense<double> s(found.s.rows(), 1);
  int rank = 0;
  form_for<W>(LAPACKE_sgelsd, LAPACKE_dgelsd, LAPACKE_cgelsd, LAPACKE_zgelsd)(
      LAPACK_COL_MAJOR, narrow(a.rows()), narrow(n), narrow(b.cols()), a.widened().data(),
      narrow(a.ld()), x.data(), narrow(x.ld()), s.data(), rcond, &rank);
  if (found.result.info != 0 || found.result.rank != rank) {
    return AssertionFailure() << "info is " << found.result.info << " and the rank "
                              << found.result.rank << ", not 0 and " << rank;
  }
  if (AssertionResult values = match(found.s, s, longer); !values || rank == 0) {
    return values ? same(resized(found.x, n, b.cols()), {n, b.cols()}) : values;
  }
  // An error of ε in A moves X by κ ε ‖X‖, and by κ² ε ‖B − A X‖ / ‖A‖.
  const double condition = s(0) / s(rank - 1);
  const Dense<W> solution = resized(x, n, b.cols());
  const double residual = distance(reference_gemm(a.widened(), solution), b.widened());
  const auto measured = [&](const Dense<W>& all) {
    return rank == n ? with_residual_norms(all, n, 1 / s(0)) : resized(all, n, b.cols());
  };
  return Verdict<T>(longer).bound(
      "the error in X", distance(measured(found.x.widened()), measured(x)),
      condition * (largest_column(solution) + condition * residual / s(0)));
}

template <typename T>
Dense<T> with_eigenvalues(Random& random, const Dense<double>& values) {
  const Index n = values.rows();
  const auto q = orthonormal<Wide<T>>(random, n, n);
  return {n, n, reference_gemm(columns_times(q, values), q.h()).whole(Uplo::lower)};
}

template <typename T>
Dense<T> with_singular_values(Random& random, Index rows, Index cols, const Dense<double>& values) {
  const auto u = orthonormal<Wide<T>>(random, rows, values.rows());
  const auto v = orthonormal<Wide<T>>(random, cols, values.rows());
  return {rows, cols, reference_gemm(columns_times(u, values), v.h())};
}

// NOLINTBEGIN(bugprone-macro-parentheses): T is a type
#define HYLA_INSTANTIATE(T)                                                                        \
  template Dense<double> reference_eigenvalues(const Dense<T>&);                                   \
  template Dense<double> reference_eigenvalues(Pencil, const Dense<T>&, const Dense<T>&);          \
  template Dense<double> reference_singular_values(const Dense<T>&);                               \
  template AssertionResult diagonalises(const Eigensystem<T>&, const Dense<T>&);                   \
  template AssertionResult diagonalises(const Eigensystem<T>&, Pencil, const Dense<T>&,            \
                                        const Dense<T>&);                                          \
  template AssertionResult decomposes(const Svd<T>&, const Dense<T>&);                             \
  template AssertionResult fits(const LeastSquares<T>&, const Dense<T>&, const Dense<T>&, double); \
  template Dense<T> with_eigenvalues(Random&, const Dense<double>&);                               \
  template Dense<T> with_singular_values(Random&, Index, Index, const Dense<double>&);
// NOLINTEND(bugprone-macro-parentheses)
HYLA_FOR_EACH_PUBLIC_TYPE(HYLA_INSTANTIATE)
template AssertionResult match(const Dense<float>&, const Dense<double>&, Index, Index);
template AssertionResult match(const Dense<double>&, const Dense<double>&, Index, Index);

}  // namespace hyla::test
