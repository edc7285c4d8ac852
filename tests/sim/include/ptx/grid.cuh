// Simulated kernels never overlap.
#pragma once

#include <cuda_runtime.h>

namespace hyla::ptx {

inline void wait_for_earlier_kernels() {}
inline void admit_next_kernel() {}

}  // namespace hyla::ptx
