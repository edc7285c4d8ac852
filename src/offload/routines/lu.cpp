#include "offload/routines/lu.hpp"

#include <algorithm>

#include "host/lu.hpp"
#include "lapack/common/condition.hpp"
#include "lapack/common/trtri.hpp"
#include "lapack/lu/gesv_mixed.hpp"
#include "lapack/lu/getrf.hpp"
#include "lapack/lu/getri.hpp"
#include "lapack/lu/getrs.hpp"
#include "offload/routines/whole_call.hpp"

namespace hyla::offload {
namespace {

using calls::Routine;
using runtime::Gpu;

/// A factorization on its way through the GPU.
template <typename T>
class Factoring {
 public:
  Factoring(Matrix<T> a, int* host_pivots)
      : a_(a), pivots_(list_of(host_pivots, std::min(a.rows, a.cols))) {}

  [[nodiscard]] std::size_t bytes() const { return WholeSchedule::bytes_for(a_, pivots_, pivots_); }

  /// Factors the first slabs while the others are on their way. Alone, a slab takes about as long
  /// as its upload, and far longer than its share of the whole; so the second half goes together.
  void start(WholeSchedule& whole) {
    constexpr Index slab = 1024;
    lu = whole.room_for(a_);
    pivots = whole.room_for(pivots_).data;
    device_info_ = whole.room_for(pivots_).data;
    for (Index done = 0; done < a_.cols;) {
      const Index end = 2 * (done + slab) <= pivots_.rows ? done + slab : a_.cols;
      whole.upload_part(a_, {0, done, a_.rows, end - done}, lu);
      if (end == a_.cols) {
        whole.replace(lu, a_);
      }
      whole.compute([=, this](Gpu& gpu) {
        if (done == 0) {
          runtime::zero(gpu.queue.stream(), device_info_, sizeof(int));
        }
        lapack::getrf(gpu, lu.col_range(0, end), pivots, device_info_, done);
      });
      done = end;
    }
    whole.land(list_of(pivots, pivots_.rows), pivots_);
  }

  /// Waits for the factorization.
  Index info(WholeSchedule& whole) const {
    Index found = 0;
    whole.compute([&](Gpu& gpu) { found = gpu.fetch(device_info_); });
    whole.wait();
    return found;
  }

  // On the GPU.
  Matrix<T> lu;
  int* pivots = nullptr;

