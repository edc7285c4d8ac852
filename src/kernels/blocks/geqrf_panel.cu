// Householder QR of a few columns, in as few passes over them as is safe.
//
// A pass takes the Gram matrix of all that lies below the top square. From that, every block works
// out the same reflectors by itself, for as long as the columns stay far from dependent. The next
// pass applies them, and takes a new Gram matrix if any columns are left. Well-conditioned columns
// thus need one exchange among the blocks for all of them, and the worst need one each.
#include "kernels/blocks/geqrf_panel.hpp"

#include <algorithm>

#include "kernels/blocks/geqrf_steps.cuh"
#include "ptx/flags.cuh"
#include "ptx/grid.cuh"
#include "ptx/shared.cuh"
#include "runtime/launch.cuh"

namespace hyla::kernels {
namespace {

using qr::Steps;
using qr::threads;

/// No launch makes more passes: for each column, one and two changes of scale.
constexpr std::uint32_t most_rounds = 128;
constexpr std::size_t flag_bytes = threads * sizeof(std::uint32_t);

template <typename T>
struct Shared {
  static constexpr int width = GeqrfPanel<T>::width;

  typename Steps<T>::Shared steps;
  Double<T> gram[width][width + 1];  // by columns
};

/// Sums the blocks' Gram matrices, in order. Odd and even rounds have places of their own.
template <typename T>
struct GridSum {
  using Share = Run<Double<T>, Steps<T>::rows>;

  std::uint32_t* flags;
  Share* shares;
  std::uint32_t round;

  __device__ __forceinline__ Share of(const Share& ours) {
    if (gridDim.x == 1) {
      return ours;
    }
    ++round;
    Share* const posted = shares + round % 2 * gridDim.x * threads + threadIdx.x;
    posted[blockIdx.x * threads] = ours;
    __syncthreads();
    if (threadIdx.x == 0) {
      ptx::store_release(flags + blockIdx.x, round);
    }
    while (threadIdx.x < gridDim.x && ptx::load_acquire(flags + threadIdx.x) < round) {
      ptx::keep_waiting();
    }
    __syncthreads();
    Share total{};
#pragma unroll 8
    for (unsigned block = 0; block < gridDim.x; ++block) {
      const Share theirs = posted[block * threads];
#pragma unroll
      for (int r = 0; r < Steps<T>::rows; ++r) {
        total.values[r] += theirs.values[r];
      }
    }
    return total;
  }
};

/// Moves all of `from` to `to`, and leaves zeros.
template <typename T>
__device__ void move_out(Matrix<T> from, Matrix<T> to) {
  const int rows = static_cast<int>(from.rows);
#pragma unroll 1
  for (int i = blockIdx.x * threads + threadIdx.x; i < rows * from.cols; i += gridDim.x * threads) {
    to(i % rows, i / rows) = from(i % rows, i / rows);
    from(i % rows, i / rows) = 0;
  }
}

template <typename T>
__global__ void __launch_bounds__(threads, 1)
    panel_kernel(Matrix<T> a, Index top, Vector<T> tau, Matrix<T> r, GridSum<T> sum) {
  auto& shared = *ptx::shared_memory<Shared<T>>();
  const Matrix<T> square = a.row_range(top, a.cols);
  ptx::wait_for_earlier_kernels();
  move_out(a.row_range(0, top), r);
  Steps<T> steps(shared.steps, square);
#pragma unroll 1
  for (qr::Progress at;;) {
    qr::Pass<T> pass(a.from(top + a.cols, 0), shared.steps.owed, at);
    pass.run();
    if (at.done == a.cols) {
      break;
    }
    pass.gather(shared.gram);
    typename GridSum<T>::Share ours;
#pragma unroll
    for (int i = 0; i < Steps<T>::rows; ++i) {
      ours.values[i] = shared.gram[Steps<T>::col()][Steps<T>::row(i)];
    }
    at = {.stored = at.done, .done = steps.run(sum.of(ours).values, at.done)};
  }
  if (blockIdx.x == 0) {
    steps.write(square, r.from(top, 0), tau);
  }
}

template <typename T>
std::size_t workspace_bytes(const runtime::Device& device) {
  return flag_bytes + sizeof(typename GridSum<T>::Share[2][threads]) * device.multiprocessors;
}

}  // namespace

template <typename T>
GeqrfPanel<T>::GeqrfPanel(runtime::Queue& queue)
    : queue_(queue), workspace_(queue, workspace_bytes<T>(queue.device)) {}

template <typename T>
int GeqrfPanel<T>::blocks(const runtime::Device& device, Index rows) {
  // Each block more makes the sum of the Gram matrices longer, so only great heights get many.
  constexpr Index few = 32;
  constexpr Index rows_for_few = qr::warps * qr::stretch;
  constexpr Index rows_for_many = 2048;
  const Index wanted = std::max(std::min(ceil_div(rows, rows_for_few), few), rows / rows_for_many);
  return static_cast<int>(std::min<Index>({wanted, device.multiprocessors, threads}));
}

template <typename T>
void GeqrfPanel<T>::factor(Matrix<T> a, Index top, Vector<T> tau, Matrix<T> r) {
  const int grid = blocks(queue_.device, a.rows - top);
  if (grid > 1 && rounds_ == 0) {
    runtime::zero(queue_.stream(), workspace_.as<void>(), flag_bytes);
  }
  const runtime::Launch shape{.grid = static_cast<unsigned>(grid),
                              .block = threads,
                              .shared_bytes = sizeof(Shared<T>),
                              .early = true,
                              .together = grid > 1};
  const GridSum<T> sum{workspace_.as<std::uint32_t>(),
                       workspace_.as<typename GridSum<T>::Share>(flag_bytes), rounds_};
  runtime::launch<panel_kernel<T>>(queue_, shape, a, top, tau, r, sum);
  rounds_ += grid > 1 ? most_rounds : 0;
}

#define HYLA_INSTANTIATE(T) template class GeqrfPanel<T>;
HYLA_FOR_EACH_PRECISION(HYLA_INSTANTIATE)

}  // namespace hyla::kernels
