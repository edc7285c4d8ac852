// The adapters of LAPACK's QR routines, and of its least squares.
#pragma once

#include <algorithm>

#include "description.hpp"
#include "offload/routines/qr.hpp"
#include "results.hpp"
#include "workspace.hpp"

namespace hyla::bridge {

template <typename T>
auto geqrf(LayoutOption layout, Index m, Index n, T* pa, Index lda, T* tau, T* work, Index lwork,
           IntegerAt info) {
  Reader read(layout);
  const auto a = read.matrix(pa, m, n, lda);
  const Index k = std::min(m, n);
  return Workspace<T>(work, lwork, {n, reflectors_in_block * n}, info)
      .describe(read.valid(), is_small_call<Routine::geqrf, T>(m, n, k),
                [=](offload::Client& client) {
                  offload::geqrf(client, a, Vector<T>{tau, k});
                  info.set(0);
                });
}

template <typename T>
auto ungqr(LayoutOption layout, Index m, Index n, Index k, T* pa, Index lda, const T* tau, T* work,
           Index lwork, IntegerAt info) {
  Reader read(layout);
  const auto a = read.matrix(pa, m, n, lda);
  return Workspace<T>(work, lwork, {n, reflectors_in_block * n}, info)
      .describe(read.valid() && 0 <= k && k <= n && n <= m,
                is_small_call<Routine::ungqr, T>(m, n, k), [=](offload::Client& client) {
                  offload::ungqr(client, a, {tau, k});
                  info.set(0);
                });
}

template <typename T>
auto unmqr(LayoutOption layout, SideOption option, TransOption trans, Index m, Index n, Index k,
           const T* pa, Index lda, const T* tau, T* pc, Index ldc, T* work, Index lwork,
           IntegerAt info) {
  constexpr Index triangular_factor = Index{65} * 64;
  Reader read(layout);
  const Side side = read.left(option) ? Side::left : Side::right;
  const Op op = read.none_or_adjoint<T>(trans);
  const Index order = side == Side::left ? m : n;
  const Index vectors = side == Side::left ? n : m;
  const auto qr = read.matrix(pa, order, k, lda);
  const auto c = read.matrix(pc, m, n, ldc);
  return Workspace<T>(work, lwork, {vectors, reflectors_in_block * vectors + triangular_factor},
                      info)
      .describe(read.valid() && k <= order, is_small_call<Routine::unmqr, T>(order, vectors, k),
                [=](offload::Client& client) {
                  offload::unmqr(client, side, op, qr, {tau, k}, c);
                  info.set(0);
                });
}

template <typename T>
auto gels(LayoutOption layout, TransOption trans, Index m, Index n, Index nrhs, T* pa, Index lda,
          T* pb, Index ldb, T* work, Index lwork, IntegerAt info) {
  Reader read(layout);
  const Op op = read.none_or_adjoint<T>(trans);
  const auto a = read.matrix(pa, m, n, lda);
  const auto b = read.matrix(pb, std::max(m, n), nrhs, ldb);
  const Index k = std::min(m, n);
  const Index columns = std::max(k, nrhs);
  return Workspace<T>(work, lwork, {k + columns, k + reflectors_in_block * columns}, info)
      .describe(read.valid(), is_small_call<Routine::gels, T>(m, n, nrhs),
                [=](offload::Client& client) {
                  store_info(info, [&] { return offload::gels(client, op, a, b); });
                });
}

template <typename T>
constexpr auto adapter<Routine::geqrf, T> = geqrf<T>;
template <typename T>
constexpr auto adapter<Routine::ungqr, T> = ungqr<T>;
template <typename T>
constexpr auto adapter<Routine::unmqr, T> = unmqr<T>;
template <typename T>
constexpr auto adapter<Routine::gels, T> = gels<T>;

}  // namespace hyla::bridge
