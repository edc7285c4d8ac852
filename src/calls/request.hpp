#pragma once

#include "calls/kind.hpp"
#include "core/matrix.hpp"

namespace hyla::calls {

/// One call, as the log and the cost model see it. The output is m×n; k is the inner dimension, or
/// the order of a triangular or symmetric input. A routine with a side works from the left, so for
/// a call from the right these are the dimensions of the transposed problem.
struct Request {
  Kind kind;
  Index m;
  Index n;
  Index k;
  Index count = 1;  // of a batch's members
};

/// A Hermitian routine or its symmetric namesake, whichever serves this symmetry of T.
template <typename T>
constexpr Routine routine_for(Symmetry symmetry, Routine hermitian) {
  return is_hermitian<T>(symmetry) ? hermitian : symmetric_form(hermitian);
}

/// `output` is the very view that goes down to the routine, so that all layers see one shape.
template <typename T>
constexpr Request request(Routine routine, Matrix<T> output, Index k) {
  return {{routine, precision_of<T>}, output.rows, output.cols, k, output.count};
}

}  // namespace hyla::calls
