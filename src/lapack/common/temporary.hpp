#pragma once

#include "core/matrix.hpp"
#include "runtime/queue.hpp"

namespace hyla::lapack {

/// A column-major matrix in a queue's workspace.
template <typename T>
class Temporary {
 public:
  Temporary(runtime::Queue& queue, Index rows, Index cols)
      : scratch_(queue, round_up(rows, line) * cols * sizeof(T)),
        matrix(column_major(scratch_.as<T>(), rows, cols, round_up(rows, line))) {}

 private:
  static constexpr Index line = 128 / sizeof(T);
  runtime::Scratch scratch_;

 public:
  const Matrix<T> matrix;
};

}  // namespace hyla::lapack
