#pragma once

#include "kernels/gemm/gemm.hpp"
#include "runtime/launch.cuh"

namespace hyla::kernels {

/// A GemmVariant's `resources`.
template <auto Kernel, int Threads, std::size_t SharedBytes>
KernelResources resources_of(const runtime::Device& device) {
  return {runtime::prepare<Kernel>(device).numRegs, SharedBytes,
          runtime::occupancy<Kernel>(device, Threads, SharedBytes)};
}

}  // namespace hyla::kernels
