#include "host/cholesky.hpp"

#include <vector>

#include "host/blas.hpp"
#include "host/condition.hpp"
#include "host/copy.hpp"
#include "host/entries.hpp"
#include "host/fortran.hpp"
#include "host/mixed.hpp"

namespace hyla::host {

using calls::Routine;
using fortran::call;
using fortran::ld;
using fortran::triangle;

template <typename T>
Index potrf(Matrix<T> a) {
  if (a.empty()) {
    return 0;
  }
  fortran::Output info;
  call<T>(Routine::potrf, triangle(Uplo::lower, a), a.rows, a.data, ld(a), &info);
  return with_nan_pivots<T>(info.get(), a.diagonal());
}

template <typename T>
void potrs(In<T> factor, Matrix<T> b) {
  if (b.empty()) {
    return;
  }
  if (b.column_major() && !is_stored_conjugated(Symmetry::hermitian, factor)) {
    fortran::Output info;
    call<T>(Routine::potrs, triangle(Uplo::lower, factor), b.rows, b.cols, factor.data, ld(factor),
            b.data, ld(b), &info);
  } else {
    trsm(Uplo::lower, Diag::non_unit, T{1}, factor, b);
    trsm(Uplo::upper, Diag::non_unit, T{1}, factor.h(), b);
  }
}

template <typename T>
Index posv(Uplo uplo, Matrix<T> a, Matrix<T> b) {
  const Index info = potrf(as_lower(uplo, a));
  if (info == 0) {
    potrs(lower_of(uplo, a), b);
  }
  return info;
}

template <typename T>
Index potri(Matrix<T> factor) {
  const Index singular = first_zero<T>(factor.diagonal());
  if (singular == 0 && !factor.empty()) {
    fortran::Output info;
    call<T>(Routine::potri, triangle(Uplo::lower, factor), factor.rows, factor.data, ld(factor),
            &info);
  }
  return singular;
}

template <typename T>
Real<T> pocon(Matrix<const T> factor, Real<T> a_norm) {
  // The conjugate of A has its condition.
  return call_condition<T>(Routine::pocon, triangle(Uplo::lower, factor), factor, a_norm);
}

template <typename T>
MixedResult posv_mixed(Uplo uplo, Matrix<T> a, In<T> b, Matrix<T> x, MixedWorkspace<T> work) {
  const Index n = a.rows;
  if (n == 0) {
    return {};
  }
  std::vector<T> b_storage;
  const bool flips = is_stored_conjugated(Symmetry::hermitian, a);
  const Matrix<const T> sides = fortran::laid_out(b.conj_if(flips), true, b_storage);
  const fortran::ByColumns out(x);
  const Matrix<T> solution = out.matrix;
  MixedResult result;
  {
    const Conjugated flipped(flips, solution);
    result = call_mixed(Routine::posv_mixed, n, b.cols, work, triangle(uplo, a), n, b.cols, a.data,
                        ld(a), sides.data, ld(sides), solution.data, ld(solution));
  }
  if (result.iterations < 0) {
    result.info = with_nan_pivots<T>(result.info, a.diagonal());
  } else if (!all_finite(solution)) {
    // The library's test for convergence passes what a NaN pivot or an overflow in float leaves.
    result.info = potrf(as_lower(uplo, a));
    result.iterations = result.info != 0 ? -3 : -2;
    if (result.info == 0) {
      copy(b, solution);
      potrs(lower_of(uplo, a), solution);
    }
  }
  out.write_back();
  return result;
}

#define HYLA_INSTANTIATE(T)                         \
  template Index potrf(Matrix<T>);                  \
  template void potrs(In<T>, Matrix<T>);            \
  template Index posv(Uplo, Matrix<T>, Matrix<T>);  \
  template Real<T> pocon(Matrix<const T>, Real<T>); \
  template Index potri(Matrix<T>);
HYLA_FOR_EACH_PRECISION(HYLA_INSTANTIATE)

#define HYLA_INSTANTIATE_MIXED(T) \
  template MixedResult posv_mixed(Uplo, Matrix<T>, In<T>, Matrix<T>, MixedWorkspace<T>);
HYLA_FOR_EACH_WIDE(HYLA_INSTANTIATE_MIXED)

}  // namespace hyla::host
