#pragma once

#include "core/matrix.hpp"
#include "runtime/queue.hpp"

namespace hyla::kernels {

/// B = A⁻¹ B by substitution, for a B of few columns that is not empty, or a batch of such.
template <typename T>
void trsv(runtime::Queue& queue, Uplo uplo, Diag diag, In<T> a, Matrix<T> b);

}  // namespace hyla::kernels
