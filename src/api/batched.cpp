// The entry points for strided batches.
#include <hyla/batched.hpp>

#include "api/problems.hpp"
#include "blas/batched.hpp"
#include "lapack/cholesky/batched.hpp"
#include "offload/routines/batched.hpp"

namespace hyla {

using api::Call;
using api::Client;
using api::Gpu;
using api::native;
using calls::Routine;
using detail::MatricesIn;
using detail::Scalar;
using detail::VectorsIn;

namespace {

template <typename T, Memory M>
void rank_update(Call&& call, Symmetry symmetry, Uplo uplo, api::Native<T> alpha,
                 MatricesIn<T, M> a, api::Native<T> beta, Batch<MatrixView<T, M>> c) {
  const auto p = api::check_syrk(call, symmetry, uplo, alpha, a, c);
  call.run<M>(
      [&](Gpu& gpu) { blas::batched::syrk(gpu.queue, symmetry, uplo, alpha, p.a, beta, p.c); },
      [&](Client& client) {
        offload::batched::syrk(client, symmetry, uplo, alpha, p.a, beta, p.c);
      });
}

}  // namespace

template <typename T, Memory M>
void gemm(Context& ctx, Scalar<T> alpha, MatricesIn<T, M> a, MatricesIn<T, M> b, Scalar<T> beta,
          Batch<MatrixView<T, M>> c) {
  Call call(ctx, "gemm");
  const auto p = api::check_gemm(call, native(alpha), a, b, c);
  call.run<M>(
      [&](Gpu& gpu) { blas::batched::gemm(gpu.queue, native(alpha), p.a, p.b, native(beta), p.c); },
      [&](Client& client) {
        offload::batched::gemm(client, native(alpha), p.a, p.b, native(beta), p.c);
      });
}

template <typename T, Memory M>
void gemv(Context& ctx, Scalar<T> alpha, MatricesIn<T, M> a, VectorsIn<T, M> x, Scalar<T> beta,
          Batch<VectorView<T, M>> y) {
  Call call(ctx, "gemv");
  const auto p = api::check_gemv(call, native(alpha), a, x, y);
  call.log_as(Routine::gemv, as_column(p.y), p.a.cols);
  call.run<M>(
      [&](Gpu& gpu) { blas::batched::gemv(gpu.queue, native(alpha), p.a, p.x, native(beta), p.y); },
      [&](Client& client) {
        offload::batched::gemv(client, native(alpha), p.a, p.x, native(beta), p.y);
      });
}

template <typename T, Memory M>
void syrk(Context& ctx, Uplo uplo, Scalar<T> alpha, MatricesIn<T, M> a, Scalar<T> beta,
          Batch<MatrixView<T, M>> c) {
  rank_update(Call(ctx, "syrk"), Symmetry::symmetric, uplo, native(alpha), a, native(beta), c);
}

template <typename T, Memory M>
void herk(Context& ctx, Uplo uplo, Real<T> alpha, MatricesIn<T, M> a, Real<T> beta,
          Batch<MatrixView<T, M>> c) {
  rank_update(Call(ctx, "herk"), Symmetry::hermitian, uplo, alpha, a, beta, c);
}

template <typename T, Memory M>
void trsm(Context& ctx, Side side, Uplo uplo, Diag diag, Scalar<T> alpha, MatricesIn<T, M> a,
          Batch<MatrixView<T, M>> b) {
  Call call(ctx, "trsm");
  const auto p = api::check_triangular(call, Routine::trsm, side, uplo, diag, native(alpha), a, b);
  call.run<M>(
      [&](Gpu& gpu) { blas::batched::trsm(gpu.queue, p.uplo, diag, native(alpha), p.a, p.b); },
      [&](Client& client) {
        offload::batched::trsm(client, p.uplo, diag, native(alpha), p.a, p.b);
      });
}

template <typename T, Memory M>
void potrf(Context& ctx, Uplo uplo, Batch<MatrixView<T, M>> a, int* info) {
  Call call(ctx, "potrf");
  const auto l = api::lower_triangle(call, "A", uplo, a);
  call.array("info", info, l.count, M);
  call.not_in_place();
  call.log_as(Routine::potrf, l, l.rows);
  call.run<M>([&](Gpu& gpu) { lapack::batched::potrf(gpu.queue, l, info); },
              [&](Client& client) { offload::batched::potrf(client, l, info); });
}

template <typename T, Memory M>
void potrs(Context& ctx, Uplo uplo, MatricesIn<T, M> factors, Batch<MatrixView<T, M>> b) {
  Call call(ctx, "potrs");
  const auto p = api::check_potrs<api::Native<T>>(call, uplo, factors, b);
  call.run<M>([&](Gpu& gpu) { lapack::batched::potrs(gpu.queue, p.a, p.b); },
              [&](Client& client) { offload::batched::potrs(client, p.a, p.b); });
}

// NOLINTBEGIN(bugprone-macro-parentheses): T is a type
#define HYLA_INSTANTIATE(T, M)                                                               \
  template void gemm<T, M>(Context&, T, MatricesIn<T, M>, MatricesIn<T, M>, T,               \
                           Batch<MatrixView<T, M>>);                                         \
  template void gemv<T, M>(Context&, T, MatricesIn<T, M>, VectorsIn<T, M>, T,                \
                           Batch<VectorView<T, M>>);                                         \
  template void syrk<T, M>(Context&, Uplo, T, MatricesIn<T, M>, T, Batch<MatrixView<T, M>>); \
  template void herk<T, M>(Context&, Uplo, Real<T>, MatricesIn<T, M>, Real<T>,               \
                           Batch<MatrixView<T, M>>);                                         \
  template void trsm<T, M>(Context&, Side, Uplo, Diag, T, MatricesIn<T, M>,                  \
                           Batch<MatrixView<T, M>>);                                         \
  template void potrf<T, M>(Context&, Uplo, Batch<MatrixView<T, M>>, int*);                  \
  template void potrs<T, M>(Context&, Uplo, MatricesIn<T, M>, Batch<MatrixView<T, M>>);
// NOLINTEND(bugprone-macro-parentheses)
HYLA_FOR_EACH_PUBLIC_TYPE(HYLA_INSTANTIATE, Memory::host)
HYLA_FOR_EACH_PUBLIC_TYPE(HYLA_INSTANTIATE, Memory::device)

}  // namespace hyla
