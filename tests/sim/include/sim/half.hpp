// The two 16-bit floating-point formats, as bits.
#pragma once

#include <bit>
#include <cmath>
#include <cstdint>

namespace hyla::sim {

inline float from_bf16(std::uint32_t bits) { return std::bit_cast<float>(bits << 16); }

inline std::uint32_t to_bf16(float value) {
  const auto bits = std::bit_cast<std::uint32_t>(value);
  return std::isnan(value) ? 0x7fffU : (bits + 0x7fffU + (bits >> 16 & 1U)) >> 16;
}

inline float from_f16(std::uint32_t bits) {
  const std::uint32_t sign = (bits & 0x8000U) << 16;
  const std::uint32_t magnitude = (bits & 0x7fffU) << 13;
  if ((bits & 0x7c00U) == 0x7c00U) {
    return std::bit_cast<float>(sign | 0x7f800000U | magnitude);
  }
  return std::bit_cast<float>(sign | magnitude) * 0x1p112F;  // the difference of the biases
}

inline std::uint32_t to_f16(float value) {
  const std::uint32_t sign = std::bit_cast<std::uint32_t>(value) >> 16 & 0x8000U;
  const float magnitude = std::fabs(value);
  if (std::isnan(value)) {
    return 0x7fffU;
  }
  if (magnitude >= 65520.0F) {
    return sign | 0x7c00U;
  }
  if (magnitude < 0x1p-14F) {
    return sign | static_cast<std::uint32_t>(std::rint(magnitude * 0x1p24F));
  }
  const auto bits = std::bit_cast<std::uint32_t>(magnitude * 0x1p-112F);
  return sign | (bits + 0xfffU + (bits >> 13 & 1U)) >> 13;
}

}  // namespace hyla::sim
