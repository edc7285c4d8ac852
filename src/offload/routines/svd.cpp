#include "offload/routines/svd.hpp"

#include <algorithm>

#include "host/svd.hpp"
#include "lapack/svd/lstsq.hpp"
#include "lapack/svd/svd.hpp"
#include "offload/routines/iterative_call.hpp"

namespace hyla::offload {

using calls::Routine;
using runtime::Gpu;

template <typename T>
Index svd(Client& client, Routine driver, In<T> a, Vector<Real<T>> s, Matrix<T> u, Matrix<T> vt) {
  const auto on_gpu = [&](WholeSchedule& whole, Index& info) {
    const auto device_a = whole.upload(a);
    const auto values = whole.room_for(list_of(s));
    const auto left = whole.room_for(u);
    const auto right = whole.room_for(vt);
    if (u.rows * u.cols >= vt.rows * vt.cols) {
      whole.replace(left, u);
      whole.land(right, vt);
    } else {
      whole.replace(right, vt);
      whole.land(left, u);
    }
    whole.compute([=, &info](Gpu& gpu) {
      info = info_if_converged(lapack::svd(gpu, device_a, values.column(0), left, right));
    });
    whole.land(values, list_of(s));
  };
  return dispatch_iterative<Index>(client, request(driver, a, std::max(u.cols, vt.rows)), a.empty(),
                                   WholeSchedule::bytes_for(a, list_of(s), u, vt), on_gpu,
                                   [&] { return host::svd(a, s, u, vt); });
}

template <typename T>
LstsqResult lstsq(Client& client, In<T> a, Matrix<T> b, Vector<Real<T>> s, double rcond) {
  const auto on_gpu = [&](WholeSchedule& whole, LstsqResult& result) {
    const auto device_a = whole.upload(a);
    const auto x = whole.upload(b);
    const auto values = whole.room_for(list_of(s));
    whole.replace(x, b);
    whole.compute([=, &result](Gpu& gpu) {
      const lapack::Fit fit = lapack::lstsq(gpu, device_a, x, values.column(0), rcond);
      result = {info_if_converged(fit.outcome), fit.rank};
    });
    whole.land(values, list_of(s));
  };
  return dispatch_iterative<LstsqResult>(client, request(Routine::gelsd, a, b.cols), a.empty(),
                                         WholeSchedule::bytes_for(a, b, list_of(s)), on_gpu,
                                         [&] { return host::lstsq(a, b, s, rcond); });
}

// NOLINTBEGIN(bugprone-macro-parentheses): T is a type
#define HYLA_INSTANTIATE(T)                                                           \
  template Index svd(Client&, Routine, In<T>, Vector<Real<T>>, Matrix<T>, Matrix<T>); \
  template LstsqResult lstsq(Client&, In<T>, Matrix<T>, Vector<Real<T>>, double);
// NOLINTEND(bugprone-macro-parentheses)
HYLA_FOR_EACH_PRECISION(HYLA_INSTANTIATE)

}  // namespace hyla::offload
