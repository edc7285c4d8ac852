// The adapters of LAPACK's Hermitian eigensolvers. A complex routine has a real workspace as well,
// and so an adapter of its own, which shares the description.
#pragma once

#include <algorithm>
#include <cmath>

#include "description.hpp"
#include "not_finite.hpp"
#include "offload/routines/eigen.hpp"
#include "results.hpp"
#include "workspace.hpp"

namespace hyla::bridge {

/// The arguments that every eigensolver has.
template <typename T>
struct Eigenproblem {
  Eigenproblem(Reader& read, VectorsOption jobz, UploOption triangle, Index n, T* pa, Index lda,
               Real<T>* pw)
      : vectors(read.wanted(jobz)),
        uplo(read.uplo(triangle)),
        a(read.matrix(pa, n, n, lda)),
        w{pw, n} {}

  template <Routine R>
  [[nodiscard]] bool is_small(Index selected) const {
    return a.empty() || is_small_call<R, T>(a.rows, a.rows, vectors ? selected : 0);
  }
  [[nodiscard]] bool is_finite() const { return host::all_finite(a, fill_of(uplo)); }
  /// For the routines whose vectors replace A.
  [[nodiscard]] Matrix<T> z() const { return vectors ? a : Matrix<T>{}; }

  bool vectors;
  Uplo uplo;
  Matrix<T> a;
  Vector<Real<T>> w;
};

/// The sizes of `work` for a reduction in blocks.
inline WorkSizes for_reducing(Index n, Index least) {
  return {least, least + reflectors_in_block * bounded(n)};
}

/// The least workspace of divide and conquer.
struct Dividing {
  Dividing(bool vectors, Index order) {
    if (const Index n = bounded(order); n > 1) {
      work = vectors ? 2 * n * n + 6 * n + 1 : 2 * n + 1;
      complex_work = vectors ? n * n + 2 * n : n + 1;
      rwork = vectors ? 2 * n * n + 5 * n + 1 : n;
      iwork = vectors ? 5 * n + 3 : 1;
    }
  }

