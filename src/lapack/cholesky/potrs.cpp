#include "lapack/cholesky/potrs.hpp"

#include "blas/level3.hpp"

namespace hyla::lapack {

template <typename T>
void potrs(runtime::Queue& queue, In<T> lower_factor, Matrix<T> b) {
  blas::trsm(queue, Uplo::lower, Diag::non_unit, T{1}, lower_factor, b);
  blas::trsm(queue, Uplo::upper, Diag::non_unit, T{1}, lower_factor.h(), b);
}

#define HYLA_INSTANTIATE(T) template void potrs(runtime::Queue&, In<T>, Matrix<T>);
HYLA_FOR_EACH_PRECISION(HYLA_INSTANTIATE)

}  // namespace hyla::lapack
