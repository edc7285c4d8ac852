// Moving a tile of an operand, in either layout, into shared memory.
#pragma once

#include "kernels/tile_walk.cuh"

namespace hyla::kernels::ladder {

/// Column-major. The padding spreads a row over the banks, and keeps columns 16-byte aligned.
template <int Rows, int Cols>
struct alignas(16) Tile {
  float columns[Cols][Rows + 4];

  __device__ float& operator()(int row, int col) { return columns[col][row]; }
  __device__ float operator()(int row, int col) const { return columns[col][row]; }
};

/// One thread's share of the tile at the top left of a matrix, on its way through the registers.
/// Whatever lies outside the matrix reads as zero.
template <int Rows, int Cols, int Threads>
class Share {
 public:
  __device__ explicit Share(const Matrix<const float>& from) : from_(from) {
    int next = 0;
    walk_tile<Rows, Cols, Threads>(
        from, [&](int i, int j, bool exists) { values_[next++] = exists ? from(i, j) : 0.0F; });
  }

  __device__ void put(Tile<Rows, Cols>& tile) const {
    int next = 0;
    walk_tile<Rows, Cols, Threads>(from_,
                                   [&](int i, int j, bool) { tile(i, j) = values_[next++]; });
  }

 private:
  Matrix<const float> from_;
  float values_[Rows * Cols / Threads];
};

}  // namespace hyla::kernels::ladder
