// Levels 1 and 2 of host/blas.hpp.
#include <algorithm>
#include <cmath>
#include <vector>

#include "calls/request.hpp"
#include "host/blas.hpp"
#include "host/copy.hpp"
#include "host/entries.hpp"
#include "host/fortran.hpp"

namespace hyla::host {
namespace {

using calls::Routine;
using fortran::call;
using fortran::fits;
using fortran::ld;
using fortran::start;
using fortran::step;
using fortran::stored;
using fortran::trans;
using fortran::triangle;

/// A vector, or its conjugate, in a form that the level 2 routines take: itself, or a contiguous
/// copy. They refuse a step of 0, and multiply length by step in their own integers.
template <typename T>
class Admissible {
 public:
  Admissible(Vector<T> x, bool conjugated, bool contiguous = false)
      : original_(x), conjugated_(conjugated) {
    if (conjugated || (contiguous && step(x) != 1) || step(x) == 0 ||
        !fits((x.size - 1) * x.step)) {
      copy_.resize(x.size);
      copy(as_column(x).conj_if(conjugated), column_major(copy_.data(), x.size, 1, x.size));
    }
  }

  [[nodiscard]] T* data() { return copy_.empty() ? start(original_) : copy_.data(); }
  [[nodiscard]] Index inc() const { return copy_.empty() ? step(original_) : 1; }

  void write_back() const {
    if (!copy_.empty()) {
      copy(column_major(copy_.data(), original_.size, 1, original_.size).conj_if(conjugated_),
           as_column(original_));
    }
  }

 private:
  Vector<T> original_;
  bool conjugated_;
  std::vector<std::remove_const_t<T>> copy_;
};

/// Calls visit(x, y) on parts that the library's integers can describe.
template <typename X, typename Y, typename Visit>
void in_parts(Vector<X> x, Vector<Y> y, Visit visit) {
  // Libraries multiply length by step in their own integers.
  const Index widest = std::max({std::abs(x.step), std::abs(y.step), Index{1}});
  const Index longest = std::max<Index>(library().largest_integer() / widest, 1);
  for (Index done = 0; done < x.size;) {
    const Index length = std::min(longest, x.size - done);
    visit(x.part(done, length), y.part(done, length));
    done += length;
  }
}

}  // namespace

template <typename T>
void gemv(T alpha, In<T> a, VectorIn<T> x, T beta, Vector<T> y) {
  if (a.empty() || only_scales(alpha, a.cols, beta, as_column(y))) {
    return;
  }
  if (too_tall(a) || !fits((y.size - 1) * y.step)) {
    const Index half = a.rows / 2;
    gemv(alpha, a.row_range(0, half), x, beta, y.part(0, half));
    gemv(alpha, a.from(half, 0), x, beta, y.part(half, y.size - half));
  } else if (too_tall(a.t()) || !fits((x.size - 1) * x.step)) {
    const Index half = a.cols / 2;
    gemv(alpha, a.col_range(0, half), x.part(0, half), beta, y);
    gemv(alpha, a.from(0, half), x.part(half, x.size - half), T{1}, y);
  } else {
    const bool flips = !fortran::has_trans(a);
    Admissible in(x, flips);
    Admissible out(y, flips);
    call<T>(Routine::gemv, trans(a), stored(a).rows, stored(a).cols, conj_if(flips, alpha), a.data,
            ld(a), in.data(), in.inc(), conj_if(flips, beta), out.data(), out.inc());
    out.write_back();
  }
}

template <typename T>
void symv(Symmetry symmetry, Uplo uplo, T alpha, In<T> a, VectorIn<T> x, T beta, Vector<T> y) {
  if (only_scales(alpha, a.cols, beta, as_column(y))) {
    return;
  }
  // BLAS has no complex symv.
  const bool by_symm = ComplexNumber<T> && symmetry == Symmetry::symmetric;
  const bool flips = is_stored_conjugated(symmetry, a);
  const Index n = a.rows;
  Admissible in(x, flips, by_symm);
  Admissible out(y, flips, by_symm);
  alpha = conj_if(flips, alpha);
  beta = conj_if(flips, beta);
  if (by_symm) {
    call<T>(Routine::symm, 'L', triangle(uplo, a), n, Index{1}, alpha, a.data, ld(a), in.data(), n,
            beta, out.data(), n);
  } else {
    call<T>(calls::routine_for<T>(symmetry, Routine::hemv), triangle(uplo, a), n, alpha, a.data,
            ld(a), in.data(), in.inc(), beta, out.data(), out.inc());
  }
  out.write_back();
}

template <typename T>
void trsv(Uplo uplo, Diag diag, In<T> a, Vector<T> x) {
  if (a.empty()) {
    return;
  }
  Admissible out(x, !fortran::has_trans(a));
  call<T>(Routine::trsv, triangle(uplo, a), trans(a), fortran::unit(diag), a.rows, a.data, ld(a),
          out.data(), out.inc());
  out.write_back();
}

template <typename T>
void axpy(T alpha, VectorIn<T> x, Vector<T> y) {
  if (alpha != 0) {
    in_parts(x, y, [alpha](Vector<const T> from, Vector<T> to) {
      call<T>(Routine::axpy, to.size, alpha, start(from), step(from), start(to), step(to));
    });
  }
}

template <typename T>
void scal(T alpha, Vector<T> x) {
  for (Index i = 0; alpha != 1 && i < x.size; ++i) {
    x[i] *= alpha;
  }
}

template <typename T>
T dot(Vector<const T> x, VectorIn<T> y, bool conjugates) {
  if constexpr (ComplexNumber<T>) {  // libraries disagree on how a complex number is returned
    Double<T> sum = 0;
    for (Index i = 0; i < x.size; ++i) {
      sum += Double<T>(conj_if(conjugates, x[i])) * Double<T>(y[i]);
    }
    return T(sum);
  } else {
    T sum = 0;
    in_parts(x, y, [&sum](Vector<const T> u, Vector<const T> v) {
      sum += call<T, T>(Routine::dot, u.size, start(u), step(u), start(v), step(v));
    });
    return sum;
  }
}

template <typename T>
Real<T> nrm2(Vector<const T> x) {
  // The next wider type holds the square of any T.
  using Wide = std::conditional_t<std::is_same_v<Real<T>, float>, double, long double>;
  const auto square = [](Wide part) { return part * part; };
  Wide sum = 0;
  for (Index i = 0; i < x.size; ++i) {
    sum += ComplexNumber<T> ? square(real_part(x[i])) + square(imaginary_part(x[i]))
                            : square(real_part(x[i]));
  }
  return static_cast<Real<T>>(std::sqrt(sum));
}

// NOLINTBEGIN(bugprone-macro-parentheses): T is a type
#define HYLA_INSTANTIATE(T)                                                \
  template void gemv(T, In<T>, VectorIn<T>, T, Vector<T>);                 \
  template void symv(Symmetry, Uplo, T, In<T>, VectorIn<T>, T, Vector<T>); \
  template void trsv(Uplo, Diag, In<T>, Vector<T>);                        \
  template void axpy(T, VectorIn<T>, Vector<T>);                           \
  template void scal(T, Vector<T>);                                        \
  template T dot(Vector<const T>, VectorIn<T>, bool);                      \
  template Real<T> nrm2(Vector<const T>);
// NOLINTEND(bugprone-macro-parentheses)
HYLA_FOR_EACH_PRECISION(HYLA_INSTANTIATE)

}  // namespace hyla::host
