// The mixed-precision solve of LAPACK's dsposv and zcposv, on device memory.
#pragma once

#include <hyla/cholesky.hpp>

#include "core/matrix.hpp"
#include "runtime/gpu.hpp"

namespace hyla::lapack {

/// X = A⁻¹ B, for a T of double precision. A is overwritten, by its factor, only if the result's
/// `iterations` is negative. Blocks.
template <typename T>
MixedResult posv_mixed(runtime::Gpu& gpu, Uplo uplo, Matrix<T> a, In<T> b, Matrix<T> x);

}  // namespace hyla::lapack
