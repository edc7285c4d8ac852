// The entry points of the Hermitian eigenproblems, single and batched.
#include <hyla/batched.hpp>
#include <hyla/eigen.hpp>

#include "api/problems.hpp"
#include "kernels/small/small.hpp"
#include "lapack/cholesky/potrf.hpp"
#include "lapack/eigen/heev.hpp"
#include "offload/routines/batched.hpp"
#include "offload/routines/eigen.hpp"

namespace hyla::detail {

using api::Call;
using api::Client;
using api::Gpu;
using api::Waits;
using calls::Routine;
using lapack::Outcome;
using lapack::Pencil;

namespace {

template <typename T>
struct Spectrum {
  Vector<Real<T>> w;
  /// Without columns if no vectors are wanted.
  Matrix<T> z;
};

/// Ends the checks of a call whose first operand is A. It takes views or batches of views.
template <typename T, typename Values, typename Vectors>
Spectrum<T> check_spectrum(Call& call, Routine routine, Matrix<T> a, Values w_view,
                           const Vectors* z_view) {
  const auto w = api::forward_vector(call, "w", w_view);
  call.fit(w.size == a.rows, "w must have an element for each row of A");
  Matrix<T> z = a.col_range(0, 0);
  if (z_view != nullptr) {
    z = call.matrix("Z", *z_view);
    call.fit(z.rows == a.rows && z.cols == a.cols, "Z must have the shape of A");
    if (api::same_entries(a, z)) {
      call.forget_first();
    }
  }
  call.not_in_place();
  call.log_as(routine, a, z.cols);
  return {w, z};
}

}  // namespace

template <typename T, Memory M>
Result heev(Context& ctx, Uplo uplo, MatrixView<T, M> a_view, VectorView<Real<T>, M> w_view,
            const MatrixView<T, M>* z_view) {
  Call call(ctx, "heev");
  const auto a = call.triangle("A", uplo, a_view);
  const auto out = check_spectrum(call, Routine::heevd, a, w_view, z_view);
  return {call.run<M>(
      [&](Gpu& gpu) { return lapack::heev(gpu, uplo, a, out.w, out.z) == Outcome::done ? 0 : 1; },
      [&](Client& client) { return offload::heev(client, Routine::heevd, uplo, a, out.w, out.z); },
      Waits::yes)};
}

template <typename T, Memory M>
Result hegv(Context& ctx, Uplo uplo, MatrixView<T, M> a_view, MatrixView<T, M> b_view,
            VectorView<Real<T>, M> w_view, const MatrixView<T, M>* z_view) {
  Call call(ctx, "hegv");
  const auto a = call.triangle("A", uplo, a_view);
  const auto b = call.triangle("B", uplo, b_view);
  call.fit(b.rows == a.rows, "B must have the shape of A");
  const auto out = check_spectrum(call, Routine::hegvd, a, w_view, z_view);
  const auto on_device = [&](Gpu& gpu) -> Index {
    if (const Index pivot = lapack::potrf(gpu, as_lower(uplo, b), PotrfOptions{}); pivot != 0) {
      return a.rows + pivot;
    }
    return lapack::hegv(gpu, Pencil::a_over_b, uplo, a, b, out.w, out.z) == Outcome::done ? 0 : 1;
  };
  const auto on_host = [&](Client& client) {
    return offload::hegv(client, Pencil::a_over_b, uplo, a, b, out.w, out.z);
  };
  return {call.run<M>(on_device, on_host, Waits::yes)};
}

template <typename T, Memory M>
void batched_heev(Context& ctx, Uplo uplo, Matrices<T, M> a_views, Values<T, M> w_views,
                  const Matrices<T, M>* z_views, int* info) {
  Call call(ctx, "heev");
  const auto a = call.triangle("A", uplo, a_views);
  call.array("info", info, a.count, M);
  const auto out = check_spectrum(call, Routine::heevd, a, w_views, z_views);
  call.run<M>([&](Gpu& gpu) { lapack::heev(gpu, uplo, a, out.w, out.z, info); },
              [&](Client& client) { offload::batched::heev(client, uplo, a, out.w, out.z, info); },
              a.rows > kernels::small::largest_eigenproblem ? Waits::yes : Waits::no);
}

// NOLINTBEGIN(bugprone-macro-parentheses): T is a type
#define HYLA_INSTANTIATE(T, M)                                                                     \
  template Result heev(Context&, Uplo, MatrixView<T, M>, VectorView<Real<T>, M>,                   \
                       const MatrixView<T, M>*);                                                   \
  template Result hegv(Context&, Uplo, MatrixView<T, M>, MatrixView<T, M>, VectorView<Real<T>, M>, \
                       const MatrixView<T, M>*);                                                   \
  template void batched_heev(Context&, Uplo, Matrices<T, M>, Values<T, M>, const Matrices<T, M>*,  \
                             int*);
// NOLINTEND(bugprone-macro-parentheses)
HYLA_FOR_EACH_PUBLIC_TYPE(HYLA_INSTANTIATE, Memory::host)
HYLA_FOR_EACH_PUBLIC_TYPE(HYLA_INSTANTIATE, Memory::device)

}  // namespace hyla::detail
