#pragma once

#include <cstdint>

#include "core/matrix.hpp"
#include "runtime/queue.hpp"

namespace hyla::kernels {

/// Householder QR of a few columns of any height. It holds workspace of the queue's.
template <typename T>
class GeqrfPanel {
 public:
  /// The most columns that are factored at once.
  static constexpr int width = 32 / components<T>;

  explicit GeqrfPanel(runtime::Queue& queue);

  /// How many blocks share so many rows, each with a multiprocessor to itself.
  static int blocks(const runtime::Device& device, Index rows);

  /// Factors `a` from row `top` down, where it is no wider than tall. It leaves the reflectors as
  /// an ordinary matrix, with ones and zeros. What LAPACK would leave in their place, R and the
  /// rows above it, goes to `r`.
  void factor(Matrix<T> a, Index top, Vector<T> tau, Matrix<T> r);

 private:
  runtime::Queue& queue_;
  runtime::Scratch workspace_;
  std::uint32_t rounds_ = 0;
};

}  // namespace hyla::kernels
