#include "host/svd.hpp"

#include <algorithm>
#include <cmath>
#include <limits>
#include <vector>

#include "host/blas.hpp"
#include "host/copy.hpp"
#include "host/finite.hpp"
#include "host/fortran.hpp"
#include "host/workspace.hpp"

namespace hyla::host {
namespace {

using calls::Routine;
using fortran::ByColumns;
using fortran::ld;

/// A column-major matrix of zeros.
template <typename T>
Matrix<T> zeros(Index rows, Index cols, std::vector<T>& storage) {
  return fortran::room_like<T>({nullptr, rows, cols}, true, storage);
}

template <typename T>
void set_identity(Matrix<T> a) {
  scale(T{0}, a);
  for (Index i = 0; i < std::min(a.rows, a.cols); ++i) {
    a(i, i) = 1;
  }
}

/// Everything is column-major. Returns the library's info.
template <typename T>
Index call_gesdd(char job, Matrix<T> a, Real<T>* s, Matrix<T> u, Matrix<T> vt) {
  const Index shorter = std::min(a.rows, a.cols);
  const Index longer = std::max(a.rows, a.cols);
  const Index squares = job == 'N' ? 0 : shorter * shorter;
  fortran::IntegerArray integers(8 * shorter);
  fortran::Output info;
  const auto call = [&](auto... work) {
    fortran::call<T>(Routine::gesdd, job, a.rows, a.cols, a.data, ld(a), s, u.data, ld(u), vt.data,
                     ld(vt), work..., integers.data(), &info);
  };
  if constexpr (ComplexNumber<T>) {
    const Work<Real<T>> reals(5 * squares + 7 * shorter + (job == 'N' ? 0 : 2 * longer * shorter));
    with_work<T>(squares + 3 * shorter + longer,
                 [&](T* work, Index size) { call(work, size, reals.data()); });
  } else {
    with_work<T>(4 * squares + 10 * shorter + longer, call);
  }
  return info.get();
}

/// Everything is column-major, and B has a column at least. The info is the library's.
template <typename T>
LstsqResult call_gelsd(Matrix<T> a, Matrix<T> b, Real<T>* s, Real<T> rcond) {
  fortran::Output rank;
  fortran::Output info;
  const auto call = [&](T* work, Index size, Real<T>* reals, void* integers) {
    const auto with = [&](auto... further) {
      fortran::call<T>(Routine::gelsd, a.rows, a.cols, b.cols, a.data, ld(a), b.data, ld(b), s,
                       rcond, &rank, work, size, further..., &info);
    };
    ComplexNumber<T> ? with(reals, integers) : with(integers);
  };
  T wanted{};
  Real<T> wanted_reals = 0;
  fortran::Output wanted_integers;
  call(&wanted, -1, &wanted_reals, &wanted_integers);

  // The one part of either size that can be large enough to wrap.
  const Index of_sides = std::min(a.rows, a.cols) * (b.cols + 2);
  const Work<T> work(size_from(wanted, of_sides));
  const Work<Real<T>> reals(size_from(wanted_reals, ComplexNumber<T> ? of_sides : 0));
  fortran::IntegerArray integers(wanted_integers.get());
  call(work.data(), work.size, reals.data(), integers.data());
  return {info.get(), rank.get()};
}

/// Rounding must not take a threshold out of (0, 1), where it would mean another.
template <typename R>
R threshold(double rcond) {
  constexpr double least = std::numeric_limits<R>::denorm_min();
  const double most = std::nextafter(R{1}, R{0});
  return rcond > 0 && rcond < 1 ? static_cast<R>(std::clamp(rcond, least, most)) : -1;
}

}  // namespace

template <typename T>
Index svd(In<T> a, Vector<Real<T>> s, Matrix<T> u, Matrix<T> vt) {
  if (a.empty()) {
    set_identity(u);
    set_identity(vt);
    return 0;
  }
  if (!all_finite(a)) {
    return give_up(as_column(s), u, vt);
  }
  // The library finds both sets of vectors or neither.
  const bool full = std::max(u.cols, vt.rows) > s.size;
  const char job = full ? 'A' : u.empty() && vt.empty() ? 'N' : 'S';
  const Index thin = job == 'N' ? 0 : s.size;
  std::vector<T> of_a;
  std::vector<T> of_u;
  std::vector<T> of_vt;
  const Matrix<T> twin = zeros(a.rows, a.cols, of_a);
  const Matrix<T> left = zeros(a.rows, full ? a.rows : thin, of_u);
  const Matrix<T> right = zeros(full ? a.cols : thin, a.cols, of_vt);
  const ByColumns values(as_column(s));
  copy(a, twin);
  if (call_gesdd(job, twin, values.matrix.data, left, right) != 0) {
    return give_up(as_column(s), u, vt);
  }
  values.write_back();
  copy<T>(left.block(0, 0, u.rows, u.cols), u);
  copy<T>(right.block(0, 0, vt.rows, vt.cols), vt);
  return 0;
}

template <typename T>
LstsqResult lstsq(In<T> a, Matrix<T> b, Vector<Real<T>> s, double rcond) {
  if (a.empty()) {
    scale(T{0}, b.row_range(0, a.cols));
    return {};
  }
  if (!all_finite(a)) {
    return {give_up(as_column(s), b)};
  }
  std::vector<T> of_a;
  std::vector<T> of_x;
  const Matrix<T> twin = zeros(a.rows, a.cols, of_a);
  const Matrix<T> x = zeros(b.rows, std::max<Index>(b.cols, 1), of_x);
  const ByColumns values(as_column(s));
  copy(a, twin);
  std::vector<Index> spoilt;
  for (Index col = 0; col < b.cols; ++col) {
    if (const Matrix<T> side = b.block(0, col, a.rows, 1); all_finite(side)) {
      copy<T>(side, x.block(0, col, a.rows, 1));
    } else {
      spoilt.push_back(col);
    }
  }
  const LstsqResult result = call_gelsd(twin, x, values.matrix.data, threshold<Real<T>>(rcond));
  if (result.info != 0) {
    return {give_up(as_column(s), b)};
  }
  values.write_back();
  copy<T>(x.col_range(0, b.cols), b);
  for (const Index col : spoilt) {
    give_up(b.col_range(col, 1));
  }
  return result;
}

// NOLINTBEGIN(bugprone-macro-parentheses): T is a type
#define HYLA_INSTANTIATE(T)                                         \
  template Index svd(In<T>, Vector<Real<T>>, Matrix<T>, Matrix<T>); \
  template LstsqResult lstsq(In<T>, Matrix<T>, Vector<Real<T>>, double);
// NOLINTEND(bugprone-macro-parentheses)
HYLA_FOR_EACH_PRECISION(HYLA_INSTANTIATE)

}  // namespace hyla::host
