// The one way to start a kernel.
#pragma once

#include <cuda_runtime.h>

#include <array>
#include <cstddef>

#include "runtime/error.hpp"
#include "runtime/queue.hpp"

namespace hyla::runtime {

struct Launch {
  dim3 grid;
  dim3 block;
  std::size_t shared_bytes = 0;
  /// The kernel calls ptx::wait_for_earlier_kernels() before it touches global memory, so it may
  /// be scheduled while the kernel before it drains.
  bool early = false;
  unsigned cluster = 1;
  /// The blocks wait for one another, so none starts until there is room for all, whatever other
  /// streams hold. There may be at most resident_blocks() of them. Such a launch can be captured
  /// in a graph. It is never early: it would take its whole room only to wait in it.
  bool together = false;
};

namespace detail {

// The templates below are compiled for every kernel, so they leave their work to these.

struct LoadedKernel;

LoadedKernel& load(const void* kernel);
bool loads(const void* kernel);
const cudaFuncAttributes& prepare(LoadedKernel& kernel, const Device& device);
int occupancy(LoadedKernel& kernel, const Device& device, int threads, std::size_t shared_bytes);

using LaunchAttributes = std::array<cudaLaunchAttribute, 2>;
/// Prepares the kernel, and puts a launch in CUDA's terms. The result points into `attributes`.
cudaLaunchConfig_t configure(LoadedKernel& kernel, const Queue& queue, const Launch& shape,
                             LaunchAttributes& attributes);

template <auto Kernel>
LoadedKernel& loaded() {
  static LoadedKernel& kernel = load(reinterpret_cast<const void*>(Kernel));
  return kernel;
}

}  // namespace detail

/// Loads the kernel and lets it ask for all the shared memory there is, which each CUDA context
/// must be told.
template <auto Kernel>
const cudaFuncAttributes& prepare(const Device& device) {
  return detail::prepare(detail::loaded<Kernel>(), device);
}

/// Whether the GPU has code for the kernel. One built for sm_90a alone has none even on Hopper,
/// when the driver is told to use only PTX.
template <auto Kernel>
bool loads() {
  static const bool found = detail::loads(reinterpret_cast<const void*>(Kernel));
  return found;
}

/// How many blocks of the kernel one multiprocessor holds.
template <auto Kernel>
int occupancy(const Device& device, int threads, std::size_t shared_bytes) {
  return detail::occupancy(detail::loaded<Kernel>(), device, threads, shared_bytes);
}

/// How many blocks of the kernel the whole GPU holds.
template <auto Kernel>
int resident_blocks(const Device& device, int threads, std::size_t shared_bytes) {
  return device.multiprocessors * occupancy<Kernel>(device, threads, shared_bytes);
}

template <auto Kernel, typename... Arguments>
void launch(const Queue& queue, const Launch& shape, const Arguments&... arguments) {
  detail::LaunchAttributes attributes{};
  const cudaLaunchConfig_t config =
      detail::configure(detail::loaded<Kernel>(), queue, shape, attributes);
  check(cudaLaunchKernelEx(&config, Kernel, arguments...), "launching a kernel");
}

}  // namespace hyla::runtime
