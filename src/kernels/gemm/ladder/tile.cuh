// Moving tiles of an operand, in either layout, into shared memory.
#pragma once

#include <cuda_runtime.h>

#include "core/matrix.hpp"

namespace hyla::kernels::ladder {

/// Column-major. The padding spreads a row over the banks, and keeps columns 16-byte aligned.
template <int Rows, int Cols>
struct alignas(16) Tile {
  float columns[Cols][Rows + 4];

  __device__ float& operator()(int row, int col) { return columns[col][row]; }
  __device__ float operator()(int row, int col) const { return columns[col][row]; }
};

/// Walks along k through A or Bᵀ, holding one thread's share of a `Rows` by `Depth` tile at a time.
/// Neighbouring threads read neighbours in memory, and whatever lies outside reads as zero.
template <int Rows, int Depth, int Threads>
class Reader {
 public:
  __device__ explicit Reader(const Matrix<const float>& from)
      : from_(from),
        row_(static_cast<int>(from.row_step == 1 ? threadIdx.x % band : threadIdx.x / Depth)),
        k_(static_cast<int>(from.row_step == 1 ? threadIdx.x / band : threadIdx.x % Depth)),
        rows_left_(static_cast<int>(from.rows < Rows ? from.rows : Rows) - row_),
        next_(from.from(row_, k_).data) {}

  /// Loads the next tile, whose first column is `first`, into registers.
  __device__ void fetch(Index first) {
    const bool inside = k_ < from_.cols - first;
#pragma unroll
    for (int i = 0; i < Rows; i += band) {
      values_[i / band] = inside && i < rows_left_ ? next_[i * from_.row_step] : 0.0F;
    }
    next_ += Depth * from_.col_step;
  }

  __device__ void put(Tile<Rows, Depth>& tile) const {
#pragma unroll
    for (int i = 0; i < Rows; i += band) {
      tile(row_ + i, k_) = values_[i / band];
    }
  }

  __device__ void put_transposed(Tile<Depth, Rows>& tile) const {
    static_assert(band == Rows);
    tile(k_, row_) = values_[0];
  }

 private:
  static constexpr int band = Threads / Depth;  // the rows that the block covers with one load

  Matrix<const float> from_;
  int row_;
  int k_;
  int rows_left_;
  const float* next_;
  float values_[Rows / band] = {};
};

}  // namespace hyla::kernels::ladder
