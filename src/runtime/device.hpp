// Finding the process's GPU, and what it can do.
#pragma once

#include <cstddef>
#include <string>

namespace hyla::runtime {

struct Device {
  int index = 0;
  std::string name;
  int arch = 0;  // compute capability, as in 90 for Hopper
  int multiprocessors = 0;
  int warps_per_multiprocessor = 0;
  std::size_t shared_per_block = 0;  // the most a kernel can ask for
  std::size_t l2_bytes = 0;
  std::size_t memory_bytes = 0;
  double clock_hz = 0;
  double memory_bytes_per_second = 0;
  int fp32_per_fp64 = 0;  // ratio of the FMA rates: 2 on data-centre GPUs, 32 or 64 on the others

  [[nodiscard]] bool has_fp64_tensor_cores() const { return arch >= 80 && fp32_per_fp64 <= 2; }

  // Theoretical peaks, in flop/s.
  [[nodiscard]] double peak_fp32() const;
  [[nodiscard]] double peak_fp64() const;  // on the tensor cores, where there are some
  [[nodiscard]] double peak_bf16() const;  // dense, accumulating in FP32; 0 before sm_80
};

/// Starts CUDA on first use and returns the GPU that the settings choose. Throws GpuError, saying
/// why, if there is none.
const Device& device();

/// Whether `device()` has been called, and so has paid for CUDA's start-up. Touches nothing.
bool cuda_started();

/// True in a child forked after CUDA started, where no CUDA call may be made.
bool forked();

/// Makes a device current on this thread for a scope. Throws GpuError in a forked child.
class DeviceScope {
 public:
  explicit DeviceScope(const Device& device);
  ~DeviceScope();
  DeviceScope(const DeviceScope&) = delete;
  DeviceScope& operator=(const DeviceScope&) = delete;

 private:
  int restore_ = -1;
};

}  // namespace hyla::runtime
