#pragma once

#include "core/matrix.hpp"
#include "runtime/queue.hpp"

namespace hyla::lapack {

/// A = Q B Qᴴ, for a Hermitian A with both its triangles stored, whose order is a multiple of the
/// bandwidth. B goes to a zeroed `band`. Below A's first `bandwidth` rows, Q is left as by geqrf.
template <typename T>
void reduce_to_band(runtime::Queue& queue, Matrix<T> a, Vector<T> tau, Matrix<T> band);

}  // namespace hyla::lapack
