#pragma once

#include <cuda_runtime.h>

#include "core/scalar.hpp"

namespace hyla::kernels {

constexpr int warp_size = 32;
constexpr unsigned whole_warp = 0xffffffffU;

/// This thread's place in a one-dimensional block.
__device__ __forceinline__ int lane_index() {
  return static_cast<int>(threadIdx.x) % warp_size;
}
__device__ __forceinline__ int warp_index() {
  return static_cast<int>(threadIdx.x) / warp_size;
}

/// A value on which the whole warp agrees. The shuffle tells the compiler so, and it can then keep
/// the value in a uniform register.
template <typename T>
__device__ __forceinline__ T uniform(T value) {
  return __shfl_sync(whole_warp, value, 0);
}

/// Returns `move(part)` of each part of a real or complex number.
template <typename T, typename Move>
__device__ __forceinline__ T by_parts(T value, Move move) {
  if constexpr (ComplexNumber<T>) {
    const auto re = move(value.re);
    return {re, move(value.im)};
  } else {
    return move(value);
  }
}

template <typename T>
__device__ __forceinline__ T shuffle(T value, int lane) {
  return by_parts(value, [=](auto part) { return __shfl_sync(whole_warp, part, lane); });
}

template <typename T>
__device__ __forceinline__ T shuffle_xor(T value, int bits, unsigned lanes = whole_warp) {
  return by_parts(value, [=](auto part) { return __shfl_xor_sync(lanes, part, bits); });
}

/// Gives each lane the sum over its group of `group` neighbours, a power of two.
template <typename T>
__device__ __forceinline__ T warp_sum(T value, int group = warp_size) {
  for (int bit = 1; bit < group; bit *= 2) {
    value += shuffle_xor(value, bit);
  }
  return value;
}

}  // namespace hyla::kernels
