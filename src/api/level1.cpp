// The vector routines. Host vectors stay on the CPU, which is done before they could be uploaded.
#include "blas/level1.hpp"

#include <hyla/blas.hpp>

#include "api/call.hpp"
#include "host/blas.hpp"

namespace hyla {
namespace {

using api::Call;
using api::Client;
using api::Gpu;
using api::native;

/// Delivers the result of `queue_work(queue, destination)` or of `host_work()`.
template <Memory M, typename T, typename QueueWork, typename HostWork>
void reduce(Call& call, T* result, Memory result_memory, QueueWork queue_work, HostWork host_work) {
  const bool waits = result_memory == Memory::host;
  if (!waits) {
    call.array("the result", result, 1, Memory::device);
  }
  call.run<M>(
      [&](Gpu& gpu) {
        queue_work(gpu.queue, native(waits ? gpu.mailbox<T>() : result));
        if (waits) {
          gpu.queue.stream().synchronize();
          *result = *gpu.mailbox<T>();
        }
      },
      [&](Client&) { *result = api::to_public(host_work()); },
      waits ? api::Waits::yes : api::Waits::no);
}

template <typename T, Memory M>
void inner_product(Call&& call, bool conjugates, VectorView<const T, M> x_view,
                   VectorView<const T, M> y_view, T* result, Memory result_memory) {
  const auto x = call.vector("x", x_view);
  const auto y = call.vector("y", y_view);
  call.fit(x.size == y.size, "x and y must have the same size");
  reduce<M>(
      call, result, result_memory,
      [&](runtime::Queue& queue, auto* destination) {
        blas::dot(queue, x, y, conjugates, destination);
      },
      [&] { return host::dot(x, y, conjugates); });
}

template <typename T, Memory M>
void norm(Context& ctx, VectorView<const T, M> x_view, Real<T>* result, Memory result_memory) {
  Call call(ctx, "nrm2");
  const auto x = call.vector("x", x_view);
  reduce<M>(
      call, result, result_memory,
      [&](runtime::Queue& queue, auto* destination) { blas::nrm2(queue, x, destination); },
      [&] { return host::nrm2(x); });
}

}  // namespace

template <typename T, Memory M>
void axpy(Context& ctx, detail::Scalar<T> alpha, detail::VectorIn<T, M> x_view,
          VectorView<T, M> y_view) {
  Call call(ctx, "axpy");
  const auto x = call.vector("x", x_view);
  const auto y = call.vector("y", y_view);
  call.fit(x.size == y.size, "x and y must have the same size");
  if (x.data != y.data || x.step != y.step) {  // y += native(alpha) y is fine
    call.not_in_place(native(alpha) != 0);
  }
  call.run<M>([&](Gpu& gpu) { blas::axpy(gpu.queue, native(alpha), x, y); },
              [&](Client&) { host::axpy(native(alpha), x, y); });
}

template <typename T, Memory M>
void scal(Context& ctx, detail::Scalar<T> alpha, VectorView<T, M> x_view) {
  Call call(ctx, "scal");
  const auto x = call.vector("x", x_view);
  call.run<M>([&](Gpu& gpu) { blas::scal(gpu.queue, native(alpha), x); },
              [&](Client&) { host::scal(native(alpha), x); });
}

template <typename T, Memory M>
void detail::dot(Context& ctx, VectorView<const T, M> x, VectorView<const T, M> y, T* result,
                 Memory result_memory) {
  inner_product(Call(ctx, "dot"), true, x, y, result, result_memory);
}

template <typename T, Memory M>
void detail::dotu(Context& ctx, VectorView<const T, M> x, VectorView<const T, M> y, T* result,
                  Memory result_memory) {
  inner_product(Call(ctx, "dotu"), false, x, y, result, result_memory);
}

template <typename T, Memory M>
void detail::nrm2(Context& ctx, VectorView<const T, M> x, T* result, Memory result_memory) {
  norm(ctx, x, result, result_memory);
}

template <typename R, Memory M>
void detail::nrm2(Context& ctx, VectorView<const std::complex<R>, M> x, R* result,
                  Memory result_memory) {
  norm(ctx, x, result, result_memory);
}

#define HYLA_INSTANTIATE(T, M)                                                         \
  template void axpy<T, M>(Context&, T, VectorView<const T, M>, VectorView<T, M>);     \
  template void scal<T, M>(Context&, T, VectorView<T, M>);                             \
  template void detail::dot(Context&, VectorView<const T, M>, VectorView<const T, M>,  \
                            std::add_pointer_t<T>, Memory);                            \
  template void detail::dotu(Context&, VectorView<const T, M>, VectorView<const T, M>, \
                             std::add_pointer_t<T>, Memory);                           \
  template void detail::nrm2(Context&, VectorView<const T, M>, Real<T>*, Memory);
HYLA_FOR_EACH_PUBLIC_TYPE(HYLA_INSTANTIATE, Memory::host)
HYLA_FOR_EACH_PUBLIC_TYPE(HYLA_INSTANTIATE, Memory::device)

}  // namespace hyla
