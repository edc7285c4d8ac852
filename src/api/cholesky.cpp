// The Cholesky entry points. Upper is lower on a transposed view.
#include <hyla/cholesky.hpp>

#include "api/call.hpp"
#include "api/problems.hpp"
#include "lapack/cholesky/log_det.hpp"
#include "lapack/cholesky/posv_mixed.hpp"
#include "lapack/cholesky/potrf.hpp"
#include "lapack/cholesky/potri.hpp"
#include "lapack/cholesky/potrs.hpp"
#include "lapack/common/condition.hpp"
#include "offload/routines/cholesky.hpp"
#include "runtime/memory.hpp"

namespace hyla {

using api::Call;
using api::Client;
using api::Gpu;
using api::lower_triangle;
using api::Waits;
using calls::Routine;
using detail::MatrixIn;

namespace {

template <typename T, Memory M>
MixedResult solve_mixed(Context& ctx, Uplo uplo, MatrixView<T, M> a_view, MatrixIn<T, M> b_view,
                        MatrixView<T, M> x_view) {
  Call call(ctx, "posv_mixed");
  const auto a = call.triangle("A", uplo, a_view);
  const auto b = call.matrix("B", b_view);
  const auto x = call.matrix("X", x_view);
  call.fit(b.rows == a.rows, "B must have the rows of A");
  call.fit(x.rows == b.rows && x.cols == b.cols, "X must have the shape of B");
  call.not_in_place();
  call.log_as(Routine::posv_mixed, x, a.rows);
  return call.run<M>([&](Gpu& gpu) { return lapack::posv_mixed(gpu, uplo, a, b, x); },
                     [&](Client& client) { return offload::posv_mixed(client, uplo, a, b, x); },
                     Waits::yes);
}

}  // namespace

template <typename T, Memory M>
Result potrf(Context& ctx, Uplo uplo, MatrixView<T, M> a, const PotrfOptions& options) {
  Call call(ctx, "potrf");
  call.enums(options.panel);
  const auto l = lower_triangle(call, "A", uplo, a);
  call.log_as(Routine::potrf, l, l.rows);
  return {call.run<M>([&](Gpu& gpu) { return lapack::potrf(gpu, l, options); },
                      [&](Client& client) { return offload::potrf(client, l, options); },
                      Waits::yes)};
}

template <typename T>
void detail::queue_potrf(Context& ctx, Uplo uplo, DeviceView<T> a, int* device_info) {
  Call call(ctx, "potrf");
  const auto l = lower_triangle(call, "A", uplo, a);
  call.array("device_info", device_info, 1, Memory::device);
  call.log_as(Routine::potrf, l, l.rows);
  call.on_device([&](Gpu& gpu) {
    runtime::zero(gpu.queue.stream(), device_info, sizeof(int));
    lapack::potrf(gpu, l, device_info);
  });
}

template <typename T, Memory M>
void potrs(Context& ctx, Uplo uplo, MatrixIn<T, M> factor, MatrixView<T, M> b) {
  Call call(ctx, "potrs");
  const auto p = api::check_potrs<api::Native<T>>(call, uplo, factor, b);
  call.run<M>([&](Gpu& gpu) { lapack::potrs(gpu.queue, p.a, p.b); },
              [&](Client& client) { offload::potrs(client, p.a, p.b); });
}

template <typename T, Memory M>
Result posv(Context& ctx, Uplo uplo, MatrixView<T, M> a, MatrixView<T, M> b,
            const PotrfOptions& options) {
  Call call(ctx, "posv");
  call.enums(options.panel);
  const auto hermitian = call.triangle("A", uplo, a);
  const auto x = call.matrix("B", b);
  call.fit(x.rows == hermitian.rows, "B must have the rows of A");
  call.not_in_place();
  call.log_as(Routine::posv, x, x.rows);
  const auto on_device = [&](Gpu& gpu) {
    const Index info = lapack::potrf(gpu, as_lower(uplo, hermitian), options);
    if (info == 0) {
      lapack::potrs(gpu.queue, lower_of(uplo, hermitian), x);
    }
    return info;
  };
  return {call.run<M>(
      on_device, [&](Client& client) { return offload::posv(client, uplo, hermitian, x, options); },
      Waits::yes)};
}

template <Memory M>
MixedResult posv_mixed(Context& ctx, Uplo uplo, MatrixView<double, M> a, MatrixIn<double, M> b,
                       MatrixView<double, M> x) {
  return solve_mixed(ctx, uplo, a, b, x);
}

template <Memory M>
MixedResult posv_mixed(Context& ctx, Uplo uplo, MatrixView<std::complex<double>, M> a,
                       MatrixIn<std::complex<double>, M> b, MatrixView<std::complex<double>, M> x) {
  return solve_mixed(ctx, uplo, a, b, x);
}

template <typename T, Memory M>
Result potri(Context& ctx, Uplo uplo, MatrixView<T, M> factor) {
  Call call(ctx, "potri");
  const auto l = lower_triangle(call, "the factor", uplo, factor);
  call.log_as(Routine::potri, l, l.rows);
  return {call.run<M>([&](Gpu& gpu) { return lapack::potri(gpu.queue, l); },
                      [&](Client& client) { return offload::potri(client, l); }, Waits::yes)};
}

template <typename T, Memory M>
Real<T> detail::pocon(Context& ctx, Uplo uplo, MatrixView<const T, M> factor, Real<T> a_norm) {
  Call call(ctx, "pocon");
  const auto l = lower_triangle(call, "the factor", uplo, factor);
  call.norm(a_norm);
  call.log_as(Routine::pocon, l, l.rows);
  const lapack::Factors<api::Native<T>> factors{l, Diag::non_unit, l.h()};
  return call.run<M>(
      [&](Gpu& gpu) { return lapack::reciprocal_condition(gpu.queue, factors, Norm::one, a_norm); },
      [&](Client& client) { return offload::pocon(client, l, a_norm); }, Waits::yes);
}

template <typename T, Memory M>
double detail::log_det(Context& ctx, MatrixView<const T, M> factor) {
  Call call(ctx, "log_det");
  const auto l = call.square("the factor", factor);
  return call.run<M>([&](Gpu& gpu) { return lapack::log_det(gpu.queue, l); },
                     [&](Client&) { return api::log_det_on_host(l); }, Waits::yes);
}

#define HYLA_INSTANTIATE(T, M)                                                                   \
  template Result potrf(Context&, Uplo, MatrixView<T, M>, const PotrfOptions&);                  \
  template void potrs<T, M>(Context&, Uplo, MatrixIn<T, M>, MatrixView<T, M>);                   \
  template Result posv(Context&, Uplo, MatrixView<T, M>, MatrixView<T, M>, const PotrfOptions&); \
  template Result potri(Context&, Uplo, MatrixView<T, M>);                                       \
  template Real<T> detail::pocon(Context&, Uplo, MatrixView<const T, M>, Real<T>);               \
  template double detail::log_det(Context&, MatrixView<const T, M>);
HYLA_FOR_EACH_PUBLIC_TYPE(HYLA_INSTANTIATE, Memory::host)
HYLA_FOR_EACH_PUBLIC_TYPE(HYLA_INSTANTIATE, Memory::device)

#define HYLA_INSTANTIATE_QUEUED(T) \
  template void detail::queue_potrf(Context&, Uplo, DeviceView<T>, int*);
HYLA_FOR_EACH_PUBLIC_TYPE(HYLA_INSTANTIATE_QUEUED)

// NOLINTBEGIN(bugprone-macro-parentheses): T is a type
#define HYLA_INSTANTIATE_MIXED(T)                                                            \
  template MixedResult posv_mixed(Context&, Uplo, HostView<api::Public<T>>,                  \
                                  HostView<const api::Public<T>>, HostView<api::Public<T>>); \
  template MixedResult posv_mixed(Context&, Uplo, DeviceView<api::Public<T>>,                \
                                  DeviceView<const api::Public<T>>, DeviceView<api::Public<T>>);
// NOLINTEND(bugprone-macro-parentheses)
HYLA_FOR_EACH_WIDE(HYLA_INSTANTIATE_MIXED)

}  // namespace hyla
