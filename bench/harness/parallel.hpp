#pragma once

#include <algorithm>
#include <atomic>
#include <thread>
#include <vector>

#include "core/matrix.hpp"

namespace hyla::bench {

/// Calls work(i) for each i below `count`, on as many cores as `entries` in all are worth.
template <typename Work>
void parallel_for(Index count, Index entries, const Work& work) {
  constexpr Index entries_per_thread = 1 << 19;
  const auto threads =
      std::min<Index>({count, entries / entries_per_thread, std::thread::hardware_concurrency()});
  std::atomic<Index> next = 0;
  const auto drain = [&] {
    for (Index i = next++; i < count; i = next++) {
      work(i);
    }
  };
  std::vector<std::jthread> helpers;
  for (Index started = 1; started < threads; ++started) {
    helpers.emplace_back(drain);
  }
  drain();
}

}  // namespace hyla::bench
