#pragma once

#include "core/matrix.hpp"
#include "runtime/gpu.hpp"

namespace hyla::lapack {

/// Queues the QR factorization of `a` on device memory, in LAPACK's form. There is a τ for each of
/// min(m, n) reflectors.
template <typename T>
void geqrf(runtime::Gpu& gpu, Matrix<T> a, Vector<T> tau);

}  // namespace hyla::lapack
