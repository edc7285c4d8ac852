// The host library's iterations must never see NaN or Inf: some then run on for good, and others
// call `xerbla_`.
#pragma once

#include "arguments.hpp"
#include "host/finite.hpp"

namespace hyla::bridge {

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
