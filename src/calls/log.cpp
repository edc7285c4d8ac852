#include "calls/log.hpp"

#include <pthread.h>

#include <algorithm>
#include <array>
#include <atomic>
#include <charconv>
#include <concepts>
#include <cstdio>
#include <string>

#include "runtime/settings.hpp"

namespace hyla::calls {
namespace {

constexpr std::array places{"cpu", "gpu", "gpu+cpu"};

struct Usage {
  std::array<std::atomic<std::uint64_t>, places.size()> calls;
  std::array<std::atomic<std::int64_t>, 2> nanoseconds;  // on each Processor
};
std::array<Usage, Kind::slots> usages;

std::string heading(Kind kind) {
  return "hyla: " + kind.name();
}

std::string field(const char* name, std::integral auto value) {
  return std::string(" ") + name + "=" + std::to_string(value);
}

/// With a point, whatever the program's locale.
std::string field(const char* name, double seconds) {
  std::array<char, 32> digits{};
  std::to_chars(digits.begin(), digits.end() - 1, seconds, std::chars_format::fixed, 3);
  return std::string(" ") + name + "=" + digits.data();
}

/// fprintf to an unbuffered stream takes 8 KiB of stack, which the thread may not have.
void print(const std::string& line) {
  std::fputs((line + "\n").c_str(), stderr);
}

/// A forked child reports its own calls, not its parent's too.
[[gnu::constructor]] void count_afresh_after_fork() {
  pthread_atfork(nullptr, nullptr, [] {
    for (Usage& usage : usages) {
      std::fill(usage.calls.begin(), usage.calls.end(), 0);
      std::fill(usage.nanoseconds.begin(), usage.nanoseconds.end(), 0);
    }
  });
}

/// Runs after the program's atexit handlers, and so counts their calls.
[[gnu::destructor]] void print_summary() {
  for (const Kind kind : every_kind) {
    const Counts total = counts(kind);
    if (total.calls == 0 || runtime::settings().log == runtime::Log::off) {
      continue;
    }
    const auto& [on_cpu, on_gpu] = usages[kind.index()].nanoseconds;
    print(heading(kind) + field("calls", total.calls) + field("gpu", total.gpu) +
          (total.rescued > 0 ? field("rescued", total.rescued) : "") +
          field("cpu_seconds", 1e-9 * static_cast<double>(on_cpu)) +
          field("gpu_seconds", 1e-9 * static_cast<double>(on_gpu)));
  }
}

}  // namespace

void record(const Request& request, Place place, std::string_view why) {
  ++usages[request.kind.index()].calls[static_cast<int>(place)];
  if (runtime::settings().log == runtime::Log::calls) {
    print(heading(request.kind) + field("m", request.m) + field("n", request.n) +
          field("k", request.k) + " on " + places[static_cast<int>(place)] + ": " +
          std::string(why));
  }
}

Stopwatch::Stopwatch(Kind kind, Processor processor) : kind_(kind), processor_(processor) {
  if (runtime::settings().log != runtime::Log::off) {
    since_ = Clock::now();
  }
}

Stopwatch::~Stopwatch() {
  if (since_) {
    book_until(Clock::now());
  }
}

void Stopwatch::hand_to_cpu(Clock::time_point moment) {
  if (since_) {
    book_until(moment);
  }
  processor_ = Processor::cpu;
}

void Stopwatch::book_until(Clock::time_point moment) {
  const std::chrono::nanoseconds elapsed = moment - *since_;
  usages[kind_.index()].nanoseconds[static_cast<int>(processor_)] += elapsed.count();
  since_ = moment;
}

Counts counts(Kind kind) {
  const auto& [cpu, gpu, rescued] = usages[kind.index()].calls;
  return {cpu + gpu + rescued, gpu, rescued};
}

}  // namespace hyla::calls
