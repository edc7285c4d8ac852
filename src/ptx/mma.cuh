// Warp-wide tensor-core instructions, sm_80 and later.
//
// With g = lane / 4 and t = lane % 4, a lane holds these entries of the 16×8 accumulator:
//   d[0] = (g, 2t)   d[1] = (g, 2t+1)   d[2] = (g+8, 2t)   d[3] = (g+8, 2t+1)
#pragma once

#include <cstdint>

#include "ptx/shared.cuh"

namespace hyla::ptx {

/// D += A B in FP64, 16×8×8, where a[i] = A(g + 8 (i % 2), t + 4 (i / 2)) and b[i] = B(t + 4 i, g).
/// This one is emulated before sm_80.
__device__ __forceinline__ void mma_f64(double (&d)[4], const double (&a)[4],
                                        const double (&b)[2]) {
#if __CUDA_ARCH__ >= 900
  asm("mma.sync.aligned.m16n8k8.row.col.f64.f64.f64.f64 "
      "{%0,%1,%2,%3}, {%4,%5,%6,%7}, {%8,%9}, {%0,%1,%2,%3};"
      : "+d"(d[0]), "+d"(d[1]), "+d"(d[2]), "+d"(d[3])
      : "d"(a[0]), "d"(a[1]), "d"(a[2]), "d"(a[3]), "d"(b[0]), "d"(b[1]));
#elif __CUDA_ARCH__ >= 800
#pragma unroll
  for (int i = 0; i < 4; ++i) {
    asm("mma.sync.aligned.m8n8k4.row.col.f64.f64.f64.f64 {%0,%1}, {%2}, {%3}, {%0,%1};"
        : "+d"(d[2 * (i % 2)]), "+d"(d[2 * (i % 2) + 1])
        : "d"(a[i]), "d"(b[i / 2]));
  }
#else  // by shuffles, which cost little beside such a GPU's FP64
  const int lane = (threadIdx.x + threadIdx.y * blockDim.x) % 32;
#pragma unroll 1
  for (int t = 0; t < 4; ++t) {
#pragma unroll
    for (int i = 0; i < 8; ++i) {
      const double left = __shfl_sync(~0U, a[i / 2], lane / 4 * 4 + t);
      const double right = __shfl_sync(~0U, b[i / 4], (lane % 4 * 2 + i % 2) * 4 + t);
      d[i % 4] = fma(left, right, d[i % 4]);
    }
  }
#endif
}

/// The same, 16×8×16, which moves the sums through the registers half as often. sm_90 and later.
__device__ __forceinline__ void mma_f64(double (&d)[4], const double (&a)[8],
                                        const double (&b)[4]) {
  asm("mma.sync.aligned.m16n8k16.row.col.f64.f64.f64.f64 "
      "{%0,%1,%2,%3}, {%4,%5,%6,%7,%8,%9,%10,%11}, {%12,%13,%14,%15}, {%0,%1,%2,%3};"
      : "+d"(d[0]), "+d"(d[1]), "+d"(d[2]), "+d"(d[3])
      : "d"(a[0]), "d"(a[1]), "d"(a[2]), "d"(a[3]), "d"(a[4]), "d"(a[5]), "d"(a[6]), "d"(a[7]),
        "d"(b[0]), "d"(b[1]), "d"(b[2]), "d"(b[3]));
}

// D += A B, 16×8×16, with two 16-bit values a register, the lower k in the lower half:
// a[i] starts at A(g + 8 (i % 2), 2t + 8 (i / 2)), and b[i] at B(2t + 8 i, g).
#if __CUDA_ARCH__ >= 800
#define HYLA_MMA_16(type)                                          \
  asm("mma.sync.aligned.m16n8k16.row.col.f32." type "." type       \
      ".f32 {%0,%1,%2,%3}, {%4,%5,%6,%7}, {%8,%9}, {%0,%1,%2,%3};" \
      : "+f"(d[0]), "+f"(d[1]), "+f"(d[2]), "+f"(d[3])             \
      : "r"(a[0]), "r"(a[1]), "r"(a[2]), "r"(a[3]), "r"(b[0]), "r"(b[1]))
#else
#define HYLA_MMA_16(type) __trap()
#endif

__device__ __forceinline__ void mma_bf16(float (&d)[4], const std::uint32_t (&a)[4],
                                         const std::uint32_t (&b)[2]) {
  HYLA_MMA_16("bf16");
}

__device__ __forceinline__ void mma_f16(float (&d)[4], const std::uint32_t (&a)[4],
                                        const std::uint32_t (&b)[2]) {
  HYLA_MMA_16("f16");
}

#undef HYLA_MMA_16

/// D += A B on unsigned bytes, 16×8×32, with four a register, the lowest k in the lowest:
/// a[i] starts at A(g + 8 (i % 2), 4t + 16 (i / 2)), and b[i] at B(4t + 16 i, g).
__device__ __forceinline__ void mma_u8(std::uint32_t (&d)[4], const std::uint32_t (&a)[4],
                                       const std::uint32_t (&b)[2]) {
#if __CUDA_ARCH__ >= 800
  asm("mma.sync.aligned.m16n8k32.row.col.s32.u8.u8.s32 "
      "{%0,%1,%2,%3}, {%4,%5,%6,%7}, {%8,%9}, {%0,%1,%2,%3};"
      : "+r"(d[0]), "+r"(d[1]), "+r"(d[2]), "+r"(d[3])
      : "r"(a[0]), "r"(a[1]), "r"(a[2]), "r"(a[3]), "r"(b[0]), "r"(b[1]));
#else
  __trap();
#endif
}

/// ldmatrix: lane 8i + r names the 16-byte row r of matrix i, and out[i] receives word t of that
/// matrix's row g.
__device__ __forceinline__ void load_matrices(std::uint32_t (&out)[4], const void* shared_row) {
  asm volatile("ldmatrix.sync.aligned.m8n8.x4.shared.b16 {%0,%1,%2,%3}, [%4];"
               : "=r"(out[0]), "=r"(out[1]), "=r"(out[2]), "=r"(out[3])
               : "r"(shared_address(shared_row))
               : "memory");
}

}  // namespace hyla::ptx
