#pragma once

#include "core/matrix.hpp"
#include "runtime/gpu.hpp"

namespace hyla::lapack {

/// X = A⁻¹ B on device memory, like dsgesv and zcgesv. A is overwritten, by its factors, only if
/// the result's `iterations` is negative. Blocks.
template <typename T>
MixedResult gesv_mixed(runtime::Gpu& gpu, Matrix<T> a, int* pivots, In<T> b, Matrix<T> x);

}  // namespace hyla::lapack
