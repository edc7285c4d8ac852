// What the CPU's Cholesky and LU routines share with their callers.
#pragma once

#include <hyla/cholesky.hpp>

#include "core/matrix.hpp"

namespace hyla::host {

/// The 1-based position of the first zero, or 0.
template <typename T>
Index first_zero(Vector<const T> diagonal) {
  for (Index i = 0; i < diagonal.size; ++i) {
    if (diagonal[i] == 0) {
      return i + 1;
    }
  }
  return 0;
}

/// LAPACK's `work`, `swork` and, for complex numbers, `rwork`: n·nrhs, n·(n + nrhs) and n entries.
/// What is null is allocated.
template <typename T>
struct MixedWorkspace {
  T* wide = nullptr;
  Single<T>* narrow = nullptr;
  double* real = nullptr;
};

}  // namespace hyla::host
