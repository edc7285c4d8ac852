#include "lapack/cholesky/batched.hpp"

#include "blas/batched.hpp"
#include "blas/partition.hpp"
#include "kernels/blocks/potrf_failure.hpp"
#include "kernels/small/members.hpp"
#include "kernels/small/small.hpp"
#include "lapack/cholesky/potrf.hpp"
#include "lapack/cholesky/potrs.hpp"
#include "lapack/common/batch_scratch.hpp"
#include "runtime/memory.hpp"

namespace hyla::lapack::batched {
namespace {

namespace small = kernels::small;
using blas::batched::is_better_halved;

/// Halves the diagonal block that starts at column `offset` until the small kernel can take it.
template <typename T>
void factor_by_halves(runtime::Queue& queue, Matrix<T> a, int* info, int offset) {
  if (!is_better_halved(queue.device, a)) {
    small::potrf(queue, a, info, offset);
    return;
  }
  const auto [a11, a21, a12, a22] = blas::quarter(a, blas::batched::cut_unit);
  factor_by_halves(queue, a11, info, offset);
  blas::batched::trsm(queue, Uplo::lower, Diag::non_unit, T{1}, a11.conj(), a21.t());
  blas::batched::syrk(queue, Symmetry::hermitian, Uplo::lower, T{-1}, a21, T{1}, a22);
  factor_by_halves(queue, a22, info, offset + static_cast<int>(a11.rows));
}

}  // namespace

template <typename T>
void potrf(runtime::Queue& queue, Matrix<T> a, int* device_info) {
  if (!a.empty() && (a.rows <= small::largest_order<T> || is_better_halved(queue.device, a))) {
    factor_by_halves(queue, a, device_info, 0);
  } else if (a.count > 0) {
    runtime::zero(queue.stream(), device_info, a.count * sizeof(int));
    potrf_recursive(queue, a, device_info);
  }
  kernels::clear_past_bad_pivot(queue, a, device_info, 0);
}

template <typename T>
void potrs(runtime::Queue& queue, In<T> factor, Matrix<T> b) {
  if (b.empty()) {
    return;
  }
  if (blas::batched::is_small_solve(queue.device, b)) {
    small::solve(queue, Uplo::lower, small::Divide::product, T{1}, factor, b);
  } else if (is_better_halved(queue.device, b)) {
    blas::batched::trsm(queue, Uplo::lower, Diag::non_unit, T{1}, factor, b);
    blas::batched::trsm(queue, Uplo::upper, Diag::non_unit, T{1}, factor.h(), b);
  } else {
    lapack::potrs(queue, factor, b);
  }
}

template <typename T>
void posv(runtime::Queue& queue, Uplo uplo, Matrix<T> a, Matrix<T> b, int* device_info) {
  potrf(queue, as_lower(uplo, a), device_info);
  solve_unless_failed(queue, device_info, b, [&] { potrs(queue, lower_of(uplo, a), b); });
}

template <typename T>
void log_det(runtime::Queue& queue, Matrix<const T> factors, double* device_results) {
  small::log_det(queue, factors.diagonal(), device_results);
}

#define HYLA_INSTANTIATE(T)                                              \
  template void potrf(runtime::Queue&, Matrix<T>, int*);                 \
  template void potrs(runtime::Queue&, In<T>, Matrix<T>);                \
  template void posv(runtime::Queue&, Uplo, Matrix<T>, Matrix<T>, int*); \
  template void log_det(runtime::Queue&, Matrix<const T>, double*);
HYLA_FOR_EACH_PRECISION(HYLA_INSTANTIATE)

}  // namespace hyla::lapack::batched
