// Condition estimates, from triangular factors in device memory.
#pragma once

#include "core/matrix.hpp"
#include "runtime/queue.hpp"

namespace hyla::lapack {

/// A = L U, but for row exchanges, which change no norm of its inverse.
template <typename T>
struct Factors {
  Matrix<const T> l;
  Diag l_diagonal;
  Matrix<const T> u;
};

/// An estimate of 1 / (‖A‖ ‖A⁻¹‖), which is 0 if A is singular to the range of T. Blocks.
template <typename T>
Real<T> reciprocal_condition(runtime::Queue& queue, const Factors<T>& factors, Norm norm,
                             Real<T> a_norm);

}  // namespace hyla::lapack
