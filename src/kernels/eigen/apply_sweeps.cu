// Applies the reflectors of bulge chasing to eigenvectors, on the FP64 tensor cores.
//
// The same step of eight successive sweeps makes a group: I − Y Vᴴ, on 40 rows. A pass takes
// several groups' worth of sweeps, from the last to the first. In it a warp slides a window down 16
// columns of Z, which it holds transposed in registers, as tiles of 8 rows. A tile's layout serves
// both as the left operand of Zᵀ V̄ and as the sum of Zᵀ − (Zᵀ V̄) Yᵀ, so nothing moves between
// lanes. The groups are prepared in the order of the lanes, and stream through shared memory.
#include "kernels/common/run.cuh"
#include "kernels/common/tensor_step.cuh"
#include "kernels/common/warp.cuh"
#include "kernels/eigen/chase.hpp"
#include "ptx/async_copy.cuh"
#include "ptx/grid.cuh"
#include "ptx/shared.cuh"
#include "runtime/launch.cuh"

namespace hyla::kernels {
namespace {

constexpr int warps = 4;
constexpr int threads = warps * warp_size;
constexpr int warp_cols = 16;
constexpr int side = 8;  // a tile's rows, and a group's sweeps
constexpr int step_tiles = bandwidth / side;
constexpr int group_tiles = step_tiles + 1;
constexpr int stages = 3;

/// The more groups in a pass, the fewer times Z is read; registers set the limit.
template <typename T>
constexpr int pass_groups = ComplexNumber<T> ? 4 : 12;
template <typename T>
constexpr int stage_groups = 4 / components<T>;

/// The right operands of a group's two products.
template <typename W>
struct Group {
  using Operand = Run<W, 2>;

  Operand v[group_tiles][warp_size];
  Operand y[group_tiles][warp_size];
};

/// Where a lane's entries lie in an operand of ptx::mma_f64. A sum's columns are taken in the order
/// that makes them lie as a left operand's do.
__device__ int depth_of(int i) {
  return lane_index() % 4 + 4 * i;
}
__device__ int sum_column() {
  return lane_index() / 8 + lane_index() / 4 % 2 * 4;
}

template <typename W>
struct Preparation {
  W v[side][group_tiles * side + 1];
  W y[side][group_tiles * side + 1];
  W gram[side][side];
  W tau[side];
};

/// A warp prepares one group of the pass whose rows start at `top`.
template <typename T>
__global__ void __launch_bounds__(threads)
    prepare_kernel(Matrix<const T> reflectors, Index top, Group<Double<T>>* groups) {
  using W = Double<T>;
  constexpr int rows = group_tiles * side;
  auto& own = ptx::shared_memory<Preparation<W>>()[warp_index()];
  const int id = static_cast<int>(blockIdx.x) * warps + warp_index();
  const Index first_sweep = top - 1 + side * (pass_groups<T> - 1 - id % pass_groups<T>);
  const Index start = Index{id / pass_groups<T>} * bandwidth;
  ptx::wait_for_earlier_kernels();
#pragma unroll
  for (int c = 0; c < side; ++c) {
    const Index sweep = first_sweep + c;
    const bool exists = sweep >= 0 && sweep + 1 + start + lane_index() < reflectors.rows;
    const W entry = exists ? W(reflectors_of(sweep, reflectors)[start + lane_index()]) : W{0};
    own.v[c][c + lane_index()] = lane_index() == 0 ? W{1} : entry;
    if (lane_index() < side) {
      own.v[c][lane_index() < c ? lane_index() : lane_index() + bandwidth] = 0;
    }
    if (lane_index() == 0) {
      own.tau[c] = entry;
    }
  }
  __syncwarp();
  for (int pair = lane_index(); pair < side * side; pair += warp_size) {
    W sum = 0;
    for (int i = 0; i < rows; ++i) {
      add_product(sum, conj(own.v[pair / side][i]), own.v[pair % side][i]);
    }
    own.gram[pair / side][pair % side] = sum;
  }
  __syncwarp();
  for (int i = lane_index(); i < rows; i += warp_size) {
    for (int c = 0; c < side; ++c) {  // y = τ (v − Y Vᴴ v), over the columns before it
      W sum = own.v[c][i];
      for (int before = 0; before < c; ++before) {
        subtract_product(sum, own.y[before][i], own.gram[before][c]);
      }
      own.y[c][i] = own.tau[c] * sum;
    }
  }
  __syncwarp();
  for (int tile = 0; tile < group_tiles; ++tile) {
    const W* const v = own.v[sum_column()] + tile * side;
    const int row = tile * side + sum_column();
    groups[id].v[tile][lane_index()] = {conj(v[depth_of(0)]), conj(v[depth_of(1)])};
    groups[id].y[tile][lane_index()] = {-own.y[depth_of(0)][row], -own.y[depth_of(1)][row]};
  }
}

/// D += A B, where A is laid out as a sum.
template <typename W>
__device__ __forceinline__ void multiply(W (&d)[4], const W (&a)[4], Run<W, 2> b) {
  if constexpr (ComplexNumber<W>) {
    tensor_step(d, {a[0], a[2]}, {b.values[0]});
    tensor_step(d, {a[1], a[3]}, {b.values[1]});
  } else {
    tensor_step(d, {a[0], a[2], a[1], a[3]}, b.values);
  }
}

/// A lane's view of its warp's columns of Z, from the top of the window down.
template <typename T>
class Columns {
 public:
  __device__ Columns(Matrix<T> z, Index top) : rows_(static_cast<int>(z.rows - top) - depth_of(0)) {
    for (int half = 0; half < 2; ++half) {
      const Index col =
          (Index{blockIdx.x} * warps + warp_index()) * warp_cols + lane_index() / 4 + 8 * half;
      starts_[half] = col < z.cols ? &z(top + depth_of(0), col) : nullptr;
    }
  }

