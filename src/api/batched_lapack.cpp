// The entry points for batches of LU factorizations and solvers.
#include <hyla/batched.hpp>

#include <algorithm>

#include "api/problems.hpp"
#include "lapack/cholesky/batched.hpp"
#include "lapack/lu/batched.hpp"
#include "offload/routines/batched.hpp"

namespace hyla::detail {

using api::Call;
using api::Client;
using api::Gpu;
using calls::Routine;

template <typename T, Memory M>
void batched_getrf(Context& ctx, Matrices<T, M> a_views, int* pivots, int* info) {
  Call call(ctx, "getrf");
  const auto a = call.matrix("A", a_views);
  call.pivots(pivots, a, M);
  call.array("info", info, a.count, M);
  call.not_in_place();
  call.log_as(Routine::getrf, a, std::min(a.rows, a.cols));
  call.run<M>([&](Gpu& gpu) { lapack::batched::getrf(gpu.queue, a, pivots, info); },
              [&](Client& client) { offload::batched::getrf(client, a, pivots, info); });
}

template <typename T, Memory M>
void batched_getrs(Context& ctx, Op op, Matrices<const T, M> lu_views, const int* pivots,
                   Matrices<T, M> b_views) {
  Call call(ctx, "getrs");
  const auto p = api::check_getrs<api::Native<T>>(call, op, lu_views, pivots, M, b_views);
  call.run<M>([&](Gpu& gpu) { lapack::batched::getrs(gpu.queue, op, p.lu, pivots, p.b); },
              [&](Client& client) { offload::batched::getrs(client, op, p.lu, pivots, p.b); });
}

template <typename T, Memory M>
void batched_gesv(Context& ctx, Matrices<T, M> a_views, int* pivots, Matrices<T, M> b_views,
                  int* info) {
  Call call(ctx, "gesv");
  const auto a = call.square("A", a_views);
  const auto b = call.matrix("B", b_views);
  call.fit(b.rows == a.rows, "B must have the rows of A");
  call.pivots(pivots, a, M);
  call.array("info", info, a.count, M);
  call.not_in_place();
  call.log_as(Routine::gesv, b, a.rows);
  call.run<M>([&](Gpu& gpu) { lapack::batched::gesv(gpu.queue, a, pivots, b, info); },
              [&](Client& client) { offload::batched::gesv(client, a, pivots, b, info); });
}

template <typename T, Memory M>
void batched_inverse(Context& ctx, Matrices<const T, M> a_views, Matrices<T, M> out_views,
                     int* info) {
  Call call(ctx, "inverse");
  const auto a = call.square("A", a_views);
  const auto out = call.matrix("the inverse", out_views);
  call.fit(out.rows == a.rows && out.cols == a.cols, "the inverse must have the shape of A");
  call.array("info", info, a.count, M);
  if (api::same_entries(a, out)) {
    call.forget_first();
  }
  call.not_in_place();
  call.log_as(Routine::getri, out, a.rows);
  call.run<M>([&](Gpu& gpu) { lapack::batched::inverse(gpu.queue, a, out, info); },
              [&](Client& client) { offload::batched::inverse(client, a, out, info); });
}

template <typename T, Memory M>
void batched_posv(Context& ctx, Uplo uplo, Matrices<T, M> a_views, Matrices<T, M> b_views,
                  int* info) {
  Call call(ctx, "posv");
  const auto a = call.triangle("A", uplo, a_views);
  const auto b = call.matrix("B", b_views);
  call.fit(b.rows == a.rows, "B must have the rows of A");
  call.array("info", info, a.count, M);
  call.not_in_place();
  call.log_as(Routine::posv, b, a.rows);
  call.run<M>([&](Gpu& gpu) { lapack::batched::posv(gpu.queue, uplo, a, b, info); },
              [&](Client& client) { offload::batched::posv(client, uplo, a, b, info); });
}

template <typename T, Memory M>
void batched_log_det(Context& ctx, Matrices<const T, M> factor_views, double* results) {
  Call call(ctx, "log_det");
  const auto factors = call.square("the factor", factor_views);
  call.array("results", results, factors.count, M);
  call.not_in_place();
  const auto on_host = [&](Client&) {
    for (Index index = 0; index < factors.count; ++index) {
      results[index] = api::log_det_on_host(factors.member(index));
    }
  };
  call.run<M>([&](Gpu& gpu) { lapack::batched::log_det(gpu.queue, factors, results); }, on_host);
}

// NOLINTBEGIN(bugprone-macro-parentheses): T is a type
#define HYLA_INSTANTIATE(T, M)                                                                 \
  template void batched_getrf(Context&, Matrices<T, M>, int*, int*);                           \
  template void batched_getrs(Context&, Op, Matrices<const T, M>, const int*, Matrices<T, M>); \
  template void batched_gesv(Context&, Matrices<T, M>, int*, Matrices<T, M>, int*);            \
  template void batched_inverse(Context&, Matrices<const T, M>, Matrices<T, M>, int*);         \
  template void batched_posv(Context&, Uplo, Matrices<T, M>, Matrices<T, M>, int*);            \
  template void batched_log_det(Context&, Matrices<const T, M>, double*);
// NOLINTEND(bugprone-macro-parentheses)
HYLA_FOR_EACH_PUBLIC_TYPE(HYLA_INSTANTIATE, Memory::host)
HYLA_FOR_EACH_PUBLIC_TYPE(HYLA_INSTANTIATE, Memory::device)

}  // namespace hyla::detail
