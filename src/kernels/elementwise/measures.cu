// A team of neighbouring lanes takes each column or diagonal, and joins its terms by shuffles.
#include "kernels/elementwise/measures.hpp"

#include <cmath>

#include "kernels/common/flat_grid.cuh"
#include "kernels/common/warp.cuh"
#include "runtime/launch.cuh"

namespace hyla::kernels {
namespace {

constexpr int threads = 128;
using Grid = FlatGrid<threads>;

/// A power of two, and no more than a warp.
int team_for(Index terms) {
  int team = 1;
  while (team < warp_size && 2 * team < terms) {
    team *= 2;
  }
  return team;
}

template <typename T>
__global__ void column_sums_kernel(Fill fill, Matrix<const T> a, int team, double* sums) {
  const Index col = Grid::thread() / team;
  const Index rank = Grid::thread() % team;
  const Index rows = col < a.cols ? a.rows : 0;
  double sum = 0;
#pragma unroll 4
  for (Index row = rank; row < rows; row += team) {
    const T entry = covers(fill, row, col) ? a(row, col) : a.t()(row, col);
    sum += modulus(Double<T>(fill != Fill::full && row == col ? T(real_part(entry)) : entry));
  }
  sum = warp_sum(sum, team);
  if (col < a.cols && rank == 0) {
    sums[col] = sum;
  }
}

/// z / |z|, and for a real NaN, 1.
template <typename T>
__device__ T sign_of(T z, double magnitude) {
  if constexpr (ComplexNumber<T>) {
    return {z.re / magnitude, z.im / magnitude};
  } else {
    return z < 0 ? -1 : 1;
  }
}

template <typename T>
__global__ void determinants_kernel(Vector<const T> diagonals, const int* pivots, int team,
                                    T* values, double* logs) {
  const Index member = Grid::thread() / team;
  const Index rank = Grid::thread() % team;
  const Index order = member < diagonals.count ? diagonals.size : 0;
  Double<T> sign = 1;
  double log = 0;
  int zeros = 0;
  for (Index i = rank; i < order; i += team) {
    const Double<T> pivot(diagonals.member(member)[i]);
    const double magnitude = modulus(pivot);
    sign *= sign_of(pivots[member * order + i] == i + 1 ? pivot : -pivot, magnitude);
    log += std::log(magnitude);
    zeros += magnitude == 0 ? 1 : 0;
  }
  for (int bit = 1; bit < team; bit *= 2) {
    sign *= shuffle_xor(sign, bit);
  }
  log = warp_sum(log, team);
  if (warp_sum(zeros, team) > 0) {
    sign = 0;
    log = -HUGE_VAL;
  }
  if (member < diagonals.count && rank == 0) {
    values[member] = static_cast<T>(logs != nullptr ? sign : sign * std::exp(log));
    if (logs != nullptr) {
      logs[member] = log;
    }
  }
}

}  // namespace

template <typename T>
void column_sums(runtime::Queue& queue, Fill fill, Matrix<const T> a, double* sums) {
  // Where rows are contiguous, neighbouring lanes do better with a column each.
  const int team = a.row_step == 1 ? team_for(a.rows) : 1;
  if (a.cols > 0) {
    runtime::launch<column_sums_kernel<T>>(queue, Grid::of(a.cols * team), fill, a, team, sums);
  }
}

template <typename T>
void determinants(runtime::Queue& queue, Vector<const T> diagonals, const int* pivots, T* values,
                  double* logs) {
  const int team = team_for(diagonals.size);
  if (diagonals.count > 0) {
    runtime::launch<determinants_kernel<T>>(queue, Grid::of(diagonals.count * team), diagonals,
                                            pivots, team, values, logs);
  }
}

#define HYLA_INSTANTIATE(T)                                                   \
  template void column_sums(runtime::Queue&, Fill, Matrix<const T>, double*); \
  template void determinants(runtime::Queue&, Vector<const T>, const int*, T*, double*);
HYLA_FOR_EACH_PRECISION(HYLA_INSTANTIATE)  // NOLINT(bugprone-macro-parentheses): T is a type

}  // namespace hyla::kernels
