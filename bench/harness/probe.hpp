// Verification in O(n²), with none of hyla's arithmetic.
//
// For a random vector x, ‖(C − A B) x‖ / ‖A B x‖ estimates ‖C − A B‖ / ‖A B‖ in the Frobenius norm,
// and every entry of C takes part. Products are summed beyond double precision, so that they can
// measure the error of a double routine.
#pragma once

#include <vector>

#include "harness/kernels.hpp"
#include "harness/operands.hpp"

namespace hyla::bench {

using Probe = std::vector<long double>;

Probe random_probe(Index size);

/// ‖found − expected‖ / ‖expected‖
double relative_error(const Probe& found, const Probe& expected);
double norm(const Probe& x);
Probe operator+(Probe x, const Probe& y);
Probe operator-(Probe x, const Probe& y);

template <typename T>
Probe times(Bench& bench, Memory memory, Matrix<const T> a, Part part, const Probe& x);

/// A x, with the entries outside `part` as zeros.
template <typename T, Memory M>
Probe times(Bench& bench, MatrixView<T, M> a, const Probe& x, Part part = Part::all) {
  return times<std::remove_const_t<T>>(bench, M, matrix_of(a), part, x);
}

/// A x, for the symmetric matrix whose lower triangle is given.
template <typename T, Memory M>
Probe symmetric_times(Bench& bench, MatrixView<T, M> a, const Probe& x) {
  return times(bench, a, x, Part::lower) + times(bench, transposed(a), x, Part::strictly_upper);
}

/// L Lᵀ x, for the Cholesky factor in the lower triangle.
template <typename T, Memory M>
Probe factored_times(Bench& bench, MatrixView<T, M> l, const Probe& x) {
  return times(bench, l, times(bench, transposed(l), x, Part::upper), Part::lower);
}

/// A vector in device memory, as a probe.
template <typename T>
Probe probe_of(Bench& bench, const T* values, Index size) {
  const std::vector<T> copy = download(bench, values, size);
  return {copy.begin(), copy.end()};
}

}  // namespace hyla::bench
