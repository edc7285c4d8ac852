// The workspace of the library's LAPACK routines.
#pragma once

#include <algorithm>
#include <cmath>
#include <limits>
#include <memory>

#include "host/fortran.hpp"

namespace hyla::host {

/// A size that the library has reported as a floating-point number, and so may have rounded down
/// or let wrap. It is never below `least`, so that one beyond the integers is refused.
template <typename T>
Index size_from(T reported, Index least) {
  const Real<T> above = std::nextafter(real_part(reported), std::numeric_limits<Real<T>>::max());
  const auto size = static_cast<Index>(above);
  return fortran::fits(size) ? std::max(size, least) : least;
}

/// An array whose pages cost nothing until the library writes to them.
template <typename T>
class Work {
 public:
  explicit Work(Index entries)
      : size(std::max<Index>(entries, 1)), memory_(std::make_unique_for_overwrite<T[]>(size)) {}

  [[nodiscard]] T* data() const { return memory_.get(); }

  const Index size;

 private:
  std::unique_ptr<T[]> memory_;
};

/// Runs `call(work, lwork)` as a query, and then with the workspace that it has asked for.
template <typename T, typename Call>
void with_work(Index least, Call call) {
  T wanted{};
  call(&wanted, Index{-1});
  const Work<T> work(size_from(wanted, least));
  call(work.data(), work.size);
}

}  // namespace hyla::host
