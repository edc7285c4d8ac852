// Whether a call on host memory is faster on the GPU, transfers included.
//
// A formula gives each side's time from the machine's attributes. Every call is then timed, and
// corrects the formula for calls like it, so that a slow bus, a busy GPU or a CPU library that is
// poor at some shape all end up counted.
#pragma once

#include <array>
#include <atomic>

#include "calls/request.hpp"
#include "runtime/device.hpp"

namespace hyla::offload {

struct Machine {
  int cpu_threads = 1;
  const runtime::Device* gpu = nullptr;  // null until CUDA has started
};

/// Any number of threads may use one at once; an update that is lost in a race does no harm.
class CostModel {
 public:
  /// Starting CUDA, loading kernels and pinning the staging buffers.
  static constexpr double startup_seconds = 0.4;

  struct Estimate {
    double cpu_seconds;
    double gpu_seconds;
    bool use_gpu;
  };

  [[nodiscard]] Estimate estimate(const calls::Request& request, const Machine& machine) const;
  void learn(const calls::Request& request, const Machine& machine, bool on_gpu, double seconds);

 private:
  static constexpr int sizes = 32;
  static constexpr int shapes = 5;

  /// Ratios of the real time to the formula's; 0 until there is a measurement.
  struct Record {
    std::atomic<double> correction;
    std::atomic<double> latest;
    std::atomic<int> trials;  // counted only as far as it matters
  };
  /// Each pair is for the CPU and the GPU.
  struct Experience {
    std::array<std::array<std::array<Record, 2>, shapes>, sizes> of_class;
    /// From large, square calls, for classes not yet seen.
    std::array<std::atomic<double>, 2> overall;
  };
  struct Work;

  [[nodiscard]] double correction(const Work& work, bool on_gpu) const;

  std::array<Experience, 2 * calls::Kind::slots> experience_{};  // see Work::family
  /// What the GPU would have saved so far, had CUDA been started.
  std::atomic<double> forgone_seconds_{0};
};

}  // namespace hyla::offload
