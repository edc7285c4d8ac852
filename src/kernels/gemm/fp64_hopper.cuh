// The FP64 gemm kernel for Hopper: warp-specialised, and running on from one tile into the next.
//
// One warpgroup copies operands into a ring of stages, each 16 real numbers deep. Eight warps, four
// down by two across a tile, multiply them. They meet the copies at each stage's own barriers and
// never wait for each other, so one can multiply while another stores; and by then the next tile's
// operands are in the ring.
#pragma once

#include <algorithm>
#include <string>

#include "kernels/gemm/fp64_lane.cuh"
#include "kernels/gemm/job.cuh"
#include "kernels/gemm/operand.cuh"
#include "kernels/gemm/outbox.cuh"
#include "kernels/gemm/resources.cuh"
#include "kernels/gemm/ring.cuh"
#include "ptx/barrier.cuh"
#include "ptx/grid.cuh"
#include "ptx/mma.cuh"
#include "ptx/wgmma.cuh"

namespace hyla::kernels::fp64 {

constexpr int threads = warpgroup + consumers;
constexpr int bookkeeping_bytes = 512;  // for the ring's jobs and barriers

struct HopperTiling {
  int rows;
  int cols;
  int trays;  // in a warp's outbox
  /// Whether a stage's last products wait for the next stage, to cover its first reads. That is
  /// faster along a deep k, and slower where memory sets the pace.
  bool staggered;
};

template <typename T, HopperTiling Shape, Along L, Along R>
struct Specialised {
  using Value = T;
  static constexpr int depth = 16 / components<T>;
  static constexpr int rows = Shape.rows;
  static constexpr int cols = Shape.cols;
  static constexpr int warp_rows = rows / 4;
  static constexpr int warp_cols = cols / 2;
  static constexpr bool staggered = Shape.staggered;
  static_assert(!staggered || warp_cols > 16, "a band must be left to overlap with");

  using Left = Fp64Stage<T, rows, depth, L>;
  using Right = Fp64Stage<T, cols, depth, R>;
  template <bool Wide>
  using LeftLoader = OperandLoader<T, Left, L, warpgroup, Wide>;
  template <bool Wide>
  using RightLoader = OperandLoader<T, Right, R, warpgroup, Wide>;
  using WarpOutbox = Outbox<warp_rows * components<T>, warp_cols, Shape.trays>;
  using Outboxes = WarpOutbox[consumers / warp_size];

  static constexpr int stage_size = Left::size + Right::size;
  static constexpr int stages =
      (shared_limit - bookkeeping_bytes - sizeof(Outboxes)) / sizeof(T[stage_size]);

