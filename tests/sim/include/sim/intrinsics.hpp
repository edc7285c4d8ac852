// CUDA's keywords and device functions, as host C++.
#pragma once

#include <math.h>  // puts the float overloads of sqrt, fma and the rest in the global namespace

#include <bit>
#include <concepts>
#include <cstdint>
#include <type_traits>
#include <utility>

#include "sim/thread.hpp"
#include "sim/warp.hpp"

#define __host__
#define __device__
#define __global__
#define __grid_constant__
#define __forceinline__ inline
#define __launch_bounds__(...)
#define __maxnreg__(...)
#define __align__(bytes) __attribute__((aligned(bytes)))
#define __builtin_assume(condition) ((condition) ? void() : hyla::sim::fatal("a false assumption"))

[[noreturn]] inline void __trap() { hyla::sim::fatal("trap"); }

// Synchronisation

inline void __syncthreads() { hyla::sim::block_barrier(false); }
inline int __syncthreads_count(int vote) { return hyla::sim::block_barrier(vote != 0).yes; }
inline int __syncthreads_or(int vote) { return hyla::sim::block_barrier(vote != 0).yes > 0; }
inline int __syncthreads_and(int vote) { return hyla::sim::block_barrier(vote != 0).no == 0; }
inline void __syncwarp(unsigned mask = hyla::sim::whole_warp) { hyla::sim::sync_warp(mask); }
inline void __threadfence() {}
inline void __threadfence_block() {}
inline void __threadfence_system() {}
/// A thread that waits in a loop must call this, or no other thread gets to run.
inline void __nanosleep(unsigned /*nanoseconds*/) { hyla::sim::yield(); }

// Votes and shuffles

/// No two lanes are ever converged here, which CUDA allows.
inline unsigned __activemask() { return 1U << hyla::sim::lane(); }
inline unsigned __ballot_sync(unsigned mask, int vote) {
  return hyla::sim::ballot(mask, vote != 0);
}
inline int __any_sync(unsigned mask, int vote) { return hyla::sim::ballot(mask, vote != 0) != 0; }
inline int __all_sync(unsigned mask, int vote) { return hyla::sim::ballot(mask, vote == 0) == 0; }

template <typename T>
T __shfl_sync(unsigned mask, T value, int source, int width = warpSize) {
  return hyla::sim::shuffle(mask, value, (hyla::sim::lane() & -width) | (source & (width - 1)));
}

template <typename T>
T __shfl_up_sync(unsigned mask, T value, unsigned delta, int width = warpSize) {
  const int lane = hyla::sim::lane();
  const int source = lane - static_cast<int>(delta % warpSize);
  return hyla::sim::shuffle(mask, value, source >= (lane & -width) ? source : lane);
}

template <typename T>
T __shfl_down_sync(unsigned mask, T value, unsigned delta, int width = warpSize) {
  const int lane = hyla::sim::lane();
  const int source = lane + static_cast<int>(delta % warpSize);
  return hyla::sim::shuffle(mask, value, source < (lane & -width) + width ? source : lane);
}

template <typename T>
T __shfl_xor_sync(unsigned mask, T value, int flip, int width = warpSize) {
  const int lane = hyla::sim::lane();
  const int source = lane ^ (flip % warpSize);
  return hyla::sim::shuffle(mask, value, source < (lane & -width) + width ? source : lane);
}

// Loads and stores with cache hints

template <typename T>
T __ldg(const T* from) {
  return *from;
}
template <typename T>
T __ldca(const T* from) {
  return *from;
}
template <typename T>
T __ldcg(const T* from) {
  return *from;
}
template <typename T>
T __ldcs(const T* from) {
  return *from;
}
template <typename T>
T __ldcv(const T* from) {
  return *from;
}
template <typename T>
T __ldlu(const T* from) {
  return *from;
}
template <typename T>
void __stcg(T* to, std::type_identity_t<T> value) {
  *to = value;
}
template <typename T>
void __stcs(T* to, std::type_identity_t<T> value) {
  *to = value;
}
template <typename T>
void __stwt(T* to, std::type_identity_t<T> value) {
  *to = value;
}

// Atomics. Those on floating-point values are left out, since they are not deterministic.

#define HYLA_SIM_ATOMIC(name, result)                 \
  template <std::integral T>                          \
  T name(T* address, std::type_identity_t<T> value) { \
    [[maybe_unused]] const T old = *address;          \
    return std::exchange(*address, result);           \
  }
