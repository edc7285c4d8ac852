#include "support/oracle.hpp"

#include <algorithm>
#include <cmath>
#include <cstring>
#include <limits>
#include <type_traits>
#include <utility>
#include <vector>

#include "support/reference.hpp"

namespace hyla::test {
namespace {

using testing::AssertionFailure;
using testing::AssertionResult;
using testing::AssertionSuccess;

/// CBLAS takes a complex scalar by its address.
template <typename T>
auto cblas_scalar(const T& value) {
  if constexpr (ComplexNumber<T>) {
    return &value;
  } else {
    return value;
  }
}

/// Entry (row, col) of `parts(a)`.
template <typename T>
double part_at(const Dense<T>& a, Index row, Index col) {
  const T entry = a(row / components<T>, col);
  return row % components<T> == 0 ? real_part(entry) : imaginary_part(entry);
}

template <typename Visit>
void for_each_position(Index rows, Index cols, Visit visit) {
  for (Index j = 0; j < cols; ++j) {
    for (Index i = 0; i < rows; ++i) {
      visit(i, j);
    }
  }
}

Dense<double> absolute(Dense<double> a) {
  for_each_position(a.rows(), a.cols(), [&](Index i, Index j) { a(i, j) = std::abs(a(i, j)); });
  return a;
}

Dense<double> row_norms(const Dense<double>& a) {
  Dense<double> norms(a.rows(), 1);
  for (Index i = 0; i < a.rows() && a.cols() > 0; ++i) {
    norms(i) = cblas_dnrm2(narrow(a.cols()), a.data() + i, narrow(a.ld()));
  }
  return norms;
}

Dense<double> column_norms(const Dense<double>& a) {
  return row_norms(a.t()).t();
}

/// √aᵢᵢ, `repeats` times each.
template <typename T>
Dense<double> diagonal_roots(const Dense<T>& a, Index repeats) {
  return {repeats * a.rows(), 1,
          [&](Index i, Index) { return std::sqrt(real_part(a(i / repeats, i / repeats))); }};
}

/// `factor` times a result. As in BLAS, a real factor keeps the two parts of an entry apart.
template <typename T>
Expected times(T factor, const Expected& x) {
  const double re = real_part(factor);
  const double im = imaginary_part(factor);
  Expected y = x;
  for_each_position(x.value.rows(), x.value.cols(), [&](Index i, Index j) {
    y.value(i, j) *= re;
    y.magnitude(i, j) *= std::abs(re);
    if (im != 0) {
      const Index other = i ^ 1;
      y.value(i, j) += (i < other ? -im : im) * x.value(other, j);
      y.magnitude(i, j) += std::abs(im) * x.magnitude(other, j);
    }
  });
  return y;
}

void add(Expected& sum, const Expected& term) {
  for_each_position(sum.value.rows(), sum.value.cols(), [&](Index i, Index j) {
    sum.value(i, j) += term.value(i, j);
    sum.magnitude(i, j) += term.magnitude(i, j);
  });
  sum.terms += term.terms;
}

bool alike(double x, double y) {
  return x == y || (std::isnan(x) && std::isnan(y));
}

struct Worst {
  double ratio = 0;
  Index row = 0;
  Index col = 0;
};

template <typename T>
Worst worst_entry(const Dense<T>& got, const Expected& expected, Fill fill) {
  // Each operation that underflows may lose half of the smallest subnormal number.
  const double underflow = std::sqrt(expected.terms + 1) * Limits<T>::denorm_min();
  Worst worst;
  for_each_position(components<T> * got.rows(), got.cols(), [&](Index i, Index j) {
    const double value = expected.value(i, j);
    const double part = part_at(got, i, j);
    if (!covers(fill, i / components<T>, j) || alike(part, value)) {
      return;
    }
    const double unit = std::max(Limits<T>::epsilon() * expected.magnitude(i, j), underflow);
    const double ratio = std::abs(part - value) / unit;
    if (!(ratio <= worst.ratio)) {
      worst = {std::isnan(ratio) ? infinity<double> : ratio, i, j};
    }
  });
  return worst;
}

template <typename T, typename Differs>
AssertionResult compare(const Dense<T>& got, const Dense<T>& expected, Differs differs) {
  if (got.rows() != expected.rows() || got.cols() != expected.cols()) {
    return AssertionFailure() << "the shapes differ";
  }
  for (Index j = 0; j < got.cols(); ++j) {
    for (Index i = 0; i < got.rows(); ++i) {
      if (differs(i, j)) {
        return AssertionFailure() << "entry (" << i << ", " << j << ") of " << got.rows() << " x "
                                  << got.cols() << " is " << got(i, j) << ", not "
                                  << expected(i, j);
      }
    }
  }
  return AssertionSuccess();
}

}  // namespace

template <typename T>
Dense<double> parts(const Dense<T>& a) {
  Dense<double> real(components<T> * a.rows(), a.cols());
  for_each_position(real.rows(), real.cols(),
                    [&](Index i, Index j) { real(i, j) = part_at(a, i, j); });
  return real;
}

// x + iy becomes [x −y; y x].
template <typename T>
Dense<double> expanded(const Dense<T>& a) {
  Dense<double> real(components<T> * a.rows(), components<T> * a.cols());
  for_each_position(real.rows(), real.cols(), [&](Index i, Index j) {
    const Index second = j % components<T>;
    const double part = part_at(a, i ^ second, j / components<T>);
    real(i, j) = second == 1 && i % 2 == 0 ? -part : part;
  });
  return real;
}

template <typename T>
AssertionResult finite(const Dense<T>& x) {
  return compare(x, Dense<T>(x.rows(), x.cols()), [&](Index i, Index j) {
    return !std::isfinite(real_part(x(i, j))) || !std::isfinite(imaginary_part(x(i, j)));
  });
}

template <typename T>
AssertionResult has_real_diagonal(const Dense<T>& a) {
  for (Index i = 0; i < a.rows(); ++i) {
    if (imaginary_part(a(i, i)) != 0) {
      return AssertionFailure() << "entry " << i << " of the diagonal is " << a(i, i);
    }
  }
  return AssertionSuccess();
}

template <typename T>
Dense<T> reference_gemm(const Dense<T>& a, const Dense<T>& b) {
  Dense<T> c(a.rows(), b.cols());
  form_for<T>(cblas_sgemm, cblas_dgemm, cblas_cgemm, cblas_zgemm)(
      CblasColMajor, CblasNoTrans, CblasNoTrans, narrow(c.rows()), narrow(c.cols()),
      narrow(a.cols()), cblas_scalar(T{1}), a.data(), narrow(a.ld()), b.data(), narrow(b.ld()),
      cblas_scalar(T{0}), c.data(), narrow(c.ld()));
  return c;
}

template <typename T>
Index reference_potrf(Uplo uplo, Dense<T>& a) {
  const auto potrf = form_for<T>(LAPACKE_spotrf_work, LAPACKE_dpotrf_work, LAPACKE_cpotrf_work,
                                 LAPACKE_zpotrf_work);
  return potrf(LAPACK_COL_MAJOR, uplo == Uplo::lower ? 'L' : 'U', narrow(a.rows()), a.data(),
               narrow(a.ld()));
}

template <typename T>
Expected product(const Dense<T>& a, const Dense<T>& b, Math math) {
  const Dense<double> left = expanded(a);
  const Dense<double> right = parts(b);
  const bool normwise = math == Math::fast && !is_double(precision_of<T>);
  return {reference_gemm(left, right),
          normwise ? reference_gemm(row_norms(left), column_norms(right))
                   : reference_gemm(absolute(left), absolute(right)),
          left.cols()};
}

template <typename T>
Expected product(T alpha, const Dense<T>& a, const Dense<T>& b, T beta, const Dense<T>& c,
                 Math math) {
  const Dense<double> zero(alpha == T{} ? components<T> * c.rows() : 0, c.cols());
  Expected sum = alpha == T{} ? Expected{zero, zero, 0} : times(alpha, product(a, b, math));
  if (beta != T{}) {
    add(sum, times(beta, {parts(c), absolute(parts(c)), 0}));
  }
  return sum;
}

template <typename T>
Expected two_products(Symmetry symmetry, T alpha, const Dense<T>& a, const Dense<T>& b, T beta,
                      const Dense<T>& c, Math math) {
  const T second_alpha = conj_if(symmetry == Symmetry::hermitian, alpha);
  Expected sum = product(alpha, a, b.mirror(symmetry), beta, c, math);
  add(sum, product(second_alpha, b, a.mirror(symmetry), T{0}, c, math));
  return sum;
}

template <typename T>
double error_ratio(const Dense<T>& got, const Expected& expected, Fill fill) {
  return worst_entry(got, expected, fill).ratio;
}

template <typename T>
AssertionResult close(const Dense<T>& got, const Expected& expected, Fill fill) {
  if (components<T> * got.rows() != expected.value.rows() || got.cols() != expected.value.cols()) {
    return AssertionFailure() << "the shapes differ";
  }
  const auto [ratio, i, j] = worst_entry(got, expected, fill);
  const double bound = 8 + std::sqrt(expected.terms);
  if (ratio <= bound) {
    return AssertionSuccess();
  }
  const Index row = i / components<T>;
  const Index first = row * components<T>;
  const auto value =
      number<Wide<T>>(expected.value(first, j), expected.value(first + components<T> - 1, j));
  return AssertionFailure() << "entry (" << row << ", " << j << ") of " << got.rows() << " x "
                            << got.cols() << " is " << got(row, j) << " against " << value
                            << ": error ratio " << ratio << ", bound " << bound;
}

double bound_beside_lapacke(double theirs) {
  return 4 * std::max(theirs, 1.0);
}

template <typename T>
AssertionResult same(const Dense<T>& got, const Dense<T>& expected, Fill fill) {
  return compare(got, expected, [&](Index i, Index j) {
    const T x = got(i, j);
    const T y = expected(i, j);
    return covers(fill, i, j) &&
           !(alike(real_part(x), real_part(y)) && alike(imaginary_part(x), imaginary_part(y)));
  });
}

template <typename T>
AssertionResult same_outside(Uplo uplo, const Dense<T>& got, const Dense<T>& before) {
  return compare(got, before, [&](Index i, Index j) {
    const Index at = i + j * got.rows();
    const void* const left = got.data() + at;
    const void* const right = before.data() + at;
    return !covers(fill_of(uplo), i, j) && std::memcmp(left, right, sizeof(T)) != 0;
  });
}

template <typename T>
AssertionResult solves(const Dense<T>& a, const Dense<T>& x, T alpha, const Dense<T>& b,
                       Math math) {
  if (AssertionResult result = finite(x); !result) {
    return result << " or any finite number";
  }
  const Expected residual = product<T>(1, a, x, -alpha, b, math);
  return close(Dense<T>(b.rows(), b.cols()), residual) << ", in the residual";
}

// L Lᴴ is summed over panels of L that start at the diagonal, which leaves out most of the zeros
// and two thirds of the work.
template <typename T>
Expected factor_product(Uplo uplo, const Dense<T>& factor) {
  constexpr Index panel_width = 256;
  const Index n = factor.rows();
  const bool lower = uplo == Uplo::lower;
  const auto herk = form_for<Wide<T>>(cblas_ssyrk, cblas_dsyrk, cblas_cherk, cblas_zherk);
  Dense<Wide<T>> square(n, n);
  for (Index first = 0; first < n; first += panel_width) {
    Dense<Wide<T>> panel(n - first, std::min(panel_width, n - first));
    for_each_position(panel.rows(), panel.cols(), [&](Index i, Index j) {
      if (i >= j) {
        panel(i, j) =
            lower ? factor(first + i, first + j) : hyla::conj(factor(first + j, first + i));
      }
    });
    herk(CblasColMajor, lower ? CblasLower : CblasUpper, CblasNoTrans, narrow(panel.rows()),
         narrow(panel.cols()), 1, panel.data(), narrow(panel.ld()), 1, &square(first, first),
         narrow(square.ld()));
  }
  return {parts(square),
          reference_gemm(diagonal_roots(square, components<T>), diagonal_roots(square, 1).t()),
          components<T> * n};
}

template <typename T>
AssertionResult factors(Uplo uplo, const Dense<T>& factor, const Dense<T>& a) {
  for (Index i = 0; i < factor.rows(); ++i) {
    if (!(real_part(factor(i, i)) > 0) || imaginary_part(factor(i, i)) != 0) {
      return AssertionFailure() << "pivot " << i << " is " << factor(i, i);
    }
  }
  return close(a, factor_product(uplo, factor), fill_of(uplo)) << ", comparing A with the product";
}

// The backward error in aᵢⱼ is a multiple of √(aᵢᵢ aⱼⱼ).
template <typename T>
AssertionResult solves_definite(const Dense<T>& a, const Dense<T>& x, const Dense<T>& b) {
  if (AssertionResult result = finite(x); !result) {
    return result << " or any finite number";
  }
  const Dense<double> roots = diagonal_roots(a, components<T>);
  Dense<double> weighted = parts(x);
  for_each_position(weighted.rows(), x.cols(),
                    [&](Index i, Index j) { weighted(i, j) *= roots(i); });
  const Expected ax{parts(reference_gemm(a.widened(), x.widened())),
                    reference_gemm(roots, column_norms(weighted)), roots.rows()};
  return close(b, ax) << ", comparing B with A X";
}

template <typename T>
double residual_norm(const Dense<T>& a, const Dense<T>& x, const Dense<T>& b) {
  const Dense<double> rows_of_a = expanded(a).t();
  const Dense<double> unknowns = parts(x);
  const Dense<double> sides = parts(b);
  long double squares = 0;
  for (Index j = 0; j < sides.cols(); ++j) {
    for (Index i = 0; i < sides.rows(); ++i) {
      long double r = sides(i, j);
      for (Index k = 0; k < unknowns.rows(); ++k) {
        r -= static_cast<long double>(rows_of_a(k, i)) * unknowns(k, j);
      }
      squares += r * r;
    }
  }
  return static_cast<double>(std::sqrt(squares));
}

template <typename T>
Dense<T> conditioned(Random& random, Index n, double condition) {
  using W = Wide<T>;
  const auto geqrf = form_for<W>(LAPACKE_sgeqrf, LAPACKE_dgeqrf, LAPACKE_cgeqrf, LAPACKE_zgeqrf);
  const auto ungqr = form_for<W>(LAPACKE_sorgqr, LAPACKE_dorgqr, LAPACKE_cungqr, LAPACKE_zungqr);
  Dense<W> q = random.matrix<W>(n, n);
  std::vector<W> reflectors(n);
  const int order = narrow(n);
  geqrf(LAPACK_COL_MAJOR, order, order, q.data(), order, reflectors.data());
  ungqr(LAPACK_COL_MAJOR, order, order, order, q.data(), order, reflectors.data());
  for_each_position(n, n, [&](Index i, Index j) {
    const double fall = static_cast<double>(j) / static_cast<double>(std::max<Index>(n - 1, 1));
    q(i, j) *= std::pow(condition, -fall / 2);
  });
  const Dense<W> a = reference_gemm(q, q.h()).whole(Uplo::lower);
  return {n, n, [&](Index i, Index j) { return a(i, j); }};
}

#define HYLA_INSTANTIATE(T)                                                                    \
  template Dense<T> reference_gemm(const Dense<T>&, const Dense<T>&);                          \
  template Dense<double> parts(const Dense<T>&);                                               \
  template Dense<double> expanded(const Dense<T>&);                                            \
  template AssertionResult has_real_diagonal(const Dense<T>&);                                 \
  template Index reference_potrf(Uplo, Dense<T>&);                                             \
  template Expected product(const Dense<T>&, const Dense<T>&, Math);                           \
  template Expected product(T, const Dense<T>&, const Dense<T>&, T, const Dense<T>&, Math);    \
  template Expected two_products(Symmetry, T, const Dense<T>&, const Dense<T>&, T,             \
                                 const Dense<T>&, Math);                                       \
  template AssertionResult finite(const Dense<T>&);                                            \
  template double error_ratio(const Dense<T>&, const Expected&, Fill);                         \
  template AssertionResult close(const Dense<T>&, const Expected&, Fill);                      \
  template AssertionResult same(const Dense<T>&, const Dense<T>&, Fill);                       \
  template AssertionResult same_outside(Uplo, const Dense<T>&, const Dense<T>&);               \
  template AssertionResult solves(const Dense<T>&, const Dense<T>&, T, const Dense<T>&, Math); \
  template Expected factor_product(Uplo, const Dense<T>&);                                     \
  template AssertionResult factors(Uplo, const Dense<T>&, const Dense<T>&);                    \
  template AssertionResult solves_definite(const Dense<T>&, const Dense<T>&, const Dense<T>&); \
  template double residual_norm(const Dense<T>&, const Dense<T>&, const Dense<T>&);            \
  template Dense<T> conditioned(Random&, Index, double);
HYLA_FOR_EACH_PUBLIC_TYPE(HYLA_INSTANTIATE)
template AssertionResult same(const Dense<int>&, const Dense<int>&, Fill);

}  // namespace hyla::test
