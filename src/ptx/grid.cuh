// Programmatic dependent launch, for kernels started with Launch::early.
#pragma once

#include <cuda_runtime.h>

namespace hyla::ptx {

/// Returns once the stream's earlier kernels have finished and their writes are visible.
__device__ __forceinline__ void wait_for_earlier_kernels() {
#if __CUDA_ARCH__ >= 900
  asm volatile("griddepcontrol.wait;" ::: "memory");
#endif
}

/// Once every block has called this, the next kernel's blocks may take their places and wait.
__device__ __forceinline__ void admit_next_kernel() {
#if __CUDA_ARCH__ >= 900
  asm volatile("griddepcontrol.launch_dependents;");
#endif
}

}  // namespace hyla::ptx
