// OpenBLAS and LAPACKE, for the oracles.
#pragma once

#include <cblas.h>

#include <complex>
#include <tuple>

#include "support/dense.hpp"

// LAPACKE takes its complex types from these two names.
#define lapack_complex_float std::complex<float>    // NOLINT(readability-identifier-naming)
#define lapack_complex_double std::complex<double>  // NOLINT(readability-identifier-naming)
#include <lapacke.h>

namespace hyla::test {

inline int narrow(Index size) {
  return static_cast<int>(size);
}

/// The one for T among a routine's s, d, c and z forms.
template <typename T, typename... Forms>
auto form_for(Forms... forms) {
  return std::get<static_cast<int>(precision_of<T>)>(std::tuple(forms...));
}

}  // namespace hyla::test
