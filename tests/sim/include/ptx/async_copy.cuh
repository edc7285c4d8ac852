// A copy spoils its target at once and lands only at its wait, which exposes a read that comes too
// early as well as one that comes too late.
#pragma once

#include <cstdint>
#include <cstring>

#include "ptx/shared.cuh"

namespace hyla::ptx {

template <int Bytes>
void copy_async(void* shared, const void* global, int valid_bytes = Bytes) {
  static_assert(Bytes == 4 || Bytes == 8 || Bytes == 16);
  if (shared_address(shared) % Bytes != 0 ||
      reinterpret_cast<std::uintptr_t>(global) % Bytes != 0) {
    sim::fatal("a misaligned cp.async");
  }
  if (valid_bytes < 0 || valid_bytes > Bytes || valid_bytes % 4 != 0) {
    sim::fatal("a cp.async with a bad source size");
  }
  sim::AsyncCopy copy{shared, Bytes, {}};
  for (int word = 0; word < valid_bytes / 4; ++word) {
    copy.words[word] = static_cast<const std::uint32_t*>(global)[word];
  }
  std::memset(shared, 0xff, Bytes);
  sim::start_copy(copy);
}

inline void commit_copies() { sim::commit_copies(); }

template <int Pending>
void wait_for_copies() {
  sim::land_copies(Pending);
}

inline void prefetch(const void* /*global*/) {}

}  // namespace hyla::ptx
