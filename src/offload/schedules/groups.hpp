// The schedule for a batch of small matrices. They are packed into groups, and each group is a
// WholeSchedule: if the GPU fails, the CPU starts from the first untouched member.
#pragma once

#include <functional>

#include "core/matrix.hpp"
#include "offload/transport/pipeline.hpp"

namespace hyla::offload::batched {

template <typename T>
Matrix<T> members(Matrix<T> a, Index first, Index count) {
  a.data += a.empty() ? 0 : first * a.stride;
  a.count = count;
  return a;
}

/// `count` lists of `size` numbers, one straight after another.
template <typename Int>
Matrix<Int> lists(Int* first, Index size, Index count) {
  return {first, size, 1, 1, size, size, count};
}

/// Those that a routine does not have are empty.
template <typename T>
struct Operands {
  Matrix<const T> a = {};
  Matrix<const T> b = {};
  Matrix<const int> given_pivots = {};
  Matrix<T> out;
  /// A solver's right-hand sides, which are read and written beside the factors in `out`.
  Matrix<T> sides = {};
  Matrix<int> pivots = {};
  Matrix<int> info = {};
  Matrix<Real<T>> eigenvalues = {};

  [[nodiscard]] Operands part(Index first, Index count = 1) const {
    const auto of = [&](auto operand) { return members(operand, first, count); };
    return {of(a),     of(b),      of(given_pivots), of(out),
            of(sides), of(pivots), of(info),         of(eigenvalues)};
  }
  [[nodiscard]] Index member_bytes() const {
    const auto of = [](auto x) { return x.rows * x.cols * Index{sizeof *x.data}; };
    return of(a) + of(b) + of(given_pivots) + of(out) + of(sides) + of(pivots) + of(info) +
           of(eigenvalues);
  }
};

template <typename T>
using GroupWork = std::function<void(runtime::Gpu&, const Operands<T>&)>;

/// Delivers the `fill` part of each `out`, and the other outputs whole. Returns how many members it
/// has finished, which is all unless the GPU fails.
template <typename T>
Index run_groups(Pipeline& pipeline, const Operands<T>& all, Fill fill, bool reads_output,
                 const GroupWork<T>& on_gpu);

}  // namespace hyla::offload::batched
