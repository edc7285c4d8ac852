#pragma once

#include <cuda_runtime.h>

#include <cstdint>

namespace hyla::ptx {

template <typename T>
T* shared_memory() {
  return reinterpret_cast<T*>(sim::shared_memory());
}

inline std::uint32_t shared_address(const void* pointer) {
  const std::uintptr_t offset = reinterpret_cast<std::uintptr_t>(pointer) -
                                reinterpret_cast<std::uintptr_t>(sim::shared_memory());
  if (offset >= sim::shared_bytes()) {
    sim::fatal("an address outside shared memory");
  }
  return static_cast<std::uint32_t>(offset);
}

}  // namespace hyla::ptx
