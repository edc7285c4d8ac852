// Storing LAPACK's results. A routine of offload/ may hand the whole call to the host library, as
// the program made it. It then returns zeros, and what the library has stored must stand.
#pragma once

#include <cmath>
#include <hyla/cholesky.hpp>

#include "description.hpp"
#include "offload/transport/client.hpp"

namespace hyla::bridge {

inline void store_nonzero(IntegerAt result, Index value) {
  if (value != 0) {
    result.set(value);
  }
}

template <typename Factor>
void store_info(IntegerAt info, Factor factor) {
  info.set(0);
  store_nonzero(info, factor());
}

inline void store(MixedResult result, IntegerAt iterations, IntegerAt info) {
  iterations.set(result.iterations);
  info.set(result.info);
}

/// gecon or pocon. Releases of LAPACK disagree about a norm that is NaN or infinite, and one that
/// is zero leaves nothing to do, so the host library has them all.
template <Routine R, typename T, typename Estimate>
auto describe_condition(bool valid, Index n, Real<T> a_norm, Real<T>* rcond, IntegerAt info,
                        Estimate estimate) {
  const bool small = is_small_call<R, T>(n, n, n) || !std::isfinite(a_norm) || a_norm == 0;
  return Description{valid && !std::isless(a_norm, Real<T>{0}), small,
                     [=](offload::Client& client) {
                       info.set(0);
                       *rcond = 0;
                       if (const Real<T> result = estimate(client); result != 0) {
                         *rcond = result;
                       }
                     }};
}

}  // namespace hyla::bridge
