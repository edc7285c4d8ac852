#include "host/lu.hpp"

#include <algorithm>
#include <limits>
#include <utility>
#include <vector>

#include "host/blas.hpp"
#include "host/condition.hpp"
#include "host/copy.hpp"
#include "host/entries.hpp"
#include "host/faint_columns.hpp"
#include "host/fortran.hpp"
#include "host/mixed.hpp"

namespace hyla::host {

using calls::Routine;
using fortran::ByColumns;
using fortran::call;
using fortran::IntegerArray;
using fortran::ld;

namespace {

/// Scales the faint columns of A up for a scope, in which it is factored. A power of two changes
/// neither the pivots nor L, so only U is scaled back.
template <typename T>
class Brightened {
 public:
  explicit Brightened(Matrix<T> a) : a_(a) {
    for (Index col = 0; col < std::min(a.rows, a.cols); ++col) {
      if (is_faint(a, col)) {
        faint_.push_back(col);
        change_each(a.col_range(col, 1), Fill::full, [](T entry) { return entry * gain; });
      }
    }
  }
  ~Brightened() {
    for (const Index col : faint_) {
      change_each(a_.block(0, col, col + 1, 1), Fill::full, [](T entry) { return entry / gain; });
    }
  }
  Brightened(const Brightened&) = delete;
  Brightened& operator=(const Brightened&) = delete;

 private:
  static constexpr Real<T> epsilon = std::numeric_limits<Real<T>>::epsilon();
  static constexpr Real<T> gain = 1 / (epsilon * epsilon);

  Matrix<T> a_;
  std::vector<Index> faint_;
};

}  // namespace

template <typename T>
void swap_rows(Matrix<T> b, const int* pivots, bool backwards) {
  for (Index col = 0; col < b.cols; ++col) {
    for (Index step = 0; step < b.rows; ++step) {
      const Index row = backwards ? b.rows - 1 - step : step;
      std::swap(b(row, col), b(pivots[row] - 1, col));
    }
  }
}

template <typename T>
Index getrf(Matrix<T> a, int* pivots) {
  if (a.empty()) {
    return 0;
  }
  const Index order = std::min(a.rows, a.cols);
  const ByColumns lu(a);
  IntegerArray theirs(order);
  fortran::Output info;
  {
    const Brightened scaled(lu.matrix);
    call<T>(Routine::getrf, a.rows, a.cols, lu.matrix.data, ld(lu.matrix), theirs.data(), &info);
  }
  lu.write_back();
  for (Index i = 0; i < order; ++i) {
    pivots[i] = theirs[i];
  }
  return first_zero<T>(a.block(0, 0, order, order).diagonal());  // scaling back may add one
}

template <typename T>
void getrs(Op op, In<T> lu, const int* pivots, Matrix<T> b) {
  if (op == Op::none) {
    swap_rows(b, pivots, false);
    trsm(Uplo::lower, Diag::unit, T{1}, lu, b);
    trsm(Uplo::upper, Diag::non_unit, T{1}, lu, b);
  } else {
    trsm(Uplo::lower, Diag::non_unit, T{1}, applied(op, lu), b);
    trsm(Uplo::upper, Diag::unit, T{1}, applied(op, lu), b);
    swap_rows(b, pivots, true);
  }
}

template <typename T>
Index gesv(Matrix<T> a, int* pivots, Matrix<T> b) {
  const Index info = getrf(a, pivots);
  if (info == 0) {
    getrs(Op::none, a, pivots, b);
  }
  return info;
}

template <typename T>
MixedResult gesv_mixed(Matrix<T> a, int* pivots, In<T> b, Matrix<T> x, MixedWorkspace<T> work) {
  const Index n = a.rows;
  if (n == 0) {
    return {};
  }
  std::vector<T> b_storage;
  const Matrix<const T> sides = fortran::laid_out(b, true, b_storage);
  const ByColumns lu(a);
  const ByColumns out(x);
  IntegerArray theirs(n);
  MixedResult result =
      call_mixed(Routine::gesv_mixed, n, b.cols, work, n, b.cols, lu.matrix.data, ld(lu.matrix),
                 theirs.data(), sides.data, ld(sides), out.matrix.data, ld(out.matrix));
  for (Index i = 0; i < n; ++i) {
    pivots[i] = theirs[i];
  }
  if (result.iterations >= 0 && !all_finite(out.matrix)) {
    // The library's test for convergence passes what an overflow in float leaves.
    result = {getrf(lu.matrix, pivots), -2};
    copy(b, out.matrix);
    if (result.info == 0) {
      getrs(Op::none, lu.matrix, pivots, out.matrix);
    }
  }
  lu.write_back();
  out.write_back();
  return result;
}

template <typename T>
Index getri(Matrix<T> lu, const int* pivots) {
  const Index singular = first_zero<T>(lu.diagonal());
  if (singular != 0 || lu.empty()) {
    return singular;
  }
  const ByColumns inverse(lu);
  IntegerArray theirs(lu.rows, pivots);
  std::vector<T> work(getri_workspace(lu.rows));
  fortran::Output info;
  call<T>(Routine::getri, lu.rows, inverse.matrix.data, ld(inverse.matrix), theirs.data(),
          work.data(), static_cast<Index>(work.size()), &info);
  inverse.write_back();
  return 0;
}

template <typename T>
Index trtri(Uplo uplo, Diag diag, Matrix<T> a) {
  const Index singular = diag == Diag::unit ? 0 : first_zero<T>(a.diagonal());
  if (singular == 0 && !a.empty()) {
    fortran::Output info;
    call<T>(Routine::trtri, fortran::triangle(uplo, a), fortran::unit(diag), a.rows, a.data, ld(a),
            &info);
  }
  return singular;
}

template <typename T>
Real<T> gecon(Norm norm, Matrix<const T> lu, Real<T> a_norm) {
  std::vector<T> storage;
  lu = fortran::laid_out(lu, true, storage, lu.conjugated);  // the conjugate has A's condition
  return call_condition<T>(Routine::gecon, norm == Norm::one ? '1' : 'I', lu, a_norm);
}

#define HYLA_INSTANTIATE(T)                              \
  template void swap_rows(Matrix<T>, const int*, bool);  \
  template Index getrf(Matrix<T>, int*);                 \
  template void getrs(Op, In<T>, const int*, Matrix<T>); \
  template Index gesv(Matrix<T>, int*, Matrix<T>);       \
  template Index getri(Matrix<T>, const int*);           \
  template Index trtri(Uplo, Diag, Matrix<T>);           \
  template Real<T> gecon(Norm, Matrix<const T>, Real<T>);
HYLA_FOR_EACH_PRECISION(HYLA_INSTANTIATE)

#define HYLA_INSTANTIATE_MIXED(T) \
  template MixedResult gesv_mixed(Matrix<T>, int*, In<T>, Matrix<T>, MixedWorkspace<T>);
HYLA_FOR_EACH_WIDE(HYLA_INSTANTIATE_MIXED)

}  // namespace hyla::host
