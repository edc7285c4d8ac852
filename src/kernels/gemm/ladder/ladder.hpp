// The sgemm ladder: kernels that each add one idea to the one before, for people to read and time.
#pragma once

#include <hyla/blas.hpp>

#include "core/matrix.hpp"
#include "runtime/queue.hpp"

namespace hyla::kernels {

/// C = alpha A B + beta C on single matrices, by one of the rungs from `naive` to `prefetched`.
void gemm_ladder(runtime::Queue& queue, GemmKernel rung, float alpha, Matrix<const float> a,
                 Matrix<const float> b, float beta, Matrix<float> c);

}  // namespace hyla::kernels
