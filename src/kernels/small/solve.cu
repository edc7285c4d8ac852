// Small triangular solves. A block stages a run of triangles and their right-hand sides, and a
// thread substitutes through one right-hand side, four unknowns at a time so that each known one
// it reads serves four sums. Back substitution is the same walk over views turned upside down.
#include "kernels/small/small.hpp"

#include "kernels/small/stage.cuh"

namespace hyla::kernels::small {
namespace {

constexpr int most_threads = 256;
constexpr int solve_threads = 128;
constexpr int solve_run_bytes = 24 << 10;
constexpr int group = 4;

template <typename T>
struct System {
  Stage<const T> a;
  Stage<T> b;
  Uplo uplo;
  Divide by;
  T alpha;
  int order;
  Divisor sides;
};

/// x = alpha L⁻¹ x, for the first column of `x`.
template <typename T>
__device__ void substitute(int order, bool unit, T alpha, Staged<T> l, Staged<T> x) {
  for (int first = 0; first < order; first += group) {
    // Past the edge the last row is repeated, and the result dropped.
    const T* l_rows[group];
    T rest[group];
#pragma unroll
    for (int i = 0; i < group; ++i) {
      const int row = std::min(first + i, order - 1);
      l_rows[i] = &l(row, 0);
      rest[i] = alpha * x(row, 0);
    }
#pragma unroll 1
    for (int known = 0; known < first; known += group) {
#pragma unroll
      for (int k = known; k < known + group; ++k) {
#pragma unroll
        for (int i = 0; i < group; ++i) {
          rest[i] -= l_rows[i][k * l.col_step] * x(k, 0);
        }
      }
    }
#pragma unroll
    for (int j = 0; j < group; ++j) {
      if (first + j < order) {
        const int column = (first + j) * l.col_step;
        const T solved = unit ? rest[j] : rest[j] / l_rows[j][column];
#pragma unroll
        for (int i = j + 1; i < group; ++i) {
          rest[i] -= l_rows[i][column] * solved;
        }
        x(first + j, 0) = solved;
      }
    }
  }
}

template <typename T>
__global__ void __launch_bounds__(most_threads) solve_kernel(System<T> s, Runs runs) {
  const Run run = runs.begin();
  s.a.start_load(run);
  s.b.start_load(run);
  finish_loads();

  const auto [member, side] = s.sides.divide(static_cast<int>(threadIdx.x));
  if (member < run.members) {
    const Staged<T> a = s.a.staged(run).member(member);
    Staged<T> x = s.b.staged(run).member(member);
    x.data = &x(0, side);
#pragma unroll 1
    for (int pass = 0; pass < (s.by == Divide::product ? 2 : 1); ++pass) {
      const Staged<T> triangle = pass == 0 ? a : a.t();
      const bool forward = (s.uplo == Uplo::lower) == (pass == 0);
      substitute(s.order, s.by == Divide::unit_triangle, pass == 0 ? s.alpha : T{1},
                 forward ? triangle : triangle.upside_down(s.order).t().upside_down(s.order).t(),
                 forward ? x : x.upside_down(s.order));
    }
  }
  __syncthreads();
  s.b.store(run);
}

template <typename T>
void launch_solve(runtime::Queue& queue, Uplo uplo, Divide by, T alpha, In<T> a, Matrix<T> b) {
  System<T> system{.a = Stage<const T>::odd(a, fill_of(uplo)),
                   .b = Stage<T>::odd(b),
                   .uplo = uplo,
                   .by = by,
                   .alpha = alpha,
                   .order = static_cast<int>(b.rows),
                   .sides = Divisor(b.cols)};
  const int member_bytes = system.a.bytes_per_member() + system.b.bytes_per_member();
  const Runs runs = Runs::of(
      queue.device, b.count,
      std::min<Index>(solve_run_bytes / std::max(member_bytes, 1), solve_threads / b.cols));
  const int entries = system.b.place(system.a.place(0, runs), runs);
  runtime::launch<solve_kernel<T>>(queue, runs.launch<T>(solve_threads, entries), system, runs);
}

}  // namespace

template <typename T>
void solve(runtime::Queue& queue, Uplo uplo, Divide by, T alpha, In<T> a, Matrix<T> b) {
  for (Index first = 0; first < b.cols; first += sides_per_launch) {
    const Index sides = std::min(b.cols - first, sides_per_launch);
    launch_solve(queue, uplo, by, alpha, a, b.col_range(first, sides));
  }
}

template void solve(runtime::Queue&, Uplo, Divide, float, In<float>, Matrix<float>);
template void solve(runtime::Queue&, Uplo, Divide, double, In<double>, Matrix<double>);

}  // namespace hyla::kernels::small
