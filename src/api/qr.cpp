// The QR entry points.
#include <hyla/qr.hpp>

#include <algorithm>

#include "api/problems.hpp"
#include "lapack/qr/apply_q.hpp"
#include "lapack/qr/gels.hpp"
#include "lapack/qr/geqrf.hpp"
#include "offload/routines/qr.hpp"

namespace hyla::detail {

using api::Call;
using api::Client;
using api::Gpu;
using api::Waits;
using calls::Routine;

template <typename T, Memory M>
void geqrf(Context& ctx, MatrixView<T, M> a_view, VectorView<T, M> tau_view) {
  Call call(ctx, "geqrf");
  const auto a = call.matrix("A", a_view);
  const auto tau = api::forward_vector(call, "tau", tau_view);
  call.fit(tau.size == std::min(a.rows, a.cols), "tau must be as long as A's shorter side");
  call.not_in_place();
  call.log_as(Routine::geqrf, a, tau.size);
  call.run<M>([&](Gpu& gpu) { lapack::geqrf(gpu, a, tau); },
              [&](Client& client) { offload::geqrf(client, a, tau); });
}

template <typename T, Memory M>
void ungqr(Context& ctx, MatrixView<T, M> a_view, VectorView<const T, M> tau_view) {
  Call call(ctx, "ungqr");
  const auto a = call.matrix("A", a_view);
  const auto tau = api::forward_vector(call, "tau", tau_view);
  call.fit(a.cols <= a.rows, "A must have no more columns than rows");
  call.fit(tau.size <= a.cols, "A must have a column for each element of tau");
  call.not_in_place();
  call.log_as(Routine::ungqr, a, tau.size);
  call.run<M>([&](Gpu& gpu) { lapack::ungqr(gpu.queue, a, tau); },
              [&](Client& client) { offload::ungqr(client, a, tau); });
}

template <typename T, Memory M>
void unmqr(Context& ctx, Side side, Op op, MatrixView<const T, M> qr_view,
           VectorView<const T, M> tau_view, MatrixView<T, M> c_view) {
  Call call(ctx, "unmqr");
  call.enums(side, op);
  const auto factors = call.matrix("QR", qr_view);
  const auto tau = api::forward_vector(call, "tau", tau_view);
  const auto c = call.matrix("C", c_view);
  const auto from_left = side == Side::left ? c : c.t();
  call.fit(factors.rows == from_left.rows,
           side == Side::left ? "on the left, QR must have the rows of C"
                              : "on the right, QR must have a row for each column of C");
  call.fit(tau.size <= std::min(factors.rows, factors.cols),
           "tau must be no longer than QR's shorter side");
  call.not_in_place();
  call.log_as(Routine::unmqr, from_left, tau.size);
  const auto qr = factors.col_range(0, tau.size);
  call.run<M>([&](Gpu& gpu) { lapack::unmqr(gpu.queue, side, op, qr, tau, c); },
              [&](Client& client) { offload::unmqr(client, side, op, qr, tau, c); });
}

template <typename T, Memory M>
Result gels(Context& ctx, MatrixView<T, M> a_view, MatrixView<T, M> b_view) {
  Call call(ctx, "gels");
  const auto a = call.matrix("A", a_view);
  const auto b = call.matrix("B", b_view);
  call.fit(b.rows == std::max(a.rows, a.cols), "B must have as many rows as A's longer side");
  call.not_in_place();
  call.log_as(Routine::gels, a, b.cols);
  return {call.run<M>([&](Gpu& gpu) { return lapack::gels(gpu, Op::none, a, b); },
                      [&](Client& client) { return offload::gels(client, Op::none, a, b); },
                      Waits::yes)};
}

#define HYLA_INSTANTIATE(T, M)                                                            \
  template void geqrf(Context&, MatrixView<T, M>, VectorView<T, M>);                      \
  template void ungqr(Context&, MatrixView<T, M>, VectorView<const T, M>);                \
  template void unmqr(Context&, Side, Op, MatrixView<const T, M>, VectorView<const T, M>, \
                      MatrixView<T, M>);                                                  \
  template Result gels(Context&, MatrixView<T, M>, MatrixView<T, M>);
HYLA_FOR_EACH_PUBLIC_TYPE(HYLA_INSTANTIATE, Memory::host)
HYLA_FOR_EACH_PUBLIC_TYPE(HYLA_INSTANTIATE, Memory::device)

}  // namespace hyla::detail
