// Small products. A block stages a run of whole members of A, B and C, and cuts each C into tiles,
// one to a thread or to a warp. Sizes and layouts are run-time values, which costs an addition for
// each value read: the tiles are there to make each such value serve several products. Blocks are
// small, often one warp, so that a multiprocessor always has some loading while others compute.
#include "kernels/small/small.hpp"

#include "kernels/common/tensor_step.cuh"
#include "kernels/small/stage.cuh"

namespace hyla::kernels::small {
namespace {

constexpr int most_threads = 256;
constexpr int run_bytes = 16 << 10;

template <typename T>
struct Product {
  Stage<const T> a;
  Stage<const T> b;
  Stage<T> c;
  bool b_is_a_transposed;
  /// To conjugate B is to conjugate A and the sums.
  bool conjugates_a;
  bool conjugates_sums;
  Fill fill;
  T alpha;
  T beta;
  int rows;
  int cols;
  int depth;
  Divisor tiles_down = Divisor();
  Divisor tiles_across = Divisor();
  /// C takes the room of A and B once they have been read, so that more blocks fit.
  bool c_replaces_inputs = false;
};

/// The rows and columns of C in whose crossings a thread's sums lie, some perhaps past the edge.
template <typename T, int Rows, int Cols>
struct Sums {
  int rows[Rows];
  int cols[Cols];
  T values[Rows][Cols];

  __device__ void write(const Product<T>& p, Staged<T> c) {
    const auto for_each_entry = [&](auto visit) {
#pragma unroll
      for (int j = 0; j < Cols; ++j) {
#pragma unroll
        for (int i = 0; i < Rows; ++i) {
          T* const entry = &c(0, cols[j]) + rows[i] * c.row_step;
          const T product = scale_by(p.alpha, conjugate_if(p.conjugates_sums, values[i][j]));
          if (rows[i] < p.rows && cols[j] < p.cols) {
            visit(*entry, product);
          }
        }
      }
    };
    if (p.beta == 0) {
      for_each_entry([](T& entry, T product) { entry = product; });
    } else {
      for_each_entry(
          [beta = p.beta](T& entry, T product) { entry = scale_add(beta, entry, product); });
    }
  }
};

/// Some rows of a matrix. One past the edge repeats the last row, and its sums are dropped.
template <typename T, int Count>
class RowReader {
 public:
  __device__ RowReader(Staged<T> a, int height, const int (&rows)[Count], bool conjugates = false)
      : step_(a.col_step), conjugates_(conjugates) {
#pragma unroll
    for (int i = 0; i < Count; ++i) {
      rows_[i] = &a(std::min(rows[i], height - 1), 0);
    }
  }
  __device__ T operator()(int i, int k) const {
    return conjugate_if(conjugates_, load_whole(rows_[i] + k * step_));
  }

 private:
  const T* rows_[Count];
  int step_;
  bool conjugates_;
};

/// A thread's entries are interleaved with its neighbours', which then read neighbouring rows of A
/// and columns of B.
template <typename T, int Side>
struct ThreadTile {
  static constexpr int side = Side;
  static constexpr int threads = 1;
  static constexpr int least_block = Side == 1 ? 2 * warp_size : warp_size;
  /// For each k: a read and an addition for each value, and the products.
  static constexpr int instructions = 4 * Side + real_products(precision_of<T>) * Side * Side;
  using Result = Sums<T, Side, Side>;

  __device__ static bool meets(Fill /*fill*/, int /*tile_row*/, int /*tile_col*/) { return true; }

  __device__ static Result multiply(const Product<T>& p, Staged<T> a, Staged<T> b, int tile_row,
                                    int tile_col) {
    Result sums{};
#pragma unroll
    for (int i = 0; i < Side; ++i) {
      sums.rows[i] = tile_row + i * p.tiles_down.value();
      sums.cols[i] = tile_col + i * p.tiles_across.value();
    }
    const RowReader left(a, p.rows, sums.rows, p.conjugates_a);
    const RowReader right(b.t(), p.cols, sums.cols);
#pragma unroll 4
    for (int k = 0; k < p.depth; ++k) {
#pragma unroll
      for (int i = 0; i < Side; ++i) {
#pragma unroll
        for (int j = 0; j < Side; ++j) {
          add_product(sums.values[i][j], left(i, k), right(j, k));
        }
      }
    }
    return sums;
  }
};

/// A warp's 32×32 real or 16×16 complex entries on the FP64 tensor cores, which need a quarter of
/// the reads and a fifth of the instructions.
template <typename T>
struct WarpTile {
  using Wide = Double<T>;
  static constexpr int side = 32 / components<T>;
  static constexpr int fours = fours_per_step<T>;
  static constexpr int threads = warp_size;
  static constexpr int least_block = warp_size;
  static constexpr int square = 8;  // an instruction's operands are made of these
  static constexpr int squares = side / square;
  using Result = Sums<T, squares, 2 * squares>;

