// Warp-wide instructions. A kernel hands each its own lane's operands.
#pragma once

#include <cstdint>
#include <cstring>

#include "sim/thread.hpp"

namespace hyla::sim {

/// Returns lane `source`'s value, or all ones (a NaN) if that lane takes no part.
std::uint64_t shuffle_bits(unsigned mask, std::uint64_t bits, int source);
unsigned ballot(unsigned mask, bool vote);
void sync_warp(unsigned mask);
std::uint32_t warp_max(std::uint32_t value);

template <typename T>
T shuffle(unsigned mask, T value, int source) {
  static_assert(sizeof(T) <= sizeof(std::uint64_t));
  std::uint64_t bits = 0;
  std::memcpy(&bits, &value, sizeof value);
  bits = shuffle_bits(mask, bits, source);
  std::memcpy(&value, &bits, sizeof value);
  return value;
}

// The lane layouts are those of src/ptx/mma.cuh.
void mma_f64(double* d, const double* a, const double* b);
void mma_bf16(float* d, const std::uint32_t* a, const std::uint32_t* b);
void mma_f16(float* d, const std::uint32_t* a, const std::uint32_t* b);
void mma_u8(std::uint32_t* d, const std::uint32_t* a, const std::uint32_t* b);
void load_matrices(std::uint32_t* out, const void* shared_row);

/// Aborts unless the simulated GPU has the instructions of sm_80.
void require_sm80();

}  // namespace hyla::sim
