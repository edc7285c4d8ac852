#pragma once

#include "core/matrix.hpp"
#include "runtime/gpu.hpp"

namespace hyla::lapack {

/// Least squares, or the least solution, with A or, for any other `op`, with Aᴴ, on device memory.
/// B has max(m, n) rows. Returns LAPACK's info, and queues the solve only if that is 0.
template <typename T>
Index gels(runtime::Gpu& gpu, Op op, Matrix<T> a, Matrix<T> b);

}  // namespace hyla::lapack
