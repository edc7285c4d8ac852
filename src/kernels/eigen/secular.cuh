// The eigenvalues of D + ρ z zᵀ, for ρ > 0 and |z|² = 2: the roots of f(λ) = 1/ρ + Σ zᵢ²/(dᵢ − λ).
#pragma once

#include <cuda_runtime.h>

#include <limits>

#include "kernels/common/warp.cuh"

namespace hyla::kernels {

struct alignas(16) Pole {
  double at;
  double weight;  // z²
};

/// A root as a distance from the nearest pole, which gives its distance from every pole in full.
struct alignas(16) Root {
  double origin;
  double offset;

  [[nodiscard]] __device__ double to(double pole) const { return (pole - origin) - offset; }
};

/// A warp's search for the root that follows one of some ascending poles.
class SecularEquation {
 public:
  __device__ SecularEquation(const Pole* poles, int count, double rho)
      : poles_(poles), count_(count), rho_(rho) {}

  /// The search is for the root's distance x from its pole, within an interval that only shrinks.
  /// Where a step fails to land in that, or the steps grow many, the interval is halved.
  [[nodiscard]] __device__ Root root(int j) const {
    constexpr int patience = 12;
    const bool last = j + 1 == count_;
    // The last root is within ρ |z|² of its pole, and so in the first half of this gap.
    const double gap = last ? 6 * rho_ : poles_[j + 1].at - poles_[j].at;
    double x = gap / 2;
    Sums sums = sums_at(j, {poles_[j].at, x});
    const bool rightward = last || sums.value >= 0;
    const double sign = rightward ? 1 : -1;
    const double origin = poles_[rightward ? j : j + 1].at;
    double low = gap * 0x1p-180;  // deflation has taken any root that is nearer
    double high = x;
    for (int step = 0;; ++step) {
      const double value = sign * sums.value;
      (value < 0 ? low : high) = x;
      const double next = rightward ? model_root(x, gap, value, sums.left_slope, sums.right_slope)
                                    : model_root(x, gap, value, sums.right_slope, sums.left_slope);
      const bool inside = low < next && next < high;
      const bool unsettled = fabs(value) > sums.noise && high - low > 2 * epsilon * high;
      if (!unsettled) {
        return {origin, sign * (inside ? next : x)};
      }
      x = inside && (step < patience || step % 2 == 0) ? next : sqrt(low * high);
      sums = sums_at(j, {origin, sign * x});
    }
  }

 private:
  static constexpr double epsilon = std::numeric_limits<double>::epsilon();

  struct Sums {
    double value;
    double noise;       // about the most that rounding adds to it
    double left_slope;  // from the poles before the root
    double right_slope;
  };

  [[nodiscard]] __device__ Sums sums_at(int j, Root guess) const {
    double terms[2] = {};
    double slopes[2] = {};
#pragma unroll
    for (int side = 0; side < 2; ++side) {
      // From the far end, since the terms grow towards the root.
      const int lane = lane_index();
#pragma unroll 4
      for (int i = lane; i < (side == 0 ? j + 1 : count_ - j - 1); i += warp_size) {
        const Pole pole = poles_[side == 0 ? i : count_ - 1 - i];
        const double inverse = 1 / guess.to(pole.at);
        terms[side] += pole.weight * inverse;
        slopes[side] += pole.weight * inverse * inverse;
      }
      terms[side] = warp_sum(terms[side]);
      slopes[side] = warp_sum(slopes[side]);
    }
    return {1 / rho_ + terms[0] + terms[1], 8 * epsilon * (1 / rho_ - terms[0] + terms[1]),
            slopes[0], slopes[1]};
  }

  /// The root of c − p/x + q/(gap − x), fitted to the function's value and to the slope of the
  /// poles on each side (Li's middle way).
  __device__ static double model_root(double x, double gap, double value, double near_slope,
                                      double far_slope) {
    const double p = x * x * near_slope;
    const double q = (gap - x) * (gap - x) * far_slope;
    const double c = value + x * near_slope - (gap - x) * far_slope;
    const double a = c * gap + p + q;
    const double radical = sqrt(fabs(a * a - 4 * c * p * gap));
    return a > 0 ? 2 * p * gap / (a + radical) : (a - radical) / (2 * c);
  }

  const Pole* poles_;
  int count_;
  double rho_;
};

}  // namespace hyla::kernels
