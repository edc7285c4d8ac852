#include "offload/cost_model.hpp"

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
/// unless the GPU is clearly better, the first few of a kind stay on the CPU and are timed there.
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

struct CostModel::Work {
  explicit Work(const Call& call)
      : is_double(call.is_double),
        family(4 * static_cast<int>(call.routine) + (call.count > 1 ? 2 : 0) +
               (is_double ? 1 : 0)) {
    const auto m = static_cast<double>(call.m);
    const auto n = static_cast<double>(call.n);
    const auto k = static_cast<double>(call.k);
    const double entry_bytes = is_double ? 8 : 4;
    const auto set = [&](double work, double inputs, double outputs, double chain) {
      flops = std::max(work, 1.0);
      bytes = std::max(inputs + 1.5 * outputs, 1.0) * entry_bytes;  // the bus is two-way
      pivots = chain;
    };
    switch (call.routine) {
      case Routine::gemm:
        set(2 * m * n * k, (m + n) * k, m * n, 0);
        break;
      case Routine::symm:
        set(2 * m * n * k, (m / 2 + n) * k, m * n, 0);
        break;
      case Routine::syrk:
        set(n * n * k, n * k, n * n / 2, 0);
        break;
      case Routine::syr2k:
        set(2 * n * n * k, 2 * n * k, n * n / 2, 0);
        break;
      case Routine::trmm:
      case Routine::trsm:
      case Routine::trtrs:
        set(m * m * n, m * m / 2, m * n, m / 2);
        bytes_per_core = entry_bytes * m * m / 2;
        break;
      case Routine::potrs:
        set(2 * m * m * n, m * m / 2, 1.5 * m * n, m);
        bytes_per_core = entry_bytes * m * m;
        break;
      case Routine::potrf:
        set(m * m * m / 3, 0, m * m / 2, m);
        break;
      case Routine::potri:
        set(2 * m * m * m / 3, 0, 2 * m * m, 2 * m);
        break;
      case Routine::posv:
      case Routine::posv_mixed:
        set(m * m * (m / 3 + 2 * n), 0, m * (m / 2 + 1.5 * n), 2 * m);
        break;
    }
    // The CPU takes members one by one, and shares out only those that are large enough.
    constexpr double least_shared_flops = 4e6;
    serial = call.count > 1 && flops < least_shared_flops;
    flops *= static_cast<double>(call.count);
    bytes *= static_cast<double>(call.count);

    constexpr int smallest_size = 16;
    size = std::clamp(std::ilogb(flops) - smallest_size, 0, sizes - 1);
    shape = std::clamp(std::ilogb(flops / bytes) * 2 / 3, 0, shapes - 1);
  }

  [[nodiscard]] double seconds(const Machine& machine, bool on_gpu) const {
    if (!on_gpu) {
      const double alone =
          std::max(flops / (core_flops() * (is_double ? 1 : 2)), bytes / core_bytes_per_second);
      return std::max(alone / (serial ? 1 : machine.cpu_threads),
                      bytes_per_core / core_bytes_per_second);
    }
    const double peak = machine.gpu == nullptr ? unseen_gpu_flops
                        : is_double            ? machine.gpu->peak_fp64()
                                               : machine.gpu->peak_fp32();
    const double computing = flops / (gpu_efficiency * peak) + pivots * seconds_per_pivot;
    const double moving = bytes / bus_bytes_per_second;
    return round_trip_seconds + std::max(computing, moving) + std::min(computing, moving) / 2;
  }

  bool is_double;
  int family;  // the routine, whether it is batched, and the precision
  bool serial = false;
  double flops = 0;
  double bytes = 0;
  double bytes_per_core = 0;  // CPU libraries share out columns, and each needs the whole triangle
  double pivots = 0;
  int size = 0;   // grows with the flops
  int shape = 0;  // grows with the flops per byte
};

double CostModel::correction(const Work& work, bool on_gpu) const {
  const Experience& known = experience_[work.family];
  const int side = on_gpu ? 1 : 0;
  const double exact = known.of_kind[work.size][work.shape][side].correction;
  const double overall = known.overall[side];
  return exact > 0 ? exact : overall > 0 ? overall : 1;
}

CostModel::Estimate CostModel::estimate(const Call& call, const Machine& machine) const {
  const Work work(call);
  const double cpu = work.seconds(machine, false) * correction(work, false);
  const double gpu = work.seconds(machine, true) * correction(work, true);
  const double gain = cpu - margin * gpu;
  if (machine.gpu != nullptr || gain <= 0) {
    const int trials = experience_[work.family].of_kind[work.size][work.shape][0].trials;
    const bool in_doubt = cpu < brief_seconds && cpu < clear_margin * gpu && trials < cpu_trials;
    return {cpu, gpu, gain > 0 && !in_doubt};
  }
  // A program that has made many calls worth moving will probably make more.
  return {cpu, gpu + startup_seconds, gain + forgone_seconds_ / 2 > startup_seconds};
}

void CostModel::learn(const Call& call, const Machine& machine, bool on_gpu, double seconds) {
  const Work work(call);
  Experience& known = experience_[work.family];
  auto& sides = known.of_kind[work.size][work.shape];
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
