// From doubles to their residues, and from a product's residues back to doubles. A thread owns one
// row of a core matrix on the way in, and a lane's words on the way out: what it reads or writes
// is already in the tensor cores' order, so neither kernel needs shared memory.
#include "kernels/common/arithmetic.cuh"
#include "kernels/gemm/emulated/residue.cuh"
#include "ptx/grid.cuh"
#include "runtime/launch.cuh"

namespace hyla::kernels::emulated {
namespace {

/// A block takes 32 rows of one slab. A residue is the sum of a number's bytes times their places'.
template <typename T>
__global__ void __launch_bounds__(Reader::threads)
    residue_kernel(Matrix<const T> a, const double* scales, Planes planes, const int* refused,
                   const __grid_constant__ Moduli moduli) {
  ptx::wait_for_earlier_kernels();
  ptx::admit_next_kernel();
  if (*refused != 0) {
    return;
  }
  const Reader reader;
  const Index first_row = Index{blockIdx.x} * Reader::rows;
  const Index row = first_row + reader.row;
  const int slab = static_cast<int>(blockIdx.y);
  T entries[core_depth];
  reader.read(a, first_row, slab, entries);
  const double scale = row < a.rows ? scales[row] : 0;
  Run<std::uint32_t, 2> integers[core_depth][components<T>];
#pragma unroll
  for (int i = 0; i < core_depth * components<T>; ++i) {
    const int part = i % components<T>;
    const double x = part_of(conjugate_if(a.conjugated, entries[i / components<T>]), part);
    integers[i / components<T>][part] =
        __builtin_bit_cast(Run<std::uint32_t, 2>, llrint(x * scale) + (1LL << bias_bits));
  }
  const int offset = core_row_offset(static_cast<int>(row % slab_rows), reader.core);
#pragma unroll 1
  for (int plane = 0; plane < plane_count<T>; ++plane) {
    const Modulus by = moduli.planes[plane];
    Run<std::uint32_t, core_depth / 4> core_row;
#pragma unroll
    for (int word = 0; word < core_depth / 4; ++word) {
      std::uint32_t bytes[4];
#pragma unroll
      for (int i = 0; i < 4; ++i) {
        std::uint32_t sum = by.unbias;
#pragma unroll
        for (int half = 0; half < 2 * components<T>; ++half) {
          sum = __dp4a(integers[4 * word + i][half / 2].values[half % 2],
                       by.places[half / 2][half % 2], sum);
        }
        bytes[i] = reduce_short(sum, by);
      }
      core_row.values[word] = pack_bytes(bytes);
    }
    *reinterpret_cast<decltype(core_row)*>(planes.slab(plane, row, slab) + offset) = core_row;
  }
}

/// The integer whose residues are one byte of each word, rounded. The limbs are exact.
template <typename T>
__device__ __forceinline__ T integer_of(const std::uint32_t (&words)[plane_count<T>], int byte,
                                        const Weights<T>& weights, double inverse) {
  double parts[2] = {};
#pragma unroll
  for (int part = 0; part < components<T>; ++part) {
    double sums[Limbs::count] = {};
#pragma unroll
    for (int plane = 0; plane < plane_count<T>; ++plane) {
      const double residue = static_cast<std::uint8_t>(words[plane] >> (8 * byte));
#pragma unroll
      for (int limb = 0; limb < Limbs::count; ++limb) {
        sums[limb] = fma(residue, weights.planes[plane][part].values[limb], sums[limb]);
      }
    }
    const double multiple = rint(sums[0] * inverse);
#pragma unroll
    for (int limb = 0; limb < Limbs::count; ++limb) {
      parts[part] += fma(-multiple, weights.product.values[limb], sums[limb]);
    }
  }
  if constexpr (ComplexNumber<T>) {
    return {parts[0], parts[1]};
  } else {
    return parts[0];
  }
}

__device__ double inverse_of_power(double power) {
  constexpr auto one = __builtin_bit_cast(std::int64_t, 1.0);
  return __builtin_bit_cast(double, 2 * one - __builtin_bit_cast(std::int64_t, power));
}

constexpr int threads = 256;
constexpr int piece_words = sizeof(Piece) / sizeof(std::uint32_t);
constexpr int rows_at_once = threads / piece_words / warp_size * piece_rows;

/// A block goes down 16 columns of a tile, and a thread takes one word of each plane at a time.
template <typename T>
__global__ void __launch_bounds__(threads)
    recombine_kernel(Panel panel, Product<T> p, const double* row_scales, const double* col_scales,
                     const __grid_constant__ Weights<T> weights, double inverse) {
  ptx::wait_for_earlier_kernels();
  ptx::admit_next_kernel();
  if (*panel.refused != 0) {
    return;
  }
  const int tile = static_cast<int>(blockIdx.x) / (tile_side / piece_cols);
  const int left = static_cast<int>(blockIdx.x) % (tile_side / piece_cols) * piece_cols;
  const int thread = static_cast<int>(threadIdx.x);
  const int lane = thread / piece_words % warp_size;
  const int down = thread / piece_words / warp_size * piece_rows + thread % piece_words * 8;
  const TileMap::Corner corner = panel.map[tile];
#pragma unroll 1
  for (int top = 0; top < tile_side; top += rows_at_once) {
    std::uint32_t words[plane_count<T>];
#pragma unroll
    for (int plane = 0; plane < plane_count<T>; ++plane) {
      words[plane] =
          reinterpret_cast<const std::uint32_t*>(panel.pieces(plane, tile, top, left))[thread];
    }
    T* places[4];
    T old[4];
    double units[4];
#pragma unroll
    for (int i = 0; i < 4; ++i) {
      const Index row = corner.row + top + down + lane % 4 * 2 + i % 2;
      const Index col = corner.col + left + lane / 4 + i / 2 * 8;
      const bool wanted = row < p.c.rows && col < p.c.cols && covers(p.fill, row, col);
      places[i] = wanted ? p.c.data + row + col * p.c.col_step : nullptr;
      old[i] = wanted && p.beta != 0 ? load_whole(places[i]) : T{0};
      units[i] = wanted ? inverse_of_power(row_scales[row] * col_scales[col]) : 0;
    }
#pragma unroll
    for (int i = 0; i < 4; ++i) {
      const T sum = integer_of(words, i, weights, inverse) * units[i];
      const T result =
          p.beta == 0 ? scale_by(p.alpha, sum) : scale_add(p.alpha, sum, scale_by(p.beta, old[i]));
      if (places[i] != nullptr) {
        *reinterpret_cast<Run<T, 1>*>(places[i]) = {result};
      }
    }
  }
}

}  // namespace

template <typename T>
void take_residues(runtime::Queue& queue, Matrix<const T> operand, const double* scales,
                   Planes planes, const int* refused) {
  const dim3 grid(round_up(operand.rows, tile_side) / Reader::rows, planes.slabs_deep);
  runtime::launch<residue_kernel<T>>(queue, {.grid = grid, .block = Reader::threads, .early = true},
                                     operand, scales, planes, refused, moduli<T>());
}

template <typename T>
void recombine(runtime::Queue& queue, const Panel& panel, const Product<T>& p,
               const double* row_scales, const double* col_scales) {
  const dim3 grid(panel.map.size() * (tile_side / piece_cols));
  runtime::launch<recombine_kernel<T>>(queue, {.grid = grid, .block = threads, .early = true},
                                       panel, p, row_scales, col_scales, weights<T>(),
                                       1 / weights<T>().product.values[0]);
}

#define HYLA_INSTANTIATE(T)                                                                \
  template void take_residues(runtime::Queue&, Matrix<const T>, const double*, Planes,     \
                              const int*);                                                 \
  template void recombine(runtime::Queue&, const Panel&, const Product<T>&, const double*, \
                          const double*);
HYLA_FOR_EACH_WIDE(HYLA_INSTANTIATE)

}  // namespace hyla::kernels::emulated