  __device__ static bool meets(Fill fill, int tile_row, int tile_col) {
    return covers(fill, tile_row, tile_col);
  }

  __device__ static Result multiply(const Product<T>& p, Staged<T> a, Staged<T> b, int tile_row,
                                    int tile_col) {
    const int group = lane_index() / 4;
    const int place = static_cast<int>(threadIdx.x) % 4;
    Result sums;
    int b_cols[squares];
#pragma unroll
    for (int i = 0; i < squares; ++i) {
      sums.rows[i] = tile_row * side + i * square + group;
      b_cols[i] = tile_col * side + i * square + group;
      sums.cols[2 * i] = tile_col * side + i * square + 2 * place;
      sums.cols[2 * i + 1] = sums.cols[2 * i] + 1;
    }
    const RowReader left(a, p.rows, sums.rows, p.conjugates_a);
    const RowReader right(b.t(), p.cols, b_cols);

    const int height = p.rows - tile_row * side;
    const int width = p.cols - tile_col * side;
    Wide d[squares / 2][squares][4] = {};
    const auto add_terms = [&](int first, auto exists) {
      const auto read = [&](const RowReader<T, squares>& operand, int i, int four) {
        const int k = first + place + 4 * four;
        return Wide(exists(k) ? operand(i, k) : T{0});
      };
      Wide right_part[squares][fours];
#pragma unroll
      for (int j = 0; j < fours * squares; ++j) {
        right_part[j / fours][j % fours] = read(right, j / fours, j % fours);
      }
#pragma unroll
      for (int i = 0; i < squares; i += 2) {
        Wide left_part[2 * fours];
#pragma unroll
        for (int e = 0; e < 2 * fours; ++e) {
          left_part[e] = read(left, i + e % 2, e / 2);
        }
#pragma unroll
        for (int j = 0; j < squares; ++j) {
          if (i * square < height && j * square < width) {
            tensor_step(d[i / 2][j], left_part, right_part[j]);
          }
        }
      }
    };
    int first = 0;
#pragma unroll 1
    for (; first + 4 * fours <= p.depth; first += 4 * fours) {
      add_terms(first, [](int) { return true; });
    }
    if (first < p.depth) {
      add_terms(first, [&](int k) { return k < p.depth; });
    }

#pragma unroll
    for (int i = 0; i < squares; ++i) {
#pragma unroll
      for (int j = 0; j < 2 * squares; ++j) {
        sums.values[i][j] = static_cast<T>(d[i / 2][j / 2][i % 2 * 2 + j % 2]);
      }
    }
    return sums;
  }
};

template <typename Tile, typename T>
__global__ void __launch_bounds__(most_threads, 2) gemm_kernel(Product<T> p, Runs runs) {
  const MemberRun run = runs.begin();
  p.a.start_load(run);
  if (!p.b_is_a_transposed) {
    p.b.start_load(run);
  }
  if (p.beta != 0) {
    p.c.start_load(run);
  }
  const Staged<T> a = p.a.staged(run);
  const Staged<T> b = p.b_is_a_transposed ? a.t() : p.b.staged(run);
  const Staged<T> c = p.c.staged(run);
  finish_loads();

  const int tiles = run.members * p.tiles_down.value() * p.tiles_across.value();
#pragma unroll 1
  for (int pass = 0; pass < tiles; pass += static_cast<int>(blockDim.x / Tile::threads)) {
    const int tile = pass + static_cast<int>(threadIdx.x / Tile::threads);
    const auto [strip, row] = p.tiles_down.divide(tile);
    const auto [member, col] = p.tiles_across.divide(strip);
    const bool has_work = tile < tiles && Tile::meets(p.fill, row, col);
    typename Tile::Result sums;
    if (has_work) {
      sums = Tile::multiply(p, a.member(member), b.member(member), row, col);
    }
    if (p.c_replaces_inputs) {
      __syncthreads();
    }
    if (has_work) {
      sums.write(p, c.member(member));
    }
  }
  __syncthreads();
  p.c.store(run);
}

/// A block with a thread for each tile of a member if it can, and as many of the members that fit
/// as fill its last pass.
template <typename Tile>
struct Packing {
  Packing(Index rows, Index cols, int fitting, int most = most_threads)
      : tiles_down(static_cast<int>(ceil_div(rows, Tile::side))),
        tiles_across(static_cast<int>(ceil_div(cols, Tile::side))),
        member_threads(tiles_down * tiles_across * Tile::threads),
        threads(std::min(round_up(member_threads, Tile::least_block), most)),
        members(fitting) {
    if (const int passes = fitting * member_threads / threads; passes > 0) {
      members = std::max(passes * threads / member_threads, 1);
    }
  }

