// Large members go one by one through the routines for single matrices, and small ones in groups.
#include "offload/routines/batched.hpp"

#include <algorithm>
#include <functional>
#include <vector>

#include "blas/batched.hpp"
#include "blas/level2.hpp"
#include "host/blas.hpp"
#include "host/cholesky.hpp"
#include "host/copy.hpp"
#include "host/eigen.hpp"
#include "host/entries.hpp"
#include "host/finite.hpp"
#include "host/lu.hpp"
#include "kernels/small/small.hpp"
#include "lapack/cholesky/batched.hpp"
#include "lapack/eigen/heev.hpp"
#include "lapack/lu/batched.hpp"
#include "offload/policy/dispatch.hpp"
#include "offload/routines/cholesky.hpp"
#include "offload/routines/eigen.hpp"
#include "offload/routines/level3.hpp"
#include "offload/routines/lu.hpp"
#include "offload/schedules/groups.hpp"

namespace hyla::offload::batched {
namespace {

using calls::Routine;
using runtime::Gpu;

constexpr Index large_member_bytes = 8 << 20;

template <typename T>
struct Job {
  Routine routine;
  Operands<T> operands;
  Fill fill = Fill::full;  // of the output
  bool reads_output = true;
  bool trivial = false;
  bool one_by_one = false;
  GroupWork<T> group_on_gpu;
  std::function<void(const Operands<T>&)> member_on_cpu;
  std::function<void(const Operands<T>&)> large_member;
};

/// The batch as the routine for single matrices would describe it.
template <typename T>
calls::Request request_for(Routine routine, const Operands<T>& all) {
  if (routine == Routine::heevd) {
    return request(routine, all.a, all.out.cols);
  }
  const bool factors = all.info.data != nullptr;
  const Index depth = factors ? std::min(all.out.rows, all.out.cols) : all.a.cols;
  return request(routine, all.sides.rows > 0 ? all.sides : all.out, depth);
}

template <typename T>
void run(Client& client, const Job<T>& job) {
  const Operands<T>& all = job.operands;
  const auto each_from = [&](Index first, const auto& visit) {
    for (Index index = first; index < all.out.count; ++index) {
      visit(all.part(index));
    }
  };
  if (job.one_by_one || all.member_bytes() > large_member_bytes) {
    each_from(0, job.large_member);
    return;
  }
  const calls::Request request = request_for(job.routine, all);
  const bool idle = all.eigenvalues.empty() && (request.k == 0 || all.out.empty());
  dispatch(
      client, request, job.trivial || idle,
      [&](Pipeline& pipeline) {
        each_from(run_groups(pipeline, all, job.fill, job.reads_output, job.group_on_gpu),
                  job.member_on_cpu);
      },
      [&] { each_from(0, job.member_on_cpu); });
}

/// Makes a job's function for one member out of one that returns the member's info.
template <typename Work>
auto with_info(Work work) {
  return [work](const auto& x) { *x.info.data = static_cast<int>(work(x)); };
}

/// Inverts one member, given a `getrf` and a `getri`.
template <typename T, typename Getrf, typename Getri>
Index invert(In<T> a, Matrix<T> out, Getrf getrf, Getri getri) {
  if (a.data != out.data) {
    host::copy(a, out);
  } else if (a.conjugated) {
    host::change_each(out, Fill::full, conj<T>);
  }
  std::vector<int> pivots(out.rows);
  const Index info = getrf(out, pivots.data());
  if (info == 0) {
    getri(out, pivots.data());
  } else {
    host::give_up(out);
  }
  return info;
}

}  // namespace

template <typename T>
void gemm(Client& client, T alpha, In<T> a, In<T> b, T beta, Matrix<T> c) {
  using X = const Operands<T>&;
  run<T>(client,
         {.routine = Routine::gemm,
          .operands = {.a = a, .b = b, .out = c},
          .reads_output = beta != 0,
          .trivial = alpha == 0,
          .group_on_gpu =
              [&](Gpu& gpu, X x) { blas::batched::gemm(gpu.queue, alpha, x.a, x.b, beta, x.out); },
          .member_on_cpu = [&](X x) { host::gemm(alpha, x.a, x.b, beta, x.out); },
          .large_member = [&](X x) { offload::gemm(client, alpha, x.a, x.b, beta, x.out); }});
}

template <typename T>
void gemv(Client& client, T alpha, In<T> a, VectorIn<T> x, T beta, Vector<T> y) {
  using X = const Operands<T>&;
  const auto on_cpu = [&](X v) { host::gemv(alpha, v.a, v.b.column(0), beta, v.out.column(0)); };
  const auto on_gpu = [&](Gpu& gpu, X v) {
    blas::batched::gemv(gpu.queue, alpha, v.a, v.b.column(0), beta, v.out.column(0));
  };
  run<T>(client, {.routine = Routine::gemv,
                  .operands = {.a = a, .b = as_column(x), .out = as_column(y)},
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
              [&](Gpu& gpu, X x) {
                blas::batched::syrk(gpu.queue, symmetry, uplo, alpha, x.a, beta, x.out);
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
          .group_on_gpu =
              [&](Gpu& gpu, X x) { blas::batched::trsm(gpu.queue, uplo, diag, alpha, x.a, x.out); },
          .member_on_cpu = [&](X x) { host::trsm(uplo, diag, alpha, x.a, x.out); },
          .large_member = [&](X x) { offload::trsm(client, uplo, diag, alpha, x.a, x.out); }});
}

template <typename T>
void potrf(Client& client, Matrix<T> a, int* info) {
  using X = const Operands<T>&;
  run<T>(client, {.routine = Routine::potrf,
                  .operands = {.out = a, .info = lists(info, 1, a.count)},
                  .fill = Fill::lower,
                  .group_on_gpu =
                      [](Gpu& gpu, X x) { lapack::batched::potrf(gpu.queue, x.out, x.info.data); },
                  .member_on_cpu = with_info([](X x) { return host::potrf(x.out); }),
                  .large_member = with_info([&](X x) { return offload::potrf(client, x.out); })});
}

template <typename T>
void potrs(Client& client, In<T> factor, Matrix<T> b) {
  using X = const Operands<T>&;
  run<T>(client,
         {.routine = Routine::potrs,
          .operands = {.a = factor, .out = b},
          .group_on_gpu = [](Gpu& gpu, X x) { lapack::batched::potrs(gpu.queue, x.a, x.out); },
          .member_on_cpu = [](X x) { host::potrs(x.a, x.out); },
          .large_member = [&](X x) { offload::potrs(client, x.a, x.out); }});
}

template <typename T>
void posv(Client& client, Uplo uplo, Matrix<T> a, Matrix<T> b, int* info) {
  using X = const Operands<T>&;
  const auto on_gpu = [&](Gpu& gpu, X x) {
    lapack::batched::posv(gpu.queue, uplo, x.out, x.sides, x.info.data);
  };
  const auto on_cpu = [&](X x) { return host::posv(uplo, x.out, x.sides); };
  run<T>(client, {.routine = Routine::posv,
                  .operands = {.out = a, .sides = b, .info = lists(info, 1, a.count)},
                  .fill = fill_of(uplo),
                  .group_on_gpu = on_gpu,
                  .member_on_cpu = with_info(on_cpu),
                  .large_member =
                      with_info([&](X x) { return offload::posv(client, uplo, x.out, x.sides); })});
}

template <typename T>
void getrf(Client& client, Matrix<T> a, int* pivots, int* info) {
  using X = const Operands<T>&;
  const auto on_gpu = [](Gpu& gpu, X x) {
    lapack::batched::getrf(gpu.queue, x.out, x.pivots.data, x.info.data);
  };
  run<T>(client, {.routine = Routine::getrf,
                  .operands = {.out = a,
                               .pivots = lists(pivots, std::min(a.rows, a.cols), a.count),
                               .info = lists(info, 1, a.count)},
                  .group_on_gpu = on_gpu,
                  .member_on_cpu = with_info([](X x) { return host::getrf(x.out, x.pivots.data); }),
                  .large_member = with_info(
                      [&](X x) { return offload::getrf(client, x.out, x.pivots.data); })});
}

template <typename T>
void getrs(Client& client, Op op, In<T> lu, const int* pivots, Matrix<T> b) {
  using X = const Operands<T>&;
  const auto on_gpu = [&](Gpu& gpu, X x) {
    lapack::batched::getrs(gpu.queue, op, x.a, x.given_pivots.data, x.out);
  };
  run<T>(client, {.routine = Routine::getrs,
                  .operands = {.a = lu, .given_pivots = lists(pivots, b.rows, b.count), .out = b},
                  .group_on_gpu = on_gpu,
                  .member_on_cpu = [&](X x) { host::getrs(op, x.a, x.given_pivots.data, x.out); },
                  .large_member =
                      [&](X x) { offload::getrs(client, op, x.a, x.given_pivots.data, x.out); }});
}

template <typename T>
void gesv(Client& client, Matrix<T> a, int* pivots, Matrix<T> b, int* info) {
  using X = const Operands<T>&;
  const auto on_gpu = [](Gpu& gpu, X x) {
    lapack::batched::gesv(gpu.queue, x.out, x.pivots.data, x.sides, x.info.data);
  };
  const auto on_cpu = [](X x) { return host::gesv(x.out, x.pivots.data, x.sides); };
  const auto alone = [&](X x) { return offload::gesv(client, x.out, x.pivots.data, x.sides); };
  run<T>(client, {.routine = Routine::gesv,
                  .operands = {.out = a,
                               .sides = b,
                               .pivots = lists(pivots, a.rows, a.count),
                               .info = lists(info, 1, a.count)},
                  .group_on_gpu = on_gpu,
                  .member_on_cpu = with_info(on_cpu),
                  .large_member = with_info(alone)});
}

template <typename T>
void inverse(Client& client, In<T> a, Matrix<T> out, int* info) {
  using X = const Operands<T>&;
  const auto on_gpu = [](Gpu& gpu, X x) {
    lapack::batched::inverse(gpu.queue, x.a, x.out, x.info.data);
  };
  const auto on_cpu = [](X x) { return invert(x.a, x.out, host::getrf<T>, host::getri<T>); };
  const auto alone = [&](X x) {
    return invert(
        x.a, x.out, [&](Matrix<T> lu, int* pivots) { return offload::getrf(client, lu, pivots); },
        [&](Matrix<T> lu, const int* pivots) { return offload::getri(client, lu, pivots); });
  };
  run<T>(client, {.routine = Routine::getri,
                  .operands = {.a = a, .out = out, .info = lists(info, 1, out.count)},
                  .reads_output = false,
                  .group_on_gpu = on_gpu,
                  .member_on_cpu = with_info(on_cpu),
                  .large_member = with_info(alone)});
}

template <typename T>
void heev(Client& client, Uplo uplo, In<T> a, Vector<Real<T>> w, Matrix<T> z, int* info) {
  using X = const Operands<T>&;
  const auto on_gpu = [&](Gpu& gpu, X x) {
    lapack::heev(gpu, uplo, x.a, x.eigenvalues.column(0), x.out, x.info.data);
  };
  const auto on_cpu = [&](X x) { return host::heev(uplo, x.a, x.eigenvalues.column(0), x.out); };
  const auto alone = [&](X x) {
    return offload::heev(client, Routine::heevd, uplo, x.a, x.eigenvalues.column(0), x.out);
  };
  run<T>(
      client,
      {.routine = Routine::heevd,
       .operands = {.a = a, .out = z, .info = lists(info, 1, a.count), .eigenvalues = as_column(w)},
       .reads_output = false,
       .one_by_one = a.rows > kernels::small::largest_eigenproblem,
       .group_on_gpu = on_gpu,
       .member_on_cpu = with_info(on_cpu),
       .large_member = with_info(alone)});
}

// NOLINTBEGIN(bugprone-macro-parentheses): T is a type
#define HYLA_INSTANTIATE(T)                                                   \
  template void gemm(Client&, T, In<T>, In<T>, T, Matrix<T>);                 \
  template void gemv(Client&, T, In<T>, VectorIn<T>, T, Vector<T>);           \
  template void syrk(Client&, Symmetry, Uplo, T, In<T>, T, Matrix<T>);        \
  template void trsm(Client&, Uplo, Diag, T, In<T>, Matrix<T>);               \
  template void potrf(Client&, Matrix<T>, int*);                              \
  template void potrs(Client&, In<T>, Matrix<T>);                             \
  template void posv(Client&, Uplo, Matrix<T>, Matrix<T>, int*);              \
  template void getrf(Client&, Matrix<T>, int*, int*);                        \
  template void getrs(Client&, Op, In<T>, const int*, Matrix<T>);             \
  template void gesv(Client&, Matrix<T>, int*, Matrix<T>, int*);              \
  template void heev(Client&, Uplo, In<T>, Vector<Real<T>>, Matrix<T>, int*); \
  template void inverse(Client&, In<T>, Matrix<T>, int*);
// NOLINTEND(bugprone-macro-parentheses)
HYLA_FOR_EACH_PRECISION(HYLA_INSTANTIATE)

}  // namespace hyla::offload::batched
