// The Hermitian eigenproblem on device memory. Eigenvalues ascend. Z is square, or empty if no
// vectors are wanted. A's `uplo` triangle is read before anything is written, so Z may be A.
#pragma once

#include "core/matrix.hpp"
#include "lapack/eigen/outcome.hpp"
#include "runtime/gpu.hpp"

namespace hyla::lapack {

/// A = Z diag(w) Zᴴ. Blocks, but may leave work queued.
template <typename T>
Outcome heev(runtime::Gpu& gpu, Uplo uplo, In<T> a, Vector<Real<T>> w, Matrix<T> z);

/// The same for each member of a batch, with one `info` each: 0, or 1 if its results are NaN.
/// Members up to order 32 take no workspace, and the call does not block.
template <typename T>
void heev(runtime::Gpu& gpu, Uplo uplo, In<T> a, Vector<Real<T>> w, Matrix<T> z, int* device_info);

/// A x = λ B x, A B x = λ x or B A x = λ x, with LAPACK's numbers.
enum class Pencil { a_over_b = 1, a_times_b, b_times_a };

/// The generalised problem, given the Cholesky factor of B in its `uplo` triangle. Blocks, but may
/// leave work queued.
template <typename T>
Outcome hegv(runtime::Gpu& gpu, Pencil pencil, Uplo uplo, In<T> a, In<T> factor, Vector<Real<T>> w,
             Matrix<T> z);

}  // namespace hyla::lapack
