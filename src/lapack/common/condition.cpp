// Hager's method, with Higham's safeguards: ‖B x‖₁ is convex in x, so it is greatest at a unit
// vector, and its gradient points to a better one. The GPU solves, and the CPU looks at the
// vectors.
#include "lapack/common/condition.hpp"

#include <algorithm>
#include <cmath>
#include <functional>
#include <vector>

#include "blas/level3.hpp"
#include "lapack/common/temporary.hpp"
#include "runtime/memory.hpp"

namespace hyla::lapack {
namespace {

constexpr int most_climbs = 4;

/// x = B x, or Bᴴ x.
template <typename T>
using Apply = std::function<void(std::vector<T>& x, bool adjoint)>;

template <typename T>
double norm_of(const std::vector<T>& x) {
  double sum = 0;
  for (const T entry : x) {
    sum += modulus(entry);
  }
  return sum;
}

/// The gradient of ‖y‖₁.
template <typename T>
std::vector<T> signs_of(std::vector<T> y) {
  for (T& entry : y) {
    entry = entry == 0 ? T{1} : entry / modulus(entry);
  }
  return y;
}

/// A lower bound on ‖B‖₁, rarely under a third of it. It is not finite if a product was not.
template <typename T>
double estimate_norm(Index n, const Apply<T>& apply) {
  double best = 0;
  // Says whether x, which becomes B x, raises the bound.
  const auto improves = [&](std::vector<T>& x) {
    const double before = norm_of(x);
    apply(x, false);
    const double growth = norm_of(x) / before;
    const bool better = growth > best;
    best = better || std::isnan(growth) ? growth : best;
    return better && std::isfinite(growth);
  };

  std::vector<T> x(n, T{1});
  Index last = -1;
  for (int climb = 0; improves(x) && climb < most_climbs && n > 1; ++climb) {
    std::vector<T> slope = signs_of(x);
    apply(slope, true);
    const Index steepest = std::ranges::max_element(slope, {}, modulus<T>) - slope.begin();
    if (last >= 0 && modulus(slope[last]) == modulus(slope[steepest])) {
      break;
    }
    last = steepest;
    x.assign(n, T{0});
    x[steepest] = 1;
  }

  // Matrices that mislead the climb tend to stretch this vector.
  for (Index i = 0; i < n; ++i) {
    const auto size = static_cast<Real<T>>(1 + static_cast<double>(i) /
                                                   static_cast<double>(std::max<Index>(n - 1, 1)));
    x[i] = i % 2 == 0 ? size : -size;
  }
  improves(x);
  return best;
}

}  // namespace

template <typename T>
Real<T> reciprocal_condition(runtime::Queue& queue, const Factors<T>& factors, Norm norm,
                             Real<T> a_norm) {
  const Matrix<const T> l = factors.l;
  const Matrix<const T> u = factors.u;
  const Diag diag = factors.l_diagonal;
  const Index n = l.rows;
  if (n == 0 || !(a_norm > 0) || std::isinf(a_norm)) {
    return n == 0 ? 1 : std::isnan(a_norm) ? a_norm : 0;
  }
  // Halfway to A's size, both a vector and its solution are far from the ends of the range.
  const Real<T> scale = std::ldexp(Real<T>{1}, std::ilogb(a_norm) / 2);
  const Temporary<T> b(queue, n, 1);
  const Apply<T> solve = [&](std::vector<T>& x, bool adjoint) {
    runtime::copy_bytes(queue.stream(), x.data(), b.matrix.data, n * sizeof(T));
    if (adjoint == (norm == Norm::infinity)) {
      blas::trsm(queue, Uplo::lower, diag, T{scale}, l, b.matrix);
      blas::trsm(queue, Uplo::upper, Diag::non_unit, T{1}, u, b.matrix);
    } else {
      blas::trsm(queue, Uplo::lower, Diag::non_unit, T{scale}, u.h(), b.matrix);
      blas::trsm(queue, Uplo::upper, diag, T{1}, l.h(), b.matrix);
    }
    runtime::copy_bytes(queue.stream(), b.matrix.data, x.data(), n * sizeof(T));
    queue.stream().synchronize();
  };
  const double scaled_norm = estimate_norm(n, solve);
  return std::isfinite(scaled_norm) && scaled_norm > 0
             ? static_cast<Real<T>>(scale / a_norm / scaled_norm)
             : 0;
}

#define HYLA_INSTANTIATE(T) \
  template Real<T> reciprocal_condition(runtime::Queue&, const Factors<T>&, Norm, Real<T>);
HYLA_FOR_EACH_PRECISION(HYLA_INSTANTIATE)

}  // namespace hyla::lapack