HYLA_SIM_ATOMIC(atomicAdd, old + value)
HYLA_SIM_ATOMIC(atomicSub, old - value)
HYLA_SIM_ATOMIC(atomicExch, value)
HYLA_SIM_ATOMIC(atomicMin, value < old ? value : old)
HYLA_SIM_ATOMIC(atomicMax, value > old ? value : old)
HYLA_SIM_ATOMIC(atomicAnd, (old & value))
HYLA_SIM_ATOMIC(atomicOr, old | value)
HYLA_SIM_ATOMIC(atomicXor, old ^ value)
HYLA_SIM_ATOMIC(atomicInc, old >= value ? 0 : old + 1)
#undef HYLA_SIM_ATOMIC

template <std::integral T>
T atomicCAS(T* address, std::type_identity_t<T> expected, std::type_identity_t<T> value) {
  return std::exchange(*address, *address == expected ? value : *address);
}

// Bits

inline int __popc(unsigned x) { return std::popcount(x); }
inline int __popcll(unsigned long long x) { return std::popcount(x); }
inline int __ffs(int x) { return __builtin_ffs(x); }
inline int __ffsll(long long x) { return __builtin_ffsll(x); }
inline int __clz(int x) { return std::countl_zero(static_cast<unsigned>(x)); }
inline int __clzll(long long x) { return std::countl_zero(static_cast<unsigned long long>(x)); }
inline unsigned __umulhi(unsigned x, unsigned y) { return static_cast<std::uint64_t>(x) * y >> 32; }

inline unsigned __byte_perm(unsigned low, unsigned high, unsigned selector) {
  const std::uint64_t bytes = static_cast<std::uint64_t>(high) << 32 | low;
  unsigned result = 0;
  for (int i = 0; i < 4; ++i) {
    result |= (bytes >> 8 * (selector >> 4 * i & 7U) & 0xffU) << 8 * i;
  }
  return result;
}

inline int __float_as_int(float x) { return std::bit_cast<int>(x); }
inline unsigned __float_as_uint(float x) { return std::bit_cast<unsigned>(x); }
inline float __int_as_float(int x) { return std::bit_cast<float>(x); }
inline float __uint_as_float(unsigned x) { return std::bit_cast<float>(x); }
inline long long __double_as_longlong(double x) { return std::bit_cast<long long>(x); }
inline double __longlong_as_double(long long x) { return std::bit_cast<double>(x); }
inline int __double2hiint(double x) { return std::bit_cast<int2>(x).y; }
inline int __double2loint(double x) { return std::bit_cast<int2>(x).x; }
inline double __hiloint2double(int high, int low) { return std::bit_cast<double>(int2{low, high}); }

// Arithmetic

template <typename X, typename Y, typename T = std::common_type_t<X, Y>>
constexpr T min(X x, Y y) {
  if constexpr (std::is_floating_point_v<T>) {
    return std::fmin(x, y);
  } else {
    return static_cast<T>(y) < static_cast<T>(x) ? y : x;
  }
}

template <typename X, typename Y, typename T = std::common_type_t<X, Y>>
constexpr T max(X x, Y y) {
  if constexpr (std::is_floating_point_v<T>) {
    return std::fmax(x, y);
  } else {
    return static_cast<T>(y) > static_cast<T>(x) ? y : x;
  }
}

// Templates, so that they give way to a C library that has these names.
template <std::floating_point T>
T rsqrt(T x) {
  return 1 / std::sqrt(x);
}
template <typename T>
float rsqrtf(T x) {
  return rsqrt<float>(x);
}

namespace hyla::sim {
/// Keeps the compiler from fusing the operation that made `x` with the one that uses it.
template <typename T>
T rounded(T x) {
  const volatile T stored = x;
  return stored;
}
}  // namespace hyla::sim

inline float __fadd_rn(float x, float y) { return hyla::sim::rounded(x) + hyla::sim::rounded(y); }
inline float __fsub_rn(float x, float y) { return __fadd_rn(x, -y); }
inline float __fmul_rn(float x, float y) { return hyla::sim::rounded(x * y); }
inline float __fmaf_rn(float x, float y, float z) { return std::fma(x, y, z); }
inline float __fdividef(float x, float y) { return x / y; }
inline float __frcp_rn(float x) { return 1 / x; }
inline float __fsqrt_rn(float x) { return std::sqrt(x); }
inline float __frsqrt_rn(float x) { return static_cast<float>(rsqrt<double>(x)); }
inline double __dadd_rn(double x, double y) {
  return hyla::sim::rounded(x) + hyla::sim::rounded(y);
}
inline double __dmul_rn(double x, double y) { return hyla::sim::rounded(x * y); }
inline double __fma_rn(double x, double y, double z) { return std::fma(x, y, z); }
inline double __drcp_rn(double x) { return 1 / x; }
inline double __dsqrt_rn(double x) { return std::sqrt(x); }
