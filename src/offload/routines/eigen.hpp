// Hermitian eigenproblems on host memory, on the terms of lu.hpp. Z is empty if no vectors are
// wanted, and may lie over A, which is not written otherwise. An info of 1 comes with NaN results.
// If the GPU's iteration fails, the CPU takes over.
#pragma once

#include <variant>

#include "calls/catalogue.hpp"
#include "core/matrix.hpp"
#include "lapack/eigen/heev.hpp"
#include "offload/transport/client.hpp"

namespace hyla::offload {

/// `driver` is Routine::heev or Routine::heevd, by which the call is weighed and logged.
template <typename T>
Index heev(Client& client, calls::Routine driver, Uplo uplo, In<T> a, Vector<Real<T>> w,
           Matrix<T> z);

/// Positions in the ascending spectrum, from 0.
struct IndexRange {
  Index first;
  Index count;
};

struct ValueRange {
  double above;
  double up_to;
};

using Selection = std::variant<IndexRange, ValueRange>;

struct Selected {
  Index info = 0;
  /// No NaN is in a ValueRange.
  Index count = 0;
};

/// Writes the selected values to the front of `w`, which has A's order, and their vectors to the
/// first columns of Z. Z has a column for each that may be selected; the rest stay untouched.
template <typename T>
Selected heevr(Client& client, Uplo uplo, In<T> a, Selection selection, Vector<Real<T>> w,
               Matrix<T> z);

/// B gets its Cholesky factor. If that fails at pivot i, the result is n + i, and nothing else is
/// written.
template <typename T>
Index hegv(Client& client, lapack::Pencil pencil, Uplo uplo, In<T> a, Matrix<T> b,
           Vector<Real<T>> w, Matrix<T> z);

}  // namespace hyla::offload
