// hyla-soak: seeded random calls through the bridge from many threads, in every math mode and under
// several memory caps, while another process takes and releases GPU memory.
#include <malloc.h>
#include <spawn.h>
#include <sys/wait.h>
#include <unistd.h>

#include <algorithm>
#include <array>
#include <atomic>
#include <charconv>
#include <chrono>
#include <csignal>
#include <cstdio>
#include <cstdlib>
#include <fstream>
#include <map>
#include <thread>

#include "checked_call.hpp"
#include "entries.hpp"
#include "runtime/device.hpp"
#include "runtime/error.hpp"
#include "runtime/memory.hpp"
#include "support/dense.hpp"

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

/// Takes nearly all free GPU memory and gives it back, over and over, until told to stop.
int keep_company(const Options& options) {
  const runtime::DeviceScope scope(runtime::device());
  Random random(options.seed);
  const auto pause = [&] { std::this_thread::sleep_for(Seconds(random.uniform(0.02, 0.3))); };
  while (getppid() == options.companion_of) {
    const std::size_t free = runtime::memory_available();
    const auto spared = random.pick<std::size_t>({4 * mib, 32 * mib, 256 * mib});
    try {
      const auto held = runtime::allocate_device(free > spared ? free - spared : 1);
      pause();
    } catch (const runtime::OutOfMemory&) {
      std::this_thread::yield();  // the soak was quicker
    }
    pause();
  }
  return EXIT_SUCCESS;
}

class Companion {
 public:
  Companion() {
    std::array<std::string, 3> words{"hyla-soak", "--companion-of", std::to_string(getpid())};
    const std::array<char*, 4> argv{words[0].data(), words[1].data(), words[2].data(), nullptr};
    if (posix_spawn(&pid_, "/proc/self/exe", nullptr, nullptr, argv.data(), environ) != 0) {
      throw Error("cannot start the companion process");
    }
  }
  ~Companion() {
    kill(pid_, SIGTERM);
    waitpid(pid_, nullptr, 0);
  }
  Companion(const Companion&) = delete;
  Companion& operator=(const Companion&) = delete;

 private:
  pid_t pid_ = 0;
};

std::size_t status_bytes(std::string_view field) {
  std::ifstream status("/proc/self/status");
  std::string word;
  while (status >> word && word != field) {
  }
  std::size_t kib = 0;
  status >> kib;
  return kib << 10;
}

constexpr std::array level_names{"host", "pinned", "GPU"};
using Levels = std::array<std::size_t, level_names.size()>;

/// Pinned memory is mapped from the driver, and so is the resident memory that is not anonymous.
/// GPU memory is what the driver says is gone, whoever in this process holds it.
Levels measure_levels() {
  malloc_trim(0);
  runtime::set_memory_cap(std::nullopt);
  const runtime::DeviceScope scope(runtime::device());
  const std::size_t anonymous = status_bytes("RssAnon:");
  return {anonymous, status_bytes("VmRSS:") - anonymous,
          runtime::device().memory_bytes - runtime::memory_available()};
}

class Soak {
 public:
  explicit Soak(const Options& options) : options_(options) {}

  /// Goes through every math mode under every cap. However slow the calls, each routine gets one
  /// without a cap.
  void run_round() {
    const Companion companion;
    const std::size_t matrix_bytes = options_.largest * options_.largest * sizeof(double);
    const std::array<std::optional<std::size_t>, 3> caps{matrix_bytes / 2, 4 * matrix_bytes,
                                                         std::nullopt};
    const std::array modes{Math::ieee, Math::fast, Math::accurate};
    for (const auto& cap : caps) {
      for (const Math math : modes) {
        runtime::set_memory_cap(cap);
        bridge::client().math = math;
        deadline_ += Seconds(options_.seconds) / (rounds * caps.size() * modes.size());
        least_calls_ = cap ? 0 : calls_ + ceil_div(calls::kinds_taken_over.size(), modes.size());
        std::vector<std::jthread> threads(options_.threads);
        for (std::jthread& thread : threads) {
          thread = std::jthread([this] { call_until_deadline(); });
        }
      }
    }
  }

  /// Prints the counters, and says whether all was right and the GPU saw each routine.
  [[nodiscard]] bool report() const {
    calls::Counts total;
    bool complete = true;
    for (const Kind& kind : calls::kinds_taken_over) {
      const calls::Counts counts = calls::counts(kind);
      total = {total.calls + counts.calls, total.gpu + counts.gpu, total.rescued + counts.rescued};
      if (counts.gpu == 0) {
        std::printf("%s never ran on the GPU\n", kind.name().c_str());
        complete = false;
      }
    }
    std::printf("%lu calls, %lu on the GPU, %lu finished by the CPU, %d wrong\n", total.calls,
                total.gpu, total.rescued, wrong_.load());
    return complete && wrong_ == 0;
  }

 private:
  void call_until_deadline() {
    do {
      const std::uint64_t number = calls_++;
      const std::uint64_t seed = (static_cast<std::uint64_t>(options_.seed) << 32) + number;
      const std::size_t kinds = calls::kinds_taken_over.size();
      const Kind kind = calls::kinds_taken_over[number % kinds];
      const bool large = (number % kinds + number / kinds) % 4 == 0;  // for each kind in turn
      const Index smallest = large ? ceil_div(options_.largest, 4) : 1;
      const std::string faults = checked_call(kind, seed, smallest, options_.largest);
      if (!faults.empty()) {
        std::printf("%s\n", faults.c_str());
        ++wrong_;
      }
    } while (Clock::now() < deadline_ || calls_ < least_calls_);
  }

  Options options_;
  std::chrono::time_point<Clock, Seconds> deadline_ = Clock::now();
  std::uint64_t least_calls_ = 0;
  std::atomic<std::uint64_t> calls_{0};
  std::atomic<int> wrong_{0};
};

/// The second half of the run may hold a little more than the first, since buffers grow to fit the
/// largest call so far.
bool levelled_off(const std::array<Levels, rounds>& levels) {
  bool level = true;
  for (std::size_t i = 0; i < level_names.size(); ++i) {
    const std::size_t early = std::max(levels[0][i], levels[1][i]);
    if (levels.back()[i] > early + early / 8 + 64 * mib) {
      std::printf("%s memory keeps growing\n", level_names.at(i));
      level = false;
    }
  }
  return level;
}

int soak(const Options& options) {
  setenv("HYLA_OFFLOAD", "always", 1);
  if (const std::string why = offload::why_no_gpu(); !why.empty()) {
    std::printf("skipped: %s\n", why.c_str());
    return skipped;
  }
  alarm(2 * options.seconds + 300);  // a hang ends in SIGALRM
  Soak calls(options);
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
    return options.companion_of != 0 ? keep_company(options) : soak(options);
  } catch (const std::exception& error) {
    std::fprintf(stderr, "hyla-soak: %s\n", error.what());
    return EXIT_FAILURE;
  }
}
