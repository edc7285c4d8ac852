// The singular value decomposition on device memory.
#pragma once

#include "core/matrix.hpp"
#include "lapack/eigen/outcome.hpp"
#include "runtime/gpu.hpp"

namespace hyla::lapack {

/// A = U diag(s) Vᴴ, for an m×n matrix, with k = min(m, n) values that descend. U is m×k or m×m,
/// and `vt`, which gets Vᴴ, is k×n or n×n; either is empty if it is not wanted. A is read before
/// anything is written, so one of them may lie over it. Blocks, but may leave work queued.
template <typename T>
Outcome svd(runtime::Gpu& gpu, In<T> a, Vector<Real<T>> s, Matrix<T> u, Matrix<T> vt);

}  // namespace hyla::lapack
