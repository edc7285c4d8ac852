// hyla-soak: seeded random calls of every routine from many threads, in every math mode and under
// several memory caps, while another process takes and releases GPU memory. What the bridge takes
// over goes through it, and vectors and batches go through the API. With HYLA_DOUBLE_MATH=emulated,
// every product that may be emulated is, whether or not that pays.
#include <unistd.h>

#include <algorithm>
#include <array>
#include <atomic>
#include <charconv>
#include <chrono>
#include <cstdio>
#include <cstdlib>
#include <functional>
#include <map>
#include <span>
#include <thread>

#include "checked_call.hpp"
#include "companion.hpp"
#include "device_call.hpp"
#include "entries.hpp"
#include "kernels/gemm/emulated/emulated.hpp"
#include "levels.hpp"
#include "offload/transport/staging_area.hpp"
#include "offload/transport/tallying.hpp"
#include "runtime/device.hpp"
#include "runtime/error.hpp"
#include "runtime/memory.hpp"
#include "support/dense.hpp"
#include "support/slow_fp64.hpp"

namespace hyla::test {
namespace {

using Clock = std::chrono::steady_clock;
using Seconds = std::chrono::duration<double>;

constexpr const char* usage =
    "Usage: hyla-soak [--seconds 180] [--threads 16] [--largest 3000] [--seed 1]\n";
constexpr int skipped = 77;
constexpr int rounds = 4;
constexpr std::size_t mib = 1 << 20;

struct Options {
  long seconds = 180;
  long threads = 16;
  long largest = 3000;
  long seed = 1;
  long companion_of = 0;  // the process that this one keeps company
};

Options parse(int argc, char** argv) {
  Options options;
  const std::map<std::string_view, long*> names{{"--seconds", &options.seconds},
                                                {"--threads", &options.threads},
                                                {"--largest", &options.largest},
                                                {"--seed", &options.seed},
                                                {"--companion-of", &options.companion_of}};
  for (int i = 1; i < argc; i += 2) {
    const auto name = names.find(argv[i]);
    const std::string_view text = i + 1 < argc ? argv[i + 1] : "";
    if (name == names.end() ||
        std::from_chars(text.begin(), text.end(), *name->second).ptr != text.end() ||
        text.empty() || *name->second < 1) {
      throw Error(std::string(argv[i]) + " must be an option followed by a positive number\n" +
                  usage);
    }
  }
  return options;
}

void on_threads(long count, const std::function<void()>& work) {
  std::vector<std::jthread> threads(count);
  for (std::jthread& thread : threads) {
    thread = std::jthread(work);
  }
}

/// Counts the products that the bridge emulates during its life.
class EmulationCount {
 public:
  [[nodiscard]] int read() const {
    runtime::Tally tally{};
    copy(offload::Lease(bridge::client()), memory_.get(), &tally);
    return tally.emulated;
  }

 private:
  static void copy(const offload::Lease& lease, const void* from, void* to) {
    const runtime::Stream stream = (*lease).gpu.queue.stream();
    runtime::copy_bytes(stream, from, to, sizeof(runtime::Tally));
    stream.synchronize();
  }

  static runtime::Allocation zeroed_tally() {
    const offload::Lease lease(bridge::client());
    const runtime::Tally zero{};
    runtime::Allocation memory = runtime::allocate_device(sizeof zero);
    copy(lease, &zero, memory.get());
    return memory;
  }

  runtime::Allocation memory_ = zeroed_tally();
  offload::Tallying tallying_{bridge::client(), Memory::host,
                              static_cast<runtime::Tally*>(memory_.get())};
};

class Soak {
 public:
  explicit Soak(const Options& options) : options_(options) {}

  /// With the GPU to itself, each kind must run there.
  void call_each_once() {
    constexpr Index least_order = 9;  // the bridge passes some smaller calls of gecon straight on
    const Index order = std::max(ceil_div(options_.largest, 4), least_order);
    for (const Kind& kind : bridged) {
      judge(checked_call(kind, seed_of(calls_++), order, order));
      judge(calls::counts(kind).gpu > 0 ? "" : kind.name() + " did not run on the GPU");
    }
    for (const Kind& kind : on_device_) {
      judge(device_call(kind, seed_of(calls_++), order, order, Math::accurate)
                .value_or(kind.name() + " found no GPU memory"));
    }
  }

  /// The double-precision level 3 BLAS, of which gemm at least must be emulated.
  void call_emulated() {
    const Index order = std::max(ceil_div(options_.largest, 4), kernels::emulated::shallowest);
    const auto call = [&](Kind kind) {
      judge(checked_call(kind, seed_of(calls_++), order, order));
    };
    for (const Kind& kind : bridged) {
      if (is_double(kind.precision) && kind.routine == calls::Routine::gemm) {
        const EmulationCount emulated;
        call(kind);
        judge(emulated.read() == 0 ? kind.name() + " was not emulated" : "");
      } else if (is_double(kind.precision) &&
                 calls::entry(kind.routine).part == calls::Part::blas) {
        call(kind);
      }
    }
  }

