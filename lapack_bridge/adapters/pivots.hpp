// The caller's array of pivots, whose integers may be wider than hyla's.
#pragma once

#include <limits>
#include <vector>

#include "arguments.hpp"

namespace hyla::bridge {

constexpr Index largest_pivot = std::numeric_limits<int>::max();

/// Whether each of the n pivots names one of n rows.
inline bool name_rows(IntegerAt pivots, Index n) {
  for (Index i = 0; i < n; ++i) {
    if (const Index row = pivots[i].get(); row < 1 || row > n) {
      return false;
    }
  }
  return true;
}

/// Pivots that a routine reads.
class GivenPivots {
 public:
  GivenPivots(IntegerAt theirs, Index count) : theirs_(theirs), narrowed_(theirs.wide ? count : 0) {
    for (Index i = 0; i < std::ssize(narrowed_); ++i) {
      narrowed_[i] = static_cast<int>(theirs[i].get());
    }
  }

  [[nodiscard]] const int* data() const {
    return theirs_.wide ? narrowed_.data() : static_cast<const int*>(theirs_.address);
  }

 private:
  IntegerAt theirs_;
  std::vector<int> narrowed_;
};

/// Pivots that a routine writes, which reach the caller at the end of the scope. Those that stay 0
/// have been stored by the host library itself: see results.hpp.
class FoundPivots {
 public:
  FoundPivots(IntegerAt theirs, Index count) : theirs_(theirs), narrow_(theirs.wide ? count : 0) {}
  ~FoundPivots() {
    for (Index i = 0; i < std::ssize(narrow_) && narrow_[i] != 0; ++i) {
      theirs_[i].set(narrow_[i]);
    }
  }
  FoundPivots(const FoundPivots&) = delete;
  FoundPivots& operator=(const FoundPivots&) = delete;

  [[nodiscard]] int* data() {
    return theirs_.wide ? narrow_.data() : static_cast<int*>(theirs_.address);
  }

 private:
  IntegerAt theirs_;
  std::vector<int> narrow_;
};

}  // namespace hyla::bridge
