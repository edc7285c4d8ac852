// The host library's iterations must never see NaN or Inf: some then run on for good, and others
// call `xerbla_`.
#pragma once

#include <cmath>

#include "arguments.hpp"
#include "host/finite.hpp"

namespace hyla::bridge {

/// At order 2 the host library is so quick that a loop here would add a tenth to its time.
template <typename T>
bool is_finite_hermitian(Uplo uplo, Matrix<T> a) {
  if (a.rows != 2) {
    return host::all_finite(a, fill_of(uplo));
  }
  const T corner = uplo == Uplo::lower ? a(1, 0) : a(0, 1);
  return std::isfinite(real_part(a(0, 0))) && std::isfinite(real_part(a(1, 1))) &&
         std::isfinite(real_part(corner)) && std::isfinite(imaginary_part(corner));
}

/// Unless the input is `finite`, answers a call with NaN for its values and a `failure`, and says
/// so.
template <typename R>
bool refuse_unless(bool finite, Vector<R> values, IntegerAt info, Index failure = 1) {
  if (!finite) {
    host::give_up(as_column(values));
    info.set(failure);
  }
  return !finite;
}

}  // namespace hyla::bridge
