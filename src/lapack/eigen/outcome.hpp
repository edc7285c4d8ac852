#pragma once

#include "kernels/elementwise/elementwise.hpp"

namespace hyla::lapack {

/// How a decomposition ended. Unless it is `done`, the values and vectors are NaN.
enum class Outcome { done, not_finite, no_convergence };

/// Queues the NaN for all the results of one that has failed.
template <typename... T>
Outcome fail(runtime::Queue& queue, Outcome outcome, Matrix<T>... results) {
  (kernels::scale(queue, not_a_number<T>(), results), ...);
  return outcome;
}

}  // namespace hyla::lapack
