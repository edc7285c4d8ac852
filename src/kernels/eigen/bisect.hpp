#pragma once

#include "kernels/eigen/chase.hpp"

namespace hyla::kernels {

/// The eigenvalues, ascending, of a matrix whose entries are far from overflow.
template <typename R>
void bisect(runtime::Queue& queue, Tridiagonal<R> t, Vector<R> w);

}  // namespace hyla::kernels
