// Hopper's warpgroup-wide tensor-core instructions. Only *_sm90.cu files include this.
#pragma once

#include <cstdint>

#include "ptx/shared.cuh"

namespace hyla::ptx {

/// Describes an unswizzled operand in shared memory that is made of 128-byte core matrices: eight
/// rows of 16 bytes along k. Only the lower word varies, which keeps the arithmetic 32-bit.
struct Descriptor {
  __device__ Descriptor(const void* start, int bytes_to_next_k, int bytes_to_next_rows)
      : lower((shared_address(start) & 0x3ffff) >> 4 | bytes_to_next_k >> 4 << 16),
        upper(bytes_to_next_rows >> 4) {}

  [[nodiscard]] __device__ Descriptor advanced(std::uint32_t bytes) const {
    Descriptor moved = *this;
    moved.lower += bytes >> 4;
    return moved;
  }

  std::uint32_t lower;
  std::uint32_t upper;
};

// D = A B, plus D if `accumulate`; 64×128×16. Each warp holds 16 rows of A and D, laid out as for
// mma.sync, and `b` describes Bᵀ.
#define HYLA_D4(i) "+f"(d[i][0]), "+f"(d[i][1]), "+f"(d[i][2]), "+f"(d[i][3])
#define HYLA_D16(i) HYLA_D4(i), HYLA_D4((i) + 1), HYLA_D4((i) + 2), HYLA_D4((i) + 3)
#define HYLA_WGMMA(type)                                                                      \
  asm volatile(                                                                               \
      "{ .reg .pred keep; .reg .b64 b; setp.ne.b32 keep, %70, 0; mov.b64 b, {%68, %69};"      \
      "wgmma.mma_async.sync.aligned.m64n128k16.f32." type "." type                            \
      " {"                                                                                    \
      "%0, %1, %2, %3, %4, %5, %6, %7, %8, %9, %10, %11, %12, %13, %14, %15, %16, %17, %18, " \
      "%19, %20, %21, %22, %23, %24, %25, %26, %27, %28, %29, %30, %31, %32, %33, %34, %35, " \
      "%36, %37, %38, %39, %40, %41, %42, %43, %44, %45, %46, %47, %48, %49, %50, %51, %52, " \
      "%53, %54, %55, %56, %57, %58, %59, %60, %61, %62, %63 "                                \
      "}, {%64, %65, %66, %67}, b, keep, 1, 1, 0; }"                                          \
      : HYLA_D16(0), HYLA_D16(4), HYLA_D16(8), HYLA_D16(12)                                   \
      : "r"(a[0]), "r"(a[1]), "r"(a[2]), "r"(a[3]), "r"(b.lower), "r"(b.upper),               \
        "r"(int{accumulate}))

__device__ __forceinline__ void wgmma_bf16(float (&d)[16][4], const std::uint32_t (&a)[4],
                                           Descriptor b, bool accumulate) {
  HYLA_WGMMA("bf16");
}

__device__ __forceinline__ void wgmma_f16(float (&d)[16][4], const std::uint32_t (&a)[4],
                                          Descriptor b, bool accumulate) {
  HYLA_WGMMA("f16");
}

/// The same, 64×64×16.
__device__ __forceinline__ void wgmma_bf16(float (&d)[8][4], const std::uint32_t (&a)[4],
                                           Descriptor b, bool accumulate) {
  asm volatile(
      "{ .reg .pred keep; .reg .b64 b; setp.ne.b32 keep, %38, 0; mov.b64 b, {%36, %37};"
      "wgmma.mma_async.sync.aligned.m64n64k16.f32.bf16.bf16 {"
      "%0, %1, %2, %3, %4, %5, %6, %7, %8, %9, %10, %11, %12, %13, %14, %15, %16, %17, %18, "
      "%19, %20, %21, %22, %23, %24, %25, %26, %27, %28, %29, %30, %31 "
      "}, {%32, %33, %34, %35}, b, keep, 1, 1, 0; }"
      : HYLA_D16(0), HYLA_D16(4)
      : "r"(a[0]), "r"(a[1]), "r"(a[2]), "r"(a[3]), "r"(b.lower), "r"(b.upper),
        "r"(int{accumulate}));
}

#define HYLA_I4(i) "+r"(d[i][0]), "+r"(d[i][1]), "+r"(d[i][2]), "+r"(d[i][3])
#define HYLA_I32(i)                                                                   \
  HYLA_I4(i), HYLA_I4((i) + 1), HYLA_I4((i) + 2), HYLA_I4((i) + 3), HYLA_I4((i) + 4), \
      HYLA_I4((i) + 5), HYLA_I4((i) + 6), HYLA_I4((i) + 7)

/// The same on unsigned bytes, 64×256×32, with A in shared memory too.
__device__ __forceinline__ void wgmma_u8(std::uint32_t (&d)[32][4], Descriptor a, Descriptor b,
                                         bool accumulate) {
  asm volatile(
      "{ .reg .pred keep; .reg .b64 a, b; setp.ne.b32 keep, %132, 0;"
      "mov.b64 a, {%128, %129}; mov.b64 b, {%130, %131};"
      "wgmma.mma_async.sync.aligned.m64n256k32.s32.u8.u8 {"
      "%0, %1, %2, %3, %4, %5, %6, %7, %8, %9, %10, %11, %12, %13, "
      "%14, %15, %16, %17, %18, %19, %20, %21, %22, %23, %24, %25, %26, %27, "
      "%28, %29, %30, %31, %32, %33, %34, %35, %36, %37, %38, %39, %40, %41, "
      "%42, %43, %44, %45, %46, %47, %48, %49, %50, %51, %52, %53, %54, %55, "
      "%56, %57, %58, %59, %60, %61, %62, %63, %64, %65, %66, %67, %68, %69, "
      "%70, %71, %72, %73, %74, %75, %76, %77, %78, %79, %80, %81, %82, %83, "
      "%84, %85, %86, %87, %88, %89, %90, %91, %92, %93, %94, %95, %96, %97, "
      "%98, %99, %100, %101, %102, %103, %104, %105, %106, %107, %108, %109, %110, %111, "
      "%112, %113, %114, %115, %116, %117, %118, %119, %120, %121, %122, %123, %124, %125, "
      "%126, %127"
      "}, a, b, keep; }"
      : HYLA_I32(0), HYLA_I32(8), HYLA_I32(16), HYLA_I32(24)
      : "r"(a.lower), "r"(a.upper), "r"(b.lower), "r"(b.upper), "r"(int{accumulate}));
}

/// Orders this warpgroup's earlier use of registers before the wgmmas that follow.
__device__ __forceinline__ void wgmma_fence() {
  asm volatile("wgmma.fence.sync.aligned;" ::: "memory");
}

__device__ __forceinline__ void wgmma_commit() {
  asm volatile("wgmma.commit_group.sync.aligned;" ::: "memory");
}

/// Waits for every committed wgmma. Naming `d` keeps the compiler from reading it any sooner.
__device__ __forceinline__ void wgmma_wait(float (&d)[16][4]) {
  asm volatile("wgmma.wait_group.sync.aligned 0;"
               : HYLA_D16(0), HYLA_D16(4), HYLA_D16(8), HYLA_D16(12)::"memory");
}

__device__ __forceinline__ void wgmma_wait(float (&d)[8][4]) {
  asm volatile("wgmma.wait_group.sync.aligned 0;" : HYLA_D16(0), HYLA_D16(4)::"memory");
}

__device__ __forceinline__ void wgmma_wait(std::uint32_t (&d)[32][4]) {
  asm volatile("wgmma.wait_group.sync.aligned 0;"
               : HYLA_I32(0), HYLA_I32(8), HYLA_I32(16), HYLA_I32(24)::"memory");
}

/// The earlier groups have then finished reading shared memory.
__device__ __forceinline__ void wgmma_wait_for_all_but_last() {
  asm volatile("wgmma.wait_group.sync.aligned 1;" ::: "memory");
}

#undef HYLA_I32
#undef HYLA_I4
#undef HYLA_WGMMA
#undef HYLA_D16
#undef HYLA_D4

/// setmaxnreg: a warpgroup gives registers back to its block, or takes them.
template <int Registers>
__device__ __forceinline__ void shrink_registers() {
  asm volatile("setmaxnreg.dec.sync.aligned.u32 %0;" ::"n"(Registers));
}

template <int Registers>
__device__ __forceinline__ void grow_registers() {
  asm volatile("setmaxnreg.inc.sync.aligned.u32 %0;" ::"n"(Registers));
}

}  // namespace hyla::ptx
