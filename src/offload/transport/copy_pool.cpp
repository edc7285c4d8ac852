#include "offload/transport/copy_pool.hpp"

#include <pthread.h>
#include <sys/mman.h>
#include <unistd.h>

#include <algorithm>
#include <chrono>
#include <cstring>
#include <system_error>

#include "offload/transport/signals_blocked.hpp"
#include "runtime/cores.hpp"

#ifdef __SSE2__
#include <emmintrin.h>
#endif

namespace hyla::offload {
namespace {

constexpr int most_workers = 12;
constexpr Index piece_bytes = 128 << 10;
constexpr std::chrono::microseconds patience{500};

#ifdef __SSE2__

/// Whole cache lines go straight to memory, which saves reading what they held.
void copy_past_cache(char* to, const char* from, std::size_t bytes) {
  constexpr std::size_t line = 64;
  const std::size_t head = std::min(bytes, -reinterpret_cast<std::uintptr_t>(to) % line);
  const std::size_t tail = bytes - (bytes - head) % line;
  std::memcpy(to, from, head);
  for (std::size_t done = head; done < tail; done += line) {
    const auto* const source = reinterpret_cast<const __m128i*>(from + done);
    auto* const target = reinterpret_cast<__m128i*>(to + done);
    for (std::size_t part = 0; part < line / sizeof(__m128i); ++part) {
      _mm_stream_si128(target + part, _mm_loadu_si128(source + part));
    }
  }
  std::memcpy(to + tail, from + tail, bytes - tail);
}

void publish_copies() {
  _mm_sfence();
}

void pause_briefly() {
  _mm_pause();
}

#else

void copy_past_cache(char* to, const char* from, std::size_t bytes) {
  std::memcpy(to, from, bytes);
}

void publish_copies() {}

void pause_briefly() {}

#endif

void populate_pages(char* first, std::size_t bytes) {
  const std::size_t before = reinterpret_cast<std::uintptr_t>(first) % getpagesize();
  madvise(first - before, before + bytes, MADV_POPULATE_WRITE);
}

bool contiguous(Bytes a) {
  return a.col_step == a.rows * a.row_step;
}

}  // namespace

void relax(int turns_so_far) {
  constexpr int turns_between_yields = 256;
  if (turns_so_far % turns_between_yields == turns_between_yields - 1) {
    std::this_thread::yield();
  } else {
    pause_briefly();
  }
}

void CopyPool::Copy::do_a_piece() {
  const Index piece = claimed_.fetch_add(1, std::memory_order_relaxed);
  const bool whole_lines = to_.cols >= pieces_;
  const auto bound = [&](Index extent, bool shared, Index end) {
    return shared ? extent * (piece + end) / pieces_ : extent * end;
  };
  const Index top = bound(to_.rows, !whole_lines, 0);
  const Index bottom = bound(to_.rows, !whole_lines, 1);
  const Index last_col = bound(to_.cols, whole_lines, 1);
  for (Index col = bound(to_.cols, whole_lines, 0); col < last_col; ++col) {
    const Index first = fill_ == Fill::lower ? std::max(top, col) : top;
    const Index end = fill_ == Fill::upper ? std::min(bottom, col + 1) : bottom;
    if (first >= end) {
      continue;
    }
    if (from_.data == nullptr) {
      populate_pages(&to_(first, col), (end - first) * to_.row_step);
    } else if (bypass_cache_) {
      copy_past_cache(&to_(first, col), &from_(first, col), (end - first) * to_.row_step);
    } else {
      std::memcpy(&to_(first, col), &from_(first, col), (end - first) * to_.row_step);
    }
  }
  publish_copies();
  unfinished_.fetch_sub(1, std::memory_order_release);
}

CopyPool::~CopyPool() {
  {
    const std::lock_guard lock(mutex_);
    stopping_ = true;
  }
  wake_.notify_all();
  for (std::thread& worker : workers_) {
    worker.join();
  }
}

void CopyPool::submit(Copy& copy, Bytes from, Bytes to, Fill fill, bool bypass_cache) {
  if (fill == Fill::full && contiguous(from) && contiguous(to)) {
    from = from.block(0, 0, from.rows * from.cols, 1);
    to = to.block(0, 0, from.rows, 1);
  }
  const Index pieces =
      std::clamp<Index>(to.rows * to.cols * to.row_step / piece_bytes, 1, most_pieces);
  copy.from_ = from;
  copy.to_ = to;
  copy.fill_ = fill;
  copy.bypass_cache_ = bypass_cache;
  copy.pieces_ = pieces;
  copy.claimed_ = 0;
  copy.unfinished_ = pieces;
  if (pieces == 1) {
    copy.do_a_piece();
    return;
  }
  const std::uint64_t first = offered_;
  for (Index piece = 0; piece < pieces; ++piece) {
    tickets_[(first + piece) % tickets_.size()].store(&copy, std::memory_order_relaxed);
  }
  offered_ = first + pieces;
  if (const int cores = runtime::usable_cores(); cores > staffed_for_cores_) {
    staff_for(cores);
  }
  if (sleepers_.exchange(0) > 0) {
    { const std::lock_guard all_are_waiting(mutex_); }
    wake_.notify_all();
  }
}

void CopyPool::populate(Bytes to) {
  constexpr Index fewest_bytes = 16 << 20;
  if (contiguous(to) && to.cols * to.col_step >= fewest_bytes) {
    Bytes nothing = to;
    nothing.data = nullptr;
    Copy pages;
    submit(pages, nothing, to, Fill::full, false);
    finish(pages);
  }
}

bool CopyPool::help() {
  for (std::uint64_t next = taken_; next != offered_;) {
    Copy* const copy = tickets_[next % tickets_.size()].load(std::memory_order_relaxed);
    if (taken_.compare_exchange_weak(next, next + 1)) {
      copy->do_a_piece();
      return true;
    }
  }
  return false;
}

void CopyPool::finish(const Copy& copy) {
  for (int turns = 0; !copy.done();) {
    if (!help()) {
      relax(turns++);
    }
  }
}

void CopyPool::staff_for(int cores) {
  staffed_for_cores_ = cores;
  const cpu_set_t all = runtime::process_cores();
  for (std::thread& worker : workers_) {
    pthread_setaffinity_np(worker.native_handle(), sizeof all, &all);
  }
  const auto count = static_cast<std::size_t>(std::min(most_workers, cores - 1));
  workers_.reserve(count);
  const runtime::NeutralThread neutral;
  const SignalsBlocked blocked;
  try {
    while (workers_.size() < count) {
      workers_.emplace_back([this] { work(); });
    }
  } catch (const std::system_error&) {  // NOLINT(bugprone-empty-catch): fewer threads will do
  }
}

void CopyPool::work() {
  pthread_setname_np(pthread_self(), "hyla-copy");
  while (!stopping_) {
    if (help()) {
      continue;
    }
    const auto deadline = std::chrono::steady_clock::now() + patience;
    for (int turns = 0; !has_work() && std::chrono::steady_clock::now() < deadline; ++turns) {
      relax(turns);
    }
    if (std::chrono::steady_clock::now() >= deadline) {
      std::unique_lock lock(mutex_);
      ++sleepers_;
      if (!has_work() && !stopping_) {
        wake_.wait(lock);
      }
    }
  }
}

}  // namespace hyla::offload
