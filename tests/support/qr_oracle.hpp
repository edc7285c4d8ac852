// What QR's results are measured against. Errors are those of whole columns, each beside its own
// norm, so that no scaling of the columns can flatter them.
#pragma once

#include "support/oracle.hpp"

namespace hyla::test {

/// The results of geqrf.
template <typename T>
struct Qr {
  Dense<T> factors;
  Dense<T> tau;

  /// With a row for each τ.
  [[nodiscard]] Dense<T> r() const;
  /// op(Q) C, by LAPACKE in double.
  [[nodiscard]] Dense<Wide<T>> q_times(Op op, const Dense<Wide<T>>& c) const;
};

/// LAPACKE's.
template <typename T>
Qr<T> reference_geqrf(const Dense<T>& a);

/// The top left corner of A, or A with `rest` added below it and to its right.
template <typename T>
Dense<T> resized(const Dense<T>& a, Index rows, Index cols, T rest = 0);

/// Whether each column is within (8 + √rows) ε of its expected norm from what is expected.
template <typename T>
testing::AssertionResult close_by_columns(const Dense<T>& got, const Dense<Wide<T>>& expected);

/// The largest columns of Qᴴ Q − I and, beside A's, of Q R − A, in units of ε.
struct QrErrors {
  double orthogonality;
  double residual;
};

template <typename T>
QrErrors errors_of(const Qr<T>& qr, const Dense<T>& a);

/// Whether both errors are within that bound, and R's diagonal is real.
template <typename T>
testing::AssertionResult factors(const Qr<T>& qr, const Dense<T>& a);

/// Whether these are LAPACKE's factors but for rounding, as they must be if A is well conditioned.
template <typename T>
testing::AssertionResult like_lapackes(const Dense<T>& factors, const Dense<T>& a);

/// Whether `q` holds the first columns of Q.
template <typename T>
testing::AssertionResult forms_q(const Dense<T>& q, const Qr<T>& qr);

/// Whether `got` is op(Q) C or C op(Q).
template <typename T>
testing::AssertionResult applies_q(const Dense<T>& got, Side side, Op op, const Qr<T>& qr,
                                   const Dense<T>& c);

/// Whether `x` starts with the least-squares or least solution of A X = B, for a well-conditioned
/// A. Any further rows must have the residual's norms.
template <typename T>
testing::AssertionResult solves_least_squares(const Dense<T>& a, const Dense<T>& x,
                                              const Dense<T>& b);

}  // namespace hyla::test
