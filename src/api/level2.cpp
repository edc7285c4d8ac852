// The matrix-vector routines. Host operands stay on the CPU, which reads them faster than PCIe
// does.
#include "blas/level2.hpp"

#include <hyla/blas.hpp>

#include "api/call.hpp"
#include "api/problems.hpp"
#include "host/blas.hpp"

namespace hyla {

using api::Call;
using api::Client;
using api::Gpu;
using api::native;

namespace {

template <typename T, Memory M>
void symmetric_product(Call&& call, Symmetry symmetry, Uplo uplo, api::Native<T> alpha,
                       detail::MatrixIn<T, M> a_view, detail::VectorIn<T, M> x_view,
                       api::Native<T> beta, VectorView<T, M> y_view) {
  const auto a = call.triangle("A", uplo, a_view);
  const auto x = call.vector("x", x_view);
  const auto y = call.vector("y", y_view);
  call.fit(x.size == a.rows && y.size == a.rows, "the sizes of x and y must match A's");
  call.not_in_place(alpha != 0);
  call.run<M>([&](Gpu& gpu) { blas::symv(gpu.queue, symmetry, uplo, alpha, a, x, beta, y); },
              [&](Client&) { host::symv(symmetry, uplo, alpha, a, x, beta, y); });
}

}  // namespace

template <typename T, Memory M>
void gemv(Context& ctx, detail::Scalar<T> alpha, detail::MatrixIn<T, M> a_view,
          detail::VectorIn<T, M> x_view, detail::Scalar<T> beta, VectorView<T, M> y_view) {
  Call call(ctx, "gemv");
  const auto p = api::check_gemv(call, native(alpha), a_view, x_view, y_view);
  call.run<M>([&](Gpu& gpu) { blas::gemv(gpu.queue, native(alpha), p.a, p.x, native(beta), p.y); },
              [&](Client&) { host::gemv(native(alpha), p.a, p.x, native(beta), p.y); });
}

template <typename T, Memory M>
void symv(Context& ctx, Uplo uplo, detail::Scalar<T> alpha, detail::MatrixIn<T, M> a,
          detail::VectorIn<T, M> x, detail::Scalar<T> beta, VectorView<T, M> y) {
  symmetric_product(Call(ctx, "symv"), Symmetry::symmetric, uplo, native(alpha), a, x, native(beta),
                    y);
}

template <typename T, Memory M>
void hemv(Context& ctx, Uplo uplo, detail::Scalar<T> alpha, detail::MatrixIn<T, M> a,
          detail::VectorIn<T, M> x, detail::Scalar<T> beta, VectorView<T, M> y) {
  symmetric_product(Call(ctx, "hemv"), Symmetry::hermitian, uplo, native(alpha), a, x, native(beta),
                    y);
}

template <typename T, Memory M>
void trsv(Context& ctx, Uplo uplo, Diag diag, detail::MatrixIn<T, M> a_view,
          VectorView<T, M> x_view) {
  Call call(ctx, "trsv");
  const auto a = call.triangle("A", uplo, a_view, diag);
  const auto x = call.vector("x", x_view);
  call.fit(x.size == a.rows, "x's size must match A's");
  call.not_in_place();
  call.run<M>([&](Gpu& gpu) { blas::trsv(gpu.queue, uplo, diag, a, x); },
              [&](Client&) { host::trsv(uplo, diag, a, x); });
}

#define HYLA_INSTANTIATE(T, M)                                                                   \
  template void gemv<T, M>(Context&, T, MatrixView<const T, M>, VectorView<const T, M>, T,       \
                           VectorView<T, M>);                                                    \
  template void symv<T, M>(Context&, Uplo, T, MatrixView<const T, M>, VectorView<const T, M>, T, \
                           VectorView<T, M>);                                                    \
  template void hemv<T, M>(Context&, Uplo, T, MatrixView<const T, M>, VectorView<const T, M>, T, \
                           VectorView<T, M>);                                                    \
  template void trsv<T, M>(Context&, Uplo, Diag, MatrixView<const T, M>, VectorView<T, M>);
HYLA_FOR_EACH_PUBLIC_TYPE(HYLA_INSTANTIATE, Memory::host)
HYLA_FOR_EACH_PUBLIC_TYPE(HYLA_INSTANTIATE, Memory::device)

}  // namespace hyla
