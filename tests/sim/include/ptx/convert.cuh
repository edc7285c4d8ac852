#pragma once

#include <cuda_runtime.h>

#include <cstdint>

#include "sim/half.hpp"

namespace hyla::ptx {

inline std::uint32_t pack_bf16(float first, float second) {
  sim::require_sm80();
  return sim::to_bf16(first) | sim::to_bf16(second) << 16;
}

inline float2 unpack_bf16(std::uint32_t pair) {
  return {sim::from_bf16(pair), sim::from_bf16(pair >> 16)};
}

inline std::uint32_t pack_f16(float first, float second) {
  sim::require_sm80();
  return sim::to_f16(first) | sim::to_f16(second) << 16;
}

inline float2 unpack_f16(std::uint32_t pair) {
  return {sim::from_f16(pair), sim::from_f16(pair >> 16)};
}

}  // namespace hyla::ptx
