// Workspace in the shape of a batch, and what the batched solvers do with it.
#pragma once

#include "core/matrix.hpp"
#include "kernels/small/members.hpp"
#include "runtime/queue.hpp"

namespace hyla::lapack::batched {

/// Column-major members without gaps.
template <typename T>
class BatchScratch {
 public:
  BatchScratch(runtime::Queue& queue, Index rows, Index cols, Index count)
      : memory_(queue, rows * cols * count * sizeof(T)),
        members_{memory_.as<T>(), rows, cols, 1, rows, rows * cols, count} {}

  [[nodiscard]] Matrix<T> members() const { return members_; }

 private:
  runtime::Scratch memory_;
  Matrix<T> members_;
};

/// Calls `solve`, which overwrites all of B, and puts back the members whose info is not 0.
template <typename T, typename Solve>
void solve_unless_failed(runtime::Queue& queue, const int* device_info, Matrix<T> b, Solve solve) {
  if (b.empty()) {
    return;
  }
  const BatchScratch<T> saved(queue, b.rows, b.cols, b.count);
  kernels::small::copy_failed(queue, device_info, b, saved.members());
  solve();
  kernels::small::copy_failed(queue, device_info, saved.members(), b);
}

}  // namespace hyla::lapack::batched
