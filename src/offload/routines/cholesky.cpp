#include "offload/routines/cholesky.hpp"

#include <algorithm>

#include "host/cholesky.hpp"
#include "host/copy.hpp"
#include "lapack/cholesky/posv_mixed.hpp"
#include "lapack/cholesky/potri.hpp"
#include "lapack/common/condition.hpp"
#include "offload/policy/dispatch.hpp"
#include "offload/routines/whole_call.hpp"
#include "offload/schedules/left_looking.hpp"
#include "offload/schedules/tiles.hpp"
#include "offload/schedules/whole.hpp"

namespace hyla::offload {
namespace {

using calls::Routine;

template <typename T>
TiledShape two_solves(Matrix<T> b, bool factor_is_resident = false) {
  return {b.rows, b.cols, b.rows, sizeof(T), 1, !factor_is_resident};
}

template <typename T>
std::span<char> reserve_for_posv(Pipeline& pipeline, const LeftLooking<T>& cholesky, Matrix<T> b,
                                 std::size_t at_best = 0) {
  const std::size_t solving =
      b.empty() ? 0 : std::max(TilePlan(two_solves(b, true)).bytes(), TilePlan::least_bytes);
  return pipeline.reserve(std::max(cholesky.wanted_bytes() + solving, at_best),
                          std::max(cholesky.needed_bytes(), TilePlan::least_bytes));
}

template <typename T>
Index factor_and_solve(Pipeline& pipeline, std::span<char> memory, LeftLooking<T>& cholesky,
                       In<T> factor, Matrix<T> b) {
  const std::size_t factor_bytes = cholesky.wanted_bytes();
  const Index info = cholesky.on_gpu(pipeline, memory);
  if (info != 0 || b.empty()) {
    return info;
  }
  const TiledShape beside_factor = two_solves(b, true);
  if (memory.size() >=
      factor_bytes + std::max(TilePlan(beside_factor).bytes(), TilePlan::least_bytes)) {
    TileSchedule<T>(pipeline, beside_factor, memory.subspan(factor_bytes))
        .potrs(factor, b, cholesky.resident().conj_if(factor.conjugated));
  } else {
    TileSchedule<T>(pipeline, two_solves(b), memory).potrs(factor, b);
  }
  return 0;
}

template <typename T>
MixedResult solve_mixed(Pipeline& pipeline, Uplo uplo, Matrix<T> a, In<T> b, Matrix<T> x,
                        host::MixedWorkspace<T> work) {
  const PotrfOptions options;
  LeftLooking<T> cholesky(as_lower(uplo, a), options);
  const std::size_t bytes = WholeSchedule::bytes_for(a, b, x);
  const std::span<char> memory = reserve_for_posv(pipeline, cholesky, x, bytes);
  if (memory.size() < bytes) {
    host::copy(b, x);
    return {factor_and_solve<T>(pipeline, memory, cholesky, lower_of(uplo, a), x), -1};
  }
  WholeSchedule whole(pipeline, memory);
  const Matrix<T> device_a = whole.upload(a, fill_of(uplo));
  const Matrix<const T> device_b = whole.upload(b);
  const Matrix<T> device_x = whole.room_for(x);
  MixedResult result;
  whole.compute([&](runtime::Gpu& gpu) {
    result = lapack::posv_mixed(gpu, uplo, device_a, device_b, device_x);
  });
  whole.wait();
  if (result.info == 0) {
    whole.land(device_x, x);
  }
  if (result.iterations < 0) {
    whole.land(device_a, a, fill_of(uplo));
  }
  return whole.commit() ? result : host::posv_mixed(uplo, a, b, x, work);
}

}  // namespace

template <typename T>
Index potrf(Client& client, Matrix<T> a, const PotrfOptions& options) {
  LeftLooking<T> cholesky(a, options);
  Index info = 0;
  dispatch(
      client, request(Routine::potrf, a, a.rows), a.empty(),
      [&](Pipeline& pipeline) {
        info = cholesky.on_gpu(pipeline,
                               pipeline.reserve(cholesky.wanted_bytes(), cholesky.needed_bytes()));
      },
      [&] { info = cholesky.on_cpu(); });
  return info;
}

template <typename T>
void potrs(Client& client, In<T> factor, Matrix<T> b) {
  dispatch(
      client, request(Routine::potrs, b, b.rows), b.empty(),
      [&](Pipeline& pipeline) { TileSchedule<T>(pipeline, two_solves(b)).potrs(factor, b); },
      [&] { host::potrs(factor, b); });
}

template <typename T>
Index posv(Client& client, Uplo uplo, Matrix<T> a, Matrix<T> b, const PotrfOptions& options) {
  LeftLooking<T> cholesky(as_lower(uplo, a), options);
  const Matrix<const T> factor = lower_of(uplo, a);
  Index info = 0;
  dispatch(
      client, request(Routine::posv, b, b.rows), a.empty(),
      [&](Pipeline& pipeline) {
        info = factor_and_solve<T>(pipeline, reserve_for_posv(pipeline, cholesky, b), cholesky,
                                   factor, b);
      },
      [&] {
        info = cholesky.on_cpu();
        if (info == 0) {
          host::potrs(factor, b);
        }
      });
  return info;
}

template <typename T>
Index potri(Client& client, Matrix<T> factor) {
  const Index info = host::first_zero<T>(factor.diagonal());
  dispatch_whole(
      client, request(Routine::potri, factor, factor.rows), info != 0 || factor.empty(),
      WholeSchedule::bytes_for(factor),
      [&](WholeSchedule& whole) {
        const Matrix<T> device = whole.upload(factor, Fill::lower);
        whole.compute([device](runtime::Gpu& gpu) { lapack::potri(gpu.queue, device); });
        whole.land(device, factor, Fill::lower);
      },
      [&] { host::potri(factor); });
  return info;
}

template <typename T>
Real<T> pocon(Client& client, Matrix<const T> factor, Real<T> a_norm) {
  Real<T> result = 0;
  dispatch_whole(
      client, request(Routine::pocon, factor, factor.rows), factor.empty(),
      WholeSchedule::bytes_for(factor),
      [&](WholeSchedule& whole) {
        whole.compute([&, l = whole.upload(factor, Fill::lower)](runtime::Gpu& gpu) {
          result = lapack::reciprocal_condition<T>(gpu.queue, {l, Diag::non_unit, l.h()}, Norm::one,
                                                   a_norm);
        });
      },
      [&] { result = host::pocon(factor, a_norm); });
  return result;
}

template <typename T>
MixedResult posv_mixed(Client& client, Uplo uplo, Matrix<T> a, In<T> b, Matrix<T> x,
                       host::MixedWorkspace<T> work) {
  MixedResult result;
  dispatch(
      client, request(Routine::posv_mixed, x, x.rows), x.empty(),
      [&](Pipeline& pipeline) { result = solve_mixed(pipeline, uplo, a, b, x, work); },
      [&] { result = host::posv_mixed(uplo, a, b, x, work); });
  return result;
}

#define HYLA_INSTANTIATE(T)                                                      \
  template Index potrf(Client&, Matrix<T>, const PotrfOptions&);                 \
  template void potrs(Client&, In<T>, Matrix<T>);                                \
  template Index posv(Client&, Uplo, Matrix<T>, Matrix<T>, const PotrfOptions&); \
  template Real<T> pocon(Client&, Matrix<const T>, Real<T>);                     \
  template Index potri(Client&, Matrix<T>);
HYLA_FOR_EACH_PRECISION(HYLA_INSTANTIATE)

#define HYLA_INSTANTIATE_MIXED(T)                                             \
  template MixedResult posv_mixed(Client&, Uplo, Matrix<T>, In<T>, Matrix<T>, \
                                  host::MixedWorkspace<T>);
HYLA_FOR_EACH_WIDE(HYLA_INSTANTIATE_MIXED)

}  // namespace hyla::offload
