// The harness's own kernels. They share no code with the routines that they feed and verify.
#pragma once

#include "core/matrix.hpp"
#include "harness/pattern.hpp"
#include "runtime/queue.hpp"

namespace hyla::bench {

/// The part of a stored matrix that counts.
enum class Part { all, lower, upper, strictly_lower, strictly_upper };

/// The first column that counts in a row, and the one past the last.
HYLA_ANYWHERE constexpr Index first_column(Part part, Index row) {
  if (part == Part::strictly_upper) {
    return row + 1;
  }
  return part == Part::upper ? row : 0;
}

HYLA_ANYWHERE constexpr Index end_column(Part part, Index row, Index cols) {
  if (part == Part::strictly_lower) {
    return row;
  }
  return part == Part::lower ? row + 1 : cols;
}

/// Whether a column's entries lie closer together than a row's.
template <typename T>
HYLA_ANYWHERE bool runs_down(const Matrix<T>& a) {
  return a.row_step <= a.col_step;
}

/// A double-double: the unevaluated sum of a value and its rounding error.
struct Wide {
  double high = 0;
  double low = 0;
};

template <typename T>
void fill_on_device(runtime::Queue& queue, Matrix<T> a, const Pattern& pattern);

/// y = A x, with the entries outside `part` as zeros.
template <typename T>
void multiply_on_device(runtime::Queue& queue, Matrix<const T> a, Part part, const Wide* x,
                        Wide* y);

/// The bandwidth ceilings stream whole tiles of this many floats.
constexpr Index stream_tile = 4096;

/// Reads `tiles` tiles. The entries of `sums`, `stream_sums` of them, add up to the total.
void stream_read(runtime::Queue& queue, const float* from, Index tiles, float* sums);
Index stream_sums(const runtime::Device& device);

void stream_copy(runtime::Queue& queue, const float* from, Index tiles, float* to);

}  // namespace hyla::bench
