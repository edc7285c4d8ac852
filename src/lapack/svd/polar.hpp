#pragma once

#include "core/matrix.hpp"
#include "runtime/gpu.hpp"

namespace hyla::lapack {

/// Replaces a square X, whose largest entries are near 1, by the P of X = P H, where H is Hermitian
/// and not negative. Returns a lower bound on 1 / cond(X). If that is 0, P may not be unitary, but
/// falls short only in directions where X is lost in its own rounding errors. It is quickest on a
/// row-major X. Blocks.
template <typename T>
double polar_factor(runtime::Gpu& gpu, Matrix<T> x);

}  // namespace hyla::lapack
