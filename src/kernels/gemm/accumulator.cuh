// A thread's share of a tile of C, in registers.
//
// It is `runs` × `cols` runs of `run` consecutive rows. Run (r, j) starts row_offset(r) rows and
// col_offset(j) columns after the thread's first entry. That is all the epilogue needs to know.
#pragma once

#include <type_traits>

#include "kernels/common/run.cuh"
#include "kernels/common/warp.cuh"

namespace hyla::kernels {

/// For FMA: the lanes form an 8×4 grid over a Rows×Cols warp tile and repeat in 16-byte runs, so
/// that the warp reads either operand from one contiguous line of shared memory.
template <typename T, int Rows, int Cols>
struct FmaAccumulator {
  static constexpr int run = 16 / sizeof(T);
  static constexpr int runs = Rows / (8 * run);
  static constexpr int cols = Cols / 4;

  // Neighbours in either direction sit in one group of four lanes, which lets shared memory serve
  // a 16-byte load for half a warp at once.
  __device__ static int first_row(int lane) { return lane / 2 % 8 * run; }
  __device__ static int first_col(int lane) { return (lane / 16 * 2 + lane % 2) * run; }
  __device__ static constexpr int row_offset(int r) { return r * 8 * run; }
  __device__ static constexpr int col_offset(int j) { return j / run * 4 * run + j % run; }
  __device__ T& at(int r, int j, int i) { return values[j][r * run + i]; }

  T values[cols][runs * run] = {};
};

/// For the tensor cores. They compute the transposed tile, which makes the two neighbouring values
/// that a lane holds neighbours in a column of C.
template <typename T, int Rows, int Cols>
struct MmaAccumulator {
  static constexpr int run = 2;
  static constexpr int runs = Rows / 8;
  static constexpr int cols = Cols / 8;

  __device__ static int first_row(int lane) { return lane % 4 * run; }
  __device__ static int first_col(int lane) { return lane / 4; }
  __device__ static constexpr int row_offset(int r) { return r * 8; }
  __device__ static constexpr int col_offset(int j) { return j * 8; }
  __device__ T& at(int r, int j, int i) { return values[j / 2][r][j % 2 * run + i]; }

  T values[Cols / 16][runs][4] = {};
};

/// A real MmaAccumulator whose rows are the parts of complex numbers, as those numbers.
template <typename Held>
struct Paired {
  using Parts = std::remove_reference_t<Held>;
  static constexpr int run = 1;
  static constexpr int runs = Parts::runs;
  static constexpr int cols = Parts::cols;

  __device__ static int first_row(int lane) { return Parts::first_row(lane) / 2; }
  __device__ static int first_col(int lane) { return Parts::first_col(lane); }
  __device__ static constexpr int row_offset(int r) { return Parts::row_offset(r) / 2; }
  __device__ static constexpr int col_offset(int j) { return Parts::col_offset(j); }
  __device__ auto& at(int r, int j, int /*only one*/) {
    auto& real = parts.at(r, j, 0);
    return reinterpret_cast<Complex<std::remove_reference_t<decltype(real)>>&>(real);
  }

  Held parts;
};

/// The sums of a real product, as the entries of a C of type T.
template <typename T, typename Parts>
using EntriesOf = std::conditional_t<ComplexNumber<T>, Paired<Parts&>, Parts&>;

}  // namespace hyla::kernels
