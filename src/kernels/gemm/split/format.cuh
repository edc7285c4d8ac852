// Floats as sums of 16-bit parts, and how split operands lie in workspace.
//
// An operand is cut into slabs of 128 rows by 32 of k, padded with zeros. A slab holds its parts
// one after another, largest first, and a part is 16×4 core matrices of 8×8 values, k running
// fastest. That is the layout wgmma and ldmatrix read without bank conflicts, so a slab goes to
// shared memory as one contiguous copy whatever the operand's own layout and alignment were. A slab
// of BF16 parts has been lifted by a power of two, and ends in a trailer that says by which.
//
// A complex product is split as the real one of twice the rows and twice the depth (the 1m method).
// Each a + bi of the left operand becomes the block [a −b; b a], and each of the right one becomes
// the row [a b]. Rows of slabs, and of the guard's bands, are those real rows.
#pragma once

#include <cstdint>

#include "kernels/gemm/epilogue.cuh"
#include "kernels/gemm/gemm.hpp"
#include "kernels/gemm/split/range.cuh"
#include "ptx/convert.cuh"
#include "ptx/mma.cuh"

namespace hyla::kernels::split {

constexpr int slab_rows = 128;
constexpr int slab_depth = 32;
constexpr int core = 8;  // rows of a core matrix, and values in each
constexpr int core_row_bytes = 2 * core;
constexpr int core_bytes = core * core_row_bytes;
constexpr int band_bytes = slab_depth / core * core_bytes;  // eight rows of a part
constexpr int part_bytes = slab_rows / core * band_bytes;
constexpr int mma_depth = 16;
constexpr int steps = slab_depth / mma_depth;

/// Where in a part the eight values of `row` from k = 8 `group` on are.
HYLA_ANYWHERE constexpr int core_row_offset(int row, int group) {
  return row / core * band_bytes + group * core_bytes + row % core * core_row_bytes;
}

/// Three BF16 parts hold a float's 24 bits exactly.
struct Bf16x3 {
  static constexpr Arithmetic arithmetic = Arithmetic::bf16_split;
  static constexpr const char* name = "bf16x3";
  static constexpr int parts = 3;
  static constexpr bool scaled = false;
  __device__ static std::uint32_t pack(float x, float y) { return ptx::pack_bf16(x, y); }
  __device__ static float2 unpack(std::uint32_t pair) { return ptx::unpack_bf16(pair); }
};

/// Two FP16 parts hold 23 bits, once each row is scaled into FP16's narrow range.
struct Fp16x2 {
  static constexpr Arithmetic arithmetic = Arithmetic::fp16_split;
  static constexpr const char* name = "fp16x2";
  static constexpr int parts = 2;
  static constexpr bool scaled = true;
  __device__ static std::uint32_t pack(float x, float y) { return ptx::pack_f16(x, y); }
  __device__ static float2 unpack(std::uint32_t pair) { return ptx::unpack_f16(pair); }
};

struct alignas(core_bytes) Trailer {
  float unit;  // what a 1 in the slab stands for
};

template <typename Format>
constexpr int slab_bytes = (Format::scaled ? 0 : sizeof(Trailer)) + part_bytes* Format::parts;

template <typename Format>
__device__ __forceinline__ float unit_of(const unsigned char* slab) {
  return Format::scaled ? 1
                        : reinterpret_cast<const Trailer*>(slab + Format::parts * part_bytes)->unit;
}

/// Calls take(part, its pair of 16-bit values), from the largest part down.
template <typename Format, typename Take>
__device__ __forceinline__ void split_pair(float2 rest, Take take) {
#pragma unroll
  for (int part = 0; part < Format::parts; ++part) {
    const std::uint32_t pair = Format::pack(rest.x, rest.y);
    const float2 taken = Format::unpack(pair);
    take(part, pair);
    rest = {rest.x - taken.x, rest.y - taken.y};
  }
}

/// Adds a slab's sum to the running total, with one rounding.
template <typename Format>
__device__ __forceinline__ void promote(float& total, float partial, float unit) {
  total = Format::scaled ? total + partial : fmaf(partial, unit, total);
}

/// Calls multiply(left part, right part, step, whether it is the first) for one slab's products.
/// Those below a float's precision are left out. Tensor cores truncate as they add, so the small
/// products come first, and the caller starts each slab from zero.
template <typename Format, typename Multiply>
__device__ __forceinline__ void for_each_product(Multiply multiply) {
#pragma unroll
  for (int order = Format::parts - 1; order >= 0; --order) {
#pragma unroll
    for (int left = 0; left <= order; ++left) {
#pragma unroll
      for (int step = 0; step < steps; ++step) {
        multiply(left, order - left, step, order == Format::parts - 1 && left == 0 && step == 0);
      }
    }
  }
}

/// Reads 16 rows of a slab of the right operand, which are 16 columns of C, as the tensor cores' A.
template <typename Format>
__device__ __forceinline__ void load_columns(std::uint32_t (&fragments)[Format::parts][steps][4],
                                             const unsigned char* slab, int first, int lane) {
  const unsigned char* const row = slab + core_row_offset(first + lane % 16, lane / 16);
#pragma unroll
  for (int part = 0; part < Format::parts; ++part) {
#pragma unroll
    for (int step = 0; step < steps; ++step) {
      const int offset = part * part_bytes + core_row_offset(0, step * mma_depth / core);
      ptx::load_matrices(fragments[part][step], row + offset);
    }
  }
}

struct Operand {
  unsigned char* slabs;    // all of k for the first 128 rows, then for the next; null if not split
  int* reaches;            // the guard's, for this operand
  std::uint32_t* largest;  // in a scaled format, the bits of each row's largest magnitude
};

struct Operands {
  Operand left;
  Operand right;
  int slabs_deep;
  Guard guard;

  template <typename Format>
  [[nodiscard]] __device__ unsigned char* slab(const Operand& operand, Index row, int k) const {
    return operand.slabs + (row / slab_rows * slabs_deep + k) * slab_bytes<Format>;
  }
};

/// The power of two by which a row with this largest magnitude is divided: it lands in [2¹⁴, 2¹⁵).
__device__ __forceinline__ float row_unit(std::uint32_t largest) {
  return __uint_as_float((max(largest >> mantissa_bits, 15U) - 14) << mantissa_bits);
}

/// Undoes the scaling, and runs the epilogue on the warp tile at (row, col) of the real product.
template <typename Format, typename Accumulator, typename T>
__device__ __forceinline__ void finish(Accumulator& sum, const Product<T>& p,
                                       const Operands& operands, Index row, Index col) {
  if constexpr (Format::scaled) {
    const int lane = lane_index();
    const std::uint32_t* const rows = operands.left.largest + row + Accumulator::first_row(lane);
    const std::uint32_t* const cols = operands.right.largest + col + Accumulator::first_col(lane);
#pragma unroll
    for (int r = 0; r < Accumulator::runs; ++r) {
      const uint2 pair = *reinterpret_cast<const uint2*>(rows + Accumulator::row_offset(r));
#pragma unroll
      for (int j = 0; j < Accumulator::cols; ++j) {
        const float col_unit = row_unit(cols[Accumulator::col_offset(j)]);
        sum.at(r, j, 0) = sum.at(r, j, 0) * row_unit(pair.x) * col_unit;
        sum.at(r, j, 1) = sum.at(r, j, 1) * row_unit(pair.y) * col_unit;
      }
    }
  }
  EntriesOf<T, Accumulator> entries{sum};
  store_tile(entries, p, 0, row / components<T>, col);
}

}  // namespace hyla::kernels::split
