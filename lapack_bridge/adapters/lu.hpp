// The adapters of LAPACK's LU routines, and of trtri. A call with a pivot that names no row counts
// as invalid, so hyla never follows such a pivot.
#pragma once

#include <algorithm>
#include <optional>

#include "description.hpp"
#include "host/faint_columns.hpp"
#include "host/library.hpp"
#include "host/lu.hpp"
#include "host/mixed.hpp"
#include "offload/routines/lu.hpp"
#include "pivots.hpp"
#include "results.hpp"
#include "workspace.hpp"

namespace hyla::bridge {

/// Stores the pivots and the info of `factor`. If the host library is `unfit` for the whole call,
/// it gets only the steps of it.
template <typename Factor>
void store_factored(bool unfit, Index order, IntegerAt ipiv, IntegerAt info, Factor factor) {
  std::optional<host::Using> in_steps;
  if (unfit) {
    in_steps.emplace(host::library());
  }
  FoundPivots pivots(ipiv, order);
  store_info(info, [&] { return factor(pivots.data()); });
}

template <typename T>
auto getrf(LayoutOption layout, Index m, Index n, T* pa, Index lda, IntegerAt ipiv,
           IntegerAt info) {
  Reader read(layout);
  const auto a = read.matrix(pa, m, n, lda);
  const Index order = std::min(m, n);
  const bool valid = read.valid() && m <= largest_pivot;
  const bool unfit = valid && host::has_faint_column(a);
  return Description{
      valid, !unfit && is_small_call<Routine::getrf, T>(m, n, order), [=](offload::Client& client) {
        store_factored(unfit, order, ipiv, info,
                       [&](int* pivots) { return offload::getrf(client, a, pivots); });
      }};
}

template <typename T>
auto getrs(LayoutOption layout, TransOption trans, Index n, Index nrhs, const T* pa, Index lda,
           IntegerAt ipiv, T* pb, Index ldb, IntegerAt info) {
  Reader read(layout);
  const auto [transposed, conjugated] = read.op(trans);
  const Op op = conjugated ? Op::adjoint : transposed ? Op::transpose : Op::none;
  const auto lu = read.matrix(pa, n, n, lda);
  const auto b = read.matrix(pb, n, nrhs, ldb);
  const Index needed = nrhs > 0 ? n : 0;
  return Description{read.valid() && name_rows(ipiv, needed),
                     is_small_call<Routine::getrs, T>(n, nrhs, n), [=](offload::Client& client) {
                       offload::getrs(client, op, lu, GivenPivots(ipiv, needed).data(), b);
                       info.set(0);
                     }};
}

template <typename T>
auto gesv(LayoutOption layout, Index n, Index nrhs, T* pa, Index lda, IntegerAt ipiv, T* pb,
          Index ldb, IntegerAt info) {
  Reader read(layout);
  const auto a = read.matrix(pa, n, n, lda);
  const auto b = read.matrix(pb, n, nrhs, ldb);
  const bool unfit = nrhs == 0;  // OpenBLAS then leaves A as it is
  return Description{read.valid(), !unfit && is_small_call<Routine::gesv, T>(n, nrhs, n),
                     [=](offload::Client& client) {
                       store_factored(unfit, n, ipiv, info, [&](int* pivots) {
                         return offload::gesv(client, a, pivots, b);
                       });
                     }};
}

/// dsgesv, or with `rwork`, zcgesv.
template <typename T, typename... R>
auto gesv_mixed(LayoutOption layout, Index n, Index nrhs, T* pa, Index lda, IntegerAt ipiv,
                const T* pb, Index ldb, T* px, Index ldx, T* work, Single<T>* swork, R*... rwork,
                IntegerAt iterations, IntegerAt info) {
  Reader read(layout);
  const auto a = read.matrix(pa, n, n, lda);
  const auto b = read.matrix(pb, n, nrhs, ldb);
  const auto x = read.matrix(px, n, nrhs, ldx);
  const host::MixedWorkspace<T> workspace{work, swork, rwork...};
  return Description{read.valid(), nrhs != 0 && is_small_call<Routine::gesv_mixed, T>(n, nrhs, n),
                     [=](offload::Client& client) {
                       FoundPivots pivots(ipiv, n);
                       store(offload::gesv_mixed(client, a, pivots.data(), b, x, workspace),
                             iterations, info);
                     },
                     Nothing{},
                     // The host library reports an overflow in float as success.
                     [=] { return iterations.get() < 0 || host::all_finite(x); }};
}

template <typename T>
auto getri(LayoutOption layout, Index n, T* pa, Index lda, IntegerAt ipiv, T* work, Index lwork,
           IntegerAt info) {
  Reader read(layout);
  const auto lu = read.matrix(pa, n, n, lda);
  const Workspace<T> workspace(work, lwork, {n, host::getri_workspace(n)}, info);
  return workspace.describe(
      read.valid() && (workspace.query() || name_rows(ipiv, n)),
      is_small_call<Routine::getri, T>(n, n, n), [=](offload::Client& client) {
        const GivenPivots pivots(ipiv, n);
        store_info(info, [&] { return offload::getri(client, lu, pivots.data()); });
      });
}

template <typename T>
auto trtri(LayoutOption layout, UploOption triangle, DiagOption diagonal, Index n, T* pa, Index lda,
           IntegerAt info) {
  Reader read(layout);
  const Uplo uplo = read.uplo(triangle);
  const Diag diag = read.diag(diagonal);
  const auto a = read.matrix(pa, n, n, lda);
  return Description{read.valid(), is_small_call<Routine::trtri, T>(n, n, n),
                     [=](offload::Client& client) {
                       store_info(info, [&] { return offload::trtri(client, uplo, diag, a); });
                     }};
}

template <typename T>
auto gecon(LayoutOption layout, NormOption option, Index n, const T* pa, Index lda, Real<T> a_norm,
           Real<T>* rcond, T* /*work*/, void* /*more_work*/, IntegerAt info) {
  Reader read(layout);
  const Norm norm = read.norm(option);
  const auto lu = read.matrix(pa, n, n, lda);
  auto call = describe_condition<Routine::gecon, T>(
      read.valid(), n, a_norm, rcond, info,
      [=](offload::Client& client) { return offload::gecon(client, norm, lu, a_norm); });
  // LAPACK's own latdf makes such calls for the vector that its gecon leaves in `work`.
  constexpr Index largest_of_latdf = 8;
  call.small = call.small || (norm == Norm::infinity && n <= largest_of_latdf);
  return call;
}

template <typename T>
constexpr auto adapter<Routine::getrf, T> = getrf<T>;
template <typename T>
constexpr auto adapter<Routine::getrs, T> = getrs<T>;
template <typename T>
constexpr auto adapter<Routine::gesv, T> = gesv<T>;
template <typename T>
constexpr auto adapter<Routine::gesv_mixed, T> = gesv_mixed<T>;
template <typename R>
constexpr auto adapter<Routine::gesv_mixed, Complex<R>> = gesv_mixed<Complex<R>, R>;
template <typename T>
constexpr auto adapter<Routine::getri, T> = getri<T>;
template <typename T>
constexpr auto adapter<Routine::trtri, T> = trtri<T>;
template <typename T>
constexpr auto adapter<Routine::gecon, T> = gecon<T>;

}  // namespace hyla::bridge
