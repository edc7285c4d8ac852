#pragma once

#include "support/support.hpp"

namespace hyla::test {

/// The ways in which either mixed solve gives up on float. `a` is a matrix that it would refine,
/// and `iterations(a, b)` solves a system and returns the result's.
template <typename T, typename Iterations>
void expect_reasons_for_falling_back(Random& random, const Dense<T>& a, const Dense<T>& b,
                                     Iterations iterations) {
  EXPECT_EQ(iterations(a.times(1e60), b), -2);
  EXPECT_EQ(iterations(a, b.times(1e60)), -2);
  EXPECT_EQ(iterations(a.times(1e-60), b), -3);
  EXPECT_EQ(iterations(Dense<T>::of({{1, 1}, {1, 1 + 1e-10}}), Dense<T>::of({{1}, {2}})), -3);
  EXPECT_EQ(iterations(a, b.times(1e-60)), -31);
  EXPECT_LT(iterations(conditioned<T>(random, a.rows(), 1e12), b), 0);
}

}  // namespace hyla::test
