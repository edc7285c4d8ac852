// The IEEE gemm kernel: tile map × cp.async main loop × epilogue.
//
// A block owns a rows×cols tile of C, and each warp a warp_rows×warp_cols part of it. Shared memory
// is a ring of `stages` pairs of operand tiles, which all threads fill together, `stages` - 1 tiles
// ahead of the one being multiplied. Registers hold two sets of fragments, so that one is read from
// the ring while the other is multiplied, across the barrier too.
#pragma once

#include <algorithm>
#include <string>

#include "kernels/gemm/gemm.hpp"
#include "kernels/gemm/job.cuh"
#include "kernels/gemm/operand.cuh"
#include "kernels/gemm/resources.cuh"
#include "ptx/grid.cuh"
#include "runtime/launch.cuh"

namespace hyla::kernels {

struct Tiling {
  int rows;
  int cols;
  int depth;
  int warp_rows;
  int warp_cols;
  int stages;
  int blocks;  // to a multiprocessor, which bounds the registers
  int unroll;  // columns of k in the innermost loop, which must fit the instruction cache
};

template <typename T, template <typename, int, int> typename WarpKind, Tiling Shape>
struct Pipelined {
  using Value = T;
  using Warp = WarpKind<T, Shape.warp_rows, Shape.warp_cols>;

  static constexpr int rows = Shape.rows;
  static constexpr int cols = Shape.cols;
  static constexpr int depth = Shape.depth;
  static constexpr int warp_rows = Shape.warp_rows;
  static constexpr int warp_cols = Shape.warp_cols;
  static constexpr int stages = Shape.stages;
  static constexpr int blocks = Shape.blocks;
  static constexpr int unroll = Shape.unroll;
  static constexpr int threads = rows / warp_rows * (cols / warp_cols) * warp_size;

  /// For operands of these layouts, copied 16 bytes at a time or a value at a time.
  template <Along L, Along R, bool Wide>
  struct Ring {
    using Left = typename Warp::template Staged<rows, depth, L, Wide>;
    using Right = typename Warp::template Staged<cols, depth, R, Wide>;
    using LeftLoader = OperandLoader<T, Left, L, threads, Wide>;
    using RightLoader = OperandLoader<T, Right, R, threads, Wide>;
    static constexpr int stage_size = Left::size + Right::size;
    /// Padding must not take the other blocks' room on Hopper.
    static constexpr int stages =
        std::min<int>(Shape.stages, shared_limit / blocks / sizeof(T[stage_size]));
    static_assert(stages >= 2, "one is filled while another is read");
    static constexpr std::size_t bytes = sizeof(T[stages][stage_size]);
  };