  Index work = 1;
  Index complex_work = 1;
  Index rwork = 1;
  Index iwork = 1;
};

template <Routine R, typename T>
auto describe_heev(bool valid, Eigenproblem<T> problem, IntegerAt info, Workspace<T> work,
                   auto... more_work) {
  return work.describe(
      valid, problem.template is_small<R>(problem.w.size),
      [=](offload::Client& client) {
        store_info(info, [&] {
          return offload::heev(client, R, problem.uplo, problem.a, problem.w, problem.z());
        });
      },
      [=] { return refuse_unless(problem.is_finite(), problem.w, info); }, more_work...);
}

/// syev, or with `rwork`, heev.
template <typename T, typename... R>
auto heev(LayoutOption layout, VectorsOption jobz, UploOption uplo, Index n, T* pa, Index lda,
          Real<T>* w, T* work, Index lwork, R*... /*rwork*/, IntegerAt info) {
  Reader read(layout);
  const Eigenproblem<T> problem(read, jobz, uplo, n, pa, lda, w);
  const Index least = (ComplexNumber<T> ? 2 : 3) * bounded(n) - 1;
  return describe_heev<Routine::heev, T>(read.valid(), problem, info,
                                         {work, lwork, for_reducing(n, least), info});
}

template <typename R>
auto syevd(LayoutOption layout, VectorsOption jobz, UploOption uplo, Index n, R* pa, Index lda,
           R* w, R* work, Index lwork, IntegerAt iwork, Index liwork, IntegerAt info) {
  Reader read(layout);
  const Eigenproblem<R> problem(read, jobz, uplo, n, pa, lda, w);
  const Dividing least(problem.vectors, n);
  return describe_heev<Routine::heevd, R>(read.valid(), problem, info,
                                          {work, lwork, for_reducing(n, least.work), info},
                                          IntegerWorkspace(iwork, liwork, least.iwork));
}

template <typename R, typename T = Complex<R>>
auto heevd(LayoutOption layout, VectorsOption jobz, UploOption uplo, Index n, T* pa, Index lda,
           R* w, T* work, Index lwork, R* rwork, Index lrwork, IntegerAt iwork, Index liwork,
           IntegerAt info) {
  Reader read(layout);
  const Eigenproblem<T> problem(read, jobz, uplo, n, pa, lda, w);
  const Dividing least(problem.vectors, n);
  return describe_heev<Routine::heevd, T>(read.valid(), problem, info,
                                          {work, lwork, for_reducing(n, least.complex_work), info},
                                          Workspace<R>(rwork, lrwork, {least.rwork}, info),
                                          IntegerWorkspace(iwork, liwork, least.iwork));
}

template <typename T>
auto describe_hegvd(Reader& read, Index itype, Eigenproblem<T> problem, T* pb, Index ldb,
                    IntegerAt info, Workspace<T> work, auto... more_work) {
  const Index n = problem.w.size;
  const auto b = read.matrix(pb, n, n, ldb);
  return work.describe(
      read.valid() && 1 <= itype && itype <= 3, problem.template is_small<Routine::hegvd>(n),
      [=](offload::Client& client) {
        store_info(info, [&] {
          return offload::hegv(client, static_cast<lapack::Pencil>(itype), problem.uplo, problem.a,
                               b, problem.w, problem.z());
        });
      },
      [=] {
        const bool finite = problem.is_finite() && host::all_finite(b, fill_of(problem.uplo));
        return refuse_unless(finite, problem.w, info);
      },
      more_work...);
}

template <typename R>
auto sygvd(LayoutOption layout, Index itype, VectorsOption jobz, UploOption uplo, Index n, R* pa,
           Index lda, R* pb, Index ldb, R* w, R* work, Index lwork, IntegerAt iwork, Index liwork,
           IntegerAt info) {
  Reader read(layout);
  const Eigenproblem<R> problem(read, jobz, uplo, n, pa, lda, w);
  const Dividing least(problem.vectors, n);
  return describe_hegvd<R>(read, itype, problem, pb, ldb, info,
                           {work, lwork, for_reducing(n, least.work), info},
                           IntegerWorkspace(iwork, liwork, least.iwork));
}

template <typename R, typename T = Complex<R>>
auto hegvd(LayoutOption layout, Index itype, VectorsOption jobz, UploOption uplo, Index n, T* pa,
           Index lda, T* pb, Index ldb, R* w, T* work, Index lwork, R* rwork, Index lrwork,
           IntegerAt iwork, Index liwork, IntegerAt info) {
  Reader read(layout);
  const Eigenproblem<T> problem(read, jobz, uplo, n, pa, lda, w);
  const Dividing least(problem.vectors, n);
  return describe_hegvd<T>(read, itype, problem, pb, ldb, info,
                           {work, lwork, for_reducing(n, least.complex_work), info},
                           Workspace<R>(rwork, lrwork, {least.rwork}, info),
                           IntegerWorkspace(iwork, liwork, least.iwork));
}

/// The part of the spectrum that heevr is asked for. Only the bounds that `range` names are read.
struct Subset {
  template <typename R>
  Subset(RangeOption range, Index n, const R* vl, const R* vu, IntegerAt il, IntegerAt iu)
      : selection(offload::IndexRange{0, n}), most(n), valid(range == RangeOption::all) {
    if (range == RangeOption::values) {
      selection = offload::ValueRange{*vl, *vu};
      valid = !std::islessequal(*vu, *vl);
      unordered = std::isunordered(*vl, *vu);
    } else if (range == RangeOption::indices) {
      valid = 1 <= il.get() && il.get() <= iu.get() && iu.get() <= n;
      most = valid ? iu.get() - il.get() + 1 : 0;
      selection = offload::IndexRange{valid ? il.get() - 1 : 0, most};
    }
    whole = range != RangeOption::values && most == n;
  }

