#include "offload/log.hpp"

#include <pthread.h>

#include <array>
#include <atomic>
#include <cinttypes>
#include <cstdio>
#include <string>

#include "runtime/settings.hpp"

namespace hyla::offload {
namespace {

constexpr std::array<const char*, routine_count> names{"gemm",  "symm", "syrk",  "syr2k",
                                                       "trmm",  "trsm", "trtrs", "potrf",
                                                       "potrs", "posv", "potri", "sposv"};
constexpr std::array places{"cpu", "gpu", "gpu+cpu"};

using Tally = std::array<std::atomic<std::uint64_t>, places.size()>;
std::array<std::array<Tally, 2>, routine_count> tallies;

Tally& tally(Routine routine, bool is_double) {
  return tallies[static_cast<int>(routine)][is_double ? 1 : 0];
}

/// A forked child reports its own calls, not its parent's too.
[[gnu::constructor]] void count_afresh_after_fork() {
  pthread_atfork(nullptr, nullptr, [] {
    for (auto& precisions : tallies) {
      for (Tally& counters : precisions) {
        for (auto& counter : counters) {
          counter = 0;
        }
      }
    }
  });
}

/// Runs after the program's atexit handlers, and so counts their calls.
[[gnu::destructor]] void print_summary() {
  for (int routine = 0; routine < routine_count; ++routine) {
    for (const bool is_double : {false, true}) {
      const Counts total = counts(static_cast<Routine>(routine), is_double);
      if (total.calls == 0 || runtime::settings().log == runtime::Log::off) {
        continue;
      }
      const std::string rescued = " rescued=" + std::to_string(total.rescued);
      std::fprintf(stderr, "hyla: %c%s calls=%" PRIu64 " gpu=%" PRIu64 "%s\n",
                   is_double ? 'd' : 's', names[routine], total.calls, total.gpu,
                   total.rescued > 0 ? rescued.c_str() : "");
    }
  }
}

}  // namespace

void record(const Call& call, Place place, std::string_view why) {
  tally(call.routine, call.is_double)[static_cast<int>(place)].fetch_add(1,
                                                                         std::memory_order_relaxed);
  if (runtime::settings().log == runtime::Log::calls) {
    std::fprintf(stderr, "hyla: %c%s m=%" PRId64 " n=%" PRId64 " k=%" PRId64 " on %s: %.*s\n",
                 call.is_double ? 'd' : 's', names[static_cast<int>(call.routine)], call.m, call.n,
                 call.k, places[static_cast<int>(place)], static_cast<int>(why.size()), why.data());
  }
}

Counts counts(Routine routine, bool is_double) {
  const auto& [cpu, gpu, rescued] = tally(routine, is_double);
  return {cpu + gpu + rescued, gpu, rescued};
}

}  // namespace hyla::offload
