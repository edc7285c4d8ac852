// The stages of an emulated product, and how their operands lie in workspace. Each stage after
// `inspect` does nothing if that has refused the product.
#pragma once

#include <cstdint>

#include "kernels/gemm/emulated/moduli.hpp"
#include "kernels/gemm/gemm.hpp"
#include "kernels/gemm/tile_map.hpp"

namespace hyla::kernels::emulated {

// A plane is cut into slabs, padded with zeros. A slab is 16×8 core matrices of 8 rows by 16 bytes,
// k running fastest, which wgmma and ldmatrix read without bank conflicts.
constexpr int slab_rows = 128;
constexpr int slab_depth = 128;
constexpr int slab_bytes = slab_rows * slab_depth;
constexpr int core_rows = 8;
constexpr int core_depth = 16;
constexpr int core_bytes = core_rows * core_depth;
constexpr int band_bytes = core_rows * slab_depth;
constexpr int mma_depth = 32;

HYLA_ANYWHERE constexpr int core_row_offset(int row, int core) {
  return row / core_rows * band_bytes + core * core_bytes + row % core_rows * core_depth;
}

struct Planes {
  unsigned char* bytes;
  Index plane_bytes;
  int slabs_deep;

  [[nodiscard]] HYLA_ANYWHERE unsigned char* slab(int plane, Index row, int k) const {
    return bytes + plane * plane_bytes + (row / slab_rows * slabs_deep + k) * slab_bytes;
  }
  [[nodiscard]] Planes from(Index row) const { return {slab(0, row, 0), plane_bytes, slabs_deep}; }
};

// The product's residues lie tile by tile, in the order of the tensor cores' lanes. A word has a
// lane's four entries of 8 rows by 16 columns, and a piece has its words for 32 rows.
constexpr int tile_side = 256;
constexpr int tile_bytes = tile_side * tile_side;
constexpr int piece_rows = 32;
constexpr int piece_cols = 16;

struct alignas(16) Piece {
  std::uint32_t words[piece_rows / 8];
};

/// A panel of C, whose rows and columns are the first of the planes'.
struct Panel {
  Planes left;
  Planes right;
  TileMap map;
  int planes;
  Piece* residues;
  const int* refused;

  /// The 32 lanes' pieces at a row and column of a tile.
  [[nodiscard]] HYLA_ANYWHERE Piece* pieces(int plane, int tile, int row, int col) const {
    const int place = col / piece_cols * (tile_side / piece_rows) + row / piece_rows;
    return residues + (Index{tile} * planes + plane) * (tile_bytes / sizeof(Piece)) + place * 32;
  }
};

/// Chooses a power of two for each row of the left operand, and then of the right one, and decides
/// whether rounding the scaled rows to integers is within the bound. It sets `*refused` to 0 if so.
/// `room` has `inspection_bytes`.
template <typename T>
void inspect(runtime::Queue& queue, const Product<T>& p, void* room, double* scales, int* refused);
std::size_t inspection_bytes(Index rows);

template <typename T>
void take_residues(runtime::Queue& queue, Matrix<const T> operand, const double* scales,
                   Planes planes, const int* refused);

/// Multiplies each pair of planes, by mma.sync.
void multiply_portably(runtime::Queue& queue, const Panel& panel, const Moduli& moduli);
/// The same by wgmma, where `has_wgmma`.
void multiply_on_hopper(runtime::Queue& queue, const Panel& panel, const Moduli& moduli);
bool has_wgmma(const runtime::Device& device);

/// Finishes the panel's part of a product, whose operands are not read.
template <typename T>
void recombine(runtime::Queue& queue, const Panel& panel, const Product<T>& p,
               const double* row_scales, const double* col_scales);

}  // namespace hyla::kernels::emulated