  static constexpr bool always_wide = sizeof(T) == 16;
  template <Along L, Along R>
  static constexpr std::size_t shared_bytes = std::max(Ring<L, R, true>::bytes,
                                                       Ring<L, R, always_wide>::bytes);
};

template <typename Config, Along L, Along R, bool Wide, typename T, typename Accumulator>
__device__ __forceinline__ void main_loop(Accumulator& sum, const Product<T>& p, const Job& job,
                                          WarpCorner warp) {
  using Ring = typename Config::template Ring<L, R, Wide>;
  using Left = typename Ring::Left;
  using Right = typename Ring::Right;
  using Lane = typename Config::Warp::Lane;
  constexpr int step = Config::Warp::step;
  constexpr bool fma = Config::Warp::arithmetic == Arithmetic::fma;
  constexpr int unroll = Wide || !fma ? Config::unroll : 4;
  constexpr int steps = unroll / step;
  static_assert(steps % 2 == 0, "the two sets of fragments take turns");
  // In one burst, a deep stage's copies would hold up the reads that the tensor cores wait for.
  constexpr bool spreads_copies = !fma && unroll == Config::depth && steps > 2;

  T* const ring = ptx::shared_memory<T>();
  const auto after = [](int stage) {
    return stage == (Ring::stages - 1) * Ring::stage_size ? 0 : stage + Ring::stage_size;
  };

  // Past the end the loaders write zeros and read nothing, which keeps the loop free of branches.
  typename Ring::LeftLoader left_loader(p.left.member(job.member), job.row, job.first_k);
  typename Ring::RightLoader right_loader(p.right.member(job.member), job.col, job.first_k);
  int unloaded = job.depth;
  int filling = 0;
  const auto fill_next_stage = [&](int part = 0, int parts = 1) {
    left_loader.load_next(ring + filling, unloaded, part, parts);
    right_loader.load_next(ring + filling + Left::size, unloaded, part, parts);
    if (part == parts - 1) {
      ptx::commit_copies();
      unloaded -= Config::depth;
      filling = after(filling);
    }
  };
  const auto await_next_stage = [] {
    ptx::wait_for_copies<Ring::stages - 2>();
    __syncthreads();
  };

  const int lane = lane_index();
  const auto left = Left::reader(ring, warp.row, Lane::first_left(lane));
  const auto right = Right::reader(ring + Left::size, warp.col, Lane::first_right(lane));
  const Lane role(lane, p);
  typename Config::Warp::Fragments fragments[2];
  int reading = 0;
  const auto read = [&](int set, int k) {
    fragments[set].load(role, left.from(reading, k), right.from(reading, k));
  };

#pragma unroll 1
  for (int stage = 1; stage < Ring::stages; ++stage) {
    fill_next_stage();
  }
  await_next_stage();
  read(0, 0);
#pragma unroll 1
  while (unloaded > (1 - Ring::stages) * Config::depth) {
    if constexpr (!spreads_copies) {
      fill_next_stage();
    }
#pragma unroll 1
    for (int first = 0; first < Config::depth; first += unroll) {
#pragma unroll
      for (int s = 1; s < steps; ++s) {
        read(s % 2, first + s * step);
        if constexpr (spreads_copies) {
          fill_next_stage(s - 1, steps - 1);
        }
        fragments[(s - 1) % 2].multiply_into(sum);
      }
      if (first + unroll == Config::depth) {
        await_next_stage();
        reading = after(reading);
      }
      read(0, (first + unroll) % Config::depth);
      fragments[1].multiply_into(sum);
    }
  }
  ptx::wait_for_copies<0>();
}

/// A block for each job.
template <typename Config, Along L, Along R>
__global__ void __launch_bounds__(Config::threads, Config::blocks)
    pipelined_kernel(Jobs<typename Config::Value> jobs) {
#if defined(__CUDA_ARCH__) && __CUDA_ARCH__ < 800
  // Turing is never given a tensor-core kernel, and the return spares nvcc compiling one.
  if constexpr (Config::Warp::arithmetic != Arithmetic::fma) {
    __trap();
    return;
  }
#endif
  using T = typename Config::Value;
  const Product<T>& p = jobs.product;
  const Job job = jobs[static_cast<int>(blockIdx.x)];
  const int thread = static_cast<int>(threadIdx.x);
  const WarpCorner warp = warp_corner<Config>(thread);

  ptx::wait_for_earlier_kernels();
  if (p.guard.unusual != nullptr &&
      (*p.guard.unusual == 0 || p.guard.allows_tile(job.row * components<T>, job.col))) {
    return;
  }
  if (p.beta != 0) {
    prefetch_tile<Config::rows, Config::cols>(p.c.member(job.member), job.row, job.col, thread,
                                              Config::threads);
  }
  typename Config::Warp::Accumulator sum;
  using WideRing = typename Config::template Ring<L, R, true>;
  if (Config::always_wide ||
      has_wide_operands<typename WideRing::LeftLoader, typename WideRing::RightLoader>(p, job)) {
    main_loop<Config, L, R, true>(sum, p, job, warp);
  } else if constexpr (!Config::always_wide) {
    main_loop<Config, L, R, false>(sum, p, job, warp);
  }
  auto&& entries = Config::Warp::entries(sum, p);
  deliver<Config>(entries, jobs, job, warp);
}

template <typename Config, Along L, Along R, typename T>
bool launch_layout(runtime::Queue& queue, const Product<T>& p, const Slices<T>& slices) {
  for_each_launch<Config>(p, slices, [&](const Jobs<T>& jobs) {
    const runtime::Launch shape{.grid = jobs.count,
                                .block = Config::threads,
                                .shared_bytes = Config::template shared_bytes<L, R>,
                                .early = true};
    runtime::launch<pipelined_kernel<Config, L, R>>(queue, shape, jobs);
  });
  return true;
}

template <typename Config, typename T>
bool launch_any_layout(runtime::Queue& queue, const Product<T>& p, const Slices<T>& slices) {
  return with_layouts(p.left, p.right, [&]<Along L, Along R>() {
    return launch_layout<Config, L, R>(queue, p, slices);
  });
}

/// The table entry for a configuration. Its resources are those of an untransposed gemm.
template <typename Config>
GemmVariant<typename Config::Value> pipelined_variant(
    double efficiency, decltype(GemmVariant<typename Config::Value>::launch) launch) {
  using enum Along;
  using std::to_string;
  constexpr std::size_t shared = std::max(Config::template shared_bytes<rows, rows>,
                                          Config::template shared_bytes<depth, depth>);
  constexpr Arithmetic arithmetic = Config::Warp::arithmetic;
  return {.name = (arithmetic == Arithmetic::fma ? "fma_" : "mma_") + to_string(Config::rows) +
                  "x" + to_string(Config::cols) + "x" + to_string(Config::depth) + "_warp" +
                  to_string(Config::warp_rows) + "x" + to_string(Config::warp_cols) + "_stages" +
                  to_string(Config::stages) + "_unroll" + to_string(Config::unroll),
          .arithmetic = arithmetic,
          .rows = Config::rows,
          .cols = Config::cols,
          .depth = Config::depth,
          .warps = Config::threads / warp_size,
          .blocks = Config::blocks,
          .efficiency = efficiency,
          .runs_on =
              [](const runtime::Device& device) {
                return Config::Warp::runs_on(device) && shared <= device.shared_per_block;
              },
          .resources = resources_of<pipelined_kernel<Config, rows, depth>, Config::threads,
                                    Config::template shared_bytes<rows, depth>>,
          .launch = launch};
}

template <typename T, template <typename, int, int> typename Warp, Tiling Shape>
GemmVariant<T> pipelined(double efficiency) {
  using Config = Pipelined<T, Warp, Shape>;
  return pipelined_variant<Config>(efficiency, launch_any_layout<Config, T>);
}

}  // namespace hyla::kernels
