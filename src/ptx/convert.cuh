// Conversions between floats and pairs of 16-bit floats, the first of a pair in the lower half.
#pragma once

#include <cuda_runtime.h>

#include <cstdint>

namespace hyla::ptx {

/// Rounds to nearest even. sm_80 and later.
__device__ __forceinline__ std::uint32_t pack_bf16(float first, float second) {
  std::uint32_t pair = 0;
#if __CUDA_ARCH__ >= 800
  asm("cvt.rn.bf16x2.f32 %0, %1, %2;" : "=r"(pair) : "f"(second), "f"(first));
#else
  __trap();
#endif
  return pair;
}

__device__ __forceinline__ float2 unpack_bf16(std::uint32_t pair) {
  return {__uint_as_float(pair << 16), __uint_as_float(pair & 0xffff0000U)};
}

/// Rounds to nearest even, keeping subnormals. sm_80 and later.
__device__ __forceinline__ std::uint32_t pack_f16(float first, float second) {
  std::uint32_t pair = 0;
#if __CUDA_ARCH__ >= 800
  asm("cvt.rn.f16x2.f32 %0, %1, %2;" : "=r"(pair) : "f"(second), "f"(first));
#else
  __trap();
#endif
  return pair;
}

__device__ __forceinline__ float2 unpack_f16(std::uint32_t pair) {
  float2 values;
  asm("{ .reg .b16 x, y; mov.b32 {x, y}, %2; cvt.f32.f16 %0, x; cvt.f32.f16 %1, y; }"
      : "=f"(values.x), "=f"(values.y)
      : "r"(pair));
  return values;
}

}  // namespace hyla::ptx