  struct Shared {
    T ring[stages * stage_size];
    Outboxes outboxes;
    Job jobs[stages];  // each beside its first stage, so that only the producers work them out
    ptx::Barrier full[stages];
    ptx::Barrier empty[stages];
  };
  static_assert(sizeof(Shared) <= shared_limit);
  using Position = RingPosition<stages>;
};

/// Copies a job's operands, and with the last few stages asks L2 for its tile of C. Any sooner,
/// and a deep product's operands would push the tile out again.
template <typename Config, bool Wide, typename T>
__device__ __forceinline__ void fetch(typename Config::Shared& shared,
                                      typename Config::Position& at, const Product<T>& p,
                                      const Job& job, bool reads_c) {
  constexpr int most_prefetching_stages = 8;
  const int prefetching_stages = min(most_prefetching_stages, ceil_div(job.depth, Config::depth));
  const int thread = static_cast<int>(threadIdx.x);
  typename Config::template LeftLoader<Wide> left(p.left.member(job.member), job.row, job.first_k);
  typename Config::template RightLoader<Wide> right(p.right.member(job.member), job.col,
                                                    job.first_k);
#pragma unroll 1
  for (int unloaded = job.depth; unloaded > 0; unloaded -= Config::depth, at.advance()) {
    shared.empty[at.stage].wait(at.parity ^ 1);
    T* const stage = shared.ring + at.stage * Config::stage_size;
    left.load_next(stage, unloaded);
    right.load_next(stage + Config::Left::size, unloaded);
    shared.full[at.stage].arrive_after_copies();
    if (thread == 0) {
      if (unloaded == job.depth) {
        shared.jobs[at.stage] = job;
      }
      shared.full[at.stage].arrive();
    }
    const int later = (unloaded - 1) / Config::depth;
    if (later < prefetching_stages && reads_c && !job.sliced) {
      prefetch_tile<Config::rows, Config::cols>(p.c.member(job.member), job.row, job.col,
                                                later * warpgroup + thread,
                                                prefetching_stages * warpgroup);
    }
  }
}

template <typename Config, typename T>
__device__ __forceinline__ void produce(typename Config::Shared& shared, const Jobs<T>& jobs,
                                        Scaling scaling) {
  const Product<T>& p = jobs.product;
  typename Config::Position at;
#pragma unroll 1
  for (unsigned id = blockIdx.x; id < jobs.count; id += gridDim.x) {
    const Job job = jobs[static_cast<int>(id)];
    if (ComplexNumber<T> ||
        has_wide_operands<typename Config::template LeftLoader<true>,
                          typename Config::template RightLoader<true>>(p, job)) {
      fetch<Config, true>(shared, at, p, job, scaling.reads_c);
    } else {
      fetch<Config, false>(shared, at, p, job, scaling.reads_c);
    }
  }
  ptx::commit_copies();
  ptx::wait_for_copies<0>();
}

/// Multiplies `depth` of k. A warp holds a stage's left fragments, and goes through the right ones
/// in bands of 16 columns.
template <typename Config, typename Accumulator, typename T>
__device__ __forceinline__ void multiply(Accumulator& sum, typename Config::Shared& shared,
                                         typename Config::Position& at, WarpCorner warp,
                                         const Fp64Lane<T>& role, int depth) {
  using Left = typename Config::Left;
  using Right = typename Config::Right;
  constexpr int runs = Accumulator::runs;
  constexpr int last = Config::warp_cols / 16 - 1;
  const int lane = lane_index();
  const auto lefts = Left::reader(shared.ring, warp.row, Fp64Lane<T>::first_left(lane));
  const auto rights =
      Right::reader(shared.ring + Left::size, warp.col, Fp64Lane<T>::first_right(lane));
  double left[runs][4];
  double right[last + 1][8];

  const auto read_left = [&](int r) {
    const auto stage = lefts.from(at.stage * Config::stage_size, 0);
#pragma unroll
    for (int i = 0; i < 4; ++i) {
      left[r][i] = role.left(stage, 8 * r, 4 * i);
    }
  };
  const auto read_right = [&](int band) {
    const auto stage = rights.from(at.stage * Config::stage_size, 0);
#pragma unroll
    for (int i = 0; i < 8; ++i) {
      right[band][i] = role.right(stage, 16 * band + i % 2 * 8, i / 2 * 4);
    }
  };
  const auto multiply_band = [&](int band) {
#pragma unroll
    for (int r = 0; r < runs; ++r) {
      ptx::mma_f64(sum.values[band][r], right[band], left[r]);
    }
  };
  // Multiplies all of a stage but its last band, after the one before's if that is still pending.
  const auto take_stage = [&](bool band_pending) {
    shared.full[at.stage].wait(at.parity);
    read_right(0);
#pragma unroll
    for (int r = 0; r < runs; ++r) {
      if (band_pending) {
        ptx::mma_f64(sum.values[last][r], right[last], left[r]);
      }
      read_left(r);
    }
#pragma unroll
    for (int band = 0; band < last; ++band) {
      read_right(band + 1);
      multiply_band(band);
    }
    shared.empty[at.stage].arrive();
    at.advance();
  };

#pragma unroll 1
  do {  // only once, if staggered
    take_stage(false);
#pragma unroll 1
    for (depth -= Config::depth; Config::staggered && depth > 0; depth -= Config::depth) {
      take_stage(true);
    }
    multiply_band(last);
  } while (depth > 0);
}

/// Sends a warp's sums through its outbox if they can go that way, and otherwise stores them.
template <typename Config, typename Accumulator, typename T>
__device__ __forceinline__ void finish(Accumulator& sum, typename Config::Shared& shared,
                                       const Jobs<T>& jobs, const Job& job, Scaling scaling) {
  const Product<T>& p = jobs.product;
  const int thread = static_cast<int>(threadIdx.x) - warpgroup;
  const WarpCorner warp = warp_corner<Config>(thread);
  const Index row = job.row + warp.row;
  const Index col = job.col + warp.col;
  const int height = min(clamp_to_int(p.c.rows - row), Config::warp_rows);
  const int width = min(clamp_to_int(p.c.cols - col), Config::warp_cols);
  if (!job.sliced && (height <= 0 || width <= 0)) {
    return;
  }
  constexpr int run = Accumulator::run / components<T>;
  if (scaling.suits_outbox && !job.sliced && height % run == 0 &&
      is_plain<run>(p, p.c.member(job.member).data, row, col, height, width)) {
    const Index ld = p.c.col_step;
    T* const corner = p.c.data + uniform(job.member * p.c.stride + row + col * ld);
    shared.outboxes[uniform(thread / warp_size)].send(
        sum, scaling, real_part(p.alpha),
        column_major(reinterpret_cast<double*>(corner), uniform(height) * components<T>,
                     uniform(width), ld * components<T>));
  } else {
    EntriesOf<T, Accumulator> entries{sum};
    deliver<Config>(entries, jobs, job, warp);
  }
}

template <typename Config, typename T>
__device__ __forceinline__ void consume(typename Config::Shared& shared, const Jobs<T>& jobs,
                                        Scaling scaling) {
  const WarpCorner warp = warp_corner<Config>(static_cast<int>(threadIdx.x) - warpgroup);
  const Fp64Lane<T> role(lane_index(), jobs.product);
  typename Config::Position at;
#pragma unroll 1
  for (unsigned id = blockIdx.x; id < jobs.count; id += gridDim.x) {
    shared.full[at.stage].wait(at.parity);
    const Job job = shared.jobs[at.stage];
    typename Config::WarpOutbox::Accumulator sum;
    multiply<Config>(sum, shared, at, warp, role, job.depth);

    finish<Config>(sum, shared, jobs, job, scaling);
  }
  Config::WarpOutbox::drain();
}

template <typename Config>
__global__ void __launch_bounds__(threads, 1)
    fp64_hopper_kernel(const __grid_constant__ Jobs<typename Config::Value> jobs, Scaling scaling) {
  auto& shared = *ptx::shared_memory<typename Config::Shared>();
  if (threadIdx.x < Config::stages) {
    shared.full[threadIdx.x].init(warpgroup + 1);  // each producer's copies, and the job
    shared.empty[threadIdx.x].init(consumers);
  }
  __syncthreads();
  ptx::wait_for_earlier_kernels();
  if (jobs.product.guard.takes_all()) {
    return;
  }
  if (warpgroup_index() == 0) {
    ptx::shrink_registers<producer_registers>();
    produce<Config>(shared, jobs, scaling);
  } else {
    ptx::grow_registers<consumer_registers>();
    consume<Config>(shared, jobs, scaling);
  }
}

/// Blocks that stay hide the start and end of their tiles, but share the work out less evenly than
/// the hardware would. That loses where tiles are long, and where each has operands to itself and
/// so goes at the pace of memory.
template <typename T>
bool blocks_stay(const Jobs<T>& jobs) {
  constexpr Index deepest_short = 4096;
  return jobs.product.depth() * components<T> <= deepest_short && jobs.map.size() > 1;
}

template <typename T, HopperTiling Shape>
bool launch(runtime::Queue& queue, const Product<T>& p, const Slices<T>& slices) {
  return with_layouts(p.left, p.right, [&]<Along L, Along R>() {
    using Config = Specialised<T, Shape, L, R>;
    for_each_launch<Config>(p, slices, [&](const Jobs<T>& jobs) {
      const unsigned blocks =
          blocks_stay(jobs) ? queue.blocks_for(static_cast<int>(jobs.count)) : jobs.count;
      const runtime::Launch shape{.grid = blocks,
                                  .block = threads,
                                  .shared_bytes = sizeof(typename Config::Shared),
                                  .early = true};
      runtime::launch<fp64_hopper_kernel<Config>>(queue, shape, jobs, Scaling(p.alpha, p.beta));
    });
    return true;
  });
}

template <typename T, HopperTiling Shape>
GemmVariant<T> variant(double efficiency) {
  using Config = Specialised<T, Shape, Along::rows, Along::depth>;
  return {.name = "mma_" + std::to_string(Shape.rows) + "x" + std::to_string(Shape.cols) +
                  "_specialised",
          .arithmetic = Arithmetic::fp64_tensor,
          .rows = Config::rows,
          .cols = Config::cols,
          .depth = Config::depth,
          .warps = threads / warp_size,
          .blocks = 1,
          .overlaps_tiles = true,
          .efficiency = efficiency,
          .runs_on = runs_on_hopper<fp64_hopper_kernel<Config>>,
          .resources =
              resources_of<fp64_hopper_kernel<Config>, threads, sizeof(typename Config::Shared)>,
          .launch = launch<T, Shape>};
}

}  // namespace hyla::kernels::fp64
