// Reduction by a modulus, and the way in which a block reads an operand.
#pragma once

#include "kernels/common/run.cuh"
#include "kernels/common/warp.cuh"
#include "kernels/gemm/emulated/stages.hpp"

namespace hyla::kernels::emulated {

/// For a number under 2²⁴.
__device__ __forceinline__ std::uint32_t reduce_short(std::uint32_t number, const Modulus& by) {
  return number - __umulhi(number, by.reciprocal) * by.value;
}

__device__ __forceinline__ std::uint32_t pack_bytes(const std::uint32_t (&bytes)[4]) {
  return (bytes[0] + (bytes[1] << 8)) + ((bytes[2] + (bytes[3] << 8)) << 16);
}

/// Writes a lane's residues from its sums for each 8 rows.
template <int Runs>
__device__ __forceinline__ void store_residues(const std::uint32_t (&sums)[Runs][4],
                                               const Modulus& by, Piece* pieces) {
  constexpr int words = piece_rows / 8;
#pragma unroll
  for (int first = 0; first < Runs; first += words) {
    Piece piece;
#pragma unroll
    for (int w = 0; w < words; ++w) {
      std::uint32_t bytes[4];
#pragma unroll
      for (int i = 0; i < 4; ++i) {
        bytes[i] = reduce_short(__dp4a(sums[first + w][i], by.places[0][0], 0U), by);
      }
      piece.words[w] = pack_bytes(bytes);
    }
    pieces[first / words * warp_size + threadIdx.x % warp_size] = piece;
  }
}

/// A thread's place among those that read some rows of a slab. It has one row of a core matrix,
/// and fills that from every eighth column, so that a warp reads whole sectors in either layout.
/// Both operands are shuffled alike, which leaves their product as it is.
struct Reader {
  static constexpr int rows = 32;
  static constexpr int cores = slab_depth / core_depth;
  static constexpr int threads = rows * cores;

  int row =
      static_cast<int>(threadIdx.x % core_rows + threadIdx.x / (core_rows * cores) * core_rows);
  int core = static_cast<int>(threadIdx.x / core_rows % cores);

  /// Zeros stand for what is past the operand's end.
  template <typename T>
  __device__ __forceinline__ void read(const Matrix<const T>& a, Index first_row, int slab,
                                       T (&entries)[core_depth]) const {
    const int first = slab * slab_depth + core;
    const int left = first_row + row < a.rows ? static_cast<int>(a.cols) - first : 0;
    const T* const start = a.data + (first_row + row) * a.row_step + first * a.col_step;
#pragma unroll
    for (int i = 0; i < core_depth; ++i) {
      entries[i] = i * cores < left ? load_whole(start + i * cores * a.col_step) : T{0};
    }
  }
};

template <typename T>
__device__ __forceinline__ double part_of(T z, int part) {
  return part == 0 ? real_part(z) : imaginary_part(z);
}

}  // namespace hyla::kernels::emulated