 private:
  Matrix<T> a_;
  Matrix<int> pivots_;
  int* device_info_ = nullptr;
};

}  // namespace

template <typename T>
Index getrf(Client& client, Matrix<T> a, int* pivots) {
  Factoring<T> factoring(a, pivots);
  Index info = 0;
  dispatch_whole(
      client, request(Routine::getrf, a, std::min(a.rows, a.cols)), a.empty(), factoring.bytes(),
      [&](WholeSchedule& whole) {
        factoring.start(whole);
        info = factoring.info(whole);
      },
      [&] { info = host::getrf(a, pivots); });
  return info;
}

template <typename T>
void getrs(Client& client, Op op, In<T> lu, const int* pivots, Matrix<T> b) {
  const Matrix<const int> list = list_of(pivots, lu.rows);
  dispatch_whole(
      client, request(Routine::getrs, b, b.rows), b.empty(), WholeSchedule::bytes_for(lu, list, b),
      [&](WholeSchedule& whole) {
        const auto device_lu = whole.upload(lu);
        const auto device_pivots = whole.upload(list);
        const auto x = whole.upload(b);
        whole.compute(
            [=](Gpu& gpu) { lapack::getrs(gpu.queue, op, device_lu, device_pivots.column(0), x); });
        whole.land(x, b);
      },
      [&] { host::getrs(op, lu, pivots, b); });
}

template <typename T>
Index gesv(Client& client, Matrix<T> a, int* pivots, Matrix<T> b) {
  Factoring<T> factoring(a, pivots);
  Index info = 0;
  dispatch_whole(
      client, request(Routine::gesv, b, b.rows), a.empty(),
      factoring.bytes() + WholeSchedule::bytes_for(b),
      [&](WholeSchedule& whole) {
        factoring.start(whole);
        const Matrix<T> x = b.empty() ? b : whole.upload(b);
        info = factoring.info(whole);
        if (info == 0 && !b.empty()) {
          whole.compute([&, x](Gpu& gpu) {
            lapack::getrs(gpu.queue, Op::none, factoring.lu, {factoring.pivots, a.rows}, x);
          });
          whole.land(x, b);
        }
      },
      [&] { info = host::gesv(a, pivots, b); });
  return info;
}

template <typename T>
MixedResult gesv_mixed(Client& client, Matrix<T> a, int* pivots, In<T> b, Matrix<T> x,
                       host::MixedWorkspace<T> work) {
  const Matrix<int> list = list_of(pivots, a.rows);
  MixedResult result;
  dispatch_whole(
      client, request(Routine::gesv_mixed, x, x.rows), x.empty(),
      WholeSchedule::bytes_for(a, list, b, x),
      [&](WholeSchedule& whole) {
        const auto device_a = whole.upload(a);
        const auto device_b = whole.upload(b);
        const auto device_pivots = whole.room_for(list);
        const auto device_x = whole.room_for(x);
        whole.compute([&](Gpu& gpu) {
          result = lapack::gesv_mixed(gpu, device_a, device_pivots.data, device_b, device_x);
        });
        whole.wait();
        whole.land(device_pivots, list);
        if (result.info == 0) {
          whole.land(device_x, x);
        }
        if (result.iterations < 0) {
          whole.land(device_a, a);
        }
      },
      [&] { result = host::gesv_mixed(a, pivots, b, x, work); });
  return result;
}

template <typename T>
Index getri(Client& client, Matrix<T> lu, const int* pivots) {
  const Index info = host::first_zero<T>(lu.diagonal());
  const Matrix<const int> list = list_of(pivots, lu.rows);
  dispatch_whole(
      client, request(Routine::getri, lu, lu.rows), info != 0 || lu.empty(),
      WholeSchedule::bytes_for(lu, list),
      [&](WholeSchedule& whole) {
        const auto device = whole.upload(lu);
        const int* const device_pivots = whole.upload(list).data;
        whole.compute([=](Gpu& gpu) { lapack::getri(gpu.queue, device, device_pivots); });
        whole.land(device, lu);
      },
      [&] { host::getri(lu, pivots); });
  return info;
}

template <typename T>
Index trtri(Client& client, Uplo uplo, Diag diag, Matrix<T> a) {
  const Index info = diag == Diag::unit ? 0 : host::first_zero<T>(a.diagonal());
  // A unit diagonal is not the routine's to touch.
  const Index skipped = diag == Diag::unit && !a.empty() ? 1 : 0;
  const Patch stored{skipped, 0, a.rows - skipped, a.rows - skipped, Fill::lower};
  const Matrix<T> l = as_lower(uplo, a);
  dispatch_whole(
      client, request(Routine::trtri, a, a.rows), info != 0 || stored.rows == 0,
      WholeSchedule::bytes_for(a),
      [&](WholeSchedule& whole) {
        const Matrix<T> device = whole.room_for(l);
        whole.upload_part(stored.of(l), all_of(stored.of(l), Fill::lower), stored.of(device));
        whole.compute([=](Gpu& gpu) { lapack::trtri(gpu.queue, diag, device); });
        whole.land(stored.of(device), stored.of(l), Fill::lower);
      },
      [&] { host::trtri(uplo, diag, a); });
  return info;
}

template <typename T>
Real<T> gecon(Client& client, Norm norm, Matrix<const T> lu, Real<T> a_norm) {
  Real<T> result = 0;
  dispatch_whole(
      client, request(Routine::gecon, lu, lu.rows), lu.empty(), WholeSchedule::bytes_for(lu),
      [&](WholeSchedule& whole) {
        whole.compute([&, device = whole.upload(lu)](Gpu& gpu) {
          result = lapack::reciprocal_condition<T>(gpu.queue, {device, Diag::unit, device}, norm,
                                                   a_norm);
        });
      },
      [&] { result = host::gecon(norm, lu, a_norm); });
  return result;
}

#define HYLA_INSTANTIATE(T)                                       \
  template Index getrf(Client&, Matrix<T>, int*);                 \
  template void getrs(Client&, Op, In<T>, const int*, Matrix<T>); \
  template Index gesv(Client&, Matrix<T>, int*, Matrix<T>);       \
  template Index getri(Client&, Matrix<T>, const int*);           \
  template Index trtri(Client&, Uplo, Diag, Matrix<T>);           \
  template Real<T> gecon(Client&, Norm, Matrix<const T>, Real<T>);
HYLA_FOR_EACH_PRECISION(HYLA_INSTANTIATE)

#define HYLA_INSTANTIATE_MIXED(T)                                             \
  template MixedResult gesv_mixed(Client&, Matrix<T>, int*, In<T>, Matrix<T>, \
                                  host::MixedWorkspace<T>);
HYLA_FOR_EACH_WIDE(HYLA_INSTANTIATE_MIXED)

}  // namespace hyla::offload
