#pragma once

#include "kernels/eigen/chase.hpp"

namespace hyla::lapack {

/// Divide and conquer, for a matrix whose largest entries are near 1. Its eigenvalues replace
/// `t.d`, and its vectors go to the column-major Z. Returns whether it converged. Blocks.
template <typename R>
bool divide_and_conquer(runtime::Queue& queue, kernels::Tridiagonal<R> t, Matrix<R> z);

}  // namespace hyla::lapack
