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
#include <cstdint>

#include "kernels/common/arithmetic.cuh"
#include "kernels/common/run.cuh"
#include "kernels/common/warp.cuh"
#include "kernels/vector/gemv_plan.cuh"
#include "ptx/grid.cuh"
#include "ptx/shared.cuh"
#include "runtime/launch.cuh"

namespace hyla::kernels {
namespace matvec {
namespace {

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
__global__ void __launch_bounds__(lone_threads<T>, 2) gemv_kernel(Problem<T> p, Plan plan) {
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
  Plan plan = plan_for(Kind, p.a, along > 0 ? along : preferred_along(Kind, p.a, p.y.count));
  if (along > 0 && plan.runs <= queue.device.multiprocessors) {
    plan = plan_for(Kind, p.a, along, lone_threads<T>);
  }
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
}  // namespace matvec

template <typename T>
void gemv(runtime::Queue& queue, T alpha, In<T> a, VectorIn<T> x, T beta, Vector<T> y) {
  if (a.row_step == 1 && (a.col_step != 1 || a.rows > 1)) {
    matvec::multiply<T, matvec::Lines::columns>(queue, {alpha, a, x, beta, y});
  } else {
    matvec::multiply<T, matvec::Lines::rows>(queue, {alpha, a.t(), x, beta, y});
  }
}

template <typename T>
void sum_columns(runtime::Queue& queue, T alpha, In<T> partial, T beta, Vector<T> y) {
  // The sums are in L2, so latency is all that counts: as many threads across them as can help.
  constexpr int one_sector = 2;
  constexpr auto columns = matvec::Lines::columns;
  matvec::launch_plan<T, columns>(queue, {alpha, partial, {}, beta, y},
                                  matvec::plan_for(columns, partial, one_sector), 1);
}

#define HYLA_INSTANTIATE(T)                                                 \
  template void gemv(runtime::Queue&, T, In<T>, VectorIn<T>, T, Vector<T>); \
  template void sum_columns(runtime::Queue&, T, In<T>, T, Vector<T>);
HYLA_FOR_EACH_PRECISION(HYLA_INSTANTIATE)

}  // namespace hyla::kernels
