#pragma once

#include <cmath>
#include <vector>

#include "host/fortran.hpp"

namespace hyla::host {

/// Calls the library's gecon or pocon on what is stored of `factors`, with its first argument.
template <typename T>
Real<T> call_condition(calls::Routine routine, char option, Matrix<const T> factors,
                       Real<T> a_norm) {
  const Index n = factors.rows;
  if (n == 0 || !std::isfinite(a_norm)) {  // some libraries report such a norm as misuse
    return n == 0 ? 1 : std::isnan(a_norm) ? a_norm : 0;
  }
  std::vector<T> work(4 * n);
  std::vector<double> integers_or_reals(2 * n);
  Real<T> result = 0;
  fortran::Output info;
  fortran::call<T>(routine, option, n, factors.data, fortran::ld(factors), a_norm, &result,
                   work.data(), integers_or_reals.data(), &info);
  return result > 0 ? result : 0;
}

}  // namespace hyla::host
