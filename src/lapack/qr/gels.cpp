// All four problems come down to the QR factorization of whichever of A and Aᵀ is tall. That of Aᵀ
// lies in A just as LAPACK's LQ factorization does.
#include "lapack/qr/gels.hpp"

#include "blas/level3.hpp"
#include "core/gain.hpp"
#include "kernels/elementwise/elementwise.hpp"
#include "lapack/common/magnitude.hpp"
#include "lapack/common/temporary.hpp"
#include "lapack/common/trtri.hpp"
#include "lapack/qr/apply_q.hpp"
#include "lapack/qr/geqrf.hpp"

namespace hyla::lapack {
namespace {

using runtime::Queue;

/// X = R⁻¹ (Qᴴ B)₁, above the (Qᴴ B)₂ that no X can reach.
template <typename T>
void fit(Queue& queue, In<T> qr, VectorIn<T> tau, Matrix<T> b) {
  unmqr(queue, Op::adjoint, qr, tau, b);
  blas::trsm(queue, Uplo::upper, Diag::non_unit, T{1}, qr.row_range(0, qr.cols),
             b.row_range(0, qr.cols));
}

/// X = Q [R⁻ᴴ B; 0], the least with (Q R)ᴴ X = B.
template <typename T>
void solve_adjoint(Queue& queue, In<T> qr, VectorIn<T> tau, Matrix<T> b) {
  blas::trsm(queue, Uplo::lower, Diag::non_unit, T{1}, qr.row_range(0, qr.cols).h(),
             b.row_range(0, qr.cols));
  kernels::scale(queue, T{0}, b.from(qr.cols, 0));
  unmqr(queue, Op::none, qr, tau, b);
}

}  // namespace

template <typename T>
Index gels(runtime::Gpu& gpu, Op op, Matrix<T> a, Matrix<T> b) {
  Queue& queue = gpu.queue;
  const bool wide = a.rows < a.cols;
  const Matrix<T> tall = wide ? a.t() : a;
  const double largest = a.empty() || b.empty() ? 0 : largest_entry<T>(queue, tall);
  if (largest == 0) {
    kernels::scale(queue, T{0}, b);
    return 0;
  }
  const Temporary<T> room(queue, tall.cols, 1);
  const Vector<T> tau = room.matrix.column(0);
  const Matrix<T> r = tall.row_range(0, tall.cols);
  const auto a_gain = safe_gain<Real<T>>(largest);
  kernels::scale(queue, T{a_gain}, tall);
  geqrf(gpu, tall, tau);

  const Index info = first_zero_pivot<T>(queue, r);
  if (info == 0) {
    const Matrix<const T> system = applied(op, a);
    const Matrix<T> given = b.row_range(0, system.rows);
    const auto b_gain = safe_gain<Real<T>>(largest_entry<T>(queue, given));
    kernels::scale(queue, T{b_gain}, given);
    // A is Q R or, if it is wide, the adjoint of the conjugate of that.
    const auto solve = (op == Op::none) != wide ? fit<T> : solve_adjoint<T>;
    solve(queue, tall.conj_if(wide), tau, b);
    kernels::scale(queue, T{a_gain / b_gain}, b.row_range(0, system.cols));
    kernels::scale(queue, T{1 / b_gain}, b.from(system.cols, 0));
  }
  kernels::scale(queue, T{1 / a_gain}, r, Fill::upper);
  return info;
}

#define HYLA_INSTANTIATE(T) template Index gels(runtime::Gpu&, Op, Matrix<T>, Matrix<T>);
HYLA_FOR_EACH_PRECISION(HYLA_INSTANTIATE)

}  // namespace hyla::lapack
