// The keywords and device functions of CUDA that hyla and its tests use, as host C++.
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
#define __align__(bytes) __attribute__((aligned(bytes)))

[[noreturn]] inline void __trap() { hyla::sim::fatal("trap"); }

// Synchronisation

inline void __syncthreads() { hyla::sim::block_barrier(false); }
inline int __syncthreads_count(int vote) { return hyla::sim::block_barrier(vote != 0).yes; }
inline int __syncthreads_and(int vote) { return hyla::sim::block_barrier(vote != 0).no == 0; }
inline void __syncwarp(unsigned mask = hyla::sim::whole_warp) { hyla::sim::sync_warp(mask); }
inline void __nanosleep(unsigned /*nanoseconds*/) { hyla::sim::yield(); }

inline long long clock64() { hyla::sim::fatal("the simulated device keeps no time"); }

// Votes and shuffles

inline unsigned __ballot_sync(unsigned mask, int vote) {
  return hyla::sim::ballot(mask, vote != 0);
}
inline int __all_sync(unsigned mask, int vote) { return hyla::sim::ballot(mask, vote == 0) == 0; }

template <typename T>
T __shfl_sync(unsigned mask, T value, int source, int width = warpSize) {
  return hyla::sim::shuffle(mask, value, (hyla::sim::lane() & -width) | (source & (width - 1)));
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

// Atomics. Those on floating-point values are left out, since they are not deterministic.

namespace hyla::sim {
template <typename T>
T replace(T* address, std::type_identity_t<T> value) {
  const T old = std::exchange(*address, value);
  if (old != value) {
    announce();
  }
  return old;
}
}  // namespace hyla::sim

template <std::integral T>
T atomicAdd(T* address, std::type_identity_t<T> value) {
  return hyla::sim::replace(address, *address + value);
}

template <std::integral T>
T atomicMax(T* address, std::type_identity_t<T> value) {
  return hyla::sim::replace(address, value > *address ? value : *address);
}

inline unsigned atomicInc(unsigned* address, unsigned last) {
  return hyla::sim::replace(address, *address >= last ? 0 : *address + 1);
}

// Bits

inline int __popc(unsigned x) { return std::popcount(x); }
inline int __ffs(int x) { return __builtin_ffs(x); }
inline int __clz(unsigned x) { return std::countl_zero(x); }
inline unsigned __umulhi(unsigned x, unsigned y) { return static_cast<std::uint64_t>(x) * y >> 32; }
inline unsigned __float_as_uint(float x) { return std::bit_cast<unsigned>(x); }
inline float __uint_as_float(unsigned x) { return std::bit_cast<float>(x); }

// Arithmetic

inline unsigned __dp4a(unsigned x, unsigned y, unsigned sum) {
  for (int bit = 0; bit < 32; bit += 8) {
    sum += (x >> bit & 0xff) * (y >> bit & 0xff);
  }
  return sum;
}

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
