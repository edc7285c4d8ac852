#include "offload/routines/level3.hpp"

#include "host/blas.hpp"
#include "host/lapack.hpp"
#include "offload/policy/dispatch.hpp"
#include "offload/schedules/tiles.hpp"

namespace hyla::offload {
namespace {

using calls::Routine;
using calls::routine_for;

/// Dispatches a routine whose result `c` is a sum of `terms` products along `k`.
template <typename T, typename OnGpu, typename OnCpu>
void run(Client& client, Routine routine, T alpha, Matrix<T> c, Index k, OnGpu on_gpu,
         OnCpu on_cpu) {
  const Index terms = symmetric_form(routine) == Routine::syr2k ? 2 : 1;
  const TiledShape shape{c.rows, c.cols, k, sizeof(T), terms};
  const auto in_tiles = [&](Pipeline& pipeline) { on_gpu(TileSchedule<T>(pipeline, shape)); };
  dispatch(client, request(routine, c, k), alpha == 0 || k == 0 || c.empty(), std::ref(in_tiles),
           std::ref(on_cpu));
}

template <typename T>
void solve(Client& client, Routine routine, Uplo uplo, Diag diag, T alpha, In<T> a, Matrix<T> b) {
  run(
      client, routine, alpha, b, a.cols,
      [&](TileSchedule<T> tiles) { tiles.trsm(uplo, diag, alpha, a, b); },
      [&] { host::trsm(uplo, diag, alpha, a, b); });
}

}  // namespace

template <typename T>
void gemm(Client& client, T alpha, In<T> a, In<T> b, T beta, Matrix<T> c) {
  run(
      client, Routine::gemm, alpha, c, a.cols,
      [&](TileSchedule<T> tiles) { tiles.gemm(alpha, a, b, beta, c); },
      [&] { host::gemm(alpha, a, b, beta, c); });
}

template <typename T>
void symm(Client& client, Symmetry symmetry, Uplo uplo, T alpha, In<T> a, In<T> b, T beta,
          Matrix<T> c) {
  run(
      client, routine_for<T>(symmetry, Routine::hemm), alpha, c, a.cols,
      [&](TileSchedule<T> tiles) {
        tiles.symm(symmetry, alpha, lower_of(uplo, a, symmetry), b, beta, c);
      },
      [&] { host::symm(symmetry, uplo, alpha, a, b, beta, c); });
}

template <typename T>
void syrk(Client& client, Symmetry symmetry, Uplo uplo, T alpha, In<T> a, T beta, Matrix<T> c) {
  run(
      client, routine_for<T>(symmetry, Routine::herk), alpha, c, a.cols,
      [&](TileSchedule<T> tiles) { tiles.rank_update(symmetry, uplo, alpha, a, {}, beta, c); },
      [&] { host::syrk(symmetry, uplo, alpha, a, beta, c); });
}

template <typename T>
void syr2k(Client& client, Symmetry symmetry, Uplo uplo, T alpha, In<T> a, In<T> b, T beta,
           Matrix<T> c) {
  run(
      client, routine_for<T>(symmetry, Routine::her2k), alpha, c, a.cols,
      [&](TileSchedule<T> tiles) { tiles.rank_update(symmetry, uplo, alpha, a, b, beta, c); },
      [&] { host::syr2k(symmetry, uplo, alpha, a, b, beta, c); });
}

template <typename T>
void trmm(Client& client, Uplo uplo, Diag diag, T alpha, In<T> a, Matrix<T> b) {
  run(
      client, Routine::trmm, alpha, b, a.cols,
      [&](TileSchedule<T> tiles) { tiles.trmm(uplo, diag, alpha, a, b); },
      [&] { host::trmm(uplo, diag, alpha, a, b); });
}

template <typename T>
void trsm(Client& client, Uplo uplo, Diag diag, T alpha, In<T> a, Matrix<T> b) {
  solve(client, Routine::trsm, uplo, diag, alpha, a, b);
}

template <typename T>
Index trtrs(Client& client, Uplo uplo, Diag diag, In<T> a, Matrix<T> b) {
  const Index info = diag == Diag::unit ? 0 : host::first_zero<T>(a.diagonal());
  solve(client, Routine::trtrs, uplo, diag, T{1}, a, info == 0 ? b : b.col_range(0, 0));
  return info;
}

// NOLINTBEGIN(bugprone-macro-parentheses): T is a type
#define HYLA_INSTANTIATE(T)                                                    \
  template void gemm(Client&, T, In<T>, In<T>, T, Matrix<T>);                  \
  template void symm(Client&, Symmetry, Uplo, T, In<T>, In<T>, T, Matrix<T>);  \
  template void syrk(Client&, Symmetry, Uplo, T, In<T>, T, Matrix<T>);         \
  template void syr2k(Client&, Symmetry, Uplo, T, In<T>, In<T>, T, Matrix<T>); \
  template void trmm(Client&, Uplo, Diag, T, In<T>, Matrix<T>);                \
  template void trsm(Client&, Uplo, Diag, T, In<T>, Matrix<T>);                \
  template Index trtrs(Client&, Uplo, Diag, In<T>, Matrix<T>);
// NOLINTEND(bugprone-macro-parentheses)
HYLA_FOR_EACH_PRECISION(HYLA_INSTANTIATE)

}  // namespace hyla::offload
