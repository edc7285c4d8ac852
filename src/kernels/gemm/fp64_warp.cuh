// A warp's multiplication on the FP64 tensor cores: eight real columns of k a step, or four
// complex.
#pragma once

#include "kernels/common/fp64_product.cuh"
#include "kernels/gemm/accumulator.cuh"
#include "kernels/gemm/gemm.hpp"
#include "kernels/gemm/operand.cuh"

namespace hyla::kernels {

template <typename T, int Rows, int Cols>
struct Fp64Warp {
  using Accumulator = MmaAccumulator<T, Rows, Cols>;
  static constexpr Arithmetic arithmetic = Arithmetic::fp64_tensor;
  static constexpr int fours = fours_per_step<T>;
  static constexpr int step = 4 * fours;

  /// Fragments are gathered a value at a time, which either layout serves equally well.
  __host__ __device__ static constexpr Along staged(Along source) { return source; }
  static bool runs_on(const runtime::Device& device) { return device.has_fp64_tensor_cores(); }

  template <typename Left, typename Right>
  struct Fragments {
    __device__ static int left_offset(int lane) { return Left::offset(lane / 4, lane % 4); }
    __device__ static int right_offset(int lane) { return Right::offset(lane / 4, lane % 4); }

    __device__ __forceinline__ void load(const T* left_stage, const T* right_stage) {
#pragma unroll
      for (int j = 0; j < Cols / 16; ++j) {
#pragma unroll
        for (int i = 0; i < 2 * fours; ++i) {
          right[j][i] = right_stage[Right::offset(16 * j + i % 2 * 8, i / 2 * 4)];
        }
      }
#pragma unroll
      for (int r = 0; r < Rows / 8; ++r) {
#pragma unroll
        for (int i = 0; i < fours; ++i) {
          left[r][i] = left_stage[Left::offset(8 * r, 4 * i)];
        }
      }
    }

    __device__ __forceinline__ void multiply_into(Accumulator& sum, bool conjugates_left) {
#pragma unroll
      for (int r = 0; r < Rows / 8; ++r) {
        left[r][0] = conjugate_if(conjugates_left, left[r][0]);
      }
#pragma unroll
      for (int j = 0; j < Cols / 16; ++j) {
#pragma unroll
        for (int r = 0; r < Rows / 8; ++r) {
          tensor_step(sum.values[j][r], right[j], left[r]);
        }
      }
    }

    T left[Rows / 8][fours];
    T right[Cols / 16][2 * fours];
  };
};

}  // namespace hyla::kernels
