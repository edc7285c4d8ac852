// Large members go one by one through the routines for single matrices, and small ones in groups.
#include "offload/routines/batched.hpp"

#include <functional>

#include "blas/batched.hpp"
#include "blas/level2.hpp"
#include "host/blas.hpp"
#include "host/lapack.hpp"
#include "lapack/cholesky/batched.hpp"
#include "offload/policy/dispatch.hpp"
#include "offload/routines/cholesky.hpp"
#include "offload/routines/level3.hpp"
#include "offload/schedules/groups.hpp"

namespace hyla::offload::batched {
namespace {

using calls::Routine;
using runtime::Queue;

constexpr Index large_member_bytes = 8 << 20;

template <typename T>
struct Job {
  Routine routine;
  Operands<T> operands;
  Fill fill = Fill::full;  // of the output
  bool reads_output = true;
  bool trivial = false;
  GroupWork<T> group_on_gpu;
  std::function<void(const Operands<T>&)> member_on_cpu;
  std::function<void(const Operands<T>&)> large_member;
};

template <typename T>
void run(Client& client, const Job<T>& job) {
  const Operands<T>& all = job.operands;
  const auto each_from = [&](Index first, const auto& visit) {
    for (Index index = first; index < all.out.count; ++index) {
      visit(all.part(index));
    }
  };
  if (all.member_bytes() > large_member_bytes) {
    each_from(0, job.large_member);
    return;
  }
  const Index depth = job.routine == Routine::potrf ? all.out.cols : all.a.cols;
  dispatch(
      client, request(job.routine, all.out, depth), job.trivial || depth == 0 || all.out.empty(),
      [&](Pipeline& pipeline) {
        each_from(run_groups(pipeline, all, job.fill, job.reads_output, job.group_on_gpu),
                  job.member_on_cpu);
      },
      [&] { each_from(0, job.member_on_cpu); });
}

}  // namespace

template <typename T>
void gemm(Client& client, T alpha, In<T> a, In<T> b, T beta, Matrix<T> c) {
  using X = const Operands<T>&;
  run<T>(client,
         {.routine = Routine::gemm,
          .operands = {a, b, c},
          .reads_output = beta != 0,
          .trivial = alpha == 0,
          .group_on_gpu = [&](Queue& queue,
                              X x) { blas::batched::gemm(queue, alpha, x.a, x.b, beta, x.out); },
          .member_on_cpu = [&](X x) { host::gemm(alpha, x.a, x.b, beta, x.out); },
          .large_member = [&](X x) { offload::gemm(client, alpha, x.a, x.b, beta, x.out); }});
}

template <typename T>
void gemv(Client& client, T alpha, In<T> a, VectorIn<T> x, T beta, Vector<T> y) {
  using X = const Operands<T>&;
  const auto on_cpu = [&](X v) { host::gemv(alpha, v.a, v.b.column(0), beta, v.out.column(0)); };
  const auto on_gpu = [&](Queue& queue, X v) {
    blas::batched::gemv(queue, alpha, v.a, v.b.column(0), beta, v.out.column(0));
  };
  run<T>(client, {.routine = Routine::gemv,
                  .operands = {a, as_column(x), as_column(y)},
                  .reads_output = beta != 0,
                  .trivial = alpha == 0,
                  .group_on_gpu = on_gpu,
                  .member_on_cpu = on_cpu,
                  .large_member = on_cpu});
}

template <typename T>
void syrk(Client& client, Symmetry symmetry, Uplo uplo, T alpha, In<T> a, T beta, Matrix<T> c) {
  using X = const Operands<T>&;
  run<T>(client,
         {.routine = calls::routine_for<T>(symmetry, Routine::herk),
          .operands = {.a = a, .out = c},
          .fill = fill_of(uplo),
          .reads_output = beta != 0,
          .trivial = alpha == 0,
          .group_on_gpu =
              [&](Queue& queue, X x) {
                blas::batched::syrk(queue, symmetry, uplo, alpha, x.a, beta, x.out);
              },
          .member_on_cpu = [&](X x) { host::syrk(symmetry, uplo, alpha, x.a, beta, x.out); },
          .large_member =
              [&](X x) { offload::syrk(client, symmetry, uplo, alpha, x.a, beta, x.out); }});
}

template <typename T>
void trsm(Client& client, Uplo uplo, Diag diag, T alpha, In<T> a, Matrix<T> b) {
  using X = const Operands<T>&;
  run<T>(client,
         {.routine = Routine::trsm,
          .operands = {.a = a, .out = b},
          .trivial = alpha == 0,
          .group_on_gpu = [&](Queue& queue,
                              X x) { blas::batched::trsm(queue, uplo, diag, alpha, x.a, x.out); },
          .member_on_cpu = [&](X x) { host::trsm(uplo, diag, alpha, x.a, x.out); },
          .large_member = [&](X x) { offload::trsm(client, uplo, diag, alpha, x.a, x.out); }});
}

template <typename T>
void potrf(Client& client, Matrix<T> a, int* info) {
  using X = const Operands<T>&;
  run<T>(client,
         {.routine = Routine::potrf,
          .operands = {.out = a, .info = info},
          .fill = Fill::lower,
          .group_on_gpu = [](Queue& queue, X x) { lapack::batched::potrf(queue, x.out, x.info); },
          .member_on_cpu = [](X x) { *x.info = static_cast<int>(host::potrf(x.out)); },
          .large_member = [&](X x) { *x.info = static_cast<int>(offload::potrf(client, x.out)); }});
}

template <typename T>
void potrs(Client& client, In<T> factor, Matrix<T> b) {
  using X = const Operands<T>&;
  run<T>(client,
         {.routine = Routine::potrs,
          .operands = {.a = factor, .out = b},
          .group_on_gpu = [](Queue& queue, X x) { lapack::batched::potrs(queue, x.a, x.out); },
          .member_on_cpu = [](X x) { host::potrs(x.a, x.out); },
          .large_member = [&](X x) { offload::potrs(client, x.a, x.out); }});
}

// NOLINTBEGIN(bugprone-macro-parentheses): T is a type
#define HYLA_INSTANTIATE(T)                                            \
  template void gemm(Client&, T, In<T>, In<T>, T, Matrix<T>);          \
  template void gemv(Client&, T, In<T>, VectorIn<T>, T, Vector<T>);    \
  template void syrk(Client&, Symmetry, Uplo, T, In<T>, T, Matrix<T>); \
  template void trsm(Client&, Uplo, Diag, T, In<T>, Matrix<T>);        \
  template void potrf(Client&, Matrix<T>, int*);                       \
  template void potrs(Client&, In<T>, Matrix<T>);
// NOLINTEND(bugprone-macro-parentheses)
HYLA_FOR_EACH_PRECISION(HYLA_INSTANTIATE)

}  // namespace hyla::offload::batched
