#include "runtime/memory.hpp"

#include <cuda_runtime.h>

#include <algorithm>
#include <atomic>
#include <limits>
#include <map>
#include <mutex>
#include <string>

#include "runtime/device.hpp"
#include "runtime/error.hpp"
#include "runtime/settings.hpp"

namespace hyla::runtime {
namespace {

constexpr std::size_t unlimited = std::numeric_limits<std::size_t>::max();
constexpr std::size_t widest_pitch = std::numeric_limits<int>::max();

std::atomic<std::size_t> in_use{0};
std::atomic<std::size_t> peak{0};
std::atomic<bool> cap_is_replaced{false};
std::atomic<std::size_t> replaced_cap{0};

void charge(std::size_t bytes) {
  const std::size_t cap = memory_cap();
  std::size_t before = in_use;
  do {
    if (before > cap || bytes > cap - before) {
      throw OutOfMemory(std::to_string(bytes) + " more bytes would exceed HYLA_GPU_MEMORY");
    }
  } while (!in_use.compare_exchange_weak(before, before + bytes));
  std::size_t highest = peak;
  while (highest < before + bytes && !peak.compare_exchange_weak(highest, before + bytes)) {
  }
}

template <typename Allocate>
Owned<void> allocate(const char* kind, std::size_t bytes, Release release, Allocate cuda_allocate) {
  const RelaxedCapture relaxed;
  void* memory = nullptr;
  check(cuda_allocate(&memory),
        ("allocating " + std::to_string(bytes) + " bytes of " + kind + " memory").c_str());
  return {memory, release};
}

Owned<void> device_memory(std::size_t bytes) {
  return allocate("GPU", bytes, release_with<cudaFree>(),
                  [bytes](void** out) { return cudaMalloc(out, bytes); });
}

/// An Allocation's deleter is given only an address, so the rest is kept here. After a reset, dead
/// allocations and a living one may share an address. Nothing tells their owners apart, so the
/// memory is freed with the last of them.
class Ledger {
 public:
  static Allocation enter(Owned<void> memory) {
    const std::lock_guard lock(instance().mutex_);
    Entry& entry = instance().entries_[memory.get()];
    ++entry.owners;
    entry.release = memory.get_deleter();
    return {memory.release(), strike_out};
  }

 private:
  struct Entry {
    int owners = 0;
    Release release;  // the latest owner's
  };

  static Ledger& instance() {
    static auto* const ledger = new Ledger;  // outlives atexit handlers
    return *ledger;
  }

  static void strike_out(void* memory) {
    if (forked()) {
      return;
    }
    std::unique_lock lock(instance().mutex_);
    const auto found = instance().entries_.find(memory);
    if (--found->second.owners == 0) {
      const Release release = found->second.release;
      instance().entries_.erase(found);
      lock.unlock();
      release(memory);
    }
  }

  std::mutex mutex_;
  std::map<void*, Entry> entries_;
};

}  // namespace

Allocation allocate_device(std::size_t bytes) {
  return Ledger::enter(device_memory(bytes));
}

Allocation allocate_pinned(std::size_t bytes) {
  const unsigned flags = cudaHostAllocPortable | cudaHostAllocMapped;
  return Ledger::enter(allocate("pinned", bytes, release_with<cudaFreeHost>(),
                                [=](void** out) { return cudaHostAlloc(out, bytes, flags); }));
}

DeviceBuffer::DeviceBuffer(std::size_t bytes) {
  if (bytes == 0) {
    return;
  }
  charge(bytes);
  try {
    Owned<void> memory = device_memory(bytes);
    memory_ = {memory.release(), Refund{bytes, memory.get_deleter()}};
  } catch (...) {
    in_use -= bytes;
    throw;
  }
}

void DeviceBuffer::Refund::operator()(void* memory) const {
  release(memory);
  in_use -= bytes;
}

void set_memory_cap(std::optional<std::size_t> bytes) {
  replaced_cap = bytes.value_or(unlimited);
  cap_is_replaced = true;
}

std::size_t memory_cap() {
  return cap_is_replaced ? replaced_cap.load() : settings().gpu_memory.value_or(unlimited);
}

std::size_t memory_available() {
  std::size_t free = 0;
  std::size_t total = 0;
  check(cudaMemGetInfo(&free, &total), "reading the GPU's free memory");
  const std::size_t limit = memory_cap();
  return std::min(free, limit - std::min(limit, memory_in_use()));
}

std::size_t memory_in_use() {
  return in_use;
}

std::size_t take_memory_peak() {
  return peak.exchange(in_use);
}

Residence residence_of(const void* pointer) {
  cudaPointerAttributes attributes{};
  check(cudaPointerGetAttributes(&attributes, pointer), "asking where a pointer lives");
  switch (attributes.type) {
    case cudaMemoryTypeHost:
      return Residence::pinned;
    case cudaMemoryTypeManaged:
      return Residence::managed;
    case cudaMemoryTypeDevice:
      return attributes.device == device().index ? Residence::device : Residence::other_device;
    default:
      return Residence::pageable;
  }
}

void copy_lines(Stream stream, const void* from, std::size_t from_pitch, void* to,
                std::size_t to_pitch, std::size_t line_bytes, std::size_t lines) {
  if (line_bytes == 0 || lines == 0) {
    return;
  }
  if (lines == 1 || (from_pitch == line_bytes && to_pitch == line_bytes)) {
    check(cudaMemcpyAsync(to, from, line_bytes * lines, cudaMemcpyDefault, stream.handle()),
          "copying");
  } else if (std::max(from_pitch, to_pitch) <= widest_pitch) {
    check(cudaMemcpy2DAsync(to, to_pitch, from, from_pitch, line_bytes, lines, cudaMemcpyDefault,
                            stream.handle()),
          "copying");
  } else {
    for (std::size_t line = 0; line < lines; ++line) {
      copy_bytes(stream, static_cast<const char*>(from) + line * from_pitch,
                 static_cast<char*>(to) + line * to_pitch, line_bytes);
    }
  }
}

}  // namespace hyla::runtime
