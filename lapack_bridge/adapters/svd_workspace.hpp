// The least workspace that LAPACK's SVD routines accept. It is often less than their manuals ask
// for, and is what a query may lead a caller to bring.
#pragma once

#include <algorithm>
#include <bit>
#include <cstdint>

#include "arguments.hpp"
#include "workspace.hpp"

namespace hyla::bridge {

template <typename T>
class SvdWorkspace {
 public:
  SvdWorkspace(Index m, Index n)
      : k_(bounded(std::min(m, n))), length_(bounded(std::max(m, n))), tall_(m >= n) {}

  /// `job` is for the vectors of the longer side.
  [[nodiscard]] WorkSizes of_gesvd(JobOption job) const {
    const Index reduced = job == JobOption::none && starts_with_qr(8, 5) ? k_ : length_;
    return sizes(ComplexNumber<T> ? 2 * k_ + reduced : 3 * k_ + std::max(reduced, 2 * k_));
  }

  [[nodiscard]] WorkSizes of_gesdd(JobOption job) const {
    const Index square = k_ * k_;
    const Index over_a = job == JobOption::over_a ? square : 0;
    const Index dividing = ComplexNumber<T>         ? 0
                           : job == JobOption::none ? 7 * k_
                                                    : 3 * square + 4 * k_;
    if (!(ComplexNumber<T> ? starts_with_qr(17, 9) : starts_with_qr(11, 6))) {
      return sizes(ComplexNumber<T> ? 2 * k_ + length_ + over_a
                                    : 3 * k_ + std::max(length_, dividing + over_a));
    }
    if (job == JobOption::none) {
      return sizes(ComplexNumber<T> ? 3 * k_ : k_ + dividing);
    }
    const Index forming_q = job == JobOption::all ? k_ + length_ : 0;
    return sizes(square + over_a + std::max(3 * k_ + dividing, forming_q));
  }

  [[nodiscard]] WorkSizes of_gelsd(Index nrhs) const {
    const Index solutions = k_ * bounded(nrhs);
    const Index reduced = tall_ && starts_with_qr(8, 5) ? k_ : length_;
    if constexpr (ComplexNumber<T>) {
      return sizes(2 * k_ + std::max(reduced, solutions));
    } else {
      return sizes(3 * k_ + std::max(tall_ ? reduced : 0, tree() + leaf_square + solutions));
    }
  }

  [[nodiscard]] Index rwork_of_gelsd(Index nrhs) const {
    const Index sides = bounded(nrhs);
    return k_ + tree() + 3 * leaf * sides + std::max(leaf_square, k_ * (sides + 1) + 2 * sides);
  }

  [[nodiscard]] Index iwork_of_gelsd() const { return k_ * (3 * levels() + 11); }

 private:
  /// The largest problem that divide and conquer does not divide.
  static constexpr Index leaf = 25;
  static constexpr Index leaf_square = (leaf + 1) * (leaf + 1);

  /// A matrix that is so many times as long as it is broad is first reduced to a square.
  [[nodiscard]] bool starts_with_qr(Index numerator, Index denominator) const {
    return length_ >= k_ * numerator / denominator;
  }
  [[nodiscard]] Index levels() const {
    const auto leaves = static_cast<std::uint64_t>(k_ / (leaf + 1));
    return 2 * k_ > leaf + 1 ? std::max<Index>(std::bit_width(leaves), 1) : 0;
  }
  [[nodiscard]] Index tree() const { return k_ * (2 * leaf + 8 * levels() + 9); }
  [[nodiscard]] WorkSizes sizes(Index least) const {
    return k_ > 0 ? WorkSizes{least, least + 2 * reflectors_in_block * k_} : WorkSizes{1};
  }

  Index k_;
  Index length_;
  bool tall_;
};

}  // namespace hyla::bridge