  offload::Selection selection;
  /// How many values it can hold.
  Index most;
  bool valid;
  /// Whether a bound is NaN.
  bool unordered = false;
  /// LAPACK gives the vectors' supports only then, and callers may have no room for them otherwise.
  bool whole;
};

template <typename T>
auto describe_heevr(Reader& read, Eigenproblem<T> problem, Subset subset, IntegerAt count, T* pz,
                    Index ldz, IntegerAt supports, IntegerAt info, Workspace<T> work,
                    auto... more_work) {
  const Index n = problem.w.size;
  const auto z = read.matrix(pz, problem.vectors ? n : 0, problem.vectors ? subset.most : 0, ldz);
  return work.describe(
      read.valid() && subset.valid,
      subset.unordered || problem.template is_small<Routine::heevr>(subset.most),
      [=](offload::Client& client) {
        count.set(0);
        info.set(0);
        const auto found =
            offload::heevr(client, problem.uplo, problem.a, subset.selection, problem.w, z);
        store_nonzero(info, found.info);
        store_nonzero(count, found.count);
        for (Index i = 0; subset.whole && problem.vectors && i < found.count; ++i) {
          supports[2 * i].set(1);
          supports[2 * i + 1].set(n);
        }
      },
      [=] {
        count.set(0);
        return refuse_unless(problem.is_finite(), problem.w, info);
      },
      more_work...);
}

template <typename R>
auto syevr(LayoutOption layout, VectorsOption jobz, RangeOption range, UploOption uplo, Index n,
           R* pa, Index lda, const R* vl, const R* vu, IntegerAt il, IntegerAt iu,
           const R* /*abstol*/, IntegerAt count, R* w, R* pz, Index ldz, IntegerAt isuppz, R* work,
           Index lwork, IntegerAt iwork, Index liwork, IntegerAt info) {
  Reader read(layout);
  const Eigenproblem<R> problem(read, jobz, uplo, n, pa, lda, w);
  return describe_heevr<R>(read, problem, {range, n, vl, vu, il, iu}, count, pz, ldz, isuppz, info,
                           {work, lwork, for_reducing(n, 26 * bounded(n)), info},
                           IntegerWorkspace(iwork, liwork, 10 * bounded(n)));
}

template <typename R, typename T = Complex<R>>
auto heevr(LayoutOption layout, VectorsOption jobz, RangeOption range, UploOption uplo, Index n,
           T* pa, Index lda, const R* vl, const R* vu, IntegerAt il, IntegerAt iu,
           const R* /*abstol*/, IntegerAt count, R* w, T* pz, Index ldz, IntegerAt isuppz, T* work,
           Index lwork, R* rwork, Index lrwork, IntegerAt iwork, Index liwork, IntegerAt info) {
  Reader read(layout);
  const Eigenproblem<T> problem(read, jobz, uplo, n, pa, lda, w);
  return describe_heevr<T>(read, problem, {range, n, vl, vu, il, iu}, count, pz, ldz, isuppz, info,
                           {work, lwork, for_reducing(n, 2 * bounded(n)), info},
                           Workspace<R>(rwork, lrwork, {24 * bounded(n)}, info),
                           IntegerWorkspace(iwork, liwork, 10 * bounded(n)));
}

template <typename R>
constexpr auto adapter<Routine::heev, R> = heev<R>;
template <typename R>
constexpr auto adapter<Routine::heev, Complex<R>> = heev<Complex<R>, R>;
template <typename R>
constexpr auto adapter<Routine::heevd, R> = syevd<R>;
template <typename R>
constexpr auto adapter<Routine::heevd, Complex<R>> = heevd<R>;
template <typename R>
constexpr auto adapter<Routine::heevr, R> = syevr<R>;
template <typename R>
constexpr auto adapter<Routine::heevr, Complex<R>> = heevr<R>;
template <typename R>
constexpr auto adapter<Routine::hegvd, R> = sygvd<R>;
template <typename R>
constexpr auto adapter<Routine::hegvd, Complex<R>> = hegvd<R>;

}  // namespace hyla::bridge
