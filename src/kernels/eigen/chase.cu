// Bulge chasing. A block takes a whole sweep, and follows two steps behind the sweep before it.
//
// A step works on `bandwidth` rows: on their diagonal block D, and on the block B to its left. A
// lane has one of the rows, and a warp a share of the columns of both blocks, in registers. The
// band itself stays in L2. Sweeps are taken in order, so a block waits only for one that is
// running.
#include "kernels/eigen/chase.hpp"

#include <algorithm>
#include <cstdint>

#include "kernels/common/arithmetic.cuh"
#include "kernels/common/flat_grid.cuh"
#include "kernels/common/householder.cuh"
#include "ptx/flags.cuh"
#include "ptx/shared.cuh"
#include "runtime/launch.cuh"

namespace hyla::kernels {
namespace {

constexpr int warps = 8;
constexpr int threads = warps * warp_size;
constexpr int share = bandwidth / warps;
static_assert(bandwidth == warp_size);

constexpr std::uint32_t all_steps = UINT32_MAX;

template <typename T>
struct Shared {
  T sums[2][warps][bandwidth];  // each warp's part of B v and of D v
  std::uint32_t sweep;
};

/// How many steps each sweep has finished, after the number of sweeps that have been taken.
struct Progress {
  std::uint32_t* counts;

  [[nodiscard]] __device__ std::uint32_t take_sweep() const { return atomicAdd(counts, 1U); }

  /// The last row of a step is the first of the next step of the sweep before.
  __device__ void await_turn(int sweep, std::uint32_t step) const {
    while (threadIdx.x == warp_size && sweep > 0 && ptx::load_acquire(counts + sweep) < step + 2) {
      ptx::keep_waiting();
    }
    __syncthreads();
  }

  __device__ void report(int sweep, std::uint32_t steps) const {
    __syncthreads();
    if (threadIdx.x == 0) {
      ptx::store_release(counts + 1 + sweep, steps);
    }
  }
};

template <typename T>
class Step {
 public:
  /// The rows start at `top`, and B has `width` columns.
  __device__ Step(Matrix<T> band, int top, int width)
      : corner_(&band(top, top)),
        height_(min(static_cast<int>(band.rows) - top, bandwidth)),
        width_(width) {
    lead_ = row() < height_ ? at(row(), -width_) : T{0};
#pragma unroll
    for (int c = 0; c < share; ++c) {
      const int j = col(c);
      b_[c] = row() < height_ && j < width_ ? at(row(), j - width_) : T{0};
      d_[c] = max(row(), j) < height_ ? at(max(row(), j), min(row(), j)) : T{0};
    }
  }

  /// B = Hᴴ B G and D = Hᴴ D H, for the G of the step before and the H that clears B's first
  /// column, which it returns.
  __device__ Reflector<T> run(const Reflector<T>& before, Shared<T>& shared) {
    T v[share];
    spread(before.v, v);
    const T y = before.tau * times(b_, v, shared.sums[0]);
#pragma unroll
    for (int c = 0; c < share; ++c) {
      subtract_product(b_[c], y, conj(v[c]));
      d_[c] = col(c) == row() ? T{real_part(d_[c])} : conjugate_if(col(c) > row(), d_[c]);
    }
    const Reflector<T> h = reflector_for(lead_ - y, 0);
    spread(h.v, v);
    const T w = partner_of(h, times(d_, v, shared.sums[1]));
#pragma unroll
    for (int c = 0; c < share; ++c) {
      subtract_product(b_[c], conj(h.tau) * h.v, warp_sum(conj(h.v) * b_[c]));
      subtract_product(d_[c], h.v, conj(shuffle(w, col(c))));
      subtract_product(d_[c], w, conj(v[c]));
    }
    if (col(0) == 0) {
      b_[0] = row() == 0 ? h.beta : 0;
    }
    return h;
  }

  __device__ void store() const {
#pragma unroll
    for (int c = 0; c < share; ++c) {
      if (row() < height_ && col(c) < width_) {
        at(row(), col(c) - width_) = b_[c];
      }
      if (row() < height_ && col(c) <= row()) {
        at(row(), col(c)) = d_[c];
      }
    }
  }