  template <typename W>
  __device__ __forceinline__ void load(int first_row, W (&tile)[4]) const {
#pragma unroll
    for (int i = 0; i < 4; ++i) {
      const int row = first_row + 4 * (i % 2);
      tile[i] = starts_[i / 2] != nullptr && row < rows_ ? W(load_whole(starts_[i / 2] + row)) : 0;
    }
  }

  __device__ __forceinline__ void store(int first_row, const Double<T> (&tile)[4]) const {
#pragma unroll
    for (int i = 0; i < 4; ++i) {
      if (const int row = first_row + 4 * (i % 2); starts_[i / 2] != nullptr && row < rows_) {
        *reinterpret_cast<Run<T, 1>*>(starts_[i / 2] + row) = {static_cast<T>(tile[i])};
      }
    }
  }

 private:
  T* starts_[2];
  int rows_;
};

/// The groups of a pass, on their way through shared memory.
template <typename W>
class Stream {
 public:
  using Stage = Group<W>[stage_groups<W>];

  __device__ Stream(const Group<W>* groups, int count)
      : source_(reinterpret_cast<const Stage*>(groups)), total_(count / stage_groups<W>) {
    for (int stage = 0; stage < stages - 1; ++stage) {
      fetch(stage);
    }
  }

  __device__ __forceinline__ const Group<W>* next() {
    ptx::wait_for_copies<stages - 2>();
    __syncthreads();
    fetch(taken_ + stages - 1);
    return ptx::shared_memory<Stage>()[taken_++ % stages];
  }

 private:
  __device__ __forceinline__ void fetch(int stage) const {
    constexpr int piece = 16;
    if (stage < total_) {
      auto* const to = reinterpret_cast<char*>(ptx::shared_memory<Stage>() + stage % stages);
      const auto* const from = reinterpret_cast<const char*>(source_ + stage);
#pragma unroll
      for (unsigned round = 0; round < sizeof(Stage) / piece / threads; ++round) {
        const unsigned offset = (round * threads + threadIdx.x) * piece;
        ptx::copy_async<piece>(to + offset, from + offset);
      }
    }
    ptx::commit_copies();
  }

  const Stage* source_;
  int total_;
  int taken_ = 0;
};

template <typename T>
__global__ void __launch_bounds__(threads, 2)
    slide_kernel(const Group<Double<T>>* groups, int steps, Matrix<T> z, Index top) {
  using W = Double<T>;
  constexpr int kept = pass_groups<T>;
  const Columns<T> columns(z, top);
  ptx::wait_for_earlier_kernels();
  Stream<W> stream(groups, steps * kept);
  W window[kept + step_tiles][4];
#pragma unroll
  for (int tile = 0; tile < kept + step_tiles; ++tile) {
    columns.load(tile * side, window[tile]);
  }
#pragma unroll 1
  for (int row = 0; row < steps * bandwidth; row += bandwidth) {
    T coming[step_tiles][4];
#pragma unroll
    for (int tile = 0; tile < step_tiles; ++tile) {
      columns.load(row + (kept + step_tiles + tile) * side, coming[tile]);
    }
    const Group<W>* group = nullptr;
#pragma unroll
    for (int first = kept - 1; first >= 0; --first) {
      group = (first + 1) % stage_groups<T> == 0 ? stream.next() : group + 1;
      W products[4] = {};
#pragma unroll
      for (int tile = 0; tile < group_tiles; ++tile) {
        multiply(products, window[first + tile], group->v[tile][lane_index()]);
      }
#pragma unroll
      for (int tile = 0; tile < group_tiles; ++tile) {
        multiply(window[first + tile], products, group->y[tile][lane_index()]);
      }
    }
#pragma unroll
    for (int tile = 0; tile < step_tiles; ++tile) {
      columns.store(row + tile * side, window[tile]);
    }
#pragma unroll
    for (int i = 0; i < 4 * (kept + step_tiles); ++i) {
      window[i / 4][i % 4] =
          i / 4 < kept ? window[i / 4 + step_tiles][i % 4] : W(coming[i / 4 - kept][i % 4]);
    }
  }
}

}  // namespace

// A pass starts one sweep early, so that its rows start at a multiple of the bandwidth.
template <typename T>
void apply_sweeps(runtime::Queue& queue, In<T> reflectors, Matrix<T> z) {
  using W = Double<T>;
  constexpr Index pass_sweeps = pass_groups<T> * side;
  const runtime::Scratch groups(queue,
                                ceil_div(z.rows, bandwidth) * pass_groups<T> * sizeof(Group<W>));
  for (Index top = (z.rows - 1) / pass_sweeps * pass_sweeps; top >= 0; top -= pass_sweeps) {
    const int steps = static_cast<int>(ceil_div(z.rows - top, bandwidth));
    runtime::launch<prepare_kernel<T>>(
        queue,
        {.grid = static_cast<unsigned>(steps * pass_groups<T> / warps),
         .block = threads,
         .shared_bytes = warps * sizeof(Preparation<W>),
         .early = true},
        reflectors, top, groups.as<Group<W>>());
    runtime::launch<slide_kernel<T>>(
        queue,
        {.grid = static_cast<unsigned>(ceil_div(z.cols, warps * warp_cols)),
         .block = threads,
         .shared_bytes = stages * sizeof(typename Stream<W>::Stage)},
        groups.as<const Group<W>>(), steps, z, top);
  }
}

#define HYLA_INSTANTIATE(T) template void apply_sweeps(runtime::Queue&, In<T>, Matrix<T>);
HYLA_FOR_EACH_PRECISION(HYLA_INSTANTIATE)

}  // namespace hyla::kernels
