// Multiply-adds of real and complex numbers, fused in a stated order, so that their bits do not
// depend on the code round them. A complex one is four real products, and so has the classical
// error.
#pragma once

#include <cuda_runtime.h>

#include <cstdint>
#include <type_traits>

#include "core/scalar.hpp"

namespace hyla::kernels {

/// x y + z
template <typename T>
__device__ __forceinline__ T multiply_add(T x, T y, T z) {
  if constexpr (ComplexNumber<T>) {
    return {fma(-x.im, y.im, fma(x.re, y.re, z.re)), fma(x.im, y.re, fma(x.re, y.im, z.im))};
  } else {
    return fma(x, y, z);
  }
}

template <typename T>
__device__ __forceinline__ void add_product(T& sum, T x, T y) {
  sum = multiply_add(x, y, sum);
}

template <typename T>
__device__ __forceinline__ void subtract_product(T& sum, T x, T y) {
  sum = multiply_add(-x, y, sum);
}

/// scaled(factor, x) + z
template <typename T>
__device__ __forceinline__ T scale_add(T factor, T x, T z) {
  if constexpr (ComplexNumber<T>) {
    if (factor.im == 0) {
      return {fma(factor.re, x.re, z.re), fma(factor.re, x.im, z.im)};
    }
  }
  return multiply_add(factor, x, z);
}

/// scaled(factor, x)
template <typename T>
__device__ __forceinline__ T scale_by(T factor, T x) {
  if constexpr (ComplexNumber<T>) {
    return scale_add(factor, x, T{0});
  } else {
    return factor * x;
  }
}

/// By an integer instruction, which leaves the floating-point pipes to the products.
template <typename R>
__device__ __forceinline__ R negate_if(bool wanted, R x) {
  using Bits = std::conditional_t<std::is_same_v<R, float>, std::uint32_t, std::uint64_t>;
  return __builtin_bit_cast(R, __builtin_bit_cast(Bits, x) ^ Bits{wanted} << (8 * sizeof(R) - 1));
}

/// conj_if, for an innermost loop.
template <typename T>
__device__ __forceinline__ T conjugate_if(bool wanted, T z) {
  if constexpr (ComplexNumber<T>) {
    z.im = negate_if(wanted, z.im);
  }
  return z;
}

}  // namespace hyla::kernels
