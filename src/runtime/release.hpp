#pragma once

#include <cuda_runtime.h>

#include "runtime/device.hpp"

namespace hyla::runtime {

/// The deleter of every CUDA object. A forked child must leave its parent's objects alone, and a
/// failure here (a lost GPU, or a runtime that is shutting down) leaves nothing to act on.
template <auto Destroy, typename Object>
void release(Object* object) {
  if (!forked() && Destroy(object) != cudaSuccess) {
    static_cast<void>(cudaGetLastError());
  }
}

}  // namespace hyla::runtime
