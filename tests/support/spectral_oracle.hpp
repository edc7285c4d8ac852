// What eigensystems, singular value decompositions and least squares of any rank are measured
// against. Errors are those of whole columns, beside the norm of the matrix, and all are held to
// 10 (4 + √n) ε: they add up like a random walk, over several stages.
#pragma once

#include <hyla/svd.hpp>

#include "lapack/eigen/heev.hpp"
#include "support/oracle.hpp"

namespace hyla::test {

template <typename T>
struct Eigensystem {
  Dense<Real<T>> w;
  Dense<T> z;
  Index info = 0;
};

template <typename T>
struct Svd {
  Dense<Real<T>> s;
  Dense<T> u;
  Dense<T> vt;
  Index info = 0;
};

template <typename T>
struct LeastSquares {
  /// With the rows of A's longer side.
  Dense<T> x;
  Dense<Real<T>> s;
  LstsqResult result;
};

/// LAPACKE's, in double. A and B are whole matrices, here and below.
template <typename T>
Dense<double> reference_eigenvalues(const Dense<T>& a);
template <typename T>
Dense<double> reference_eigenvalues(lapack::Pencil pencil, const Dense<T>& a, const Dense<T>& b);
template <typename T>
Dense<double> reference_singular_values(const Dense<T>& a);

/// Whether these are in order, and are the `expected` ones from `first` on, for a matrix whose
/// longer side is `n`.
template <typename R>
testing::AssertionResult match(const Dense<R>& values, const Dense<double>& expected, Index n,
                               Index first = 0);

/// Whether info is 0, w ascends, A Z = Z diag(w), and Zᴴ Z = I. Z may have only some of the
/// vectors.
template <typename T>
testing::AssertionResult diagonalises(const Eigensystem<T>& found, const Dense<T>& a);

/// The same for the ordinary problem that this one stands for. B must be well conditioned.
template <typename T>
testing::AssertionResult diagonalises(const Eigensystem<T>& found, lapack::Pencil pencil,
                                      const Dense<T>& a, const Dense<T>& b);

/// Whether info is 0, s descends to no less than 0, U and V are orthonormal, and A = U diag(s) Vᴴ.
/// If one of the two is empty, the other must make the rows or columns of A orthogonal.
template <typename T>
testing::AssertionResult decomposes(const Svd<T>& found, const Dense<T>& a);

/// Whether the rank, the singular values, X and the residual's norms are LAPACKE's, as nearly as
/// the condition of the problem allows. No singular value may be near the threshold.
template <typename T>
testing::AssertionResult fits(const LeastSquares<T>& found, const Dense<T>& a, const Dense<T>& b,
                              double rcond);

/// Q diag(values) Qᴴ, for a random unitary Q.
template <typename T>
Dense<T> with_eigenvalues(Random& random, const Dense<double>& values);

/// U diag(values) Vᴴ, for random orthonormal U and V.
template <typename T>
Dense<T> with_singular_values(Random& random, Index rows, Index cols, const Dense<double>& values);

}  // namespace hyla::test
