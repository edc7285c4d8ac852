#pragma once

#include "core/matrix.hpp"
#include "runtime/queue.hpp"

namespace hyla::kernels {

/// y = alpha A x + beta y, reading each entry of the `uplo` triangle once. A is not empty.
template <typename T>
void symv(runtime::Queue& queue, Symmetry symmetry, Uplo uplo, T alpha, In<T> a, VectorIn<T> x,
          T beta, Vector<T> y);

}  // namespace hyla::kernels
