// Small triangular solves. A block stages a run of triangles and their right-hand sides, and
// inverts the diagonals. A team of neighbouring lanes then substitutes through one right-hand side,
// four unknowns at a time, so that each known one it reads serves four sums. A team is one lane
// unless right-hand sides are few. Back substitution is the same walk over views turned upside
// down.
#include "kernels/small/small.hpp"

#include <bit>

#include "kernels/common/arithmetic.cuh"
#include "kernels/common/substitution.cuh"
#include "kernels/small/stage.cuh"

namespace hyla::kernels::small {
namespace {

constexpr int threads = 128;
constexpr int run_entries = 6 << 10;
constexpr int group = 4;

template <typename T>
struct System {
  Stage<const T> a;
  Stage<T> b;
  Uplo uplo;
  Divide by;
  bool conjugated;
  T alpha;
  Divisor order;
  Divisor sides;
  Divisor team_size;
};

struct Team {
  int size;
  int rank;
  unsigned lanes;  // of all the warp's teams that have work

  template <typename T>
  __device__ void add_up(T (&values)[group]) const {
#pragma unroll 1
    for (int distance = size / 2; distance > 0; distance /= 2) {
#pragma unroll
      for (T& value : values) {
        value += shuffle_xor(value, distance, lanes);
      }
    }
  }
};

/// Whether a pivot's place holds its reciprocal. The reciprocal of a real pivot has one in turn,
/// and so the test can be made again on what is there; that does not hold of complex numbers.
template <typename T>
__device__ bool is_inverted(T pivot) {
  return !ComplexNumber<T> && has_reciprocal(pivot);
}

/// x = alpha L⁻¹ x, for the first column of `x`.
template <typename T>
__device__ void substitute(const Team& team, int order, T alpha, Staged<T> l, bool conjugated,
                           Staged<T> x) {
#pragma unroll 1
  for (int first = 0; first < order; first += group) {
    // Past the edge the last row is repeated, and the result dropped.
    const T* l_rows[group];
    T rest[group];
#pragma unroll
    for (int i = 0; i < group; ++i) {
      const int row = std::min(first + i, order - 1);
      l_rows[i] = &l(row, 0);
      rest[i] = team.rank == 0 ? scale_by(alpha, x(row, 0)) : T{0};
    }
#pragma unroll 1
    for (int known = team.rank * group; known < first; known += team.size * group) {
#pragma unroll
      for (int k = 0; k < group; ++k) {
#pragma unroll
        for (int i = 0; i < group; ++i) {
          subtract_product(rest[i], conjugate_if(conjugated, l_rows[i][(known + k) * l.col_step]),
                           x(known + k, 0));
        }
      }
    }
    team.add_up(rest);
#pragma unroll
    for (int j = 0; j < group; ++j) {
      const int column = std::min(first + j, order - 1) * l.col_step;
      if (const T pivot = conj_if(conjugated, l_rows[j][column]); is_inverted(pivot)) {
        rest[j] *= pivot;
      } else {
        rest[j] /= pivot;
      }
#pragma unroll
      for (int i = j + 1; i < group; ++i) {
        subtract_product(rest[i], conjugate_if(conjugated, l_rows[i][column]), rest[j]);
      }
    }
#pragma unroll
    for (int i = 0; i < group; ++i) {
      if (team.rank == 0 && first + i < order) {
        x(first + i, 0) = rest[i];
      }
    }
    __syncwarp(team.lanes);
  }
}

template <typename T>
__global__ void __launch_bounds__(threads) solve_kernel(System<T> s, Runs runs) {
  const MemberRun run = runs.begin();
  s.a.start_load(run);
  s.b.start_load(run);
  const Staged<T> triangles = s.a.staged(run);
  const int order = s.order.value();
  finish_loads();

  const int pivots = s.a.staged_members(run) * order;
#pragma unroll 1
  for (int i = static_cast<int>(threadIdx.x); i < pivots; i += static_cast<int>(blockDim.x)) {
    const auto [member, row] = s.order.divide(i);
    T& pivot = triangles.member(member)(row, row);
    pivot = s.by == Divide::unit_triangle ? T{1} : is_inverted(pivot) ? 1 / pivot : pivot;
  }
  __syncthreads();

  const auto [team_index, rank] = s.team_size.divide(static_cast<int>(threadIdx.x));
  const auto [member, side] = s.sides.divide(team_index);
  const Team team{s.team_size.value(), rank, __ballot_sync(~0U, member < run.members)};
  if (member < run.members) {
    const Staged<T> a = triangles.member(member);
    Staged<T> x = s.b.staged(run).member(member);
    x.data = &x(0, side);
#pragma unroll 1
    for (int pass = 0; pass < (s.by == Divide::product ? 2 : 1); ++pass) {
      const Staged<T> triangle = pass == 0 ? a : a.t();
      const bool forward = (s.uplo == Uplo::lower) == (pass == 0);
      substitute(team, order, pass == 0 ? s.alpha : T{1},
                 forward ? triangle : triangle.upside_down(order).t().upside_down(order).t(),
                 s.conjugated != (pass == 1), forward ? x : x.upside_down(order));
    }
  }
  __syncthreads();
  s.b.store(run);
}

template <typename T>
void launch_solve(runtime::Queue& queue, Uplo uplo, Divide by, T alpha, In<T> a, Matrix<T> b) {
  // Neighbouring teams read along a row of B, where long columns need an odd step between them.
  const bool long_columns = b.row_step == 1 && b.cols > 1 && b.rows > 2 * group;
  const unsigned helpers = std::max<Index>(1, b.rows / (2 * group * b.cols));
  System<T> system{.a = Stage<const T>::odd(a, fill_of(uplo)),
                   .b = long_columns ? Stage<T>::odd(b) : Stage<T>::mirror(b),
                   .uplo = uplo,
                   .by = by,
                   .conjugated = a.conjugated,
                   .alpha = alpha,
                   .order = Divisor(b.rows),
                   .sides = Divisor(b.cols),
                   .team_size = Divisor(std::bit_floor(helpers))};
  const int member_bytes = system.a.bytes_per_member() + system.b.bytes_per_member();
  const int member_threads = system.sides.value() * system.team_size.value();
  const Runs runs =
      Runs::of(queue.device, b.count,
               std::min(Runs::fitting(queue.device, run_entries * sizeof(T), member_bytes),
                        threads / member_threads));
  const int entries = system.b.place(system.a.place(0, runs), runs);
  runtime::launch<solve_kernel<T>>(queue, runs.launch<T>(threads, entries), system, runs);
}

}  // namespace

template <typename T>
void solve(runtime::Queue& queue, Uplo uplo, Divide by, T alpha, In<T> a, Matrix<T> b) {
  for (Index first = 0; first < b.cols; first += sides_per_launch) {
    const Index sides = std::min(b.cols - first, sides_per_launch);
    launch_solve(queue, uplo, by, alpha, a, b.col_range(first, sides));
  }
}

#define HYLA_INSTANTIATE(T) template void solve(runtime::Queue&, Uplo, Divide, T, In<T>, Matrix<T>);
HYLA_FOR_EACH_PRECISION(HYLA_INSTANTIATE)

}  // namespace hyla::kernels::small
