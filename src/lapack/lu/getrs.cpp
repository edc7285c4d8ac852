#include "lapack/lu/getrs.hpp"

#include "blas/level3.hpp"
#include "kernels/elementwise/swap_rows.hpp"

namespace hyla::lapack {

template <typename T>
void getrs(runtime::Queue& queue, Op op, In<T> lu, Vector<const int> pivots, Matrix<T> b) {
  if (op == Op::none) {  // U⁻¹ L⁻¹ P B
    kernels::swap_rows(queue, b, pivots);
    blas::trsm(queue, Uplo::lower, Diag::unit, T{1}, lu, b);
    blas::trsm(queue, Uplo::upper, Diag::non_unit, T{1}, lu, b);
  } else {  // Pᵀ L⁻ᵀ U⁻ᵀ B
    blas::trsm(queue, Uplo::lower, Diag::non_unit, T{1}, applied(op, lu), b);
    blas::trsm(queue, Uplo::upper, Diag::unit, T{1}, applied(op, lu), b);
    kernels::swap_rows(queue, b, pivots, 0, kernels::Direction::backwards);
  }
}

#define HYLA_INSTANTIATE(T) \
  template void getrs(runtime::Queue&, Op, In<T>, Vector<const int>, Matrix<T>);
HYLA_FOR_EACH_PRECISION(HYLA_INSTANTIATE)

}  // namespace hyla::lapack
