#include "lapack/lu/gesv_mixed.hpp"

#include <cmath>

#include "blas/level2.hpp"
#include "blas/level3.hpp"
#include "kernels/elementwise/elementwise.hpp"
#include "lapack/common/refinement.hpp"
#include "lapack/common/temporary.hpp"
#include "lapack/lu/getrf.hpp"
#include "lapack/lu/getrs.hpp"

namespace hyla::lapack {
namespace {

/// Returns the number of refinement steps, or why it failed. A is unchanged.
template <typename T>
int solve_through_float(runtime::Gpu& gpu, In<T> a, int* pivots, In<T> b, Matrix<T> x) {
  const Temporary<Single<T>> lu(gpu.queue, a.rows, a.cols);
  const double a_norm = narrow_and_measure(gpu.queue, Fill::full, a, lu.matrix);
  if (std::isinf(a_norm)) {
    return out_of_range;
  }
  if (getrf(gpu, lu.matrix, pivots) != 0) {
    return bad_pivot_in_float;
  }
  const auto solve = [&](Matrix<Single<T>> r) {
    getrs(gpu.queue, Op::none, lu.matrix, {pivots, a.rows}, r);
  };
  const auto subtract_product = [&](In<T> v, Matrix<T> r) {
    blas::gemm(gpu.queue, T{-1}, a, v, T{1}, r);
  };
  const auto subtract_column = [&](Vector<const T> v, Vector<T> r) {
    blas::gemv(gpu.queue, T{-1}, a, v, T{1}, r);
  };
  return refine<T>(gpu.queue, {a_norm, solve, subtract_product, subtract_column}, b, x);
}

}  // namespace

template <typename T>
MixedResult gesv_mixed(runtime::Gpu& gpu, Matrix<T> a, int* pivots, In<T> b, Matrix<T> x) {
  if (a.empty()) {
    return {};
  }
  return solve_mixed(
      gpu, [&] { return solve_through_float(gpu, a, pivots, b, x); },
      [&] { return getrf(gpu, a, pivots); },
      [&] {
        kernels::copy(gpu.queue, b, x);
        getrs(gpu.queue, Op::none, a, {pivots, a.rows}, x);
      });
}

#define HYLA_INSTANTIATE(T) \
  template MixedResult gesv_mixed(runtime::Gpu&, Matrix<T>, int*, In<T>, Matrix<T>);
HYLA_FOR_EACH_WIDE(HYLA_INSTANTIATE)

}  // namespace hyla::lapack
