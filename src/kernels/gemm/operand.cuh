// An operand's way from global memory into the stages of a block's shared memory.
#pragma once

#include <cstdint>

#include "core/matrix.hpp"
#include "ptx/async_copy.cuh"

namespace hyla::kernels {

/// Which index of an operand is contiguous.
enum class Along { rows, depth };

/// A Rows×Depth tile in shared memory. Four values of padding shift each line by enough banks for
/// the FP64 fragment loads and for the transposing copy to be free of conflicts.
template <typename T, int Rows, int Depth, Along Contiguous>
struct Stage {
  static constexpr int rows = Rows;
  static constexpr int depth = Depth;
  static constexpr Along contiguous = Contiguous;
  static constexpr int pitch = (Contiguous == Along::rows ? Rows : Depth) + 4;
  static constexpr int size = pitch * (Contiguous == Along::rows ? Depth : Rows);

  __device__ static constexpr int offset(int row, int k) {
    return Contiguous == Along::rows ? k * pitch + row : row * pitch + k;
  }
};

/// Walks along k, copying a tile at a time with cp.async. Whole, aligned tiles move 16 bytes at a
/// time with no tests. Any other moves by element, with zeros for what lies outside the operand.
/// So does, untested, a tile that the copy transposes.
template <typename T, typename Staged, Along Source, int Threads>
class OperandLoader {
 public:
  __device__ OperandLoader(const Matrix<const T>& a, Index row, Index k)
      : tile_(&a(row, k)),
        ld_(Source == Along::rows ? a.col_step : a.row_step),
        rows_(a.rows - row < Staged::rows ? static_cast<int>(a.rows - row) : Staged::rows),
        whole_(rows_ == Staged::rows && ld_ % wide == 0 &&
               reinterpret_cast<std::uintptr_t>(tile_) % sizeof(T[wide]) == 0) {}

  /// Starts copying the next tile, of which `depth` columns exist.
  __device__ __forceinline__ void load_next(T* stage, int depth) {
    if (whole_ && depth == Staged::depth) {
      copy<wide, false>(stage, depth);
    } else {
      copy<1, true>(stage, depth);
    }
    tile_ += Source == Along::rows ? Staged::depth * ld_ : Staged::depth;
  }

 private:
  static constexpr bool transposes = Source != Staged::contiguous;
  static constexpr int wide = transposes ? 1 : 16 / sizeof(T);
  // In global memory the tile is `lines` lines of `length` contiguous values.
  static constexpr int length = Source == Along::rows ? Staged::rows : Staged::depth;
  static constexpr int lines = Source == Along::rows ? Staged::depth : Staged::rows;

  __device__ static constexpr int offset(int line, int position) {
    return Source == Along::rows ? Staged::offset(position, line) : Staged::offset(line, position);
  }

  template <int Width, bool Tested>
  __device__ __forceinline__ void copy(T* stage, int depth) const {
    constexpr int most_lanes = transposes ? 8 : Threads;
    constexpr int lanes = length / Width < most_lanes ? length / Width : most_lanes;
    constexpr int lines_per_pass = Threads / lanes;
    static_assert(lines % lines_per_pass == 0 && length % (lanes * Width) == 0);

    const int line = static_cast<int>(threadIdx.x / lanes);
    const int position = static_cast<int>(threadIdx.x % lanes) * Width;
    const int lines_left = (Source == Along::rows ? depth : rows_) - line;
    const int length_left = (Source == Along::rows ? rows_ : depth) - position;
    const T* from = tile_ + line * ld_ + position;
    T* const to = stage + offset(line, position);
#pragma unroll
    for (int l = 0; l < lines; l += lines_per_pass) {
#pragma unroll
      for (int p = 0; p < length; p += lanes * Width) {
        constexpr int bytes = sizeof(T[Width]);
        const bool exists = !Tested || (l < lines_left && p < length_left);
        ptx::copy_async<bytes>(to + offset(l, p), from + p, exists ? bytes : 0);
      }
      from += lines_per_pass * ld_;
    }
  }

  const T* tile_;
  Index ld_;
  int rows_;
  bool whole_;
};

}  // namespace hyla::kernels
