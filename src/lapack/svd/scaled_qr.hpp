#pragma once

#include <cmath>

#include "core/gain.hpp"
#include "kernels/elementwise/elementwise.hpp"
#include "lapack/common/magnitude.hpp"
#include "lapack/common/temporary.hpp"
#include "lapack/qr/apply_q.hpp"
#include "lapack/qr/geqrf.hpp"

namespace hyla::lapack {

/// gain A = Q R, in workspace, for an A that is not wide and a gain that takes it near to 1.
template <typename T>
class ScaledQr {
 public:
  enum class Square { factored, kept };  // a square A that is kept has Q = I

  /// Blocks.
  ScaledQr(runtime::Gpu& gpu, In<T> a, Square square)
      : queue_(gpu.queue),
        factored_(a.rows > a.cols || square == Square::factored),
        factors_(queue_, a.rows, a.cols),
        tau_(queue_, a.cols, 1),
        triangle_(queue_, a.cols, factored_ ? a.cols : 1) {
    kernels::copy(queue_, a, factors_.matrix);
    largest_ = largest_entry<T>(queue_, factors_.matrix);
    if (!finite()) {
      return;
    }
    kernels::scale(queue_, T{gain()}, factors_.matrix);
    if (factored_) {
      geqrf(gpu, factors_.matrix, tau_.matrix.column(0));
      kernels::scale(queue_, T{0}, r(), Fill::lower);
      kernels::copy<T>(queue_, factors_.matrix.row_range(0, a.cols), r(), Fill::upper);
    }
  }

  /// If not, there are no factors.
  [[nodiscard]] bool finite() const { return std::isfinite(largest_); }
  [[nodiscard]] Real<T> gain() const { return unit_gain<Real<T>>(largest_); }
  [[nodiscard]] Matrix<T> r() const { return factored_ ? triangle_.matrix : factors_.matrix; }

  /// C = op(Q) C, or the same with the conjugate of Q.
  void apply(Op op, Matrix<T> c, bool conjugated = false) const {
    if (factored_) {
      unmqr<T>(queue_, op, factors_.matrix.conj_if(conjugated), tau_.matrix.column(0), c);
    }
  }

 private:
  runtime::Queue& queue_;
  bool factored_;
  Temporary<T> factors_;
  Temporary<T> tau_;
  Temporary<T> triangle_;
  double largest_ = 0;
};

}  // namespace hyla::lapack
