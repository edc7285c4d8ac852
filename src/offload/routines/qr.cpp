#include "offload/routines/qr.hpp"

#include "host/qr.hpp"
#include "lapack/qr/apply_q.hpp"
#include "lapack/qr/gels.hpp"
#include "lapack/qr/geqrf.hpp"
#include "offload/routines/whole_call.hpp"

namespace hyla::offload {

using calls::Routine;
using runtime::Gpu;

template <typename T>
void geqrf(Client& client, Matrix<T> a, Vector<T> tau) {
  const Matrix<T> list = list_of(tau);
  dispatch_whole(
      client, request(Routine::geqrf, a, tau.size), a.empty(), WholeSchedule::bytes_for(a, list),
      [&](WholeSchedule& whole) {
        const auto qr = whole.upload(a);
        const auto device_tau = whole.room_for(list);
        whole.replace(qr, a);
        whole.compute([=](Gpu& gpu) { lapack::geqrf(gpu, qr, device_tau.column(0)); });
        whole.land(device_tau, list);
      },
      [&] { host::geqrf(a, tau); });
}

template <typename T>
void ungqr(Client& client, Matrix<T> a, VectorIn<T> tau) {
  const Matrix<const T> list = list_of(tau);
  dispatch_whole(
      client, request(Routine::ungqr, a, tau.size), tau.size == 0,
      WholeSchedule::bytes_for(a, list),
      [&](WholeSchedule& whole) {
        const auto q = whole.room_for(a);
        whole.upload_part(a, {0, 0, a.rows, tau.size}, q);
        const auto device_tau = whole.upload(list);
        whole.replace(q, a);
        whole.compute([=](Gpu& gpu) { lapack::ungqr(gpu.queue, q, device_tau.column(0)); });
      },
      [&] { host::ungqr(a, tau); });
}

template <typename T>
void unmqr(Client& client, Side side, Op op, In<T> qr, VectorIn<T> tau, Matrix<T> c) {
  const Matrix<const T> list = list_of(tau);
  dispatch_whole(
      client, request(Routine::unmqr, side == Side::left ? c : c.t(), tau.size),
      tau.size == 0 || c.empty(), WholeSchedule::bytes_for(qr, list, c),
      [&](WholeSchedule& whole) {
        const auto device_qr = whole.upload(qr);
        const auto device_tau = whole.upload(list);
        const auto product = whole.upload(c);
        whole.replace(product, c);
        whole.compute([=](Gpu& gpu) {
          lapack::unmqr(gpu.queue, side, op, device_qr, device_tau.column(0), product);
        });
      },
      [&] { host::unmqr(side, op, qr, tau, c); });
}

template <typename T>
Index gels(Client& client, Op op, Matrix<T> a, Matrix<T> b) {
  Index info = 0;
  dispatch_whole(
      client, request(Routine::gels, a, b.cols), a.empty() || b.empty(),
      WholeSchedule::bytes_for(a, b),
      [&](WholeSchedule& whole) {
        const auto factors = whole.upload(a);
        const auto x = whole.upload(b);
        whole.replace(factors, a);
        whole.compute([&, factors, x](Gpu& gpu) { info = lapack::gels(gpu, op, factors, x); });
        whole.land(x, b);
      },
      [&] { info = host::gels(op, a, b); });
  return info;
}

#define HYLA_INSTANTIATE(T)                                              \
  template void geqrf(Client&, Matrix<T>, Vector<T>);                    \
  template void ungqr(Client&, Matrix<T>, VectorIn<T>);                  \
  template void unmqr(Client&, Side, Op, In<T>, VectorIn<T>, Matrix<T>); \
  template Index gels(Client&, Op, Matrix<T>, Matrix<T>);
HYLA_FOR_EACH_PRECISION(HYLA_INSTANTIATE)

}  // namespace hyla::offload