  /// A member's instructions for each k, those of idle lanes included.
  [[nodiscard]] double cost() const {
    return static_cast<double>(round_up(members * member_threads, warp_size)) / members *
           Tile::instructions;
  }

  int tiles_down;
  int tiles_across;
  int member_threads;
  int threads;
  int members;
};

template <typename Tile, typename T>
void launch_gemm(runtime::Queue& queue, Product<T> p, const Packing<Tile>& packing, Index count) {
  p.tiles_down = Divisor(packing.tiles_down);
  p.tiles_across = Divisor(packing.tiles_across);
  const Runs runs = Runs::of(queue.device, count, packing.members);
  int inputs = p.a.place(0, runs);
  if (!p.b_is_a_transposed) {
    inputs = p.b.place(inputs, runs);
  }
  p.c_replaces_inputs = p.beta == 0 && runs.members * packing.member_threads <= packing.threads;
  const int entries = std::max(inputs, p.c.place(p.c_replaces_inputs ? 0 : inputs, runs));
  runtime::launch<gemm_kernel<Tile, T>>(queue, runs.launch<T>(packing.threads, entries), p, runs);
}

}  // namespace

template <typename T>
void gemm(runtime::Queue& queue, T alpha, In<T> a, In<T> b, T beta, Matrix<T> c, Fill fill) {
  // In a product with a vector, every lane of a warp reads its own line if lines run along k.
  const auto stage_input = [&](Matrix<const T> input, Index k_step) {
    const bool across_lines = std::min(c.rows, c.cols) == 1 && k_step == 1;
    return Stage<const T>::mirror(input, Fill::full, across_lines ? bank_bytes / 2 : bank_bytes);
  };
  const Product<T> p{.a = stage_input(a, a.col_step),
                     .b = stage_input(b, b.row_step),
                     .c = Stage<T>::mirror(c, fill),
                     .b_is_a_transposed = a.data == b.data && a.rows == b.cols &&
                                          a.stride == b.stride && a.row_step == b.col_step &&
                                          a.col_step == b.row_step,
                     .conjugates_a = a.conjugated != b.conjugated,
                     .conjugates_sums = b.conjugated,
                     .fill = fill,
                     .alpha = alpha,
                     .beta = beta,
                     .rows = static_cast<int>(c.rows),
                     .cols = static_cast<int>(c.cols),
                     .depth = static_cast<int>(a.cols)};
  const int member_bytes = p.a.bytes_per_member() + p.c.bytes_per_member() +
                           (p.b_is_a_transposed ? 0 : p.b.bytes_per_member());
  const int fitting = Runs::fitting(queue.device, run_bytes, member_bytes);

  // Floats have half the bytes to hide their instructions behind, and so a second size of tile.
  // On the tensor cores they also pay for conversions, which only fuller tiles make up for.
  const Packing<ThreadTile<T, 1>> single(c.rows, c.cols, fitting);
  const Packing<ThreadTile<T, 4>> usual(c.rows, c.cols, fitting);
  const Packing<ThreadTile<T, std::is_same_v<Real<T>, float> ? 5 : 4>> wide(c.rows, c.cols,
                                                                            fitting);
  constexpr int side = WarpTile<T>::side;
  const int percent_full =
      100 * p.rows * p.cols / (round_up(p.rows, side) * round_up(p.cols, side));
  constexpr int least_percent = std::is_same_v<Real<T>, double> ? 28 : ComplexNumber<T> ? 42 : 45;
  if (uses_tensor_cores<T>(queue) && percent_full >= least_percent) {
    // Warps with little to do would only keep other blocks out.
    constexpr int busy_percent = 65;
    const int most = ComplexNumber<T> && percent_full < busy_percent ? 2 * warp_size : most_threads;
    launch_gemm(queue, p, Packing<WarpTile<T>>(c.rows, c.cols, fitting, most), c.count);
  } else if (single.cost() <= std::min(usual.cost(), wide.cost())) {
    launch_gemm(queue, p, single, c.count);
  } else if (usual.cost() <= wide.cost()) {
    launch_gemm(queue, p, usual, c.count);
  } else {
    launch_gemm(queue, p, wide, c.count);
  }
}

#define HYLA_INSTANTIATE(T) \
  template void gemm(runtime::Queue&, T, In<T>, In<T>, T, Matrix<T>, Fill);
HYLA_FOR_EACH_PRECISION(HYLA_INSTANTIATE)

}  // namespace hyla::kernels::small
