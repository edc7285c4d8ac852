// Cholesky factorization on device memory.
//
// Everything here works on the lower triangle; upper is lower on a transposed view. The matrix may
// have more rows than columns: its top square becomes L₁₁ and the rest L₂₁ = A₂₁ L₁₁⁻ᴴ, which is
// one panel of a larger factorization.
#pragma once

#include <hyla/cholesky.hpp>

#include "core/matrix.hpp"
#include "runtime/gpu.hpp"

namespace hyla::lapack {

/// Factors `a`, waits, and returns LAPACK's info.
template <typename T>
Index potrf(runtime::Gpu& gpu, Matrix<T> a, const PotrfOptions& options);

/// Queues the factorization of `a`, whose first column is column `offset` of the whole matrix.
/// The first bad pivot's 1-based position in the whole goes to `*device_info`, unless that already
/// holds a failure: the caller zeroes it. Only Panel::cpu makes this block.
template <typename T>
void potrf(runtime::Gpu& gpu, Matrix<T> a, int* device_info, Index offset = 0,
           Panel panel = Panel::gpu);

/// Queues the factorization of a batch without look-ahead, one zeroed info to a matrix.
template <typename T>
void potrf_recursive(runtime::Queue& queue, Matrix<T> a, int* device_info);

}  // namespace hyla::lapack
