#include "lapack/cholesky/posv_mixed.hpp"

#include <cmath>

#include "blas/derived.hpp"
#include "blas/level2.hpp"
#include "kernels/elementwise/elementwise.hpp"
#include "lapack/cholesky/potrf.hpp"
#include "lapack/cholesky/potrs.hpp"
#include "lapack/common/refinement.hpp"
#include "lapack/common/temporary.hpp"

namespace hyla::lapack {
namespace {

using runtime::Queue;

/// R −= A X
template <typename T>
void subtract_product(Queue& queue, In<T> a, In<T> x, Matrix<T> r) {
  constexpr Index most_for_symv = 4;  // symv reads the triangle once a column, and symm twice
  // In a small system the limit on the residual is no larger than the errors of computing it. There
  // symm does that, as in dsposv and in its callers' checks, so that they find what it found.
  constexpr Index largest_small = 128;
  if (x.cols > most_for_symv || a.rows <= largest_small) {
    blas::symm(queue, Symmetry::hermitian, Uplo::lower, T{-1}, a, x, T{1}, r);
    return;
  }
  for (Index j = 0; j < x.cols; ++j) {
    blas::symv(queue, Symmetry::hermitian, Uplo::lower, T{-1}, a, x.column(j), T{1}, r.column(j));
  }
}

/// Returns the number of refinement steps, or why it failed. A is unchanged.
template <typename T>
int solve_through_float(runtime::Gpu& gpu, In<T> a, In<T> b, Matrix<T> x) {
  const Temporary<Single<T>> factor(gpu.queue, a.rows, a.cols);
  const double a_norm = narrow_and_measure(gpu.queue, Fill::lower, a, factor.matrix);
  if (std::isinf(a_norm)) {
    return out_of_range;
  }
  if (potrf(gpu, factor.matrix, PotrfOptions{}) != 0) {
    return bad_pivot_in_float;
  }
  const MixedSystem<T> system{
      .norm = a_norm,
      .solve = [&](Matrix<Single<T>> r) { potrs(gpu.queue, factor.matrix, r); },
      .subtract_product = [&](In<T> v, Matrix<T> r) { subtract_product(gpu.queue, a, v, r); }};
  return refine(gpu.queue, system, b, x);
}

}  // namespace

template <typename T>
MixedResult posv_mixed(runtime::Gpu& gpu, Uplo uplo, Matrix<T> a, In<T> b, Matrix<T> x) {
  if (a.empty()) {
    return {};
  }
  return solve_mixed(
      gpu, [&] { return solve_through_float(gpu, lower_of(uplo, a), b, x); },
      [&] { return potrf(gpu, as_lower(uplo, a), PotrfOptions{}); },
      [&] {
        kernels::copy(gpu.queue, b, x);
        potrs(gpu.queue, lower_of(uplo, a), x);
      });
}

#define HYLA_INSTANTIATE(T) \
  template MixedResult posv_mixed(runtime::Gpu&, Uplo, Matrix<T>, In<T>, Matrix<T>);
HYLA_FOR_EACH_WIDE(HYLA_INSTANTIATE)

}  // namespace hyla::lapack