  /// Goes through every math mode under every cap. However slow the calls, each routine gets one
  /// without a cap.
  void run_round() {
    const Companion companion;
    const std::size_t matrix_bytes = options_.largest * options_.largest * sizeof(double);
    const std::array<std::optional<std::size_t>, 3> caps{matrix_bytes / 2, 4 * matrix_bytes,
                                                         std::nullopt};
    const std::array modes{Math::ieee, Math::fast, Math::accurate};
    auto deadline = std::chrono::time_point<Clock, Seconds>(Clock::now());
    for (const auto& cap : caps) {
      for (const Math math : modes) {
        runtime::set_memory_cap(cap);
        bridge::client().math = math;
        deadline += Seconds(options_.seconds) / (rounds * caps.size() * modes.size());
        const std::uint64_t least_calls = cap ? 0 : calls_ + ceil_div(kinds(), modes.size());
        on_threads(options_.threads, [&] {
          do {
            call(calls_++, math);
          } while (Clock::now() < deadline || calls_ < least_calls);
        });
      }
    }
  }

  /// Prints the counters, and says whether all was right.
  [[nodiscard]] bool report() const {
    calls::Counts total;
    for (const Kind& kind : calls::every_kind) {
      const calls::Counts counts = calls::counts(kind);
      total = {total.calls + counts.calls, total.gpu + counts.gpu, total.rescued + counts.rescued};
    }
    std::printf("%lu trials of %zu kinds, %d refused for want of memory, %d wrong\n", calls_.load(),
                kinds(), refused_.load(), wrong_.load());
    std::printf("%lu calls logged, %lu on the GPU, %lu finished by the CPU\n", total.calls,
                total.gpu, total.rescued);
    return wrong_ == 0;
  }

 private:
  static constexpr std::span bridged{calls::kinds_taken_over};

  [[nodiscard]] std::size_t kinds() const { return bridged.size() + on_device_.size(); }
  [[nodiscard]] std::uint64_t seed_of(std::uint64_t number) const {
    return (static_cast<std::uint64_t>(options_.seed) << 32) + number;
  }

  void call(std::uint64_t number, Math math) {
    const std::size_t place = number % kinds();
    const bool large = (place + number / kinds()) % 4 == 0;  // for each kind in turn
    const Index smallest = large ? ceil_div(options_.largest, 4) : 1;
    if (place < bridged.size()) {
      judge(checked_call(bridged[place], seed_of(number), smallest, options_.largest));
    } else if (const auto faults = device_call(on_device_[place - bridged.size()], seed_of(number),
                                               smallest, options_.largest, math)) {
      judge(*faults);
    } else {
      ++refused_;
    }
  }

  void judge(const std::string& faults) {
    if (!faults.empty()) {
      std::printf("%s\n", faults.c_str());
      ++wrong_;
    }
  }

  Options options_;
  std::vector<Kind> on_device_ = device_kinds();
  std::atomic<std::uint64_t> calls_{0};
  std::atomic<int> refused_{0};
  std::atomic<int> wrong_{0};
};

int soak(const Options& options) {
  setenv("HYLA_OFFLOAD", "always", 1);
  if (const std::string why = offload::why_no_gpu(); !why.empty()) {
    std::printf("skipped: %s\n", why.c_str());
    return skipped;
  }
  alarm(2 * options.seconds + 600);  // a hang ends in SIGALRM
  Soak calls(options);
  calls.call_each_once();
  std::optional<SlowFp64> slow_fp64;
  if (bridge::client().double_math == DoubleMath::emulated) {
    slow_fp64.emplace();
    calls.call_emulated();
  }
  std::array<Levels, rounds> levels{};
  for (Levels& now : levels) {
    calls.run_round();
    now = measure_levels();
    std::printf("MiB held: host %zu, pinned %zu, GPU %zu\n", now[0] / mib, now[1] / mib,
                now[2] / mib);
    std::fflush(stdout);
  }
  const bool right = calls.report();
  return levelled_off(levels) && right ? EXIT_SUCCESS : EXIT_FAILURE;
}

}  // namespace
}  // namespace hyla::test

int main(int argc, char** argv) {
  using namespace hyla::test;
  try {
    const Options options = parse(argc, argv);
    return options.companion_of != 0 ? keep_company(options.companion_of) : soak(options);
  } catch (const std::exception& error) {
    std::fprintf(stderr, "hyla-soak: %s\n", error.what());
    return EXIT_FAILURE;
  }
}
