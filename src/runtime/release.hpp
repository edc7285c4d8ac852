#pragma once

#include <cuda_runtime.h>

#include "runtime/device.hpp"

namespace hyla::runtime {

/// Makes a call that CUDA refuses while any stream is being captured, although it is safe here: the
/// memory or handle concerned is no part of the graph.
template <typename Call>
cudaError_t outside_capture(Call call) {
  cudaStreamCaptureMode mode = cudaStreamCaptureModeRelaxed;
  const bool relaxed = cudaThreadExchangeStreamCaptureMode(&mode) == cudaSuccess;
  const cudaError_t status = call();  // even on a lost GPU, where a handle must still be given up
  if (relaxed) {
    static_cast<void>(cudaThreadExchangeStreamCaptureMode(&mode));
  }
  return status;
}

/// The deleter of every CUDA object. A forked child must leave its parent's objects alone, and a
/// failure here (a lost GPU, or a runtime that is shutting down) leaves nothing to act on.
template <auto Destroy, typename Object>
void release(Object* object) {
  if (!forked() && outside_capture([object] { return Destroy(object); }) != cudaSuccess) {
    static_cast<void>(cudaGetLastError());
  }
}

}  // namespace hyla::runtime
