// Each member has a team of neighbouring threads, as many as the work on it needs, and the teams
// are laid end to end over the grid. Nothing is read twice, so nothing is staged in shared memory.
#include "kernels/small/members.hpp"

#include <algorithm>
#include <bit>
#include <cmath>

#include "kernels/common/flat_grid.cuh"
#include "kernels/common/warp.cuh"
#include "ptx/grid.cuh"
#include "runtime/launch.cuh"

namespace hyla::kernels::small {
namespace {

constexpr int threads = 128;
using Grid = FlatGrid<threads>;

template <auto Kernel, typename... Arguments>
void launch(runtime::Queue& queue, Index all_threads, const Arguments&... arguments) {
  if (all_threads > 0) {
    runtime::Launch shape = Grid::of(all_threads);
    shape.early = true;
    runtime::launch<Kernel>(queue, shape, arguments...);
  }
}

/// A thread's member, and its rank among the `team` threads that share that.
struct Share {
  Index member;
  Index rank;
};

/// Returns once it is safe to read.
__device__ Share begin(Index team) {
  const Index thread = Grid::thread();
  ptx::wait_for_earlier_kernels();
  return {thread / team, thread % team};
}

template <typename T>
__global__ void swap_kernel(Matrix<T> a, Vector<const int> pivots, Direction direction) {
  const auto [member, col] = begin(a.cols);
  if (member >= a.count) {
    return;
  }
  const Vector<T> x = a.member(member).column(col);
#pragma unroll 1
  for (Index done = 0; done < pivots.size; ++done) {
    const Index row = direction == Direction::forwards ? done : pivots.size - 1 - done;
    if (const Index other = Index{pivots.member(member)[row]} - 1; 0 <= other && other < a.rows) {
      const T entry = x[row];
      x[row] = x[other];
      x[other] = entry;
    }
  }
}

/// Failures are rare, so a thread takes many entries, and most just read an info.
template <typename T>
HYLA_ANYWHERE Index failure_team(const Matrix<T>& a) {
  constexpr Index thread_entries = 256;
  return ceil_div(a.rows * a.cols, thread_entries);
}

/// Takes the entries from `from`, or else, if that is empty, `value`.
template <typename T>
__global__ void failed_kernel(const int* info, Matrix<const T> from, T value, Matrix<T> to) {
  const Index team = failure_team(to);
  const auto [member, rank] = begin(team);
  if (member >= to.count || info[member] == 0) {
    return;
  }
#pragma unroll 1
  for (Index i = rank; i < to.rows * to.cols; i += team) {
    const Index row = i % to.rows;
    const Index col = i / to.rows;
    to.member(member)(row, col) = from.empty() ? value : from.member(member)(row, col);
  }
}

template <typename T>
__global__ void log_det_kernel(Vector<const T> diagonals, int team, double* results) {
  const auto [member, rank] = begin(team);
  const bool exists = member < diagonals.count;
  double sum = 0;
#pragma unroll 1
  for (Index i = rank; exists && i < diagonals.size; i += team) {
    sum += std::log(static_cast<double>(real_part(diagonals.member(member)[i])));
  }
  sum = warp_sum(sum, team);
  if (exists && rank == 0) {
    results[member] = 2 * sum;
  }
}

}  // namespace

template <typename T>
void swap_rows(runtime::Queue& queue, Matrix<T> a, Vector<const int> pivots, Direction direction) {
  launch<swap_kernel<T>>(queue, a.cols * a.count, a, pivots, direction);
}

template <typename T>
void copy_failed(runtime::Queue& queue, const int* info, In<T> from, Matrix<T> to) {
  launch<failed_kernel<T>>(queue, failure_team(to) * to.count, info, from, T{0}, to);
}

template <typename T>
void fill_failed(runtime::Queue& queue, const int* info, T value, Matrix<T> a) {
  launch<failed_kernel<T>>(queue, failure_team(a) * a.count, info, Matrix<const T>{}, value, a);
}

template <typename T>
void log_det(runtime::Queue& queue, Vector<const T> diagonals, double* results) {
  const auto wanted = static_cast<unsigned>(std::clamp<Index>(diagonals.size / 2, 1, warp_size));
  const auto team = static_cast<int>(std::bit_floor(wanted));
  launch<log_det_kernel<T>>(queue, team * diagonals.count, diagonals, team, results);
}

#define HYLA_INSTANTIATE(T)                                                          \
  template void swap_rows(runtime::Queue&, Matrix<T>, Vector<const int>, Direction); \
  template void copy_failed(runtime::Queue&, const int*, In<T>, Matrix<T>);          \
  template void fill_failed(runtime::Queue&, const int*, T, Matrix<T>);              \
  template void log_det(runtime::Queue&, Vector<const T>, double*);
HYLA_FOR_EACH_PRECISION(HYLA_INSTANTIATE)

}  // namespace hyla::kernels::small
