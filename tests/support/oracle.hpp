// Reference results from OpenBLAS and LAPACKE, and the one error bound that results are held to.
#pragma once

#include <gtest/gtest.h>

#include "support/dense.hpp"

namespace hyla::test {

/// A real matrix in double. The real and imaginary parts of a complex entry go in successive rows.
template <typename T>
Dense<double> parts(const Dense<T>& a);
/// The real matrix that does to `parts(B)` what A does to B.
template <typename T>
Dense<double> expanded(const Dense<T>& a);

/// A result worked out in double, with what each entry's error is measured against. Both are laid
/// out as by `parts`, so that a large part of a complex number cannot hide an error in a small one.
struct Expected {
  Dense<double> value;
  /// The sum of the absolute values of the terms of each entry.
  Dense<double> magnitude;
  Index terms;
};

/// alpha A B + beta C, without reading what a zero scalar multiplies. In Math::fast, which only
/// single precision has, magnitudes are products of row and column norms.
template <typename T>
Expected product(T alpha, const Dense<T>& a, const Dense<T>& b, T beta, const Dense<T>& c,
                 Math math = Math::ieee);
template <typename T>
Expected product(const Dense<T>& a, const Dense<T>& b, Math math = Math::ieee);

/// What syr2k or her2k makes of the whole of C.
template <typename T>
Expected two_products(Symmetry symmetry, T alpha, const Dense<T>& a, const Dense<T>& b, T beta,
                      const Dense<T>& c, Math math = Math::ieee);

/// The largest error in the `fill` part, in units of epsilon times magnitude, as in the test ratios
/// of BLAS and LAPACK. NaN and Inf are right only where they are expected.
template <typename T>
double error_ratio(const Dense<T>& got, const Expected& expected, Fill fill = Fill::full);

/// Holds the error ratio to 8 + √terms: rounding errors add up like a random walk.
template <typename T>
testing::AssertionResult close(const Dense<T>& got, const Expected& expected,
                               Fill fill = Fill::full);

/// The largest error ratio allowed where LAPACKE's is `theirs`. The order of the sums differs, so
/// the largest of many errors may differ by a small factor.
double bound_beside_lapacke(double theirs);

/// Bit for bit the same in the `fill` part, but for the sign of a zero and the payload of a NaN.
template <typename T>
testing::AssertionResult same(const Dense<T>& got, const Dense<T>& expected,
                              Fill fill = Fill::full);

/// Bit for bit the same outside the `uplo` triangle.
template <typename T>
testing::AssertionResult same_outside(Uplo uplo, const Dense<T>& got, const Dense<T>& before);

/// Whether no entry of the diagonal has an imaginary part.
template <typename T>
testing::AssertionResult has_real_diagonal(const Dense<T>& a);

/// Whether A X = alpha B. A is a whole matrix: see Dense::triangular and Dense::whole.
template <typename T>
testing::AssertionResult solves(const Dense<T>& a, const Dense<T>& x, T alpha, const Dense<T>& b,
                                Math math = Math::ieee);

/// The `uplo` triangle of the product of a Cholesky factor and its adjoint, to set against A.
/// Entry (i, j) is measured against √(aᵢᵢ aⱼⱼ), which no scaling of A can flatter.
template <typename T>
Expected factor_product(Uplo uplo, const Dense<T>& factor);

/// Whether the `uplo` triangle of `factor` is a Cholesky factor of that triangle of A.
template <typename T>
testing::AssertionResult factors(Uplo uplo, const Dense<T>& factor, const Dense<T>& a);

/// Whether A X = B as well as Cholesky's method can promise. A is the whole Hermitian matrix.
template <typename T>
testing::AssertionResult solves_definite(const Dense<T>& a, const Dense<T>& x, const Dense<T>& b);

/// ‖B − A X‖ in the Frobenius norm, in extended precision.
template <typename T>
double residual_norm(const Dense<T>& a, const Dense<T>& x, const Dense<T>& b);

template <typename T>
testing::AssertionResult finite(const Dense<T>& x);

/// OpenBLAS's A B in the operands' own precision.
template <typename T>
Dense<T> reference_gemm(const Dense<T>& a, const Dense<T>& b);
/// LAPACKE's potrf, in place, which returns info.
template <typename T>
Index reference_potrf(Uplo uplo, Dense<T>& a);

/// Q D Qᴴ for a random unitary Q, with eigenvalues falling geometrically from 1 to
/// 1/`condition`.
template <typename T>
Dense<T> conditioned(Random& random, Index n, double condition);

}  // namespace hyla::test
