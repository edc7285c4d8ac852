// LAPACK's `work` and `lwork`. hyla needs none of that memory, but the host library may yet get the
// call, so a query is for the host library to answer.
#pragma once

#include <algorithm>
#include <cmath>
#include <limits>

#include "description.hpp"

namespace hyla::bridge {

template <typename T>
class Workspace {
 public:
  /// LAPACK accepts `least` entries, and reports that it would like the `best`.
  struct Sizes {
    Index least;
    Index best;
  };

  Workspace(T* work, Index lwork, Sizes sizes, IntegerAt info)
      : work_(work),
        lwork_(lwork),
        least_(std::max<Index>(sizes.least, 1)),
        best_(std::max(sizes.best, least_)),
        wide_(info.wide) {}

  [[nodiscard]] bool query() const { return lwork_ == -1; }

  /// A call whose other arguments are `valid`, and which `run` carries out.
  template <typename Run>
  [[nodiscard]] auto describe(bool valid, bool small, Run run) const {
    return Description{valid && (query() || lwork_ >= least_), query() || small,
                       [*this, run](offload::Client& client) {
                         report(best_);
                         run(client);
                       },
                       [*this] {
                         if (query()) {
                           mend_answer();
                         }
                       }};
  }

 private:
  using R = Real<T>;

  static R next(R size) { return std::nextafter(size, std::numeric_limits<R>::infinity()); }

  /// Rounds up, but never past what the caller's integers hold.
  void report(Index size) const {
    const auto nearest = static_cast<R>(size);
    store(static_cast<Index>(nearest) < size ? next(nearest) : nearest);
  }

  /// Libraries let the size wrap, and round it to the nearest float.
  void mend_answer() const {
    constexpr R exact_below = Index{1} << std::numeric_limits<R>::digits;
    const R answer = *reinterpret_cast<const R*>(work_);
    if (static_cast<double>(answer) < static_cast<double>(least_)) {
      report(least_);
    } else if (answer >= exact_below) {
      store(next(answer));
    }
  }

  void store(R size) const {
    const R largest_narrow = std::floor(std::nextafter(R{0x1p31}, R{0}));
    *work_ = wide_ ? size : std::min(size, largest_narrow);
  }

  T* work_;
  Index lwork_;
  Index least_;
  Index best_;
  bool wide_;
};

}  // namespace hyla::bridge
