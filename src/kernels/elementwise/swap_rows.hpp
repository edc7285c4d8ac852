#pragma once

#include "core/matrix.hpp"
#include "runtime/queue.hpp"

namespace hyla::kernels {

/// Forwards makes P A of A, and backwards undoes that.
enum class Direction { forwards, backwards };

/// Exchanges row `first` + i of each member with the row that its i-th pivot names, counted from 1,
/// for one i after another. A pivot that names no row of A exchanges nothing.
template <typename T>
void swap_rows(runtime::Queue& queue, Matrix<T> a, Vector<const int> pivots, Index first = 0,
               Direction direction = Direction::forwards);

}  // namespace hyla::kernels
