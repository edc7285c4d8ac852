#include "runtime/memory.hpp"

#include <cuda_runtime.h>

#include <algorithm>
#include <atomic>
#include <limits>
#include <string>

#include "runtime/error.hpp"
#include "runtime/release.hpp"
#include "runtime/settings.hpp"

namespace hyla::runtime {
namespace {

constexpr std::size_t unlimited = std::numeric_limits<std::size_t>::max();
constexpr std::size_t widest_pitch = std::numeric_limits<int>::max();

std::atomic<std::size_t> in_use{0};
std::atomic<std::size_t> peak{0};

std::atomic<std::size_t>& cap() {
  static std::atomic<std::size_t> bytes{settings().gpu_memory.value_or(unlimited)};
  return bytes;
}

void charge(std::size_t bytes) {
  std::size_t before = in_use;
  do {
    if (before > cap() || bytes > cap() - before) {
      throw OutOfMemory(std::to_string(bytes) + " more bytes would exceed HYLA_GPU_MEMORY");
    }
  } while (!in_use.compare_exchange_weak(before, before + bytes));
  std::size_t highest = peak;
  while (highest < before + bytes && !peak.compare_exchange_weak(highest, before + bytes)) {
  }
}

template <typename Allocate>
void* allocate(const char* kind, std::size_t bytes, Allocate cuda_allocate) {
  void* memory = nullptr;
  const cudaError_t status = outside_capture([&] { return cuda_allocate(&memory); });
  check(status, ("allocating " + std::to_string(bytes) + " bytes of " + kind + " memory").c_str());
  return memory;
}

}  // namespace

Allocation allocate_device(std::size_t bytes) {
  return {allocate("GPU", bytes, [bytes](void** out) { return cudaMalloc(out, bytes); }),
          release<cudaFree, void>};
}

Allocation allocate_pinned(std::size_t bytes) {
  const unsigned flags = cudaHostAllocPortable | cudaHostAllocMapped;
  return {allocate("pinned", bytes, [=](void** out) { return cudaHostAlloc(out, bytes, flags); }),
          release<cudaFreeHost, void>};
}

DeviceBuffer::DeviceBuffer(std::size_t bytes) {
  if (bytes == 0) {
    return;
  }
  charge(bytes);
  try {
    memory_ = {allocate_device(bytes).release(), Refund{bytes}};
  } catch (...) {
    in_use -= bytes;
    throw;
  }
}

void DeviceBuffer::Refund::operator()(void* memory) const {
  release<cudaFree>(memory);
  in_use -= bytes;
}

void set_memory_cap(std::optional<std::size_t> bytes) {
  cap() = bytes.value_or(unlimited);
}

std::size_t memory_cap() {
  return cap();
}

std::size_t memory_available() {
  std::size_t free = 0;
  std::size_t total = 0;
  check(cudaMemGetInfo(&free, &total), "reading the GPU's free memory");
  const std::size_t limit = cap();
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

void zero(Stream stream, void* memory, std::size_t bytes) {
  check(cudaMemsetAsync(memory, 0, bytes, stream.handle()), "clearing GPU memory");
}

}  // namespace hyla::runtime
