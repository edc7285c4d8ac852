// gemv at the speed of memory.
//
// A matrix is a set of contiguous *lines*: its columns, or its rows. threadIdx.x runs along the
// lines and threadIdx.y across them, and in each step a thread loads a 16-byte slice of eight
// lines before it uses any. The block's shape follows the matrix's, so that short lines, or few,
// leave no thread idle.
//
// A block owns a run of y. Where those runs are too few to fill the GPU, gridDim.y blocks take the
// steps in turn, and a second launch adds their partial sums in order. The product with a
// conjugated matrix is the conjugate of the stored one's with a conjugated x.
#include "kernels/vector/gemv.hpp"

#include <algorithm>
#include <bit>
#include <cstdint>

#include "kernels/common/arithmetic.cuh"
#include "kernels/common/run.cuh"
#include "kernels/common/warp.cuh"
#include "ptx/grid.cuh"
#include "ptx/shared.cuh"
#include "runtime/launch.cuh"

namespace hyla::kernels {
namespace {

constexpr int most_threads = 256;
/// To a multiprocessor. The widest numbers need more registers for their weights.
template <typename T>
constexpr int resident_blocks = sizeof(T) <= 8 ? 3 : 2;
constexpr int lines_per_thread = 8;
constexpr int slice_bytes = 16;
template <typename T>
constexpr int slice_size = slice_bytes / sizeof(T);

/// What the contiguous lines are.
enum class Lines { columns, rows };

/// How a thread's slice of a line is loaded.
enum class Access {
  aligned,  // at once
  shifted,  // at once, from the aligned address at or before its place
  spread,   // entry by entry, a block's width apart, so that each load of a warp is contiguous
};

template <typename T>
struct Problem {
  T alpha;
  Matrix<const T> a;  // with the lines as its columns
  Vector<const T> x;  // ones, if it has no data
  T beta;
  Vector<T> y;
  Index split_stride = 0;  // from the y of one blockIdx.y to the next
};

/// How the blocks share a problem.
struct Plan {
  Access access;
  int alignment;  // in entries, a power of two, that loads are shifted to; 1 if they are not
  int along;      // blockDim.x
  int across;     // blockDim.y
  int run;        // entries of y that a block owns
  int step;       // entries of x that it uses at a time
  int parts;      // threads that hold a share of each entry of the run
  int group;      // threads that add those shares
  Index runs;     // in one y
};

template <typename T>
using Slice = Run<T, slice_size<T>>;

/// Where in a block's stretch of a line this thread's entries lie.
struct Places {
  int first;
  int gap;

