#include "lapack/potrs.hpp"

#include "blas/level2.hpp"
#include "blas/level3.hpp"

namespace hyla::lapack {

template <typename T>
void potrs(runtime::Queue& queue, In<T> lower_factor, Matrix<T> b) {
  const auto solve = [&](Uplo uplo, Matrix<const T> triangle) {
    if (b.cols <= blas::few_columns) {
      blas::trsv(queue, uplo, Diag::non_unit, triangle, b);
    } else {
      blas::trsm(queue, uplo, Diag::non_unit, T{1}, triangle, b);
    }
  };
  solve(Uplo::lower, lower_factor);
  solve(Uplo::upper, lower_factor.t());
}

template void potrs(runtime::Queue&, In<float>, Matrix<float>);
template void potrs(runtime::Queue&, In<double>, Matrix<double>);

}  // namespace hyla::lapack
