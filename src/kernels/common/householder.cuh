// One Householder reflector, for a vector of a matrix whose largest entries are near 1.
#pragma once

#include <cuda_runtime.h>

#include <limits>

#include "kernels/common/warp.cuh"

namespace hyla::kernels {

/// A sum of squares below this may have lost digits to underflow. What it measures is far beneath
/// the matrix's rounding errors.
template <typename R>
constexpr R least_square = std::numeric_limits<R>::min() / std::numeric_limits<R>::epsilon();

/// H = I − τ v vᴴ, for which Hᴴ x is the real `beta` followed by zeros. A lane has one entry of v.
template <typename T>
struct Reflector {
  T v;
  T tau;
  Real<T> beta;
};

/// Each `team` of lanes has a vector, which starts in lane `head` of the warp. The team's other
/// lanes pass zeros.
template <typename T>
__device__ __forceinline__ Reflector<T> reflector_for(T x, int head, int team = warp_size) {
  using R = Real<T>;
  const bool is_head = lane_index() == head;
  const T alpha = shuffle(x, head);
  const R rest = warp_sum(is_head ? R{0} : real_part(conj(x) * x), team);
  const R square = real_part(conj(alpha) * alpha) + rest;
  if (square < least_square<R> || (rest == 0 && imaginary_part(alpha) == 0)) {
    return {is_head ? T{1} : T{0}, T{0}, real_part(alpha)};
  }
  const R beta = -copysign(sqrt(square), real_part(alpha));
  const T gap = alpha - beta;
  const T v =
      ComplexNumber<T> ? x * (conj(gap) * (1 / real_part(conj(gap) * gap))) : x / real_part(gap);
  return {is_head ? T{1} : v, -gap / beta, beta};
}

/// Given p = A v, returns the w for which Hᴴ A H = A − v wᴴ − w vᴴ.
template <typename T>
__device__ __forceinline__ T partner_of(const Reflector<T>& h, T p, int team = warp_size) {
  const Real<T> form = warp_sum(real_part(conj(h.v) * p), team);
  return h.tau * p - real_part(conj(h.tau) * h.tau) * form / 2 * h.v;
}

}  // namespace hyla::kernels
