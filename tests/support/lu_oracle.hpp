// What LU's results are measured against. The bound is that of `close`.
#pragma once

#include "support/oracle.hpp"

namespace hyla::test {

/// The results of getrf.
template <typename T>
struct Lu {
  Dense<T> factors;
  Dense<int> pivots;
  Index info = 0;
};

/// LAPACKE's.
template <typename T>
Lu<T> reference_getrf(const Dense<T>& a);

/// Well conditioned, with a large entry for each pivot, in a random row. Rounding cannot change
/// which rows are chosen.
template <typename T>
Dense<T> with_clear_pivots(Random& random, Index rows, Index cols);

/// Pᵀ L U, to set against A. The pivots must be in range.
template <typename T>
Expected factor_product(const Lu<T>& lu, Math math = Math::ieee);

/// Whether each pivot names its own row or one below it.
testing::AssertionResult in_range(const Dense<int>& pivots, Index rows);

/// Whether P A = L U, each pivot was the largest on offer, and `info` names the first zero one.
template <typename T>
testing::AssertionResult factors(const Lu<T>& lu, const Dense<T>& a, Math math = Math::ieee);

/// Whether op(A) X = B as well as partial pivoting can promise.
template <typename T>
testing::AssertionResult solves_general(Op op, const Dense<T>& a, const Dense<T>& x,
                                        const Dense<T>& b, Math math = Math::ieee);

/// Whether X is as near to A⁻¹ as elimination can promise, in whichever order it works.
template <typename T>
testing::AssertionResult inverts(const Dense<T>& x, const Dense<T>& a, Math math = Math::ieee);

/// The same for a triangle in place: what is no part of it must be as it was.
template <typename T>
testing::AssertionResult inverts_triangle(Uplo uplo, Diag diag, const Dense<T>& x,
                                          const Dense<T>& a, Math math = Math::ieee);

template <typename T>
Real<T> norm_of(Norm norm, const Dense<T>& a);

/// Whether an estimate lies between 1 / (‖A‖ ‖A⁻¹‖) and what LAPACKE's gecon makes of it.
template <typename T>
testing::AssertionResult estimates_condition(double estimate, Norm norm, const Dense<T>& a);

/// The same beside its pocon. A is the whole Hermitian matrix.
template <typename T>
testing::AssertionResult estimates_definite_condition(double estimate, const Dense<T>& a);

}  // namespace hyla::test
