#pragma once

#include <cuda_runtime.h>

#include <cstdint>

namespace hyla::ptx {

inline std::uint32_t warp_max(std::uint32_t value) { return sim::warp_max(value); }

}  // namespace hyla::ptx
