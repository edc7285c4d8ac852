// C = alpha sum + beta C, straight from a warp's registers.
#pragma once

#include <cstdint>

#include "kernels/common/arithmetic.cuh"
#include "kernels/gemm/accumulator.cuh"
#include "kernels/gemm/gemm.hpp"
#include "ptx/async_copy.cuh"

namespace hyla::kernels {

/// Calls visit(r, j) for every run of an accumulator.
template <typename Accumulator, typename Visit>
__device__ __forceinline__ void for_each_run(Visit visit) {
#pragma unroll
  for (int j = 0; j < Accumulator::cols; ++j) {
#pragma unroll
    for (int r = 0; r < Accumulator::runs; ++r) {
      visit(r, j);
    }
  }
}

/// Moves `Width` values at a time, where wanted(row offset, column offset) allows. Every load comes
/// before the first store, so that the loads can be in flight together.
template <int Width, typename T, typename Accumulator, typename Wanted>
__device__ __forceinline__ void update(Accumulator& sum, T alpha, T beta, T* first, Index ld,
                                       Wanted wanted) {
  const auto for_each_access = [&](auto access) {
    for_each_run<Accumulator>([&](int r, int j) {
#pragma unroll
      for (int i = 0; i < Accumulator::run; i += Width) {
        const int row = Accumulator::row_offset(r) + i;
        const int col = Accumulator::col_offset(j);
        access(&sum.at(r, j, i), reinterpret_cast<Run<T, Width>*>(first + col * ld + row),
               wanted(row, col));
      }
    });
  };
  if (beta != 0) {
    for_each_access([&](T* held, const Run<T, Width>* c, bool inside) {
      const Run<T, Width> old = inside ? *c : Run<T, Width>{};
#pragma unroll
      for (int i = 0; i < Width; ++i) {
        held[i] = scale_add(alpha, held[i], scale_by(beta, old.values[i]));
      }
    });
    alpha = 1;
  }
  for_each_access([&](const T* held, Run<T, Width>* c, bool inside) {
    Run<T, Width> result;
#pragma unroll
    for (int i = 0; i < Width; ++i) {
      result.values[i] = scale_by(alpha, held[i]);
    }
    if (inside) {
      *c = result;
    }
  });
}

__device__ __forceinline__ int clamp_to_int(Index value) {
  constexpr Index far = 1 << 20;  // beyond any tile
  return static_cast<int>(value < -far ? -far : value > far ? far : value);
}

/// Whether all of a block at (row, col) is to be written, and its columns start on whole runs.
template <int Size, typename T>
__device__ __forceinline__ bool is_plain(const Product<T>& p, const T* c, Index row, Index col,
                                         int height, int width) {
  const bool whole = row + height <= p.c.rows && col + width <= p.c.cols &&
                     covers(p.fill, row, col + width - 1) && covers(p.fill, row + height - 1, col);
  const bool aligned =
      p.c.col_step % Size == 0 && reinterpret_cast<std::uintptr_t>(c) % sizeof(T[Size]) == 0;
  return whole && aligned;
}

/// Writes the warp tile whose corner is (row, col) of a member of C.
template <typename T, typename Accumulator>
__device__ __forceinline__ void store_tile(Accumulator& sum, const Product<T>& p, Index member,
                                           Index row, Index col) {
  T* const c = p.c.member(member).data;
  const Index ld = p.c.col_step;
  constexpr int height = Accumulator::row_offset(Accumulator::runs);
  constexpr int width = Accumulator::col_offset(Accumulator::cols);
  const bool plain = is_plain<Accumulator::run>(p, c, row, col, height, width);

  const int lane = lane_index();
  row += Accumulator::first_row(lane);
  col += Accumulator::first_col(lane);
  T* const first = c + col * ld + row;
  if (plain) {
    update<Accumulator::run>(sum, p.alpha, p.beta, first, ld, [](int, int) { return true; });
    return;
  }
  // In column j this thread's rows are those from `top` to before `bottom`.
  const int rows_left = clamp_to_int(p.c.rows - row);
  const int cols_left = clamp_to_int(p.c.cols - col);
  const int diagonal = clamp_to_int(col - row);
  update<1>(sum, p.alpha, p.beta, first, ld, [&](int i, int j) {
    const int top = p.fill == Fill::lower ? diagonal + j : 0;
    const int end = p.fill == Fill::upper ? min(rows_left, diagonal + j + 1) : rows_left;
    const int bottom = j < cols_left ? end : 0;
    return top <= i && i < bottom;
  });
}

/// Writes alpha times a warp's sums to aligned workspace.
///
/// Multiplying here also keeps the sums out of the wide stores. Those would pin neighbouring sums
/// to neighbouring registers, and then half the main loop's FMAs meet a register-bank conflict.
template <typename T, typename Accumulator>
__device__ __forceinline__ void store_sums(Accumulator& sum, T alpha, T* corner, int ld) {
  const int lane = lane_index();
  T* const first = corner + Accumulator::first_col(lane) * ld + Accumulator::first_row(lane);
  update<Accumulator::run>(sum, alpha, T{0}, first, ld, [](int, int) { return true; });
}

/// Asks L2 for the Rows×Cols tile of C that the epilogue will read, a line to a thread in turn.
template <int Rows, int Cols, typename T>
__device__ __forceinline__ void prefetch_tile(const Matrix<T>& c, Index row, Index col, int thread,
                                              int threads) {
  constexpr int line = 128 / sizeof(T);
#pragma unroll 1
  for (int id = thread; id < Rows / line * Cols; id += threads) {
    const Index i = row + id % (Rows / line) * line;
    const Index j = col + id / (Rows / line);
    if (i < c.rows && j < c.cols) {
      ptx::prefetch(c.data + j * c.col_step + i);
    }
  }
}

}  // namespace hyla::kernels
