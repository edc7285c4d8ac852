// An FP64 epilogue that leaves the multiprocessor to the warps that are still multiplying.
//
// The usual one cannot. Its stores hold up everyone's reads of shared memory, and its arithmetic,
// even a comparison, waits until the tensor cores fall idle, since the two share a pipe. Here a
// warp puts its sums in shared memory, 16 columns to a tray, and the tensor memory accelerator
// stores them in C or adds them to it. Each entry gets one addend, so the bits are the usual ones.
#pragma once

#include <cstdint>

#include "kernels/gemm/epilogue.cuh"
#include "ptx/bulk_copy.cuh"

namespace hyla::kernels {

/// What alpha and beta ask of an epilogue, found on the host.
struct Scaling {
  template <typename T>
  Scaling(T alpha, T beta)
      : reads_c(beta != 0),
        negates(alpha == -1),
        multiplies(alpha != 1 && alpha != -1),
        suits_outbox(imaginary_part(alpha) == 0 && (beta == 0 || (beta == 1 && !multiplies))) {}

  bool reads_c;
  bool negates;
  bool multiplies;
  bool suits_outbox;
};

/// One warp's, for a Rows×Cols tile of which it has room for `Trays` × 16 columns.
template <int Rows, int Cols, int Trays>
class Outbox {
 public:
  using Accumulator = MmaAccumulator<double, Rows, Cols>;

  /// Sends as much of the tile as `c` has room for. That is `uniform`, and its columns are whole,
  /// aligned pairs of values.
  __device__ __forceinline__ void send(Accumulator& sum, Scaling scaling, double alpha,
                                       const Matrix<double>& c) {
    if (scaling.multiplies) {
      for_each_run<Accumulator>([&](int r, int j) {
        sum.at(r, j, 0) *= alpha;
        sum.at(r, j, 1) *= alpha;
      });
    }
#pragma unroll
    for (int part = 0; part < Cols / width; ++part) {
      double* const tray = trays_[part % Trays];
      ptx::wait_for_bulk_stores<Trays - 1>();
      __syncwarp();
      fill(tray, sum, part, scaling.negates);
      ptx::publish_to_bulk_copies();
      __syncwarp();
      if (ptx::is_elected()) {
        dispatch(tray, c.from(0, Index{part} * width), scaling.reads_c);
      }
      ptx::commit_bulk_stores();
    }
  }

  /// A block's shared memory must outlive the copies out of it.
  __device__ static void drain() {
    ptx::wait_for_bulk_stores<0>();
  }

 private:
  static constexpr int width = 16;
  static constexpr int half_line = 8;  // values in 64 bytes
  static_assert(Cols / width % Trays == 0, "the trays take turns, from tile to tile too");

  /// Eight lanes write half a line to each of two neighbouring columns, so those start in opposite
  /// halves of the banks.
  __device__ static constexpr int start_of(int col) {
    return Rows / half_line % 2 == 1 ? col * Rows
                                     : col / 2 * Rows + col % 2 * (width / 2 * Rows + half_line);
  }

  __device__ __forceinline__ static void fill(double* tray, Accumulator& sum, int part,
                                              bool negates) {
    const auto with_sign = [sign = std::uint64_t{negates} << 63](double x) {
      return __builtin_bit_cast(double, __builtin_bit_cast(std::uint64_t, x) ^ sign);
    };
    const int lane = lane_index();
    tray += start_of(Accumulator::first_col(lane)) + Accumulator::first_row(lane);
#pragma unroll
    for (int half = 0; half < 2; ++half) {
#pragma unroll
      for (int r = 0; r < Accumulator::runs; ++r) {
        const double* const held = &sum.at(r, 2 * part + half, 0);
        const int offset = start_of(Accumulator::col_offset(half)) + Accumulator::row_offset(r);
        *reinterpret_cast<Run<double, 2>*>(tray + offset) = {with_sign(held[0]),
                                                             with_sign(held[1])};
      }
    }
  }

  __device__ __forceinline__ static void dispatch(const double* tray, const Matrix<double>& c,
                                                  bool adds) {
    const auto for_each_column = [&](auto copy) {
      const auto send_column = [&](int col) {
        copy(&c(0, col), tray + start_of(col), static_cast<int>(c.rows * sizeof(double)));
      };
      if (c.cols >= width) {
#pragma unroll
        for (int col = 0; col < width; ++col) {
          send_column(col);
        }
      } else {
#pragma unroll 1
        for (int col = 0; col < c.cols; ++col) {
          send_column(col);
        }
      }
    };
    if (adds) {
      for_each_column([](auto... arguments) { ptx::add_bulk(arguments...); });
    } else {
      for_each_column([](auto... arguments) { ptx::store_bulk(arguments...); });
    }
  }

  alignas(16) double trays_[Trays][width * Rows + half_line];
};

}  // namespace hyla::kernels
