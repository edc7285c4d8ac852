#include "offload/routines/eigen.hpp"

#include <algorithm>
#include <vector>

#include "host/blas.hpp"
#include "host/cholesky.hpp"
#include "host/eigen.hpp"
#include "host/finite.hpp"
#include "host/fortran.hpp"
#include "lapack/cholesky/potrf.hpp"
#include "offload/routines/iterative_call.hpp"

namespace hyla::offload {
namespace {

using calls::Routine;
using lapack::Pencil;
using runtime::Gpu;

/// A, w and Z on the GPU, where the vectors take the place of A.
template <typename T>
struct OnGpu {
  OnGpu(WholeSchedule& whole, Uplo uplo, In<T> host_a, Vector<Real<T>> host_w, In<T> host_z)
      : w(whole.room_for(list_of(host_w))) {
    const Matrix<T> room = whole.room_for(host_a);
    whole.upload_part(host_a, all_of(host_a, fill_of(uplo)), room);
    a = room.conj_if(host_a.conjugated);
    if (!host_z.empty()) {
      z = by_columns(host_z) == by_columns(host_a) ? room : room.t();
    }
  }

  Matrix<Real<T>> w;
  Matrix<const T> a;
  Matrix<T> z;
};

/// Where a selection lies among all the values.
template <typename R>
IndexRange locate(const Selection& selection, const std::vector<R>& values) {
  if (const auto* const range = std::get_if<IndexRange>(&selection)) {
    return *range;
  }
  const auto count_up_to = [&](double limit) {
    return std::ranges::count_if(values, [limit](R value) { return value <= limit; });
  };
  const auto [above, up_to] = std::get<ValueRange>(selection);
  const Index first = count_up_to(above);
  return {first, std::max<Index>(count_up_to(up_to) - first, 0)};
}

template <typename T>
Selected select_on_cpu(Uplo uplo, In<T> a, const Selection& selection, Vector<Real<T>> w,
                       Matrix<T> z) {
  std::vector<Real<T>> values(a.rows);
  std::vector<T> storage;
  const Matrix<T> vectors = z.empty() ? z : host::fortran::room_like(a, true, storage);
  const Index info = host::heev(uplo, a, {values.data(), a.rows}, vectors);
  const auto [first, count] = locate(selection, values);
  host::copy<Real<T>>(list_of(values.data() + first, count), list_of(w.part(0, count)));
  if (!z.empty()) {
    host::copy<T>(vectors.col_range(first, count), z.col_range(0, count));
  }
  return {info, count};
}

/// With B = L Lᴴ, each problem is the ordinary one of L⁻¹ A L⁻ᴴ or of Lᴴ A L.
template <typename T>
Index hegv_on_cpu(Pencil pencil, Uplo uplo, In<T> a, Matrix<T> b, Vector<Real<T>> w, Matrix<T> z) {
  std::vector<T> storage;
  const Matrix<T> c = host::fortran::room_like(a, true, storage);
  if (const Index pivot = host::potrf(as_lower(uplo, b)); pivot != 0) {
    return a.rows + pivot;
  }
  if (!host::all_finite(b, fill_of(uplo))) {
    return host::give_up(as_column(w), z);
  }
  const Matrix<const T> l = lower_of(uplo, b);
  host::copy_hermitian(uplo, a, c);
  if (pencil == Pencil::a_over_b) {
    host::trsm(Uplo::lower, Diag::non_unit, T{1}, l, c);
    host::trsm(Uplo::lower, Diag::non_unit, T{1}, l.conj(), c.t());
  } else {
    host::trmm(Uplo::upper, Diag::non_unit, T{1}, l.h(), c);
    host::trmm(Uplo::upper, Diag::non_unit, T{1}, l.t(), c.t());
  }
  const Index info = host::heev<T>(Uplo::lower, c, w, z);
  if (info != 0 || z.empty()) {
    return info;
  }
  if (pencil == Pencil::b_times_a) {
    host::trmm(Uplo::lower, Diag::non_unit, T{1}, l, z);
  } else {
    host::trsm(Uplo::upper, Diag::non_unit, T{1}, l.h(), z);
  }
  return 0;
}

}  // namespace

template <typename T>
Index heev(Client& client, Routine driver, Uplo uplo, In<T> a, Vector<Real<T>> w, Matrix<T> z) {
  const auto on_gpu = [&](WholeSchedule& whole, Index& info) {
    const OnGpu<T> device(whole, uplo, a, w, z);
    whole.replace(device.z, z);
    whole.compute([&info, uplo, device](Gpu& gpu) {
      info = info_if_converged(lapack::heev(gpu, uplo, device.a, device.w.column(0), device.z));
    });
    whole.land(device.w, list_of(w));
  };
  return dispatch_iterative<Index>(client, request(driver, a, z.cols), a.empty(),
                                   WholeSchedule::bytes_for(a, list_of(w)), on_gpu,
                                   [&] { return host::heev(uplo, a, w, z); });
}

template <typename T>
Selected heevr(Client& client, Uplo uplo, In<T> a, Selection selection, Vector<Real<T>> w,
               Matrix<T> z) {
  const auto on_gpu = [&](WholeSchedule& whole, Selected& selected) {
    const OnGpu<T> device(whole, uplo, a, w, z);
    std::vector<Real<T>> values(a.rows);
    whole.compute([&](Gpu& gpu) {
      selected.info =
          info_if_converged(lapack::heev(gpu, uplo, device.a, device.w.column(0), device.z));
      runtime::copy(gpu.queue.stream(), device.w, list_of(values.data(), a.rows));
      gpu.queue.stream().synchronize();
    });
    whole.wait();
    const auto [first, count] = locate(selection, values);
    selected.count = count;
    whole.land(device.w.row_range(first, count), list_of(w).row_range(0, count));
    if (!z.empty()) {
      whole.land(device.z.col_range(first, count), z.col_range(0, count));
    }
  };
  // A range of values may hold only a few, for which the CPU is quickest.
  const auto* const range = std::get_if<IndexRange>(&selection);
  const Index vectors = z.empty() ? 0 : range != nullptr ? range->count : 1;
  return dispatch_iterative<Selected>(client, request(Routine::heevr, a, vectors), a.empty(),
                                      WholeSchedule::bytes_for(a, list_of(w)), on_gpu,
                                      [&] { return select_on_cpu(uplo, a, selection, w, z); });
}

template <typename T>
Index hegv(Client& client, Pencil pencil, Uplo uplo, In<T> a, Matrix<T> b, Vector<Real<T>> w,
           Matrix<T> z) {
  const auto on_gpu = [&](WholeSchedule& whole, Index& info) {
    const Matrix<T> factor = whole.upload(b, fill_of(uplo));
    Index pivot = 0;
    whole.compute(
        [&](Gpu& gpu) { pivot = lapack::potrf(gpu, as_lower(uplo, factor), PotrfOptions{}); });
    const OnGpu<T> device(whole, uplo, a, w, z);
    whole.wait();
    whole.land(factor, b, fill_of(uplo));
    if (pivot != 0) {
      info = a.rows + pivot;
      return;
    }
    whole.replace(device.z, z);
    whole.compute([&info, pencil, uplo, device, factor](Gpu& gpu) {
      info = info_if_converged(
          lapack::hegv(gpu, pencil, uplo, device.a, factor, device.w.column(0), device.z));
    });
    whole.land(device.w, list_of(w));
  };
  return dispatch_iterative<Index>(client, request(Routine::hegvd, a, z.cols), a.empty(),
                                   WholeSchedule::bytes_for(a, b, list_of(w)), on_gpu,
                                   [&] { return hegv_on_cpu(pencil, uplo, a, b, w, z); });
}

// NOLINTBEGIN(bugprone-macro-parentheses): T is a type
#define HYLA_INSTANTIATE(T)                                                             \
  template Index heev(Client&, Routine, Uplo, In<T>, Vector<Real<T>>, Matrix<T>);       \
  template Selected heevr(Client&, Uplo, In<T>, Selection, Vector<Real<T>>, Matrix<T>); \
  template Index hegv(Client&, Pencil, Uplo, In<T>, Matrix<T>, Vector<Real<T>>, Matrix<T>);
// NOLINTEND(bugprone-macro-parentheses)
HYLA_FOR_EACH_PRECISION(HYLA_INSTANTIATE)

}  // namespace hyla::offload