 private:
  __device__ static int row() {
    return lane_index();
  }
  __device__ static int col(int c) {
    return warp_index() * share + c;
  }

  /// Gives every lane the entries of a vector that go with its columns.
  __device__ static void spread(T entry, T (&entries)[share]) {
#pragma unroll
    for (int c = 0; c < share; ++c) {
      entries[c] = shuffle(entry, col(c));
    }
  }

  /// This lane's row of a whole block times a vector.
  __device__ static T times(const T (&block)[share], const T (&v)[share],
                            T (&sums)[warps][bandwidth]) {
    T sum = 0;
#pragma unroll
    for (int c = 0; c < share; ++c) {
      add_product(sum, block[c], v[c]);
    }
    sums[warp_index()][row()] = sum;
    __syncthreads();
    T halves[2] = {};
#pragma unroll
    for (int w = 0; w < warps; ++w) {
      halves[w % 2] += sums[w][row()];
    }
    return halves[0] + halves[1];
  }

  [[nodiscard]] __device__ T& at(int i, int j) const {
    return corner_[i + j * (band_depth - 1)];
  }

  T* corner_;
  int height_;
  int width_;
  T lead_;  // B's first column, from which every warp makes the reflector for itself
  T b_[share];
  T d_[share];
};

template <typename T>
__global__ void __launch_bounds__(threads)
    chase_kernel(Matrix<T> band, Tridiagonal<Real<T>> t, Matrix<T> reflectors, Progress progress) {
  auto& shared = *ptx::shared_memory<Shared<T>>();
  const int order = static_cast<int>(t.order);
  const int thread = static_cast<int>(threadIdx.x);
  for (;;) {
    if (thread == 0) {
      shared.sweep = progress.take_sweep();
    }
    __syncthreads();
    const int sweep = static_cast<int>(shared.sweep);
    if (sweep >= order - 1) {
      return;
    }
    Reflector<T> h{};
    for (int k = 0, top = sweep + 1; top < order; ++k, top += bandwidth) {
      progress.await_turn(sweep, k);
      Step<T> step(band, top, k == 0 ? 1 : bandwidth);
      h = step.run(h, shared);
      step.store();
      progress.report(sweep, top + bandwidth < order ? k + 1 : all_steps);
      if (thread < bandwidth && top + thread < order && !reflectors.empty()) {
        reflectors_of(sweep, reflectors)[k * bandwidth + thread] = thread == 0 ? h.tau : h.v;
      }
    }
  }
}

template <typename T>
__global__ void read_off_kernel(Matrix<T> band, Tridiagonal<Real<T>> t) {
  if (const Index i = FlatGrid<threads>::thread(); i < t.order) {
    t.d[i] = real_part(band(i, i));
    t.e[i] = i + 1 < t.order ? real_part(band(i + 1, i)) : 0;
  }
}

}  // namespace

template <typename T>
void chase_bulges(runtime::Queue& queue, Matrix<T> band, Tridiagonal<Real<T>> t,
                  Matrix<T> reflectors) {
  const std::size_t bytes = (t.order + 1) * sizeof(std::uint32_t);
  const runtime::Scratch counts(queue, bytes);
  runtime::zero(queue.stream(), counts.as<void>(), bytes);
  const Index at_once = std::min<Index>(
      t.order / (2 * bandwidth) + 2,
      runtime::resident_blocks<chase_kernel<T>>(queue.device, threads, sizeof(Shared<T>)));
  runtime::launch<chase_kernel<T>>(
      queue,
      {.grid = static_cast<unsigned>(at_once), .block = threads, .shared_bytes = sizeof(Shared<T>)},
      band, t, reflectors, Progress{counts.as<std::uint32_t>()});
  runtime::launch<read_off_kernel<T>>(queue, FlatGrid<threads>::of(t.order), band, t);
}

// NOLINTBEGIN(bugprone-macro-parentheses): T is a type
#define HYLA_INSTANTIATE(T) \
  template void chase_bulges(runtime::Queue&, Matrix<T>, Tridiagonal<Real<T>>, Matrix<T>);
// NOLINTEND(bugprone-macro-parentheses)
HYLA_FOR_EACH_PRECISION(HYLA_INSTANTIATE)

}  // namespace hyla::kernels
