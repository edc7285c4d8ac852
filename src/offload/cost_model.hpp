// Whether a call on host memory is faster on the GPU, transfers included.
//
// A formula gives each side's time from the machine's attributes. Every call is then timed, and
// corrects the formula for calls like it, so that a slow bus, a busy GPU or a CPU library that is
// poor at some shape all end up counted.
#pragma once

#include <array>
#include <atomic>

#include "offload/log.hpp"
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
  static constexpr double startup_seconds = 0.5;

  struct Estimate {
    double cpu_seconds;
    double gpu_seconds;
    bool use_gpu;
  };

  [[nodiscard]] Estimate estimate(const Call& call, const Machine& machine) const;
  void learn(const Call& call, const Machine& machine, bool on_gpu, double seconds);

 private:
  static constexpr int sizes = 32;
  static constexpr int shapes = 5;

  /// Measured time over the formula's, on the CPU and on the GPU; 0 until there is a measurement.
  using Corrections = std::array<std::atomic<float>, 2>;
  struct Experience {
    std::array<std::array<Corrections, shapes>, sizes> of_kind;
    Corrections overall;  // from large, square calls, for kinds not yet seen
  };
  struct Work;

  [[nodiscard]] double correction(const Work& work, bool on_gpu) const;

  std::array<Experience, std::size_t{4} * routine_count> experience_{};  // see Work::family
  /// What the GPU would have saved so far, had CUDA been started.
  std::atomic<double> forgone_seconds_{0};
};

}  // namespace hyla::offload
