// The entry points of the SVD, and of least squares of any rank.
#include <hyla/svd.hpp>

#include <algorithm>
#include <cmath>

#include "api/problems.hpp"
#include "lapack/svd/lstsq.hpp"
#include "lapack/svd/svd.hpp"
#include "offload/routines/svd.hpp"

namespace hyla::detail {

using api::Call;
using api::Client;
using api::Gpu;
using api::Waits;
using calls::Routine;
using lapack::Outcome;

namespace {

template <typename T, Memory M>
Vector<Real<T>> singular_values(Call& call, Matrix<T> a, VectorView<Real<T>, M> view) {
  const auto s = api::forward_vector(call, "s", view);
  call.fit(s.size == std::min(a.rows, a.cols), "s must be as long as A's shorter side");
  return s;
}

}  // namespace

template <typename T, Memory M>
Result svd(Context& ctx, MatrixView<T, M> a_view, VectorView<Real<T>, M> s_view,
           const MatrixView<T, M>* u_view, const MatrixView<T, M>* vt_view) {
  Call call(ctx, "svd");
  const auto a = call.matrix("A", a_view);
  const auto s = singular_values(call, a, s_view);
  Matrix<api::Native<T>> u;
  Matrix<api::Native<T>> vt;
  if (u_view != nullptr) {
    u = call.matrix("U", *u_view);
    vt = call.matrix("Vt", *vt_view);
    call.fit(u.rows == a.rows && (u.cols == s.size || u.cols == a.rows),
             "U must have the rows of A, and be square or have a column for each element of s");
    call.fit(vt.cols == a.cols && (vt.rows == s.size || vt.rows == a.cols),
             "Vt must have the columns of A, and be square or have a row for each element of s");
  }
  call.not_in_place();
  call.log_as(Routine::gesdd, a, std::max(u.cols, vt.rows));
  return {
      call.run<M>([&](Gpu& gpu) { return lapack::svd(gpu, a, s, u, vt) == Outcome::done ? 0 : 1; },
                  [&](Client& client) { return offload::svd(client, Routine::gesdd, a, s, u, vt); },
                  Waits::yes)};
}

template <typename T, Memory M>
LstsqResult lstsq(Context& ctx, MatrixView<T, M> a_view, MatrixView<T, M> b_view,
                  VectorView<Real<T>, M> s_view, double rcond) {
  Call call(ctx, "lstsq");
  const auto a = call.matrix("A", a_view);
  const auto b = call.matrix("B", b_view);
  call.fit(b.rows == std::max(a.rows, a.cols), "B must have as many rows as A's longer side");
  const auto s = singular_values(call, a, s_view);
  if (std::isnan(rcond)) {
    call.refuse("rcond is NaN");
  }
  call.not_in_place();
  call.log_as(Routine::gelsd, a, b.cols);
  const auto on_device = [&](Gpu& gpu) {
    const lapack::Fit fit = lapack::lstsq(gpu, a, b, s, rcond);
    return LstsqResult{fit.outcome == Outcome::done ? 0 : 1, fit.rank};
  };
  return call.run<M>(
      on_device, [&](Client& client) { return offload::lstsq(client, a, b, s, rcond); },
      Waits::yes);
}

#define HYLA_INSTANTIATE(T, M)                                                                     \
  template Result svd(Context&, MatrixView<T, M>, VectorView<Real<T>, M>, const MatrixView<T, M>*, \
                      const MatrixView<T, M>*);                                                    \
  template LstsqResult lstsq(Context&, MatrixView<T, M>, MatrixView<T, M>, VectorView<Real<T>, M>, \
                             double);
HYLA_FOR_EACH_PUBLIC_TYPE(HYLA_INSTANTIATE, Memory::host)
HYLA_FOR_EACH_PUBLIC_TYPE(HYLA_INSTANTIATE, Memory::device)

}  // namespace hyla::detail
