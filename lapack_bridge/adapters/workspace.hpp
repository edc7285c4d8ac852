// LAPACK's workspaces. hyla needs none of that memory, but the host library may yet get the call,
// so a query is for the host library to answer.
#pragma once

#include <algorithm>
#include <cmath>
#include <cstdint>
#include <limits>

#include "description.hpp"

namespace hyla::bridge {

/// The sizes that LAPACK reports are for blocks of so many reflectors.
constexpr Index reflectors_in_block = 32;

/// Stands for the size of a workspace that the caller does not state.
constexpr Index unsized = std::numeric_limits<Index>::max();

/// A dimension, valid or not, in a range where a few times its square cannot overflow.
constexpr Index bounded(Index dimension) {
  return static_cast<Index>(std::min<std::uint64_t>(dimension, 1 << 30));
}

/// LAPACK accepts `least` entries, and reports that it would like the `best`.
struct WorkSizes {
  Index least;
  Index best = least;
};

/// `lwork` or one of its kind, beside what the routine needs.
class WorkSize {
 public:
  WorkSize(Index given, WorkSizes sizes)
      : given_(given),
        least_(std::max<Index>(sizes.least, 1)),
        best_(std::max(sizes.best, least_)) {}

  [[nodiscard]] bool query() const { return given_ == -1; }
  [[nodiscard]] bool enough() const { return given_ >= least_; }

 protected:
  Index given_;
  Index least_;
  Index best_;
};

/// `iwork`, which is always short enough for the host library to report it rightly.
class IntegerWorkspace : public WorkSize {
 public:
  IntegerWorkspace(IntegerAt iwork, Index liwork, Index least)
      : WorkSize(liwork, {least}), iwork_(iwork) {}

  void report() const { iwork_.set(best_); }
  void mend_answer() const {}

 private:
  IntegerAt iwork_;
};

/// `work` or `rwork`.
template <typename T>
class Workspace : public WorkSize {
 public:
  Workspace(T* work, Index lwork, WorkSizes sizes, IntegerAt info)
      : WorkSize(lwork, sizes), work_(work), wide_(info.wide) {}

  /// A call whose other arguments are `valid`, and which may have `more` workspaces. A query about
  /// one is about all. For `run` and `refuses`, see Description.
  template <typename Run, typename Refuses = Never>
  [[nodiscard]] auto describe(bool valid, bool small, Run run, Refuses refuses = {},
                              auto... more) const {
    const bool asked = (query() || ... || more.query());
    return Description{valid && (asked || (enough() && ... && more.enough())),
                       asked || small,
                       [=, *this](offload::Client& client) {
                         (report(), ..., more.report());
                         run(client);
                       },
                       [=, *this] {
                         if (asked) {
                           (mend_answer(), ..., more.mend_answer());
                         }
                       },
                       Always{},
                       [=] { return !asked && refuses(); }};
  }

  void report() const { store(rounded_up(best_)); }

  /// Libraries let the size wrap, and round it to the nearest float. One that is just the least,
  /// rounded up, is right already.
  void mend_answer() const {
    constexpr R exact_below = Index{1} << std::numeric_limits<R>::digits;
    const R answer = *reinterpret_cast<const R*>(work_);
    if (static_cast<double>(answer) < static_cast<double>(least_)) {
      store(rounded_up(least_));
    } else if (answer >= exact_below && answer != rounded_up(least_)) {
      store(next(answer));
    }
  }

 private:
  using R = Real<T>;

  static R next(R size) { return std::nextafter(size, std::numeric_limits<R>::infinity()); }

  static R rounded_up(Index size) {
    const auto nearest = static_cast<R>(size);
    return static_cast<Index>(nearest) < size ? next(nearest) : nearest;
  }

  /// Never more than the caller's integers hold, unless no less will do.
  void store(R size) const {
    const R largest_narrow = std::floor(std::nextafter(R{0x1p31}, R{0}));
    *work_ = wide_ ? size : std::min(size, std::max(largest_narrow, rounded_up(least_)));
  }

  T* work_;
  bool wide_;
};

}  // namespace hyla::bridge
