// Which tiles of a float product the split arithmetic may compute, decided on the device. The main
// loop takes those, and an FMA kernel that follows it takes the others. docs/accuracy.md has the
// argument.
#pragma once

#include "core/matrix.hpp"

namespace hyla::kernels::split {

/// A value's reach is the exponent field of its float, so its magnitude is under 2^(reach − bias).
constexpr int reach_bias = 126;
/// The reach of values that a split does not hold exactly, Inf and NaN among them. It starts at the
/// last binade, where rounding to 16 bits can overflow.
constexpr int out_of_reach = 254;
/// Any two operands of at most this reach can be multiplied, at any depth.
constexpr int ordinary_reach = reach_bias + 48;

/// Lifting by 2²³ makes the last bit of any float a normal number. Large values are lifted less, so
/// that the tensor cores' sums stay finite, and are never lowered.
constexpr int full_lift = 23;
HYLA_ANYWHERE constexpr int lift_of(int reach) {
  constexpr int highest_lifted = reach_bias + 60;
  const int room = highest_lifted - reach;
  return room < 0 ? 0 : room < full_lift ? room : full_lift;
}

struct Guard {
  /// Non-zero if some reach is more than ordinary. Null in a product that is not split.
  int* unusual = nullptr;
  /// The largest reach in each band of an operand's rows.
  int* left = nullptr;
  int* right = nullptr;
  int band_bits = 0;   // a band is 2^band_bits rows, and no tile lies in two
  int depth_bits = 0;  // k is at most 2^depth_bits

  /// Takes or refuses a whole product, by a word that is either 0 or `out_of_reach`.
  static Guard of_whole(int* verdict) {
    constexpr int every_row = 62;
    return {.unusual = verdict, .left = verdict, .right = verdict, .band_bits = every_row};
  }

  /// Whether an IEEE kernel has nothing left to do.
  [[nodiscard]] HYLA_ANYWHERE bool takes_all() const { return unusual != nullptr && *unusual == 0; }

  /// Whether operands of these reaches split exactly, and overflow neither in a tensor core's sum
  /// of 32 lifted products nor in a classical sum of k.
  [[nodiscard]] HYLA_ANYWHERE bool allows(int one, int other) const {
    constexpr int highest_sum = 126;
    constexpr int slab_bits = 5;
    const int product = one + other - 2 * reach_bias;
    return one < out_of_reach && other < out_of_reach && product + depth_bits <= highest_sum &&
           product + lift_of(one) + lift_of(other) + slab_bits <= highest_sum;
  }

  /// Whether the tile at (row, col) of C is the main loop's.
  [[nodiscard]] HYLA_ANYWHERE bool allows_tile(Index row, Index col) const {
    return allows(left[row >> band_bits], right[col >> band_bits]);
  }
};

}  // namespace hyla::kernels::split
