#pragma once

#include <cstddef>

#include "runtime/memory.hpp"

namespace hyla::test {

/// Caps hyla's GPU memory at `spare` bytes beyond what is in use, for a scope. The record of its
/// peak starts afresh.
class MemoryCap {
 public:
  explicit MemoryCap(std::size_t spare) {
    runtime::set_memory_cap(runtime::memory_in_use() + spare);
    runtime::take_memory_peak();
  }
  ~MemoryCap() { runtime::set_memory_cap(before_); }
  MemoryCap(const MemoryCap&) = delete;
  MemoryCap& operator=(const MemoryCap&) = delete;

 private:
  std::size_t before_ = runtime::memory_cap();
};

}  // namespace hyla::test
