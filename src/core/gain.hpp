// Powers of two that keep a computation in range, given the size of its largest entry.
#pragma once

#include <cmath>
#include <limits>

#include "core/complex.hpp"

namespace hyla {

/// Takes a matrix away from overflow and underflow, and is 1 if it is near neither.
template <typename R>
R safe_gain(double largest) {
  using Limits = std::numeric_limits<R>;
  constexpr R epsilon = Limits::epsilon();
  return largest < Limits::min() / epsilon   ? 1 / (epsilon * epsilon)
         : largest > Limits::max() * epsilon ? epsilon
                                             : 1;
}

/// Takes the largest entry into [1, 2), or as near as a gain can whose reciprocal is a number too.
template <typename R, typename Size>
HYLA_ANYWHERE R unit_gain(Size largest) {
  constexpr int most = std::numeric_limits<R>::max_exponent - 1;
  const int exponent = largest > 0 ? std::ilogb(largest) : 0;
  return std::ldexp(R{1}, exponent < -most ? most : exponent > most ? -most : -exponent);
}

}  // namespace hyla
