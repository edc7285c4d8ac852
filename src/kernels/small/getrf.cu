// Small LU factorizations, by one of two kernels that are chosen by the shape alone.
//
// The smallest members are factored whole in the registers of a team, several to a warp. A larger
// one has a block to itself, and stays in shared memory, column-major with an odd step. There the
// first warp factors a panel in its registers; a thread to each other column makes the panel's
// exchanges and solves for U; and then, a row to a lane, the warps share the columns of the update.
#include "kernels/small/small.hpp"

#include "kernels/small/team_rows.cuh"

namespace hyla::kernels::small {
namespace {

constexpr int most_block_threads = 256;
constexpr int most_lane_rows = 4;
constexpr int cols_in_flight = 4;

template <typename T>
constexpr int panel = sizeof(T) <= 8 ? 8 : 4;

template <typename T>
struct Factorization {
  Stage<T> a;
  int rows;
  int cols;
  int steps;
  int* pivots;
  int* info;
  int pivots_offset = 0;

  /// Those of the whole run, counted from 0.
  [[nodiscard]] __device__ int* staged_pivots() const {
    return reinterpret_cast<int*>(ptx::shared_memory<T>() + pivots_offset);
  }

  __device__ void store(const MemberRun& run) const {
    __syncthreads();
    a.store(run);
#pragma unroll 1
    for (int i = static_cast<int>(threadIdx.x); i < run.members * steps;
         i += static_cast<int>(blockDim.x)) {
      pivots[run.first * steps + i] = staged_pivots()[i] + 1;
    }
  }
};

template <typename T, typename Team>
__global__ void __launch_bounds__(team_threads<Team>) team_kernel(Factorization<T> f, Runs runs) {
  const MemberRun run = runs.begin();
  f.a.start_load(run);
  const int member = static_cast<int>(threadIdx.x / Team::lanes);
  const bool exists = member < run.members;
  finish_loads();
  Team team(f.a.staged(run).member(exists ? member : 0), exists ? f.rows : 0, f.cols,
            Team::width - f.cols);
  __syncthreads();
  const int info = team.factor(f.a.staged(run).member(member), f.cols, f.steps,
                               f.staged_pivots() + member * f.steps);
  if (exists && Team::rank() == 0) {
    f.info[run.first + member] = info;
  }
  f.store(run);
}

/// Makes a panel's exchanges in one column, and divides the column's top by the panel's unit
/// triangle, if it is given one. `column` starts at the panel's first row.
template <typename T>
__device__ void exchange_and_solve(T* column, const int* pivots, int width, const T* triangle,
                                   int ld) {
  T u[panel<T>];
#pragma unroll
  for (int j = 0; j < panel<T>; ++j) {
    if (j < width) {
      T& other = column[pivots[j]];
      u[j] = load_whole(&other);
      other = load_whole(column + j);
    }
  }
#pragma unroll
  for (int j = 0; j < panel<T>; ++j) {
    if (j < width && triangle != nullptr) {
#pragma unroll
      for (int k = 0; k < j; ++k) {
        subtract_product(u[j], load_whole(triangle + j + k * ld), u[k]);
      }
    }
  }
#pragma unroll
  for (int j = 0; j < panel<T>; ++j) {
    if (j < width) {
      column[j] = u[j];
    }
  }
}

/// A₂₂ −= L₂₁ U₁₂, where `a` starts with a whole panel. The last columns run on into padding.
template <typename T>
__device__ void update(T* a, int ld, int rows, int cols) {
  const int first_col = panel<T> + static_cast<int>(threadIdx.x / warp_size) * cols_in_flight;
  const int col_step = static_cast<int>(blockDim.x / warp_size) * cols_in_flight;
#pragma unroll 1
  for (int row = panel<T> + static_cast<int>(threadIdx.x % warp_size);
       row < rows && first_col < cols; row += warp_size) {
    T l[panel<T>];
#pragma unroll
    for (int k = 0; k < panel<T>; ++k) {
      l[k] = load_whole(a + row + k * ld);
    }
#pragma unroll 1
    for (int col = first_col; col < cols; col += col_step) {
      T rest[cols_in_flight];
#pragma unroll
      for (int j = 0; j < cols_in_flight; ++j) {
        const T* const column = a + (col + j) * ld;
        rest[j] = load_whole(column + row);
#pragma unroll
        for (int k = 0; k < panel<T>; ++k) {
          subtract_product(rest[j], l[k], load_whole(column + k));
        }
      }
#pragma unroll
      for (int j = 0; j < cols_in_flight; ++j) {
        a[row + (col + j) * ld] = rest[j];
      }
    }
  }
}

template <typename T, int LaneRows>
__global__ void __launch_bounds__(most_block_threads, LaneRows == 1 ? 3 : 2)
    block_kernel(Factorization<T> f, Runs runs) {
  const MemberRun run = runs.begin();
  f.a.start_load(run);
  const int thread = static_cast<int>(threadIdx.x);
  const bool first_warp = uniform(thread < warp_size ? 1 : 0) != 0;
  const int ld = f.rows | 1;
  T* const a = f.a.staged(run).data;
  finish_loads();

  int info = 0;
#pragma unroll 1
  for (int first = 0; first < f.steps; first += panel<T>) {
    const Staged<T> corner{a + first + first * ld, 1, ld, 0};
    const int rows = f.rows - first;
    const int width = min(panel<T>, f.steps - first);
    int* const pivots = f.staged_pivots() + first;
    if (first_warp) {
      TeamRows<T, warp_size, LaneRows, panel<T>> team(corner, rows, width, panel<T> - width);
      __syncwarp();
      const int zero = team.factor(corner, width, width, pivots);
      info = info == 0 && zero != 0 ? first + zero : info;
    }
    __syncthreads();
#pragma unroll 1
    for (int other = thread; other < f.cols - width; other += static_cast<int>(blockDim.x)) {
      const bool right = other >= first;
      exchange_and_solve(a + first + (right ? other + width : other) * ld, pivots, width,
                         right ? corner.data : nullptr, ld);
    }
    __syncthreads();
    if (thread < width) {
      pivots[thread] += first;
    }
    update(corner.data, ld, rows, f.cols - first);
    __syncthreads();
  }
  if (thread == 0) {
    f.info[run.first] = info;
  }
  f.store(run);
}

template <auto Kernel, typename T>
void launch(runtime::Queue& queue, Stage<T> stage, Matrix<T> a, int* pivots, int* info,
            const Runs& runs, int threads) {
  const auto rows = static_cast<int>(a.rows);
  const auto cols = static_cast<int>(a.cols);
  Factorization<T> f{stage, rows, cols, std::min(rows, cols), pivots, info};
  f.pivots_offset = f.a.place(0, runs);
  const int entries = f.pivots_offset + entries_for_ints<T>(runs.members * f.steps);
  runtime::launch<Kernel>(queue, runs.launch<T>(threads, entries), f, runs);
}

template <typename T, int Order>
void launch_teams(runtime::Queue& queue, Matrix<T> a, int* pivots, int* info) {
  using Team = TeamFor<T, Order>;
  const Runs runs = Runs::of(queue.device, a.count, team_threads<Team> / Team::lanes);
  launch<team_kernel<T, Team>>(queue, Stage<T>::mirror(a), a, pivots, info, runs,
                               runs.members * Team::lanes);
}

/// The entries that a member takes in the block kernel.
Index padded_size(Index rows, Index cols) {
  return (rows | 1) * round_up(cols, cols_in_flight);
}

template <typename T, int LaneRows>
void launch_blocks(runtime::Queue& queue, Matrix<T> a, int* pivots, int* info) {
  const auto size = static_cast<int>(padded_size(a.rows, a.cols));
  const auto stage = Stage<T>::by_columns(a, Fill::full, static_cast<int>(a.rows | 1), size);
  constexpr int warp_entries = 1536;
  const int threads = std::min(ceil_div(size, warp_entries) * warp_size, most_block_threads);
  launch<block_kernel<T, LaneRows>>(queue, stage, a, pivots, info, Runs{a.count, 1}, threads);
}

template <typename T>
auto launcher_for(Matrix<T> a) {
  const Index side = std::max(a.rows, a.cols);
  // Real teams come in more sizes, since they have fewer bytes to hide their instructions behind.
  constexpr int past_4 = ComplexNumber<T> ? 8 : 6;
  constexpr int past_8 = ComplexNumber<T> ? 16 : 12;
  return side <= 4             ? launch_teams<T, 4>
         : side <= past_4      ? launch_teams<T, past_4>
         : side <= 8           ? launch_teams<T, 8>
         : side <= past_8      ? launch_teams<T, past_8>
         : side <= 16          ? launch_teams<T, 16>
         : a.rows <= warp_size ? launch_blocks<T, 1>
                               : launch_blocks<T, most_lane_rows>;
}

}  // namespace

template <typename T>
bool fits_getrf(const runtime::Device& device, Matrix<T> a) {
  constexpr Index most_cols = 1024;
  constexpr Index pivots_and_skew = 1024;
  return a.rows <= most_lane_rows * warp_size && a.cols <= most_cols &&
         padded_size(a.rows, a.cols) * sizeof(T) + pivots_and_skew <= device.shared_per_block;
}

template <typename T>
void getrf(runtime::Queue& queue, Matrix<T> a, int* pivots, int* info) {
  launcher_for(a)(queue, a, pivots, info);
}

#define HYLA_INSTANTIATE(T)                                    \
  template bool fits_getrf(const runtime::Device&, Matrix<T>); \
  template void getrf(runtime::Queue&, Matrix<T>, int*, int*);
HYLA_FOR_EACH_PRECISION(HYLA_INSTANTIATE)

}  // namespace hyla::kernels::small
