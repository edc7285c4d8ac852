#include "host/eigen.hpp"

#include <vector>

#include "host/copy.hpp"
#include "host/finite.hpp"
#include "host/fortran.hpp"
#include "host/workspace.hpp"

namespace hyla::host {
namespace {

/// Works in place on the lower triangle of a column-major A, and returns the library's info.
template <typename T>
Index call_heevd(bool vectors, Matrix<T> a, Real<T>* w) {
  const Index n = a.rows;
  const Index squares = vectors ? n * n : 0;
  const Index integer_count = 5 * n + 3;
  fortran::IntegerArray integers(integer_count);
  fortran::Output info;
  const auto call = [&](auto... work) {
    fortran::call<T>(calls::Routine::heevd, vectors ? 'V' : 'N', 'L', n, a.data, fortran::ld(a), w,
                     work..., integers.data(), integer_count, &info);
  };
  if constexpr (ComplexNumber<T>) {
    const Work<Real<T>> reals(2 * squares + 5 * n + 1);
    with_work<T>(squares + 2 * n,
                 [&](T* work, Index size) { call(work, size, reals.data(), reals.size); });
  } else {
    with_work<T>(2 * squares + 6 * n + 1, call);
  }
  return info.get();
}

}  // namespace

template <typename T>
void copy_hermitian(Uplo uplo, In<T> a, Matrix<T> whole) {
  const Matrix<const T> lower = lower_of(uplo, a);
  for (Index col = 0; col < a.cols; ++col) {
    whole(col, col) = real_part(lower(col, col));
    for (Index row = col + 1; row < a.rows; ++row) {
      whole(row, col) = lower.value(row, col);
      whole(col, row) = conj(whole(row, col));
    }
  }
}

template <typename T>
Index heev(Uplo uplo, In<T> a, Vector<Real<T>> w, Matrix<T> z) {
  if (a.empty()) {
    return 0;
  }
  if (!all_finite(a, fill_of(uplo))) {
    return give_up(as_column(w), z);
  }
  std::vector<T> storage;
  const Matrix<T> vectors = fortran::room_like(a, true, storage);
  copy_hermitian(uplo, a, vectors);
  const fortran::ByColumns values(as_column(w));
  if (call_heevd(!z.empty(), vectors, values.matrix.data) != 0) {
    return give_up(as_column(w), z);
  }
  values.write_back();
  copy<T>(vectors, z);
  return 0;
}

// NOLINTBEGIN(bugprone-macro-parentheses): T is a type
#define HYLA_INSTANTIATE(T)                             \
  template void copy_hermitian(Uplo, In<T>, Matrix<T>); \
  template Index heev(Uplo, In<T>, Vector<Real<T>>, Matrix<T>);
// NOLINTEND(bugprone-macro-parentheses)
HYLA_FOR_EACH_PRECISION(HYLA_INSTANTIATE)

}  // namespace hyla::host
