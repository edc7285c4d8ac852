// The adapters of LAPACK's singular value decompositions, and of its least squares of any rank.
// Each is for real numbers, or with `rwork`, for complex ones.
#pragma once

#include <algorithm>

#include "description.hpp"
#include "host/finite.hpp"
#include "not_finite.hpp"
#include "offload/routines/svd.hpp"
#include "results.hpp"
#include "svd_workspace.hpp"
#include "workspace.hpp"

namespace hyla::bridge {

/// Where U goes for a job. On transposes, it is where Vᴴ goes.
template <typename T>
Matrix<T> singular_vectors(Reader& read, JobOption job, Matrix<T> a, T* data, Index ld,
                           bool transposed) {
  const Index thin = std::min(a.rows, a.cols);
  const bool stored = job == JobOption::all || job == JobOption::some;
  read.require(stored || job == JobOption::over_a || job == JobOption::none);
  read.require(ld >= 1);
  if (stored) {
    return read.matrix(data, a.rows, job == JobOption::all ? a.rows : thin, ld, transposed);
  }
  return job == JobOption::over_a ? a.col_range(0, thin) : Matrix<T>{};
}

/// The arguments that gesvd and gesdd share, with a job for each side.
template <typename T>
struct Decomposition {
  Decomposition(Reader& read, JobOption jobu, JobOption jobvt, Matrix<T> given, Real<T>* ps, T* pu,
                Index ldu, T* pvt, Index ldvt)
      : a(given),
        s{ps, std::min(a.rows, a.cols)},
        u(singular_vectors(read, jobu, a, pu, ldu, false)),
        vt(singular_vectors(read, jobvt, a.t(), pvt, ldvt, true).t()) {}

  /// `not_finite` is the info for an A that has NaN or Inf.
  template <Routine R>
  [[nodiscard]] auto describe(bool valid, Workspace<T> work, IntegerAt info,
                              Index not_finite) const {
    return work.describe(
        valid, a.empty() || is_small_call<R, T>(a.rows, a.cols, std::max(u.cols, vt.rows)),
        [=, *this](offload::Client& client) {
          store_info(info,
                     [&] { return offload::svd(client, R, a, s, u, vt) != 0 ? not_finite : 0; });
        },
        [=, *this] { return refuse_unless(host::all_finite(a), s, info, not_finite); });
  }

  Matrix<T> a;
  Vector<Real<T>> s;
  Matrix<T> u;
  Matrix<T> vt;
};

template <typename T, typename... R>
auto gesvd(LayoutOption layout, JobOption jobu, JobOption jobvt, Index m, Index n, T* pa, Index lda,
           Real<T>* s, T* pu, Index ldu, T* pvt, Index ldvt, T* work, Index lwork, R*... /*rwork*/,
           IntegerAt info) {
  Reader read(layout);
  read.require(jobu != JobOption::over_a || jobvt != JobOption::over_a);
  const Decomposition<T> call(read, jobu, jobvt, read.matrix(pa, m, n, lda), s, pu, ldu, pvt, ldvt);
  const WorkSizes sizes = SvdWorkspace<T>(m, n).of_gesvd(m >= n ? jobu : jobvt);
  return call.template describe<Routine::gesvd>(read.valid(), {work, lwork, sizes, info}, info, 1);
}

template <typename T, typename... R>
auto gesdd(LayoutOption layout, JobOption jobz, Index m, Index n, T* pa, Index lda, Real<T>* s,
           T* pu, Index ldu, T* pvt, Index ldvt, T* work, Index lwork, R*... /*rwork*/,
           IntegerAt /*iwork*/, IntegerAt info) {
  // As LAPACK reports a NaN, with no call of `xerbla_`. scipy knows that number.
  constexpr Index bad_a = -4;
  Reader read(layout);
  const JobOption shorter_side = jobz == JobOption::over_a ? JobOption::some : jobz;
  const Decomposition<T> call(read, m >= n ? jobz : shorter_side, m >= n ? shorter_side : jobz,
                              read.matrix(pa, m, n, lda), s, pu, ldu, pvt, ldvt);
  const WorkSizes sizes = SvdWorkspace<T>(m, n).of_gesdd(jobz);
  return call.template describe<Routine::gesdd>(read.valid(), {work, lwork, sizes, info}, info,
                                                bad_a);
}

template <typename T, typename... R>
auto gelsd(LayoutOption layout, Index m, Index n, Index nrhs, T* pa, Index lda, T* pb, Index ldb,
           Real<T>* ps, const Real<T>* rcond, IntegerAt rank, T* work, Index lwork, R*... rwork,
           IntegerAt iwork, IntegerAt info) {
  Reader read(layout);
  const auto a = read.matrix(pa, m, n, lda);
  const auto b = read.matrix(pb, std::max(m, n), nrhs, ldb);
  const Vector<Real<T>> s{ps, std::min(m, n)};
  const SvdWorkspace<T> sizes(m, n);
  const Workspace<T> workspace(work, lwork, sizes.of_gelsd(nrhs), info);
  return workspace.describe(
      read.valid(), a.empty() || is_small_call<Routine::gelsd, T>(m, n, nrhs),
      [=](offload::Client& client) {
        rank.set(0);
        info.set(0);
        const LstsqResult result = offload::lstsq(client, a, b, s, *rcond);
        store_nonzero(rank, result.rank);
        store_nonzero(info, result.info);
      },
      [=] {
        rank.set(0);
        return refuse_unless(host::all_finite(a), s, info);
      },
      Workspace<R>(rwork, unsized, {sizes.rwork_of_gelsd(nrhs)}, info)...,
      IntegerWorkspace(iwork, unsized, sizes.iwork_of_gelsd()));
}

template <typename R>
constexpr auto adapter<Routine::gesvd, R> = gesvd<R>;
template <typename R>
constexpr auto adapter<Routine::gesvd, Complex<R>> = gesvd<Complex<R>, R>;
template <typename R>
constexpr auto adapter<Routine::gesdd, R> = gesdd<R>;
template <typename R>
constexpr auto adapter<Routine::gesdd, Complex<R>> = gesdd<Complex<R>, R>;
template <typename R>
constexpr auto adapter<Routine::gelsd, R> = gelsd<R>;
template <typename R>
constexpr auto adapter<Routine::gelsd, Complex<R>> = gelsd<Complex<R>, R>;

}  // namespace hyla::bridge
