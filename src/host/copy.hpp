#pragma once

#include "core/matrix.hpp"

namespace hyla::host {

/// Copies between two matrices of one shape and any layouts, on the calling thread. A conjugated
/// one is read as such.
template <typename T>
void copy(In<T> from, Matrix<T> to);

}  // namespace hyla::host
