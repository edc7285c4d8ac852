// Eigenvalues by Sturm's count. A team of lanes has one eigenvalue, and each round it cuts an
// interval into as many parts. The interval is one of bit patterns, so every eigenvalue takes the
// same few rounds, and ends between neighbouring numbers.
#include "kernels/eigen/bisect.hpp"

#include <cstdint>
#include <limits>

#include "kernels/common/flat_grid.cuh"
#include "kernels/common/warp.cuh"
#include "runtime/launch.cuh"

namespace hyla::kernels {
namespace {

constexpr int threads = 128;
using Grid = FlatGrid<threads>;
constexpr int team_bits = 3;
constexpr int team = 1 << team_bits;

/// Unsigned integers that are in the order of the numbers that they stand for.
template <typename R>
using Key = std::conditional_t<std::is_same_v<R, float>, std::uint32_t, std::uint64_t>;

template <typename R>
__device__ R number_of(Key<R> key) {
  constexpr Key<R> sign = Key<R>{1} << (8 * sizeof(R) - 1);
  constexpr R far = 0x1p60;
  const R size = fmin(__builtin_bit_cast(R, key >= sign ? key - sign : sign - key - 1), far);
  return key >= sign ? size : -size;
}

/// How many eigenvalues are at most x: the negative pivots of T − x I.
template <typename R>
__device__ int count_up_to(const Tridiagonal<R>& t, R x) {
  constexpr R tiny = std::numeric_limits<R>::min();
  int count = 0;
  R quotient = 0;
#pragma unroll 4
  for (int i = 0; i < static_cast<int>(t.order); ++i) {
    R pivot = (t.d[i] - x) - quotient;
    pivot = pivot == 0 ? -tiny : pivot;
    count += pivot < 0;
    quotient = t.e[i] * t.e[i] / pivot;
  }
  return count;
}

template <typename R>
__global__ void __launch_bounds__(threads) bisect_kernel(Tridiagonal<R> t, Vector<R> w) {
  const Index wanted = Grid::thread() / team;
  const unsigned part = threadIdx.x % team;
  const unsigned head = threadIdx.x % warp_size - part;
  Key<R> below = 0;  // the last key that the eigenvalue is known to exceed
  for (int bits = 8 * sizeof(R); bits > 0; bits -= team_bits) {
    const int shift = max(bits - team_bits, 0);
    const bool exceeds = count_up_to(t, number_of<R>(below + (Key<R>{part} << shift))) <= wanted;
    const unsigned votes = __ballot_sync(whole_warp, exceeds && part > 0) >> head;
    below += Key<R>(__popc(votes % (1U << (1 << (bits - shift))))) << shift;
  }
  if (part == 0 && wanted < t.order) {
    w[wanted] = number_of<R>(below + 1) + R{0};  // which is never −0
  }
}

}  // namespace

template <typename R>
void bisect(runtime::Queue& queue, Tridiagonal<R> t, Vector<R> w) {
  runtime::launch<bisect_kernel<R>>(queue, Grid::of(t.order * team), t, w);
}

#define HYLA_INSTANTIATE(R) template void bisect(runtime::Queue&, Tridiagonal<R>, Vector<R>);
HYLA_FOR_EACH_REAL(HYLA_INSTANTIATE)

}  // namespace hyla::kernels
