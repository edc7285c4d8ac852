#include "support/lu_oracle.hpp"

#include <algorithm>
#include <cmath>
#include <numeric>
#include <utility>
#include <vector>

#include "support/reference.hpp"

namespace hyla::test {
namespace {

using testing::AssertionFailure;
using testing::AssertionResult;
using testing::AssertionSuccess;

/// By which pivots are chosen.
template <typename T>
double size_of(T entry) {
  return double{std::abs(real_part(entry))} + std::abs(imaginary_part(entry));
}

/// The matrix whose parts are the magnitudes of a result.
template <typename T>
Dense<T> magnitudes(const Expected& result) {
  const Dense<double>& sizes = result.magnitude;
  return {sizes.rows() / components<T>, sizes.cols(), [&](Index i, Index j) {
            const Index first = i * components<T>;
            return number<Wide<T>>(sizes(first, j), sizes(first + components<T> - 1, j));
          }};
}

/// Pᵀ |L| |U|, of which the backward error of a solve is a multiple.
template <typename T>
Dense<T> envelope(const Dense<T>& a, Math math) {
  return magnitudes<T>(factor_product(reference_getrf(a), math));
}

template <typename T>
Dense<Wide<T>> reference_inverse(const Dense<T>& a) {
  const auto getri =
      form_for<Wide<T>>(LAPACKE_sgetri, LAPACKE_dgetri, LAPACKE_cgetri, LAPACKE_zgetri);
  auto [inverse, pivots, info] = reference_getrf(a.widened());
  if (a.rows() > 0) {  // LAPACKE asks for too little workspace otherwise
    getri(LAPACK_COL_MAJOR, narrow(a.rows()), inverse.data(), narrow(a.ld()), pivots.data());
  }
  return inverse;
}

/// Both ends give way a little, since each estimate comes from rounded solutions.
template <typename T>
AssertionResult between_truth_and(double theirs, double estimate, Norm norm, const Dense<T>& a) {
  constexpr double slack = 1.01;
  const double truth =
      a.rows() == 0 ? 1 : 1 / (norm_of(norm, a) * norm_of(norm, reference_inverse(a)));
  if (truth / slack <= estimate && estimate <= theirs * slack) {
    return AssertionSuccess();
  }
  return AssertionFailure() << "the estimate is " << estimate << ", the truth " << truth
                            << " and LAPACKE's " << theirs;
}

}  // namespace

template <typename T>
Lu<T> reference_getrf(const Dense<T>& a) {
  const auto getrf = form_for<T>(LAPACKE_sgetrf_work, LAPACKE_dgetrf_work, LAPACKE_cgetrf_work,
                                 LAPACKE_zgetrf_work);
  Lu<T> lu{a, {std::min(a.rows(), a.cols()), 1}};
  lu.info = getrf(LAPACK_COL_MAJOR, narrow(a.rows()), narrow(a.cols()), lu.factors.data(),
                  narrow(a.ld()), lu.pivots.data());
  return lu;
}

template <typename T>
Dense<T> with_clear_pivots(Random& random, Index rows, Index cols) {
  const Index order = std::min(rows, cols);
  Dense<T> a = random.matrix<T>(rows, cols);
  std::vector<Index> unused(rows);
  std::iota(unused.begin(), unused.end(), 0);
  for (Index j = 0; j < order; ++j) {
    std::swap(unused[j], unused[random.between(j, rows - 1)]);
    T& entry = a(unused[j], j);
    entry *= static_cast<Real<T>>((4 + std::sqrt(order) * random.uniform(3, 6)) / std::abs(entry));
  }
  return a;
}

template <typename T>
Expected factor_product(const Lu<T>& lu, Math math) {
  const Dense<T>& both = lu.factors;
  const Index order = lu.pivots.rows();
  Dense<T> l(both.rows(), order,
             [&](Index i, Index j) { return i > j ? both(i, j) : T(i == j ? 1 : 0); });
  const Dense<T> u(order, both.cols(), [&](Index i, Index j) { return i <= j ? both(i, j) : T{}; });
  for (Index j = 0; j < order; ++j) {
    for (Index i = order - 1; i >= 0; --i) {
      std::swap(l(i, j), l(lu.pivots(i) - 1, j));
    }
  }
  return product(l, u, math);
}

AssertionResult in_range(const Dense<int>& pivots, Index rows) {
  for (Index i = 0; i < pivots.rows(); ++i) {
    if (pivots(i) <= i || pivots(i) > rows) {
      return AssertionFailure() << "pivot " << i << " is " << pivots(i) << ", of " << rows;
    }
  }
  return AssertionSuccess();
}

template <typename T>
AssertionResult factors(const Lu<T>& lu, const Dense<T>& a, Math math) {
  if (AssertionResult result = in_range(lu.pivots, a.rows()); !result) {
    return result;
  }
  Index first_zero = 0;
  for (Index j = lu.pivots.rows() - 1; j >= 0; --j) {
    const Wide<T> pivot = lu.factors(j, j);
    first_zero = pivot == 0.0 ? j + 1 : first_zero;
    const double most = size_of(pivot) * (1 + 8 * double{Limits<T>::epsilon()});
    for (Index i = j + 1; i < a.rows(); ++i) {
      if (size_of(Wide<T>(lu.factors(i, j)) * pivot) > most) {
        return AssertionFailure() << "multiplier (" << i << ", " << j << ") is "
                                  << lu.factors(i, j);
      }
    }
  }
  if (lu.info != first_zero) {
    return AssertionFailure() << "info is " << lu.info << ", not " << first_zero;
  }
  if (AssertionResult result = finite(lu.factors); !result) {
    return result << " or any finite number";
  }
  return close(a, factor_product(lu, math)) << ", comparing A with the product";
}

// The factorization and the two sweeps each add their errors.
template <typename T>
AssertionResult solves_general(Op op, const Dense<T>& a, const Dense<T>& x, const Dense<T>& b,
                               Math math) {
  if (AssertionResult result = finite(x); !result) {
    return result << " or any finite number";
  }
  const auto apply = [op](const Dense<T>& matrix) {
    return op == Op::none ? matrix : op == Op::transpose ? matrix.t() : matrix.h();
  };
  Expected ax = product(apply(envelope(a, math)), x, math);
  ax.value = parts(reference_gemm(apply(a).widened(), x.widened()));
  ax.terms *= 3;
  return close(b, ax) << ", comparing B with A X";
}

// A change of E in A changes its inverse by A⁻¹ E A⁻¹.
template <typename T>
AssertionResult inverts(const Dense<T>& x, const Dense<T>& a, Math math) {
  const Dense<Wide<T>> inverse = reference_inverse(a);
  Expected expected =
      product(inverse, magnitudes<Wide<T>>(product(envelope(a, math).widened(), inverse)));
  expected.value = parts(inverse);
  return close(x, expected);
}

template <typename T>
AssertionResult inverts_triangle(Uplo uplo, Diag diag, const Dense<T>& x, const Dense<T>& a,
                                 Math math) {
  if (AssertionResult result = same_outside(uplo, x, a); !result) {
    return result;
  }
  const auto diagonal = [](const Dense<T>& matrix) {
    return Dense<T>(matrix.rows(), 1, [&](Index i, Index) { return matrix(i, i); });
  };
  if (diag == Diag::unit && !same(diagonal(x), diagonal(a))) {
    return AssertionFailure() << "the unit diagonal was written";
  }
  return inverts(x.triangular(uplo, diag), a.triangular(uplo, diag), math);
}

template <typename T>
Real<T> norm_of(Norm norm, const Dense<T>& a) {
  const auto lange = form_for<T>(LAPACKE_slange, LAPACKE_dlange, LAPACKE_clange, LAPACKE_zlange);
  return lange(LAPACK_COL_MAJOR, norm == Norm::one ? '1' : 'I', narrow(a.rows()), narrow(a.cols()),
               a.data(), narrow(a.ld()));
}

template <typename T>
AssertionResult estimates_condition(double estimate, Norm norm, const Dense<T>& a) {
  const auto gecon = form_for<T>(LAPACKE_sgecon, LAPACKE_dgecon, LAPACKE_cgecon, LAPACKE_zgecon);
  Real<T> theirs = 0;
  gecon(LAPACK_COL_MAJOR, norm == Norm::one ? '1' : 'I', narrow(a.rows()),
        reference_getrf(a).factors.data(), narrow(a.ld()), norm_of(norm, a), &theirs);
  return between_truth_and(theirs, estimate, norm, a);
}

template <typename T>
AssertionResult estimates_definite_condition(double estimate, const Dense<T>& a) {
  const auto pocon = form_for<T>(LAPACKE_spocon, LAPACKE_dpocon, LAPACKE_cpocon, LAPACKE_zpocon);
  Dense<T> factor = a;
  reference_potrf(Uplo::lower, factor);
  Real<T> theirs = 0;
  pocon(LAPACK_COL_MAJOR, 'L', narrow(a.rows()), factor.data(), narrow(a.ld()),
        norm_of(Norm::one, a), &theirs);
  return between_truth_and(theirs, estimate, Norm::one, a);
}

#define HYLA_INSTANTIATE(T)                                                                      \
  template Lu<T> reference_getrf(const Dense<T>&);                                               \
  template Dense<T> with_clear_pivots(Random&, Index, Index);                                    \
  template Expected factor_product(const Lu<T>&, Math);                                          \
  template AssertionResult factors(const Lu<T>&, const Dense<T>&, Math);                         \
  template AssertionResult solves_general(Op, const Dense<T>&, const Dense<T>&, const Dense<T>&, \
                                          Math);                                                 \
  template AssertionResult inverts(const Dense<T>&, const Dense<T>&, Math);                      \
  template AssertionResult inverts_triangle(Uplo, Diag, const Dense<T>&, const Dense<T>&, Math); \
  template Real<T> norm_of(Norm, const Dense<T>&);                                               \
  template AssertionResult estimates_condition(double, Norm, const Dense<T>&);                   \
  template AssertionResult estimates_definite_condition(double, const Dense<T>&);
HYLA_FOR_EACH_PUBLIC_TYPE(HYLA_INSTANTIATE)

}  // namespace hyla::test
