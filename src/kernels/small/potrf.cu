// Small Cholesky factorizations, left-looking, in panels of four columns.
//
// A block stages a run of triangles, column-major and padded to whole panels, and a team of
// threads shares the rows of each. Neighbouring threads belong to different teams, so that as the
// panels get shorter whole warps fall idle instead of lanes. Every thread factors the panel's
// diagonal block for itself in registers, which is quicker than waiting for one that does.
#include "kernels/small/small.hpp"

#include <bit>
#include <cmath>

#include "kernels/common/arithmetic.cuh"
#include "kernels/small/stage.cuh"

namespace hyla::kernels::small {
namespace {

constexpr int threads = 128;
constexpr int panel = 4;

/// Refines one estimate of 1/√x into both √x and its inverse, each as good as a rounded one, at a
/// third of the cost of a square root and a division.
template <typename T>
__device__ void take_root(T x, T& root, T& inverse) {
  const T estimate = rsqrt(x);
  const T rough = x * estimate;
  const T refined = std::fma(std::fma(-rough, rough, x), estimate / 2, rough);
  const bool infinite = estimate == 0;
  root = infinite ? x : refined;
  inverse = infinite ? T{0} : std::fma(std::fma(-refined, estimate, T{1}), estimate, estimate);
}

/// The factor of a panel's diagonal block.
template <typename T>
struct Corner {
  T l[panel][panel];
  Real<T> inverse[panel];  // of the diagonal

  /// Factors the block at `a`, of which `width` columns exist. Returns the 1-based position of
  /// the first pivot that is not positive, or 0.
  __device__ int factor(const T* a, int ld, int width) {
    int failed = 0;
#pragma unroll
    for (int i = 0; i < panel; ++i) {
#pragma unroll
      for (int j = 0; j <= i; ++j) {
        l[i][j] = a[i + j * ld];
      }
      solve(l[i], i);
      T rest = l[i][i];
#pragma unroll
      for (int k = 0; k < i; ++k) {
        subtract_product(rest, l[i][k], conj(l[i][k]));
      }
      const Real<T> pivot = i < width ? real_part(rest) : 1;
      failed = failed == 0 && !(pivot > 0) ? i + 1 : failed;
      Real<T> root = 0;
      take_root(pivot, root, inverse[i]);
      l[i][i] = root;
    }
    return failed;
  }

  /// row = row L⁻ᴴ, over the first `width` entries.
  __device__ void solve(T (&row)[panel], int width = panel) const {
#pragma unroll
    for (int j = 0; j < width; ++j) {
#pragma unroll
      for (int k = 0; k < j; ++k) {
        subtract_product(row[j], row[k], conj(l[j][k]));
      }
      row[j] *= inverse[j];
    }
  }

  __device__ void write(T* a, int ld) const {
#pragma unroll
    for (int i = 0; i < panel; ++i) {
#pragma unroll
      for (int j = 0; j <= i; ++j) {
        a[i + j * ld] = l[i][j];
      }
    }
  }
};

/// Calls change(entries) on one row of a panel, held in registers.
template <typename T, typename Change>
__device__ void change_row(T* row, int ld, Change change) {
  T entries[panel];
#pragma unroll
  for (int j = 0; j < panel; ++j) {
    entries[j] = row[j * ld];
  }
  change(entries);
#pragma unroll
  for (int j = 0; j < panel; ++j) {
    row[j * ld] = entries[j];
  }
}

/// Takes the columns before `first` out of `row`'s entries in the panel that starts there.
template <typename T>
__device__ void update_row(T* a, int ld, int row, int first) {
  change_row(a + row + first * ld, ld, [&](T(&entries)[panel]) {
#pragma unroll 1
    for (int done = 0; done < first; done += panel) {
#pragma unroll
      for (int k = 0; k < panel; ++k) {
        const T* const column = a + (done + k) * ld;
#pragma unroll
        for (int j = 0; j < panel; ++j) {
          subtract_product(entries[j], column[row], conj(column[first + j]));
        }
      }
    }
  });
}

template <typename T>
struct Factorization {
  Stage<T> a;
  int order;
  int ld;
  Divisor teams;
  int team_size;
  int* info;
  int offset;
};

template <typename T>
__global__ void __launch_bounds__(threads) potrf_kernel(Factorization<T> f, Runs runs) {
  const MemberRun run = runs.begin();
  f.a.start_load(run);
  const auto [rank, member] = f.teams.divide(static_cast<int>(threadIdx.x));
  T* const a = f.a.staged(run).member(member).data;
  const int rows = member < run.members && rank < f.team_size ? f.order : 0;
  const bool leader = rank == 0 && rows > 0;
  finish_loads();

  int info = 0;
  for (int first = 0; first < f.order; first += panel) {
    if (first > 0) {
#pragma unroll 1
      for (int row = first + rank; row < rows; row += f.team_size) {
        update_row(a, f.ld, row, first);
      }
      __syncthreads();
    }

    T* const diagonal = a + first + first * f.ld;
    Corner<T> corner;
    if (leader || first + panel + rank < rows) {
      const int failed = corner.factor(diagonal, f.ld, f.order - first);
      info = info == 0 && failed != 0 ? f.offset + first + failed : info;
#pragma unroll 1
      for (int row = first + panel + rank; row < rows; row += f.team_size) {
        change_row(a + row + first * f.ld, f.ld,
                   [&](T(&entries)[panel]) { corner.solve(entries); });
      }
    }
    __syncthreads();
    // Nothing reads the diagonal block again before the store.
    if (leader) {
      corner.write(diagonal, f.ld);
    }
  }
  __syncthreads();
  f.a.store(run);
  if (leader && (f.offset == 0 || (info != 0 && f.info[run.first + member] == 0))) {
    f.info[run.first + member] = info;
  }
}

}  // namespace

template <typename T>
void potrf(runtime::Queue& queue, Matrix<T> a, int* info, int offset) {
  const int order = static_cast<int>(a.rows);
  const int ld = round_up(order, panel) + 1;
  const int size = ld * round_up(order, panel);
  const int run_bytes = (order <= 16 ? 20 : 40) << 10;
  const unsigned fitting = Runs::fitting(queue.device, run_bytes, size * sizeof(T));
  const Runs runs =
      Runs::of(queue.device, a.count, std::min<int>(std::bit_floor(fitting), threads));
  const int team_size = std::min(threads / runs.members, order);

  // With an odd multiple of this as stride, each member's rows in a warp have banks of their own.
  const int share = runs.members > 1 ? ceil_div(int{bank_bytes / sizeof(T)}, runs.members) : 1;
  const int stride = (ceil_div(size, share) | 1) * share;
  Factorization<T> f{.a = Stage<T>::by_columns(a, Fill::lower, ld, stride),
                     .order = order,
                     .ld = ld,
                     .teams = Divisor(runs.members),
                     .team_size = team_size,
                     .info = info,
                     .offset = offset};
  const int entries = f.a.place(0, runs);
  runtime::launch<potrf_kernel<T>>(queue, runs.launch<T>(runs.members * team_size, entries), f,
                                   runs);
}

#define HYLA_INSTANTIATE(T) template void potrf(runtime::Queue&, Matrix<T>, int*, int);
HYLA_FOR_EACH_PRECISION(HYLA_INSTANTIATE)

}  // namespace hyla::kernels::small
