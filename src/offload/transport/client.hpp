// A caller's settings, and its way to the GPU.
#pragma once

#include <hyla/types.hpp>

#include <memory>
#include <string>

#include "runtime/gpu.hpp"
#include "runtime/settings.hpp"

namespace hyla::offload {

class StagingArea;

constexpr Index largest_chunk_bytes = 4 << 20;

/// Constructing one is cheap and touches no CUDA. Any number of threads may pass one client to the
/// routines on host memory at once; its own methods serve one thread at a time.
class Client {
 public:
  Offload offload = runtime::settings().offload;
  Math math = runtime::settings().math;
  DoubleMath double_math = runtime::settings().double_math;
  /// The most that crosses the bus at a time.
  Index chunk_bytes = largest_chunk_bytes;

  /// The queues for calls on device memory, set to `math`. They are opened in the caller's CUDA
  /// context on first use, and again if that has died. Use them inside a DeviceScope of their
  /// context. Throws GpuError, saying why, if there is no GPU.
  runtime::Gpu& gpu();
  /// Whether there are queues that work may be waiting in. Never starts CUDA.
  [[nodiscard]] bool is_open() const { return gpu_ != nullptr && gpu_->context.alive(); }

 private:
  friend class Lease;

  std::unique_ptr<runtime::Gpu> gpu_;
  /// Work on host memory goes through one staging area a process, which lives as long as any client
  /// that has used it.
  std::shared_ptr<StagingArea> staging_;
};

/// Frees the GPU memory that work on host memory, by any client, keeps between calls.
void free_staging_memory();

/// Starts CUDA, and says why this process has no GPU; empty if it has one.
std::string why_no_gpu();

}  // namespace hyla::offload
