// Threads that copy host memory. One core moves about a fifth of what PCIe can carry.
#pragma once

#include <array>
#include <atomic>
#include <condition_variable>
#include <cstddef>
#include <cstdint>
#include <mutex>
#include <thread>
#include <vector>

#include "offload/transport/bytes.hpp"

namespace hyla::offload {

/// One thread at a time submits copies. The workers start with the first copy worth sharing, and
/// sleep when there has been none for a moment.
class CopyPool {
 public:
  /// A copy in progress. It must stay where it is until it is done.
  class Copy {
   public:
    [[nodiscard]] bool done() const { return unfinished_.load(std::memory_order_acquire) == 0; }

   private:
    friend class CopyPool;

    void do_a_piece();

    Bytes from_;  // with no data, the pages are only populated
    Bytes to_;
    Fill fill_ = Fill::full;
    bool bypass_cache_ = false;
    Index pieces_ = 0;
    std::atomic<Index> claimed_{0};
    std::atomic<Index> unfinished_{0};
  };

  /// How many copies may be unfinished at once.
  static constexpr std::size_t most_copies = 64;

  CopyPool() = default;
  ~CopyPool();
  CopyPool(const CopyPool&) = delete;
  CopyPool& operator=(const CopyPool&) = delete;

  /// Starts copying the `fill` part. `bypass_cache` suits a destination that is not read soon.
  void submit(Copy& copy, Bytes from, Bytes to, Fill fill, bool bypass_cache);
  /// Returns once the pages under `to` exist. Threads that copy into new memory side by side would
  /// wait for the same page, where these each take pages of their own.
  void populate(Bytes to);
  /// Does a piece of the oldest copy on this thread; false if every piece is taken.
  bool help();
  void finish(const Copy& copy);

 private:
  static constexpr Index most_pieces = 16;

  void staff_for(int cores);
  void work();
  [[nodiscard]] bool has_work() const { return taken_ != offered_; }

  /// An entry for each piece, so that workers share a copy and finish the oldest first.
  std::array<std::atomic<Copy*>, most_copies * most_pieces> tickets_{};
  alignas(64) std::atomic<std::uint64_t> offered_{0};
  alignas(64) std::atomic<std::uint64_t> taken_{0};
  alignas(64) std::atomic<int> sleepers_{0};
  std::atomic<bool> stopping_{false};
  int staffed_for_cores_ = 1;
  std::mutex mutex_;
  std::condition_variable wake_;
  std::vector<std::thread> workers_;
};

/// One turn of a loop that waits for another thread or for the GPU.
void relax(int turns_so_far);

}  // namespace hyla::offload
