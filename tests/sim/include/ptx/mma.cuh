#pragma once

#include <cstdint>

#include "ptx/shared.cuh"

namespace hyla::ptx {

inline void mma_f64(double (&d)[4], const double (&a)[4], const double (&b)[2]) {
  sim::mma_f64(d, a, b);
}

inline void mma_bf16(float (&d)[4], const std::uint32_t (&a)[4], const std::uint32_t (&b)[2]) {
  sim::mma_bf16(d, a, b);
}

inline void mma_f16(float (&d)[4], const std::uint32_t (&a)[4], const std::uint32_t (&b)[2]) {
  sim::mma_f16(d, a, b);
}

inline void mma_u8(std::uint32_t (&d)[4], const std::uint32_t (&a)[4],
                   const std::uint32_t (&b)[2]) {
  sim::mma_u8(d, a, b);
}

inline void load_matrices(std::uint32_t (&out)[4], const void* shared_row) {
  if (shared_address(shared_row) % 16 != 0) {
    sim::fatal("a misaligned ldmatrix");
  }
  sim::load_matrices(out, shared_row);
}

}  // namespace hyla::ptx
