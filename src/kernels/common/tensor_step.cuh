// One step of a warp's product on the FP64 tensor cores, for real and complex numbers.
#pragma once

#include "kernels/common/arithmetic.cuh"
#include "ptx/mma.cuh"

namespace hyla::kernels {

/// A step takes this many columns of k, four at a time.
template <typename T>
constexpr int fours_per_step = 2 / components<T>;

/// D += A B, with the lanes of ptx::mma_f64.
__device__ __forceinline__ void tensor_step(double (&d)[4], const double (&a)[4],
                                            const double (&b)[2]) {
  ptx::mma_f64(d, a, b);
}

/// The imaginary parts of A stand where its next four columns would. They meet B as (re, −im) for
/// the real part of the sum, and as (im, re) for the imaginary one.
__device__ __forceinline__ void tensor_step(Complex<double> (&d)[4], const Complex<double> (&a)[2],
                                            const Complex<double> (&b)[1]) {
  const double parts[] = {a[0].re, a[1].re, a[0].im, a[1].im};
  double re[] = {d[0].re, d[1].re, d[2].re, d[3].re};
  double im[] = {d[0].im, d[1].im, d[2].im, d[3].im};
  ptx::mma_f64(re, parts, {b[0].re, negate_if(true, b[0].im)});
  ptx::mma_f64(im, parts, {b[0].im, b[0].re});
#pragma unroll
  for (int i = 0; i < 4; ++i) {
    d[i] = {re[i], im[i]};
  }
}

}  // namespace hyla::kernels
