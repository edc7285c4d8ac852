// Launches whose threads are simply numbered, from one block of `Threads` into the next.
#pragma once

#include "core/matrix.hpp"
#include "runtime/launch.cuh"

namespace hyla::kernels {

template <int Threads>
struct FlatGrid {
  /// At least `count` threads.
  static runtime::Launch of(Index count) {
    return {.grid = static_cast<unsigned>(ceil_div(count, Threads)), .block = Threads};
  }

  __device__ static Index thread() { return Index{blockIdx.x} * Threads + threadIdx.x; }
};

}  // namespace hyla::kernels
