// How gemv's blocks are shaped to a matrix, and how many of them share it. gemv.cu says what lines,
// slices, runs and steps are.
#pragma once

#include <algorithm>
#include <bit>
#include <cstdint>

#include "core/matrix.hpp"
#include "kernels/common/warp.cuh"
#include "runtime/device.hpp"

namespace hyla::kernels::matvec {

constexpr int usual_threads = 256;  // in a block
/// To a multiprocessor. The widest numbers need more registers for their weights.
template <typename T>
constexpr int resident_blocks = sizeof(T) <= 8 ? 3 : 2;
/// In a block that has a multiprocessor to itself, and so needs more loads in flight. The other
/// half of the room is for the next kernel to wait in.
template <typename T>
constexpr int lone_threads = usual_threads / 2 * resident_blocks<T>;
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

/// The address of an entry, counted in entries.
template <typename T>
HYLA_ANYWHERE std::uintptr_t address_of(const T* pointer) {
  return reinterpret_cast<std::uintptr_t>(pointer) / sizeof(T);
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

inline int at_most(Index wanted, int most) {
  return static_cast<int>(std::min<Index>(wanted, most));
}

/// Fits the block to `lines` lines of `length`, with up to `most_along` threads along them unless
/// they are few.
template <typename T>
void shape_block(Plan& plan, Index length, Index lines, int most_along, int threads) {
  const int line_groups = at_most(ceil_div(lines, lines_per_thread), usual_threads);
  const int spare = usual_threads / static_cast<int>(std::bit_ceil<unsigned>(line_groups));
  plan.along = at_most(ceil_div(length, slice_size<T>), std::max(most_along, spare));
  plan.across = std::clamp(line_groups, ceil_div(warp_size, plan.along), threads / plan.along);
}

template <typename T>
Plan plan_for(Lines lines, const Matrix<const T>& a, int most_along, int threads = usual_threads) {
  constexpr int slice = slice_size<T>;
  Plan plan{};
  plan.access = access_for(a);
  const bool shifted = plan.access == Access::shifted;
  plan.alignment = shifted ? slice : 1;
  if (lines == Lines::columns) {
    shape_block<T>(plan, a.rows, a.cols, at_most(most_along, usual_threads / plan.alignment),
                   threads);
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
    shape_block<T>(plan, a.rows, alike, most_along, threads);
    plan.run = plan.across * lines_per_thread;
    plan.step = plan.along * slice;
    plan.parts = plan.along;
    plan.runs = ceil_div(alike, plan.run) * plan.alignment;
  }
  plan.group = static_cast<int>(
      std::bit_floor<unsigned>(std::clamp(plan.along * plan.across / plan.run, 1, warp_size)));
  return plan;
}

// Threads along a column: those that make one cache line, and the most that pay.
constexpr int narrow = 8;
constexpr int wide = 64;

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
    constexpr int short_line = 64 * slice_size<T>;
    constexpr int along_short_line = 16;
    return a.rows < short_line ? along_short_line : usual_threads;
  }
  return is_small(a, count) ? narrow : wide;
}

/// The threads along a small matrix's columns that leave about a run for each multiprocessor, which
/// spares the second launch; or 0 if those runs would be too short.
template <typename T>
int along_for_one_launch(const runtime::Device& device, const Matrix<const T>& a, Index count) {
  const Index fewest_runs = device.multiprocessors * 9 / 10 + 1;
  const Index along = std::bit_floor<std::uint64_t>(a.rows / slice_size<T> / fewest_runs);
  return is_small(a, count) && along >= narrow ? at_most(along, wide) : 0;
}

/// How many blocks should share each of `runs` runs of `steps` steps: enough for one wave of
/// blocks, or for a few, which evens out their ends, if each still has much to do.
template <typename T>
Index splits_for(const runtime::Device& device, Index runs, Index steps) {
  constexpr Index least_steps = 4;
  constexpr Index few_waves = 4;
  constexpr Index long_wave = 64;  // steps
  const Index wave = Index{device.multiprocessors} * resident_blocks<T>;
  const Index waves = runs * steps >= wave * long_wave ? few_waves : 1;
  return std::min(waves * wave / runs, steps / least_steps);
}

}  // namespace hyla::kernels::matvec
