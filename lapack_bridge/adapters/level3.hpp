// The adapters of the level 3 BLAS, and of trtrs, which is trsm with a check.
#pragma once

#include <type_traits>

#include "description.hpp"
#include "offload/routines/level3.hpp"

namespace hyla::bridge {

/// OpenBLAS's kernels for small matrices form even a product that must not be read.
template <Routine R, typename T>
bool is_small_product(T alpha, Index m, Index n, Index k) {
  return alpha != 0 && k != 0 && is_small_call<R, T>(m, n, k);
}

/// A product from the right is one from the left on transposed views.
template <typename T>
Matrix<T> from_left(bool left, Matrix<T> matrix) {
  return left ? matrix : matrix.t();
}

template <Routine R>
constexpr Symmetry symmetry_of = symmetric_form(R) == R ? Symmetry::symmetric : Symmetry::hermitian;

/// A scalar that is real where that keeps the result of R Hermitian.
template <Routine R, typename T>
using RealIfHermitian = std::conditional_t<symmetry_of<R> == Symmetry::hermitian, Real<T>, T>;

template <typename T>
auto gemm(LayoutOption layout, TransOption transa, TransOption transb, Index m, Index n, Index k,
          T alpha, const T* pa, Index lda, const T* pb, Index ldb, T beta, T* pc, Index ldc) {
  Reader read(layout);
  const auto a = read.operand(pa, m, k, lda, read.op(transa));
  const auto b = read.operand(pb, k, n, ldb, read.op(transb));
  const auto c = read.matrix(pc, m, n, ldc);
  return Description{read.valid(), is_small_product<Routine::gemm>(alpha, m, n, k),
                     [=](offload::Client& client) { offload::gemm(client, alpha, a, b, beta, c); }};
}

/// symm or hemm. The transpose of a Hermitian matrix is Hermitian too, so nothing is conjugated.
template <Routine R, typename T>
auto symm(LayoutOption layout, SideOption side, UploOption triangle, Index m, Index n, T alpha,
          const T* pa, Index lda, const T* pb, Index ldb, T beta, T* pc, Index ldc) {
  Reader read(layout);
  const bool left = read.left(side);
  const Index order = left ? m : n;
  const Uplo uplo = read.uplo(triangle, !left);
  const auto a = read.matrix(pa, order, order, lda, !left);
  const auto b = from_left(left, read.matrix(pb, m, n, ldb));
  const auto c = from_left(left, read.matrix(pc, m, n, ldc));
  return Description{read.valid(), is_small_product<R>(alpha, m, n, order),
                     [=](offload::Client& client) {
                       offload::symm(client, symmetry_of<R>, uplo, alpha, a, b, beta, c);
                     }};
}

/// syrk or herk.
template <Routine R, typename T>
auto syrk(LayoutOption layout, UploOption triangle, TransOption trans, Index n, Index k,
          RealIfHermitian<R, T> alpha, const T* pa, Index lda, RealIfHermitian<R, T> beta, T* pc,
          Index ldc) {
  Reader read(layout);
  const Uplo uplo = read.uplo(triangle);
  const auto a = read.operand(pa, n, k, lda, read.op<T>(trans, symmetry_of<R>));
  const auto c = read.matrix(pc, n, n, ldc);
  return Description{read.valid(), is_small_product<R, T>(alpha, n, n, k),
                     [=](offload::Client& client) {
                       offload::syrk<T>(client, symmetry_of<R>, uplo, alpha, a, beta, c);
                     }};
}

/// syr2k or her2k.
template <Routine R, typename T>
auto syr2k(LayoutOption layout, UploOption triangle, TransOption trans, Index n, Index k, T alpha,
           const T* pa, Index lda, const T* pb, Index ldb, RealIfHermitian<R, T> beta, T* pc,
           Index ldc) {
  Reader read(layout);
  const Uplo uplo = read.uplo(triangle);
  const OpFlags op = read.op<T>(trans, symmetry_of<R>);
  const auto a = read.operand(pa, n, k, lda, op);
  const auto b = read.operand(pb, n, k, ldb, op);
  const auto c = read.matrix(pc, n, n, ldc);
  return Description{read.valid(), is_small_product<R>(alpha, n, n, k),
                     [=](offload::Client& client) {
                       offload::syr2k<T>(client, symmetry_of<R>, uplo, alpha, a, b, beta, c);
                     }};
}

/// trmm or trsm, as R and `Operation` are.
template <Routine R, typename T, auto Operation>
auto triangular(LayoutOption layout, SideOption side, UploOption triangle, TransOption trans,
                DiagOption diagonal, Index m, Index n, T alpha, const T* pa, Index lda, T* pb,
                Index ldb) {
  Reader read(layout);
  const bool left = read.left(side);
  const Index order = left ? m : n;
  const OpFlags op = read.op(trans).transposed_if(!left);
  const Uplo uplo = read.uplo(triangle, op.transposed);
  const Diag diag = read.diag(diagonal);
  const auto a = read.operand(pa, order, order, lda, op);
  const auto b = from_left(left, read.matrix(pb, m, n, ldb));
  return Description{read.valid(), is_small_product<R>(alpha, m, n, order),
                     [=](offload::Client& client) { Operation(client, uplo, diag, alpha, a, b); }};
}

template <typename T>
auto trtrs(LayoutOption layout, UploOption triangle, TransOption trans, DiagOption diagonal,
           Index n, Index nrhs, const T* pa, Index lda, T* pb, Index ldb, IntegerAt info) {
  Reader read(layout);
  const OpFlags op = read.op(trans);
  const Uplo uplo = read.uplo(triangle, op.transposed);
  const Diag diag = read.diag(diagonal);
  const auto a = read.operand(pa, n, n, lda, op);
  const auto b = read.matrix(pb, n, nrhs, ldb);
  return Description{
      read.valid(), is_small_call<Routine::trtrs, T>(n, nrhs, n),
      [=](offload::Client& client) { info.set(offload::trtrs(client, uplo, diag, a, b)); }};
}

template <typename T>
constexpr auto adapter<Routine::gemm, T> = gemm<T>;
template <typename T>
constexpr auto adapter<Routine::symm, T> = symm<Routine::symm, T>;
template <typename T>
constexpr auto adapter<Routine::hemm, T> = symm<Routine::hemm, T>;
template <typename T>
constexpr auto adapter<Routine::syrk, T> = syrk<Routine::syrk, T>;
template <typename T>
constexpr auto adapter<Routine::herk, T> = syrk<Routine::herk, T>;
template <typename T>
constexpr auto adapter<Routine::syr2k, T> = syr2k<Routine::syr2k, T>;
template <typename T>
constexpr auto adapter<Routine::her2k, T> = syr2k<Routine::her2k, T>;
template <typename T>
constexpr auto adapter<Routine::trmm, T> = triangular<Routine::trmm, T, offload::trmm<T>>;
template <typename T>
constexpr auto adapter<Routine::trsm, T> = triangular<Routine::trsm, T, offload::trsm<T>>;
template <typename T>
constexpr auto adapter<Routine::trtrs, T> = trtrs<T>;

}  // namespace hyla::bridge
