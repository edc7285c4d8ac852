#include "lapack/svd/smallest.hpp"

#include <algorithm>
#include <bit>
#include <cmath>
#include <functional>

#include "blas/level3.hpp"
#include "core/gain.hpp"
#include "lapack/common/magnitude.hpp"
#include "lapack/common/temporary.hpp"

namespace hyla::lapack {
namespace {

using runtime::Queue;

/// C = A B, for a product that cancels. The operands' leading bits are few enough to multiply
/// exactly, and the other terms are so small that their rounding errors do not show.
template <typename T>
void multiply_closely(Queue& queue, In<T> a, In<T> b, Matrix<T> c) {
  using R = Real<T>;
  const auto terms = static_cast<std::size_t>(a.cols * components<T>);
  const int bits = (std::numeric_limits<R>::digits - static_cast<int>(std::bit_width(terms))) / 2;
  const auto take_lead = [&](In<T> whole, Matrix<T> lead) {
    const R unit = std::ldexp(R{2}, -bits) / unit_gain<R>(largest_entry(queue, whole));
    kernels::copy(queue, whole, lead);
    kernels::round_to_multiples(queue, unit, lead);
  };
  const Temporary<T> a_part(queue, a.rows, a.cols);
  const Temporary<T> b_part(queue, b.rows, b.cols);
  take_lead(a, a_part.matrix);
  take_lead(b, b_part.matrix);
  blas::gemm(queue, T{1}, a_part.matrix, b_part.matrix, T{0}, c);
  kernels::add(queue, R{1}, b, R{-1}, b_part.matrix);
  blas::gemm(queue, T{1}, a_part.matrix, b_part.matrix, T{1}, c);
  kernels::add(queue, R{1}, a, R{-1}, a_part.matrix);
  blas::gemm(queue, T{1}, a_part.matrix, b, T{1}, c);
}

}  // namespace

template <typename T>
void refine_smallest(Queue& queue, In<T> a, In<T> u, In<T> v, std::vector<Real<T>>& values) {
  const double noise = noise_at<T>(a.rows) * values.front();
  const Index count = std::ranges::count_if(values, [=](double value) { return value <= noise; });
  if (count == 0) {
    return;
  }
  const Temporary<T> images(queue, a.rows, count);
  multiply_closely<T>(queue, a, v.from(0, a.rows - count), images.matrix);
  const auto columns = [=](Matrix<const T> x) {
    return Matrix<const T>{x.data, x.rows, 1, 1, x.col_step, x.col_step, count};
  };
  const std::vector<T> forms = read_back<T>(queue, count, [&](T* results) {
    blas::gemm(queue, T{1}, columns(u.from(0, a.rows - count)).h(), columns(images.matrix), T{0},
               Matrix<T>{results, 1, 1, 1, 1, 1, count});
  });
  std::ranges::transform(forms, values.end() - count, modulus<T>);
  std::ranges::sort(values, std::greater{});  // which moves none by more than the noise
}

// NOLINTBEGIN(bugprone-macro-parentheses): T is a type
#define HYLA_INSTANTIATE(T) \
  template void refine_smallest<T>(Queue&, In<T>, In<T>, In<T>, std::vector<Real<T>>&);
// NOLINTEND(bugprone-macro-parentheses)
HYLA_FOR_EACH_PRECISION(HYLA_INSTANTIATE)

}  // namespace hyla::lapack
