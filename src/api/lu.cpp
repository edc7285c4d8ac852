// The LU entry points.
#include <hyla/lu.hpp>

#include <algorithm>

#include "api/problems.hpp"
#include "lapack/common/condition.hpp"
#include "lapack/common/trtri.hpp"
#include "lapack/lu/gesv_mixed.hpp"
#include "lapack/lu/getrf.hpp"
#include "lapack/lu/getri.hpp"
#include "lapack/lu/getrs.hpp"
#include "offload/routines/lu.hpp"

namespace hyla::detail {

using api::Call;
using api::Client;
using api::Gpu;
using api::Waits;
using calls::Routine;

template <typename T, Memory M>
Result getrf(Context& ctx, MatrixView<T, M> a_view, int* pivots) {
  Call call(ctx, "getrf");
  const auto a = call.matrix("A", a_view);
  call.pivots(pivots, a, M);
  call.not_in_place();
  call.log_as(Routine::getrf, a, std::min(a.rows, a.cols));
  return {call.run<M>([&](Gpu& gpu) { return lapack::getrf(gpu, a, pivots); },
                      [&](Client& client) { return offload::getrf(client, a, pivots); },
                      Waits::yes)};
}

template <typename T, Memory M>
void getrs(Context& ctx, Op op, MatrixView<const T, M> lu_view, const int* pivots,
           MatrixView<T, M> b_view) {
  Call call(ctx, "getrs");
  const auto p = api::check_getrs<api::Native<T>>(call, op, lu_view, pivots, M, b_view);
  call.run<M>(
      [&](Gpu& gpu) {
        lapack::getrs(gpu.queue, op, p.lu, {pivots, p.lu.rows}, p.b);
      },
      [&](Client& client) { offload::getrs(client, op, p.lu, pivots, p.b); });
}

template <typename T, Memory M>
Result gesv(Context& ctx, MatrixView<T, M> a_view, int* pivots, MatrixView<T, M> b_view) {
  Call call(ctx, "gesv");
  const auto a = call.square("A", a_view);
  const auto b = call.matrix("B", b_view);
  call.fit(b.rows == a.rows, "B must have the rows of A");
  call.pivots(pivots, a, M);
  call.not_in_place();
  call.log_as(Routine::gesv, b, a.rows);
  const auto on_device = [&](Gpu& gpu) {
    const Index info = lapack::getrf(gpu, a, pivots);
    if (info == 0) {
      lapack::getrs(gpu.queue, Op::none, a, {pivots, a.rows}, b);
    }
    return info;
  };
  return {call.run<M>(
      on_device, [&](Client& client) { return offload::gesv(client, a, pivots, b); }, Waits::yes)};
}

template <typename T, Memory M>
MixedResult gesv_mixed(Context& ctx, MatrixView<T, M> a_view, int* pivots,
                       MatrixView<const T, M> b_view, MatrixView<T, M> x_view) {
  Call call(ctx, "gesv_mixed");
  const auto a = call.square("A", a_view);
  const auto b = call.matrix("B", b_view);
  const auto x = call.matrix("X", x_view);
  call.fit(b.rows == a.rows, "B must have the rows of A");
  call.fit(x.rows == b.rows && x.cols == b.cols, "X must have the shape of B");
  call.pivots(pivots, a, M);
  call.not_in_place();
  call.log_as(Routine::gesv_mixed, x, a.rows);
  return call.run<M>([&](Gpu& gpu) { return lapack::gesv_mixed(gpu, a, pivots, b, x); },
                     [&](Client& client) { return offload::gesv_mixed(client, a, pivots, b, x); },
                     Waits::yes);
}

template <typename T, Memory M>
Result getri(Context& ctx, MatrixView<T, M> lu_view, const int* pivots) {
  Call call(ctx, "getri");
  const auto lu = call.square("LU", lu_view);
  call.given_pivots(pivots, lu.rows, 1, M);
  call.not_in_place();
  call.log_as(Routine::getri, lu, lu.rows);
  return {call.run<M>([&](Gpu& gpu) { return lapack::getri(gpu.queue, lu, pivots); },
                      [&](Client& client) { return offload::getri(client, lu, pivots); },
                      Waits::yes)};
}

template <typename T, Memory M>
Result trtri(Context& ctx, Uplo uplo, Diag diag, MatrixView<T, M> a_view) {
  Call call(ctx, "trtri");
  const auto a = call.triangle("A", uplo, a_view, diag);
  call.log_as(Routine::trtri, a, a.rows);
  return {call.run<M>([&](Gpu& gpu) { return lapack::trtri(gpu.queue, diag, as_lower(uplo, a)); },
                      [&](Client& client) { return offload::trtri(client, uplo, diag, a); },
                      Waits::yes)};
}

template <typename T, Memory M>
Real<T> gecon(Context& ctx, Norm norm, MatrixView<const T, M> lu_view, Real<T> a_norm) {
  Call call(ctx, "gecon");
  call.enums(norm);
  const auto lu = call.square("LU", lu_view);
  call.norm(a_norm);
  call.log_as(Routine::gecon, lu, lu.rows);
  const lapack::Factors<api::Native<T>> factors{lu, Diag::unit, lu};
  return call.run<M>(
      [&](Gpu& gpu) { return lapack::reciprocal_condition(gpu.queue, factors, norm, a_norm); },
      [&](Client& client) { return offload::gecon(client, norm, lu, a_norm); }, Waits::yes);
}

#define HYLA_INSTANTIATE(T, M)                                                             \
  template Result getrf(Context&, MatrixView<T, M>, int*);                                 \
  template void getrs(Context&, Op, MatrixView<const T, M>, const int*, MatrixView<T, M>); \
  template Result gesv(Context&, MatrixView<T, M>, int*, MatrixView<T, M>);                \
  template Result getri(Context&, MatrixView<T, M>, const int*);                           \
  template Result trtri(Context&, Uplo, Diag, MatrixView<T, M>);                           \
  template Real<T> gecon(Context&, Norm, MatrixView<const T, M>, Real<T>);
HYLA_FOR_EACH_PUBLIC_TYPE(HYLA_INSTANTIATE, Memory::host)
HYLA_FOR_EACH_PUBLIC_TYPE(HYLA_INSTANTIATE, Memory::device)

#define HYLA_INSTANTIATE_MIXED(T, M)                                                        \
  template MixedResult gesv_mixed(Context&, MatrixView<T, M>, int*, MatrixView<const T, M>, \
                                  MatrixView<T, M>);
HYLA_INSTANTIATE_MIXED(double, Memory::host)
HYLA_INSTANTIATE_MIXED(double, Memory::device)
HYLA_INSTANTIATE_MIXED(std::complex<double>, Memory::host)
HYLA_INSTANTIATE_MIXED(std::complex<double>, Memory::device)

}  // namespace hyla::detail