  __device__ int operator[](int entry) const { return first + entry * gap; }
};

/// Which of a block's lines is this thread's k-th.
__device__ int line(int k) {
  return static_cast<int>(threadIdx.y + k * blockDim.y);
}

/// The address of an entry, counted in entries.
template <typename T>
HYLA_ANYWHERE std::uintptr_t address_of(const T* pointer) {
  return reinterpret_cast<std::uintptr_t>(pointer) / sizeof(T);
}

/// A plan puts a thread's lines a multiple of its alignment apart, so one shift serves them all.
template <typename T>
__device__ Places places_in(const Matrix<const T>& a, const Plan& plan) {
  const int index = static_cast<int>(threadIdx.x);
  if (plan.access == Access::spread) {
    return {index, static_cast<int>(blockDim.x)};
  }
  const auto shift = (address_of(a.data) + line(0) * a.col_step) & (plan.alignment - 1);
  return {index * slice_size<T> - static_cast<int>(shift), 1};
}

__device__ bool below(Index index, Index size) {
  return static_cast<std::uint64_t>(index) < static_cast<std::uint64_t>(size);
}

/// Loads this thread's share of the step that starts at a(offset, first_line); zeros outside A.
template <typename T>
__device__ __forceinline__ void load_step(const Matrix<const T>& a, Index offset, Index first_line,
                                          Access access, Places places,
                                          Slice<T> (&slices)[lines_per_thread]) {
  const Index first = offset + places[0];
  const T* source = a.data + (first + (first_line + line(0)) * a.col_step);
  const Index pitch = blockDim.y * a.col_step;
  const int lines = a.cols - first_line < line(lines_per_thread)
                        ? static_cast<int>(a.cols - first_line)
                        : line(lines_per_thread);
  if (access != Access::spread && first >= 0 && first + slice_size<T> <= a.rows) {
#pragma unroll
    for (int k = 0; k < lines_per_thread; ++k, source += pitch) {
      slices[k] = line(k) < lines ? *reinterpret_cast<const Slice<T>*>(source) : Slice<T>{};
    }
    return;
  }
#pragma unroll
  for (int k = 0; k < lines_per_thread; ++k, source += pitch) {
#pragma unroll
    for (int entry = 0; entry < slice_size<T>; ++entry) {
      const int distance = entry * places.gap;
      slices[k].values[entry] =
          line(k) < lines && below(first + distance, a.rows) ? load_whole(source + distance) : T{0};
    }
  }
}

/// Sums the lines, weighted by x, over the run that starts at `first`. Shares of the run go to
/// `shares`, one to a row.
template <typename T>
__device__ void combine_lines(const Matrix<const T>& a, const Vector<const T>& x, Index first,
                              const Plan& plan, T* shares) {
  const Places places = places_in(a, plan);
  Slice<T> sums{};
  for (Index col = blockIdx.y * Index{plan.step}; col < a.cols; col += gridDim.y * plan.step) {
    Slice<T> slices[lines_per_thread];
    load_step(a, first, col, plan.access, places, slices);
    T weights[lines_per_thread];
#pragma unroll
    for (int k = 0; k < lines_per_thread; ++k) {
      weights[k] =
          x.data != nullptr && line(k) < a.cols - col ? load_whole(&x[col + line(k)]) : T{1};
    }
#pragma unroll
    for (int k = 0; k < lines_per_thread; ++k) {
#pragma unroll
      for (int entry = 0; entry < slice_size<T>; ++entry) {
        add_product(sums.values[entry], slices[k].values[entry],
                    conjugate_if(a.conjugated, weights[k]));
      }
    }
  }
#pragma unroll
  for (int entry = 0; entry < slice_size<T>; ++entry) {
    if (below(places[entry], plan.run)) {
      shares[threadIdx.y * (plan.run + 1) + places[entry]] = sums.values[entry];
    }
  }
}

/// The same for the products of x and the first lines of `a`.
template <typename T>
__device__ void dot_lines(const Matrix<const T>& a, const Vector<const T>& x, const Plan& plan,
                          T* shares) {
  const Places places = places_in(a, plan);
  T sums[lines_per_thread] = {};
  for (Index offset = blockIdx.y * Index{plan.step}; offset + places[0] < a.rows;
       offset += gridDim.y * plan.step) {
    Slice<T> slices[lines_per_thread];
    load_step(a, offset, 0, plan.access, places, slices);
#pragma unroll
    for (int entry = 0; entry < slice_size<T>; ++entry) {
      const Index i = offset + places[entry];
      const T weight = below(i, a.rows) ? conj_if(a.conjugated, load_whole(&x[i])) : T{0};
#pragma unroll
      for (int k = 0; k < lines_per_thread; ++k) {
        add_product(sums[k], slices[k].values[entry], weight);
      }
    }
  }
#pragma unroll
  for (int k = 0; k < lines_per_thread; ++k) {
    shares[threadIdx.x * (plan.run + 1) + line(k)] = sums[k];
  }
}

/// The block's whole warps add the shares of its run, which starts `y`.
template <typename T>
__device__ void finish_run(const T* shares, const Plan& plan, const Problem<T>& p,
                           const Vector<T>& y) {
  const int thread = static_cast<int>(threadIdx.x + threadIdx.y * blockDim.x);
  const int workers = plan.along * plan.across / warp_size * warp_size;
  if (thread >= workers) {
    return;
  }
  const int length = y.size < plan.run ? static_cast<int>(y.size) : plan.run;
  const int group_bits = __popc(plan.group - 1);
  const int rank = thread & (plan.group - 1);
#pragma unroll 1
  for (int done = 0; done < length; done += workers >> group_bits) {
    const int i = done + (thread >> group_bits);
    T sum = 0;
#pragma unroll 4
    for (int part = rank; part < (i < length ? plan.parts : 0); part += plan.group) {
      sum += shares[part * (plan.run + 1) + i];
    }
    sum = scale_by(p.alpha, conj_if(p.a.conjugated, warp_sum(sum, plan.group)));
    if (i < length && rank == 0) {
      y[i] = p.beta == 0 ? sum : scale_add(p.beta, y[i], sum);
    }
  }
}

template <typename T, Lines Kind>
__global__ void __launch_bounds__(most_threads, resident_blocks<T>)
    gemv_kernel(Problem<T> p, Plan plan) {
  T* const shares = ptx::shared_memory<T>();
  ptx::wait_for_earlier_kernels();
  ptx::admit_next_kernel();
  for (Index id = blockIdx.x; id < plan.runs * p.y.count; id += gridDim.x) {
    const Index member = id / plan.runs;
    const Index run = id - member * plan.runs;
    Matrix<const T> a = p.a.member(member);
    Vector<T> y = p.y.member(member);
    if constexpr (Kind == Lines::columns) {
      const Index first = run * plan.run;
      y = y.part(first, y.size - first);
      combine_lines(a, p.x.member(member), first, plan, shares);
    } else {
      // Runs interleave, so that each has lines that are misaligned alike.
      const Index phase = run & (plan.alignment - 1);
      const Index first = (run - phase) * plan.run + phase;
      if (first >= y.size) {
        continue;
      }
      const Index lines = ((y.size - first - 1) >> __popc(plan.alignment - 1)) + 1;
      y = {&y[first], lines, y.step * plan.alignment};
      a = column_major(&a(0, first), a.rows, lines, a.col_step * plan.alignment)
              .conj_if(a.conjugated);
      dot_lines(a, p.x.member(member), plan, shares);
    }
    __syncthreads();
    y.data += blockIdx.y * p.split_stride;
    finish_run(shares, plan, p, y);
    __syncthreads();
  }
}

template <typename T>
Access access_for(const Matrix<const T>& a) {
  const Index steps = (a.cols > 1 ? a.col_step : 0) | a.stride;
  if ((address_of(a.data) | steps) % slice_size<T> == 0) {
    return Access::aligned;
  }
  // Shifting makes the ends of the lines slow, and needs a line of each misalignment in a block.
  constexpr Index long_line = 1024;
  const bool worthwhile = a.rows >= long_line && a.cols >= slice_size<T> * lines_per_thread;
  return worthwhile ? Access::shifted : Access::spread;
}

int at_most(Index wanted, int most) {
  return static_cast<int>(std::min<Index>(wanted, most));
}

/// Fits the block to `lines` lines of `length`, with up to `most_along` threads along them unless
/// they are few.
template <typename T>
void shape_block(Plan& plan, Index length, Index lines, int most_along) {
  const int line_groups = at_most(ceil_div(lines, lines_per_thread), most_threads);
  const int spare = most_threads / static_cast<int>(std::bit_ceil<unsigned>(line_groups));
  plan.along = at_most(ceil_div(length, slice_size<T>), std::max(most_along, spare));
  plan.across = std::clamp(line_groups, ceil_div(warp_size, plan.along), most_threads / plan.along);
}

template <typename T>
Plan plan_for(Lines lines, const Matrix<const T>& a, int most_along) {
  constexpr int slice = slice_size<T>;
  Plan plan{};
  plan.access = access_for(a);
  const bool shifted = plan.access == Access::shifted;
  plan.alignment = shifted ? slice : 1;
  if (lines == Lines::columns) {
    shape_block<T>(plan, a.rows, a.cols, at_most(most_along, most_threads / plan.alignment));
    plan.across = round_up(plan.across, plan.alignment);
    plan.run = (plan.along - (shifted ? 1 : 0)) * slice;  // what is in reach whatever the shift
    plan.step = plan.across * lines_per_thread;
    plan.parts = plan.across;
    plan.runs = ceil_div(a.rows, plan.run);
  } else {
    // Whole cache lines are best, if that many interleaved runs are still full.
    constexpr int cache_line = 128 / sizeof(T);
    if (shifted && a.cols >= Index{4} * cache_line * lines_per_thread) {
      plan.alignment = cache_line;
    }
    const Index alike = ceil_div(a.cols, plan.alignment);
    shape_block<T>(plan, a.rows, alike, most_along);
    plan.run = plan.across * lines_per_thread;
    plan.step = plan.along * slice;
    plan.parts = plan.along;
    plan.runs = ceil_div(alike, plan.run) * plan.alignment;
  }
  plan.group = static_cast<int>(
      std::bit_floor<unsigned>(std::clamp(plan.along * plan.across / plan.run, 1, warp_size)));
  return plan;
}

/// Threads along a column that make one cache line.
constexpr int narrow = 8;

template <typename T>
bool is_small(const Matrix<const T>& a, Index count) {
  constexpr Index most_bytes = 128 << 20;
  return count == 1 && a.rows * a.cols * Index{sizeof(T)} <= most_bytes &&
         access_for(a) == Access::aligned;
}

/// The most threads along the lines that pay, as measured.
template <typename T>
int preferred_along(Lines lines, const Matrix<const T>& a, Index count) {
  if (lines == Lines::rows) {
    // On a short line, several steps make up for the sum across the threads.
    return a.rows < 64 * slice_size<T> ? 16 : most_threads;
  }
  return is_small(a, count) ? narrow : 64;
}

/// The threads along a small matrix's columns that leave about a run for each multiprocessor, which
/// spares the second launch; or 0 if those runs would be too short.
template <typename T>
int along_for_one_launch(const runtime::Device& device, const Matrix<const T>& a, Index count) {
  const Index fewest_runs = device.multiprocessors * 9 / 10 + 1;
  const Index along = std::bit_floor<std::uint64_t>(a.rows / slice_size<T> / fewest_runs);
  return is_small(a, count) && along >= narrow ? at_most(along, 64) : 0;
}

/// How many blocks should share each of `runs` runs of `steps` steps: enough for one wave of
/// blocks, or for a few, which evens out their ends, if each still has much to do.
template <typename T>
Index splits_for(const runtime::Device& device, Index runs, Index steps) {
  constexpr Index least_steps = 4;
  constexpr Index long_wave = 64;  // steps
  const Index wave = Index{device.multiprocessors} * resident_blocks<T>;
  const Index waves = runs * steps >= wave * long_wave ? 4 : 1;
  return std::min(waves * wave / runs, steps / least_steps);
}

template <typename T, Lines Kind>
void launch_plan(runtime::Queue& queue, const Problem<T>& p, const Plan& plan, Index splits) {
  constexpr Index most_blocks = 1 << 30;
  const Index blocks = std::min(plan.runs * p.y.count, most_blocks);
  runtime::launch<gemv_kernel<T, Kind>>(
      queue,
      {.grid = {static_cast<unsigned>(blocks), static_cast<unsigned>(splits)},
       .block = {static_cast<unsigned>(plan.along), static_cast<unsigned>(plan.across)},
       .shared_bytes = sizeof(T) * plan.parts * (plan.run + 1),
       .early = true},
      p, plan);
}

template <typename T, Lines Kind>
void multiply(runtime::Queue& queue, const Problem<T>& p) {
  const int along = Kind == Lines::columns ? along_for_one_launch(queue.device, p.a, p.y.count) : 0;
  const Plan plan = plan_for(Kind, p.a, along > 0 ? along : preferred_along(Kind, p.a, p.y.count));
  const Index splits =
      splits_for<T>(queue.device, plan.runs * p.y.count, ceil_div(p.x.size, plan.step));
  if (along > 0 || splits <= 1) {
    launch_plan<T, Kind>(queue, p, plan, 1);
    return;
  }
  const Index size = p.y.size;
  const runtime::Scratch scratch(queue, sizeof(T) * size * splits * p.y.count);
  const Matrix<T> partial{scratch.as<T>(), size, splits, 1, size, size * splits, p.y.count};
  launch_plan<T, Kind>(queue, {T{1}, p.a, p.x, T{0}, partial.column(0), size}, plan, splits);
  sum_columns(queue, p.alpha, partial, p.beta, p.y);
}

}  // namespace

template <typename T>
void gemv(runtime::Queue& queue, T alpha, In<T> a, VectorIn<T> x, T beta, Vector<T> y) {
  if (a.row_step == 1 && (a.col_step != 1 || a.rows > 1)) {
    multiply<T, Lines::columns>(queue, {alpha, a, x, beta, y});
  } else {
    multiply<T, Lines::rows>(queue, {alpha, a.t(), x, beta, y});
  }
}

template <typename T>
void sum_columns(runtime::Queue& queue, T alpha, In<T> partial, T beta, Vector<T> y) {
  // The sums are in L2, so latency is all that counts: as many threads across them as can help.
  constexpr int one_sector = 2;
  launch_plan<T, Lines::columns>(queue, {alpha, partial, {}, beta, y},
                                 plan_for(Lines::columns, partial, one_sector), 1);
}

#define HYLA_INSTANTIATE(T)                                                 \
  template void gemv(runtime::Queue&, T, In<T>, VectorIn<T>, T, Vector<T>); \
  template void sum_columns(runtime::Queue&, T, In<T>, T, Vector<T>);
HYLA_FOR_EACH_PRECISION(HYLA_INSTANTIATE)

}  // namespace hyla::kernels
