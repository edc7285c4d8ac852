// The matrix-matrix entry points. A product from the right is the one from the left, transposed.
#include <hyla/blas.hpp>

#include <type_traits>

#include "api/call.hpp"
#include "api/problems.hpp"
#include "blas/derived.hpp"
#include "blas/level3.hpp"
#include "kernels/gemm/ladder/ladder.hpp"
#include "offload/routines/level3.hpp"

namespace hyla {
namespace {

using api::Call;
using api::Client;
using api::Gpu;
using api::native;
using api::Native;
using calls::Routine;
using calls::routine_for;
using detail::MatrixIn;
using detail::Scalar;

template <typename T>
void gemm_on_device(runtime::Queue& queue, GemmKernel kernel, T alpha, In<T> a, In<T> b, T beta,
                    Matrix<T> c) {
  if constexpr (std::is_same_v<T, float>) {
    if (kernel == GemmKernel::warp_tiled) {
      queue.math = Math::ieee;  // until the next call, which sets the context's mode again
    } else if (kernel != GemmKernel::automatic) {
      kernels::gemm_ladder(queue, kernel, alpha, a, b, beta, c);
      return;
    }
  }
  blas::gemm(queue, alpha, a, b, beta, c);
}

template <typename T, Memory M>
void symmetric_product(Call&& call, Symmetry symmetry, Side side, Uplo uplo, Native<T> alpha,
                       MatrixIn<T, M> a_view, MatrixIn<T, M> b_view, Native<T> beta,
                       MatrixView<T, M> c_view) {
  call.enums(side);
  auto a = call.triangle("A", uplo, a_view);
  auto b = call.matrix("B", b_view);
  auto c = call.matrix("C", c_view);
  call.fit_side(side, a.rows, b.rows, b.cols);
  call.fit(c.rows == b.rows && c.cols == b.cols, "C must have the shape of B");
  if (alpha != 0) {
    call.not_in_place();
  }
  if (side == Side::right) {
    uplo = flip(uplo);
    a = a.t();
    b = b.t();
    c = c.t();
  }
  call.log_as(routine_for<T>(symmetry, Routine::hemm), c, a.rows);
  call.run<M>([&](Gpu& gpu) { blas::symm(gpu.queue, symmetry, uplo, alpha, a, b, beta, c); },
              [&](Client& client) { offload::symm(client, symmetry, uplo, alpha, a, b, beta, c); });
}

template <typename T, Memory M>
void rank_update(Call&& call, Symmetry symmetry, Uplo uplo, Native<T> alpha, MatrixIn<T, M> a,
                 Native<T> beta, MatrixView<T, M> c) {
  const auto p = api::check_syrk(call, symmetry, uplo, alpha, a, c);
  call.run<M>(
      [&](Gpu& gpu) { blas::syrk(gpu.queue, symmetry, uplo, alpha, p.a, beta, p.c); },
      [&](Client& client) { offload::syrk(client, symmetry, uplo, alpha, p.a, beta, p.c); });
}

template <typename T, Memory M>
void double_rank_update(Call&& call, Symmetry symmetry, Uplo uplo, Native<T> alpha,
                        MatrixIn<T, M> a_view, MatrixIn<T, M> b_view, Native<T> beta,
                        MatrixView<T, M> c_view) {
  const auto a = call.matrix("A", a_view);
  const auto b = call.matrix("B", b_view);
  const auto c = call.triangle("C", uplo, c_view);
  call.fit(b.rows == a.rows && b.cols == a.cols, "B must have the shape of A");
  call.fit(c.rows == a.rows, "C must have the rows of A");
  if (alpha != 0) {
    call.not_in_place();
  }
  call.log_as(routine_for<T>(symmetry, Routine::her2k), c, a.cols);
  call.run<M>(
      [&](Gpu& gpu) { blas::syr2k(gpu.queue, symmetry, uplo, alpha, a, b, beta, c); },
      [&](Client& client) { offload::syr2k(client, symmetry, uplo, alpha, a, b, beta, c); });
}

}  // namespace

template <typename T, Memory M>
void gemm(Context& ctx, Scalar<T> alpha, MatrixIn<T, M> a, MatrixIn<T, M> b, Scalar<T> beta,
          MatrixView<T, M> c, const GemmOptions& options) {
  Call call(ctx, "gemm");
  call.enums(options.kernel);
  if (options.kernel != GemmKernel::automatic && (M == Memory::host || !std::is_same_v<T, float>)) {
    call.refuse("options.kernel can be chosen only for float device views");
  }
  const auto p = api::check_gemm(call, native(alpha), a, b, c);
  call.run<M>(
      [&](Gpu& gpu) {
        gemm_on_device(gpu.queue, options.kernel, native(alpha), p.a, p.b, native(beta), p.c);
      },
      [&](Client& client) { offload::gemm(client, native(alpha), p.a, p.b, native(beta), p.c); });
}

template <typename T, Memory M>
void symm(Context& ctx, Side side, Uplo uplo, Scalar<T> alpha, MatrixIn<T, M> a, MatrixIn<T, M> b,
          Scalar<T> beta, MatrixView<T, M> c) {
  symmetric_product(Call(ctx, "symm"), Symmetry::symmetric, side, uplo, native(alpha), a, b,
                    native(beta), c);
}

template <typename T, Memory M>
void hemm(Context& ctx, Side side, Uplo uplo, Scalar<T> alpha, MatrixIn<T, M> a, MatrixIn<T, M> b,
          Scalar<T> beta, MatrixView<T, M> c) {
  symmetric_product(Call(ctx, "hemm"), Symmetry::hermitian, side, uplo, native(alpha), a, b,
                    native(beta), c);
}

template <typename T, Memory M>
void syrk(Context& ctx, Uplo uplo, Scalar<T> alpha, MatrixIn<T, M> a, Scalar<T> beta,
          MatrixView<T, M> c) {
  rank_update(Call(ctx, "syrk"), Symmetry::symmetric, uplo, native(alpha), a, native(beta), c);
}

template <typename T, Memory M>
void herk(Context& ctx, Uplo uplo, Real<T> alpha, MatrixIn<T, M> a, Real<T> beta,
          MatrixView<T, M> c) {
  rank_update(Call(ctx, "herk"), Symmetry::hermitian, uplo, alpha, a, beta, c);
}

template <typename T, Memory M>
void syr2k(Context& ctx, Uplo uplo, Scalar<T> alpha, MatrixIn<T, M> a, MatrixIn<T, M> b,
           Scalar<T> beta, MatrixView<T, M> c) {
  double_rank_update(Call(ctx, "syr2k"), Symmetry::symmetric, uplo, native(alpha), a, b,
                     native(beta), c);
}

template <typename T, Memory M>
void her2k(Context& ctx, Uplo uplo, Scalar<T> alpha, MatrixIn<T, M> a, MatrixIn<T, M> b,
           Real<T> beta, MatrixView<T, M> c) {
  double_rank_update(Call(ctx, "her2k"), Symmetry::hermitian, uplo, native(alpha), a, b, beta, c);
}

template <typename T, Memory M>
void trmm(Context& ctx, Side side, Uplo uplo, Diag diag, Scalar<T> alpha, MatrixIn<T, M> a,
          MatrixView<T, M> b) {
  Call call(ctx, "trmm");
  const auto p = api::check_triangular(call, Routine::trmm, side, uplo, diag, native(alpha), a, b);
  call.run<M>(
      [&](Gpu& gpu) { blas::trmm(gpu.queue, p.uplo, diag, native(alpha), p.a, p.b); },
      [&](Client& client) { offload::trmm(client, p.uplo, diag, native(alpha), p.a, p.b); });
}

template <typename T, Memory M>
void trsm(Context& ctx, Side side, Uplo uplo, Diag diag, Scalar<T> alpha, MatrixIn<T, M> a,
          MatrixView<T, M> b) {
  Call call(ctx, "trsm");
  const auto p = api::check_triangular(call, Routine::trsm, side, uplo, diag, native(alpha), a, b);
  call.run<M>(
      [&](Gpu& gpu) { blas::trsm(gpu.queue, p.uplo, diag, native(alpha), p.a, p.b); },
      [&](Client& client) { offload::trsm(client, p.uplo, diag, native(alpha), p.a, p.b); });
}

#define HYLA_INSTANTIATE(T, M)                                                                  \
  template void gemm<T, M>(Context&, T, MatrixIn<T, M>, MatrixIn<T, M>, T, MatrixView<T, M>,    \
                           const GemmOptions&);                                                 \
  template void symm<T, M>(Context&, Side, Uplo, T, MatrixIn<T, M>, MatrixIn<T, M>, T,          \
                           MatrixView<T, M>);                                                   \
  template void syrk<T, M>(Context&, Uplo, T, MatrixIn<T, M>, T, MatrixView<T, M>);             \
  template void syr2k<T, M>(Context&, Uplo, T, MatrixIn<T, M>, MatrixIn<T, M>, T,               \
                            MatrixView<T, M>);                                                  \
  template void hemm<T, M>(Context&, Side, Uplo, T, MatrixIn<T, M>, MatrixIn<T, M>, T,          \
                           MatrixView<T, M>);                                                   \
  template void herk<T, M>(Context&, Uplo, Real<T>, MatrixIn<T, M>, Real<T>, MatrixView<T, M>); \
  template void her2k<T, M>(Context&, Uplo, T, MatrixIn<T, M>, MatrixIn<T, M>, Real<T>,         \
                            MatrixView<T, M>);                                                  \
  template void trmm<T, M>(Context&, Side, Uplo, Diag, T, MatrixIn<T, M>, MatrixView<T, M>);    \
  template void trsm<T, M>(Context&, Side, Uplo, Diag, T, MatrixIn<T, M>, MatrixView<T, M>);
HYLA_FOR_EACH_PUBLIC_TYPE(HYLA_INSTANTIATE, Memory::host)
HYLA_FOR_EACH_PUBLIC_TYPE(HYLA_INSTANTIATE, Memory::device)

}  // namespace hyla
