// A warp's multiplication on the FMA units: one outer product a step.
#pragma once

#include "kernels/common/arithmetic.cuh"
#include "kernels/gemm/accumulator.cuh"
#include "kernels/gemm/gemm.hpp"
#include "kernels/gemm/operand.cuh"

namespace hyla::kernels {

template <typename T, int Rows, int Cols>
struct FmaWarp {
  using Accumulator = FmaAccumulator<T, Rows, Cols>;
  static constexpr Arithmetic arithmetic = Arithmetic::fma;
  static constexpr int step = 1;

  /// An outer product wants neighbouring rows in one load, so the copy transposes if it must.
  __host__ __device__ static constexpr Along staged(Along /*source*/) { return Along::rows; }
  static bool runs_on(const runtime::Device& /*device*/) { return true; }

  template <typename Left, typename Right>
  struct Fragments {
    static constexpr int run = Accumulator::run;
    using Values = Run<T, run>;

    __device__ static int left_offset(int lane) { return Accumulator::first_row(lane); }
    __device__ static int right_offset(int lane) { return Accumulator::first_col(lane); }

    __device__ __forceinline__ void load(const T* left_stage, const T* right_stage) {
#pragma unroll
      for (int r = 0; r < Accumulator::runs; ++r) {
        const int at = Left::offset(Accumulator::row_offset(r), 0);
        left[r] = *reinterpret_cast<const Values*>(left_stage + at);
      }
#pragma unroll
      for (int j = 0; j < Accumulator::cols; j += run) {
        const int at = Right::offset(Accumulator::col_offset(j), 0);
        right[j / run] = *reinterpret_cast<const Values*>(right_stage + at);
      }
    }

    /// Back and forth, so that each FMA shares an operand with the one before and finds it in the
    /// register reuse cache.
    __device__ __forceinline__ void multiply_into(Accumulator& sum, bool conjugates_left) const {
      constexpr int cols = Accumulator::cols;
#pragma unroll
      for (int i = 0; i < Accumulator::runs * run; ++i) {
        const T entry = conjugate_if(conjugates_left, left[i / run].values[i % run]);
#pragma unroll
        for (int visit = 0; visit < cols; ++visit) {
          const int j = i % 2 == 0 ? visit : cols - 1 - visit;
          add_product(sum.values[j][i], entry, right[j / run].values[j % run]);
        }
      }
    }

    Values left[Accumulator::runs];
    Values right[Accumulator::cols / run];
  };
};

}  // namespace hyla::kernels
