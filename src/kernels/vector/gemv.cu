// gemv at the speed of memory.
//
// A matrix is a set of contiguous *lines*: its columns, or its rows. threadIdx.x runs along the
// lines and threadIdx.y across them, and in each step a thread loads a 16-byte slice of eight
// lines before it uses any. The block's shape follows the matrix's, so that short lines, or few,
// leave no thread idle.
//
// A block owns a run of y. Where those runs are too few to fill the GPU, gridDim.y blocks take the
// steps in turn, and a second launch adds their partial sums in order.
#include "kernels/vector/gemv.hpp"

#include <algorithm>
#include <bit>
#include <cstdint>

#include "kernels/vector/warp.cuh"
#include "ptx/grid.cuh"
#include "ptx/shared.cuh"
#include "runtime/launch.cuh"

namespace hyla::kernels {
namespace {

constexpr int most_threads = 256;
constexpr int lines_per_thread = 8;
constexpr int slice_bytes = 16;
template <typename T>
constexpr int slice_size = slice_bytes / sizeof(T);

/// What the contiguous lines are.
enum class Lines { columns, rows };

template <typename T>
struct Problem {
  T alpha;
  Matrix<const T> a;  // with the lines as its columns
  Vector<const T> x;  // ones, if it has no data
  T beta;
  Vector<T> y;
  Index split_stride = 0;  // from the y of one blockIdx.y to the next
};

template <typename T>
struct alignas(slice_bytes) Slice {
  T at[slice_size<T>];
};

/// Where in a block's stretch of a line this thread's entries lie: side by side if one load can
/// fetch them, and otherwise spread out, so that each of the warp's loads is contiguous.
template <typename T, bool Packed>
__device__ int place(int entry) {
  return static_cast<int>(Packed ? threadIdx.x * slice_size<T> + entry
                                 : threadIdx.x + entry * blockDim.x);
}

/// Which of a block's lines is this thread's k-th.
__device__ int line(int k) {
  return static_cast<int>(threadIdx.y + k * blockDim.y);
}

/// Loads this thread's share of the step that starts at a(offset, first_line); zeros outside A.
template <typename T, bool Packed>
__device__ __forceinline__ void load_step(const Matrix<const T>& a, Index offset, Index first_line,
                                          Slice<T> (&slices)[lines_per_thread]) {
  const T* source = a.data + offset + (first_line + line(0)) * a.col_step;
#pragma unroll
  for (int k = 0; k < lines_per_thread; ++k, source += blockDim.y * a.col_step) {
    const bool exists = line(k) < a.cols - first_line;
    slices[k] = {};
#pragma unroll
    for (int entry = 0; entry < (Packed ? 1 : slice_size<T>); ++entry) {
      const int i = place<T, Packed>(entry);
      if (exists && i < a.rows - offset) {
        if constexpr (Packed) {
          slices[k] = *reinterpret_cast<const Slice<T>*>(source + i);
        } else {
          slices[k].at[entry] = source[i];
        }
      }
    }
  }
}

/// How many entries of y a block owns.
template <typename T>
HYLA_ANYWHERE int run_length(Lines lines, dim3 block) {
  return static_cast<int>(lines == Lines::columns ? block.x * slice_size<T>
                                                  : block.y * lines_per_thread);
}

/// How many entries of x a block uses in a step.
template <typename T>
HYLA_ANYWHERE int step_length(Lines lines, dim3 block) {
  return run_length<T>(lines == Lines::columns ? Lines::rows : Lines::columns, block);
}

__device__ int thread_in_block() {
  return static_cast<int>(threadIdx.x + threadIdx.y * blockDim.x);
}

/// Sums the lines, weighted by x, from row `first` on. Leaves some runs of partial sums in `parts`,
/// and returns how many.
template <typename T, bool Packed>
__device__ int combine_lines(const Matrix<const T>& a, const Vector<const T>& x, Index first,
                             T* parts) {
  const Index step = step_length<T>(Lines::columns, blockDim);
  Slice<T> sums{};
  for (Index col = blockIdx.y * step; col < a.cols; col += gridDim.y * step) {
    Slice<T> slices[lines_per_thread];
    load_step<T, Packed>(a, first, col, slices);
    T weights[lines_per_thread];
#pragma unroll
    for (int k = 0; k < lines_per_thread; ++k) {
      weights[k] = x.data != nullptr && line(k) < a.cols - col ? x[col + line(k)] : T{1};
    }
#pragma unroll
    for (int k = 0; k < lines_per_thread; ++k) {
#pragma unroll
      for (int entry = 0; entry < slice_size<T>; ++entry) {
        sums.at[entry] += slices[k].at[entry] * weights[k];
      }
    }
  }
  const int along = static_cast<int>(blockDim.x);
  const int part_threads = along > warp_lanes ? along : warp_lanes;
  T* const part = parts + thread_in_block() / part_threads * along * slice_size<T>;
#pragma unroll
  for (int entry = 0; entry < slice_size<T>; ++entry) {
    const T sum = warp_sum(sums.at[entry], along);
    if (thread_in_block() % part_threads < along) {
      part[place<T, Packed>(entry)] = sum;
    }
  }
  return along * static_cast<int>(blockDim.y) / part_threads;
}

/// Multiplies each line from `first` on by x. The results are as those of combine_lines.
template <typename T, bool Packed>
__device__ int dot_lines(const Matrix<const T>& a, const Vector<const T>& x, Index first,
                         T* parts) {
  const Index step = step_length<T>(Lines::rows, blockDim);
  T sums[lines_per_thread] = {};
  for (Index offset = blockIdx.y * step; offset < a.rows; offset += gridDim.y * step) {
    Slice<T> slices[lines_per_thread];
    load_step<T, Packed>(a, offset, first, slices);
#pragma unroll
    for (int entry = 0; entry < slice_size<T>; ++entry) {
      const Index i = offset + place<T, Packed>(entry);
      const T weight = i < a.rows ? x[i] : T{0};
#pragma unroll
      for (int k = 0; k < lines_per_thread; ++k) {
        sums[k] += slices[k].at[entry] * weight;
      }
    }
  }
  const int along = static_cast<int>(blockDim.x);
  T* const part = parts + threadIdx.x / warp_lanes * blockDim.y * lines_per_thread;
#pragma unroll
  for (int k = 0; k < lines_per_thread; ++k) {
    const T sum = warp_sum(sums[k], 1, along);
    if (threadIdx.x % warp_lanes == 0) {
      part[line(k)] = sum;
    }
  }
  return ceil_div(along, warp_lanes);
}

template <typename T, Lines Kind, bool Packed>
__global__ void __launch_bounds__(most_threads, 3) gemv_kernel(Problem<T> p, Index runs) {
  T* const parts = ptx::shared_memory<T>();
  const int run = run_length<T>(Kind, blockDim);
  ptx::wait_for_earlier_kernels();
  ptx::admit_next_kernel();
  for (Index id = blockIdx.x; id < runs * p.y.count; id += gridDim.x) {
    const Index member = id / runs;
    const Index first = (id - member * runs) * run;
    const int part_count =
        Kind == Lines::columns
            ? combine_lines<T, Packed>(p.a.member(member), p.x.member(member), first, parts)
            : dot_lines<T, Packed>(p.a.member(member), p.x.member(member), first, parts);
    __syncthreads();
    Vector<T> y = p.y.member(member);
    y.data += blockIdx.y * p.split_stride;
    const int threads = static_cast<int>(blockDim.x * blockDim.y);
#pragma unroll 1
    for (int i = thread_in_block(); i < run && i < y.size - first; i += threads) {
      T sum = 0;
#pragma unroll 1
      for (int part = 0; part < part_count; ++part) {
        sum += parts[part * run + i];
      }
      T& entry = y[first + i];
      entry = p.beta == 0 ? p.alpha * sum : p.alpha * sum + p.beta * entry;
    }
    __syncthreads();
  }
}

template <typename T>
bool can_pack(const Matrix<const T>& a) {
  const Index steps = a.rows | (a.cols > 1 ? a.col_step : 0) | a.stride;
  return reinterpret_cast<std::uintptr_t>(a.data) % slice_bytes == 0 && steps % slice_size<T> == 0;
}

template <typename T, Lines Kind>
void launch_lines(runtime::Queue& queue, const Problem<T>& p, dim3 block, Index splits) {
  constexpr Index most_blocks = 1 << 30;
  const Index runs = ceil_div(p.y.size, run_length<T>(Kind, block));
  const runtime::Launch shape{
      .grid = {static_cast<unsigned>(std::min(runs * p.y.count, most_blocks)),
               static_cast<unsigned>(splits)},
      .block = block,
      .shared_bytes = sizeof(T) * block.x * block.y * lines_per_thread,
      .early = true};
  if (can_pack(p.a)) {
    runtime::launch<gemv_kernel<T, Kind, true>>(queue, shape, p, runs);
  } else {
    runtime::launch<gemv_kernel<T, Kind, false>>(queue, shape, p, runs);
  }
}

/// The power of two that covers `wanted`, within limits.
unsigned threads_for(Index wanted, unsigned least, unsigned most) {
  return std::bit_ceil(static_cast<unsigned>(std::clamp<Index>(wanted, least, most)));
}

/// A block that fits the lines of `a`, with `most_along` threads along them unless they are few.
template <typename T>
dim3 block_for(const Matrix<const T>& a, unsigned most_along) {
  const unsigned line_groups = threads_for(ceil_div(a.cols, lines_per_thread), 1, most_threads);
  const unsigned along = threads_for(ceil_div(a.rows, slice_size<T>), 1,
                                     std::max(most_along, most_threads / line_groups));
  return {along,
          std::clamp(line_groups, ceil_div(unsigned{warp_lanes}, along), most_threads / along)};
}

template <typename T, Lines Kind>
void multiply(runtime::Queue& queue, const Problem<T>& p, unsigned most_along = 64,
              int blocks_per_multiprocessor = 12) {
  constexpr int least_steps = 2;
  const dim3 block = block_for(p.a, most_along);
  const Index blocks = ceil_div(p.y.size, run_length<T>(Kind, block)) * p.y.count;
  const Index steps = ceil_div(p.x.size, step_length<T>(Kind, block));
  const Index splits = std::min(queue.device.multiprocessors * blocks_per_multiprocessor / blocks,
                                steps / least_steps);
  if (splits <= 1) {
    launch_lines<T, Kind>(queue, p, block, 1);
    return;
  }
  const Index size = p.y.size;
  const runtime::Scratch scratch(queue, sizeof(T) * size * splits * p.y.count);
  const Matrix<T> partial{scratch.as<T>(), size, splits, 1, size, size * splits, p.y.count};
  launch_lines<T, Kind>(queue, {T{1}, p.a, p.x, T{0}, partial.column(0), size}, block, splits);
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
  constexpr unsigned one_sector = 2;
  launch_lines<T, Lines::columns>(queue, {alpha, partial, {}, beta, y},
                                  block_for(partial, one_sector), 1);
}

template void gemv(runtime::Queue&, float, In<float>, VectorIn<float>, float, Vector<float>);
template void gemv(runtime::Queue&, double, In<double>, VectorIn<double>, double, Vector<double>);
template void sum_columns(runtime::Queue&, float, In<float>, float, Vector<float>);
template void sum_columns(runtime::Queue&, double, In<double>, double, Vector<double>);

}  // namespace hyla::kernels
