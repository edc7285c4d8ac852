#include "offload/policy/cost_model.hpp"

#include <algorithm>
#include <cmath>

namespace hyla::offload {
namespace {

constexpr double bus_bytes_per_second = 40e9;
constexpr double core_bytes_per_second = 10e9;
constexpr double round_trip_seconds = 80e-6;
constexpr double seconds_per_pivot = 0.6e-6;  // that the GPU spends on work that cannot be shared
constexpr double unseen_gpu_flops = 10e12;
constexpr double gpu_efficiency = 0.75;
/// The GPU must promise this much of a gain: a wrong move to it makes hyla slower than its absence.
constexpr double margin = 1.2;
/// A brief call's time on the CPU hangs on caches and threads, and the formula can be far out. So
/// unless the GPU is clearly better, the first few of a class stay on the CPU and are timed there.
constexpr double brief_seconds = 10e-3;
constexpr double clear_margin = 3;
constexpr int cpu_trials = 3;

/// What one core sustains in dgemm.
double core_flops() {
#ifdef __x86_64__
  if (__builtin_cpu_supports("avx512f")) {
    return 45e9;
  }
  if (__builtin_cpu_supports("avx2")) {
    return 35e9;
  }
#endif
  return 20e9;
}

/// Moves a correction towards a measurement. Times are often too long, because of a first use or
/// another process, and never too short, so a steep rise needs the previous measurement to agree.
double adjusted(double assumed, double measured, double previous) {
  constexpr double steepest_rise = 1.5;
  return measured > assumed ? std::min(measured, std::max(steepest_rise * assumed, previous))
                            : (assumed + 3 * measured) / 4;
}

}  // namespace

using calls::Request;

struct CostModel::Work {
  explicit Work(const Request& request)
      : in_fp64(is_double(request.kind.precision)),
        family(2 * request.kind.index() + (request.count > 1 ? 1 : 0)) {
    const calls::Cost cost =
        entry(request.kind.routine)
            .cost(static_cast<double>(request.m), static_cast<double>(request.n),
                  static_cast<double>(request.k));
    const auto entry_bytes = static_cast<double>(scalar_bytes(request.kind.precision));
    flops = std::max(cost.flops * real_products(request.kind.precision), 1.0);
    bytes = std::max(cost.inputs + 1.5 * cost.outputs, 1.0) * entry_bytes;  // the bus is two-way
    bytes_per_core = cost.inputs_per_core * entry_bytes;
    pivots = cost.pivots;
    const auto count = static_cast<double>(request.count);
    cpu_flops = std::max(cost.cpu_flops * real_products(request.kind.precision), 1.0) * count;
    cpu_serial_seconds = cost.cpu_serial_seconds * count;

    // The CPU takes members one by one, and shares out only those that are large enough.
    constexpr double least_shared_flops = 4e6;
    serial = request.count > 1 && flops < least_shared_flops;
    flops *= count;
    bytes *= count;

    constexpr int smallest_size = 16;
    size = std::clamp(std::ilogb(flops) - smallest_size, 0, sizes - 1);
    shape = std::clamp(std::ilogb(flops / bytes) * 2 / 3, 0, shapes - 1);
  }

  [[nodiscard]] double seconds(const Machine& machine, bool on_gpu) const {
    if (!on_gpu) {
      const double alone =
          std::max(cpu_flops / (core_flops() * (in_fp64 ? 1 : 2)), bytes / core_bytes_per_second);
      return cpu_serial_seconds + std::max(alone / (serial ? 1 : machine.cpu_threads),
                                           bytes_per_core / core_bytes_per_second);
    }
    const double peak = machine.gpu == nullptr ? unseen_gpu_flops
                        : in_fp64              ? machine.gpu->peak_fp64()
                                               : machine.gpu->peak_fp32();
    const double computing = flops / (gpu_efficiency * peak) + pivots * seconds_per_pivot;
    const double moving = bytes / bus_bytes_per_second;
    return round_trip_seconds + std::max(computing, moving) + std::min(computing, moving) / 2;
  }

  bool in_fp64;
  std::size_t family;  // the kind, and whether it is batched
  bool serial = false;
  double flops = 0;
  double bytes = 0;
  double bytes_per_core = 0;
  double pivots = 0;
  double cpu_flops = 0;
  double cpu_serial_seconds = 0;
  int size = 0;   // grows with the flops
  int shape = 0;  // grows with the flops per byte
};

double CostModel::correction(const Work& work, bool on_gpu) const {
  const Experience& known = experience_[work.family];
  const int side = on_gpu ? 1 : 0;
  const double exact = known.of_class[work.size][work.shape][side].correction;
  const double overall = known.overall[side];
  return exact > 0 ? exact : overall > 0 ? overall : 1;
}

CostModel::Estimate CostModel::estimate(const Request& request, const Machine& machine) const {
  const Work work(request);
  const double cpu = work.seconds(machine, false) * correction(work, false);
  const double gpu = work.seconds(machine, true) * correction(work, true);
  const double gain = cpu - margin * gpu;
  if (machine.gpu != nullptr || gain <= 0) {
    const int trials = experience_[work.family].of_class[work.size][work.shape][0].trials;
    const bool in_doubt = cpu < brief_seconds && cpu < clear_margin * gpu && trials < cpu_trials;
    return {cpu, gpu, gain > 0 && !in_doubt};
  }
  // A program that has made many calls worth moving will probably make more.
  return {cpu, gpu + startup_seconds, gain + forgone_seconds_ / 2 > startup_seconds};
}

void CostModel::learn(const Request& request, const Machine& machine, bool on_gpu, double seconds) {
  const Work work(request);
  Experience& known = experience_[work.family];
  auto& sides = known.of_class[work.size][work.shape];
  const int side = on_gpu ? 1 : 0;
  const double measured = seconds / work.seconds(machine, on_gpu);
  if (sides[side].trials < cpu_trials) {
    ++sides[side].trials;
  }
  // Nothing beats the formula by this much but a factorization that stops at an early bad pivot.
  constexpr double too_good = 0.15;
  if (measured < too_good) {
    return;
  }
  const double updated =
      adjusted(correction(work, on_gpu), measured, sides[side].latest.exchange(measured));
  sides[side].correction = updated;
  if (work.shape == shapes - 1) {
    known.overall[side] = updated;
  }

  // Bad news about the other side fades, so that it is tried again once in a long while.
  constexpr double fading = 0.997;
  if (const double other = correction(work, !on_gpu); other > 1) {
    sides[1 - side].correction = other * fading;
  }

  if (machine.gpu == nullptr) {
    const double likely = std::min(seconds, work.seconds(machine, false) * correction(work, false));
    const double saving = likely - margin * work.seconds(machine, true);
    if (saving > 0) {
      forgone_seconds_ += saving;
    }
  }
}

}  // namespace hyla::offload
