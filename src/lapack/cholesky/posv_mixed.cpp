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
  const auto solve = [&](Matrix<Single<T>> r) { potrs(gpu.queue, factor.matrix, r); };
  const auto subtract_product = [&](In<T> v, Matrix<T> r) {
    blas::symm(gpu.queue, Symmetry::hermitian, Uplo::lower, T{-1}, a, v, T{1}, r);
  };
  const auto subtract_column = [&](Vector<const T> v, Vector<T> r) {
    blas::symv(gpu.queue, Symmetry::hermitian, Uplo::lower, T{-1}, a, v, T{1}, r);
  };
  return refine<T>(gpu.queue, {a_norm, solve, subtract_product, subtract_column}, b, x);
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
