// The dynamically weighted Halley iteration (Nakatsukasa, Bai and Gygi), which takes every singular
// value to 1 and leaves the vectors alone.
//
// Its boldest steps need a QR factorization that is stable only with pivoting. So this takes none
// bolder than Cholesky can do safely, and repeats that one, which multiplies small singular values
// by 19, until a second Cholesky factorization shows that none is left below `safe_bound`.
#include "lapack/svd/polar.hpp"

#include <cmath>
#include <limits>

#include "blas/level3.hpp"
#include "lapack/cholesky/potrf.hpp"
#include "lapack/cholesky/potrs.hpp"
#include "lapack/common/magnitude.hpp"
#include "lapack/common/temporary.hpp"
#include "runtime/timeline.hpp"

namespace hyla::lapack {
namespace {

using runtime::Queue;

/// The step for this bound solves with a matrix whose condition number is under 100.
constexpr double safe_bound = 0.05;

/// x ↦ x (a + b x²) / (1 + c x²), which takes [bound, 1] as near to 1 as such a function can.
struct Step {
  explicit Step(double bound) {
    const double square = bound * bound;
    const double d = std::cbrt(4 * (1 - square) / (square * square));
    const double root = std::sqrt(1 + d);
    a = root + std::sqrt(2 - d + 2 * (2 - square) / (square * root));
    b = (a - 1) * (a - 1) / 4;
    c = a + b - 1;
  }

  double operator()(double x) const { return x * (a + b * x * x) / (1 + c * x * x); }

  double a;
  double b;
  double c;
};

/// Works on Y = Xᵀ, so that its solves are from the left.
template <typename T>
class Iteration {
  using R = Real<T>;

 public:
  Iteration(runtime::Gpu& gpu, Matrix<T> y)
      : gpu_(gpu),
        queue_(gpu.queue),
        y_(y),
        gram_(queue_, y.rows, y.rows),
        spare_(queue_, y.rows, y.rows),
        info_(queue_, sizeof(int)) {}

  /// G = Y Yᴴ, which each step needs and destroys.
  void take_gram() const {
    blas::syrk(queue_, Symmetry::hermitian, Uplo::lower, T{1}, y_, T{0}, gram_.matrix);
  }

  /// Scales Y and G so that no singular value exceeds 1, and returns whether Y is not zero.
  [[nodiscard]] bool normalize() const {
    const double norm = one_norm<T>(queue_, Fill::lower, gram_.matrix);
    if (norm > 0) {
      kernels::scale(queue_, T(static_cast<R>(1 / std::sqrt(norm))), y_);
      kernels::scale(queue_, T(static_cast<R>(1 / norm)), gram_.matrix, Fill::lower);
    }
    return norm > 0;
  }

  /// Whether every singular value exceeds the bound.
  [[nodiscard]] bool exceeds(double bound) const {
    kernels::copy<T>(queue_, gram_.matrix, spare_.matrix, Fill::lower);
    factor(spare_.matrix, -bound * bound);
    return gpu_.fetch(info_.as<int>()) == 0;
  }

  /// Y = b/c Y + (a − b/c)/c (G + I/c)⁻¹ Y
  void halley(const Step& step) const {
    const double kept = step.b / step.c;
    factor(gram_.matrix, 1 / step.c);
    kernels::copy<T>(queue_, y_, spare_.matrix);
    potrs<T>(queue_, gram_.matrix, spare_.matrix);
    kernels::add<T>(queue_, static_cast<R>((step.a - kept) / step.c), spare_.matrix,
                    static_cast<R>(kept), y_);
  }

  /// Y −= ½ (G − I) Y, which is cheaper, and squares the error where Halley's step cubes it.
  void newton_schulz() const {
    kernels::shift_diagonal(queue_, R{-1}, gram_.matrix);
    kernels::mirror_lower(queue_, gram_.matrix);
    blas::gemm(queue_, T{1}, gram_.matrix, y_, T{0}, spare_.matrix);
    kernels::add<T>(queue_, R{-0.5}, spare_.matrix, R{1}, y_);
  }

 private:
  void factor(Matrix<T> a, double shift) const {
    kernels::shift_diagonal(queue_, static_cast<R>(shift), a);
    runtime::zero(queue_.stream(), info_.as<void>(), sizeof(int));
    potrf(gpu_, a, info_.as<int>());
  }

  runtime::Gpu& gpu_;
  Queue& queue_;
  Matrix<T> y_;
  Temporary<T> gram_;
  Temporary<T> spare_;
  runtime::Scratch info_;
};

}  // namespace

template <typename T>
double polar_factor(runtime::Gpu& gpu, Matrix<T> x) {
  constexpr double epsilon = std::numeric_limits<Real<T>>::epsilon();
  const runtime::Span span(runtime::Lane::update, "polar factor", gpu.queue.stream());
  const Iteration<T> iteration(gpu, x.t());
  iteration.take_gram();
  if (!iteration.normalize()) {
    return 0;
  }
  double reach = safe_bound;  // what started as less has not yet passed the bound
  const Step bold(safe_bound);
  bool regular = iteration.exceeds(safe_bound);
  while (!regular && reach > epsilon / 4) {
    iteration.halley(bold);
    iteration.take_gram();
    regular = iteration.exceeds(safe_bound);
    reach /= bold.a;
  }
  double bound = safe_bound;
  while (1 - bound > std::sqrt(epsilon / 4)) {
    const Step step(bound);
    iteration.halley(step);
    iteration.take_gram();
    bound = step(bound);
  }
  iteration.newton_schulz();
  return regular ? reach : 0;
}

#define HYLA_INSTANTIATE(T) template double polar_factor(runtime::Gpu&, Matrix<T>);
HYLA_FOR_EACH_PRECISION(HYLA_INSTANTIATE)

}  // namespace hyla::lapack
