#include "lapack/lu/batched.hpp"

#include <algorithm>

#include "blas/batched.hpp"
#include "kernels/elementwise/elementwise.hpp"
#include "kernels/elementwise/swap_rows.hpp"
#include "kernels/small/members.hpp"
#include "kernels/small/small.hpp"
#include "lapack/common/batch_scratch.hpp"
#include "lapack/lu/getrf.hpp"
#include "runtime/memory.hpp"

namespace hyla::lapack::batched {
namespace {

namespace small = kernels::small;
using kernels::Direction;
using runtime::Queue;

void clear(Queue& queue, int* device_info, Index count) {
  if (count > 0) {
    runtime::zero(queue.stream(), device_info, count * sizeof(int));
  }
}

template <typename T>
void swap_rows(Queue& queue, Matrix<T> b, const int* pivots, Direction direction) {
  constexpr Index longest_for_a_thread = 32;
  const Vector<const int> lists{pivots, b.rows, 1, b.rows, b.count};
  if (b.rows <= longest_for_a_thread) {
    small::swap_rows(queue, b, lists, direction);
  } else {
    kernels::swap_rows(queue, b, lists, 0, direction);
  }
}

}  // namespace

template <typename T>
void getrf(Queue& queue, Matrix<T> a, int* pivots, int* device_info) {
  if (!a.empty() && small::fits_getrf(queue.device, a)) {
    small::getrf(queue, a, pivots, device_info);
    return;
  }
  const Index steps = std::min(a.rows, a.cols);
  clear(queue, device_info, a.count);
  getrf_recursive(queue, a, {pivots, steps, 1, steps, a.count}, device_info);
}

template <typename T>
void getrs(Queue& queue, Op op, In<T> lu, const int* pivots, Matrix<T> b) {
  using blas::batched::trsm;
  if (op == Op::none) {  // U⁻¹ L⁻¹ P B
    swap_rows(queue, b, pivots, Direction::forwards);
    trsm(queue, Uplo::lower, Diag::unit, T{1}, lu, b);
    trsm(queue, Uplo::upper, Diag::non_unit, T{1}, lu, b);
  } else {  // Pᵀ L⁻ᵀ U⁻ᵀ B
    trsm(queue, Uplo::lower, Diag::non_unit, T{1}, applied(op, lu), b);
    trsm(queue, Uplo::upper, Diag::unit, T{1}, applied(op, lu), b);
    swap_rows(queue, b, pivots, Direction::backwards);
  }
}

template <typename T>
void gesv(Queue& queue, Matrix<T> a, int* pivots, Matrix<T> b, int* device_info) {
  getrf(queue, a, pivots, device_info);
  solve_unless_failed(queue, device_info, b, [&] { getrs(queue, Op::none, a, pivots, b); });
}

template <typename T>
void inverse(Queue& queue, In<T> a, Matrix<T> out, int* device_info) {
  if (out.empty()) {
    clear(queue, device_info, out.count);
  } else if (a.rows <= small::largest_inverse) {
    small::inverse(queue, a, out, device_info);
  } else {
    const BatchScratch<T> lu(queue, a.rows, a.cols, a.count);
    const BatchScratch<int> pivots(queue, a.rows, 1, a.count);
    kernels::copy(queue, a, lu.members());
    getrf(queue, lu.members(), pivots.members().data, device_info);
    kernels::set_identity(queue, out);
    getrs(queue, Op::none, lu.members(), pivots.members().data, out);
    small::fill_failed(queue, device_info, not_a_number<T>(), out);
  }
}

#define HYLA_INSTANTIATE(T)                                      \
  template void getrf(Queue&, Matrix<T>, int*, int*);            \
  template void getrs(Queue&, Op, In<T>, const int*, Matrix<T>); \
  template void gesv(Queue&, Matrix<T>, int*, Matrix<T>, int*);  \
  template void inverse(Queue&, In<T>, Matrix<T>, int*);
HYLA_FOR_EACH_PRECISION(HYLA_INSTANTIATE)

}  // namespace hyla::lapack::batched
