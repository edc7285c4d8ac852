// Small products. A block stages a run of whole members of A, B and C, and cuts each C into tiles,
// one to a thread or to a warp. Sizes and layouts are run-time values, which costs an addition for
// each value read: the tiles are there to make each such value serve several products.
#include "kernels/small/small.hpp"

#include "kernels/small/stage.cuh"
#include "ptx/mma.cuh"

namespace hyla::kernels::small {
namespace {

constexpr int most_threads = 256;
constexpr int gemm_run_bytes = 32 << 10;
constexpr int gemm_threads = 64;

template <typename T>
struct Product {
  Stage<const T> a;
  Stage<const T> b;
  Stage<T> c;
  bool b_is_a_transposed;
  Fill fill;
  T alpha;
  T beta;
  int rows;
  int cols;
  int depth;
  Divisor tiles_down = Divisor();
  Divisor tiles_across = Divisor();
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
          const T product = p.alpha * values[i][j];
          if (rows[i] < p.rows && cols[j] < p.cols) {
            visit(*entry, product);
          }
        }
      }
    };
    if (p.beta == 0) {
      for_each_entry([](T& entry, T product) { entry = product; });
    } else {
      for_each_entry([beta = p.beta](T& entry, T product) { entry = product + beta * entry; });
    }
  }
};

/// Some rows of a matrix. One past the edge repeats the last row, and its sums are dropped.
template <typename T, int Count>
class RowReader {
 public:
  __device__ RowReader(Staged<T> a, int height, const int (&rows)[Count]) : step_(a.col_step) {
#pragma unroll
    for (int i = 0; i < Count; ++i) {
      rows_[i] = &a(std::min(rows[i], height - 1), 0);
    }
  }
  __device__ T operator()(int i, int k) const {
    return rows_[i][k * step_];
  }

 private:
  const T* rows_[Count];
  int step_;
};

/// A thread's entries are interleaved with its neighbours', which then read neighbouring rows of A
/// and columns of B.
template <int Rows, int Cols>
struct ThreadTile {
  static constexpr int rows = Rows;
  static constexpr int cols = Cols;
  static constexpr int threads = 1;

  template <typename T>
  __device__ static void multiply(const Product<T>& p, Staged<T> a, Staged<T> b, Staged<T> c,
                                  int tile_row, int tile_col) {
    Sums<T, Rows, Cols> sums{};
#pragma unroll
    for (int i = 0; i < Rows; ++i) {
      sums.rows[i] = tile_row + i * p.tiles_down.value();
    }
#pragma unroll
    for (int j = 0; j < Cols; ++j) {
      sums.cols[j] = tile_col + j * p.tiles_across.value();
    }
    const RowReader left(a, p.rows, sums.rows);
    const RowReader right(b.t(), p.cols, sums.cols);
#pragma unroll 4
    for (int k = 0; k < p.depth; ++k) {
#pragma unroll
      for (int i = 0; i < Rows; ++i) {
#pragma unroll
        for (int j = 0; j < Cols; ++j) {
          sums.values[i][j] += left(i, k) * right(j, k);
        }
      }
    }
    sums.write(p, c);
  }
};

/// A warp's 32×32 entries on the FP64 tensor cores, which need a quarter of the reads and a tenth
/// of the instructions. Floats go the same way: their products are exact in double.
struct WarpTile {
  static constexpr int rows = 32;
  static constexpr int cols = 32;
  static constexpr int threads = warp_size;
  static constexpr int side = 8;  // of the squares that an instruction's operands are made of
  static constexpr int squares = rows / side;

  template <typename T>
  __device__ static void multiply(const Product<T>& p, Staged<T> a, Staged<T> b, Staged<T> c,
                                  int tile_row, int tile_col) {
    if (!covers(p.fill, tile_row, tile_col)) {
      return;
    }
    const int group = static_cast<int>(threadIdx.x) % warp_size / 4;
    const int place = static_cast<int>(threadIdx.x) % 4;
    Sums<T, squares, 2 * squares> sums;
    int b_cols[squares];
#pragma unroll
    for (int i = 0; i < squares; ++i) {
      sums.rows[i] = tile_row * rows + i * side + group;
      b_cols[i] = tile_col * cols + i * side + group;
      sums.cols[2 * i] = tile_col * cols + i * side + 2 * place;
      sums.cols[2 * i + 1] = sums.cols[2 * i] + 1;
    }
    const RowReader left(a, p.rows, sums.rows);
    const RowReader right(b.t(), p.cols, b_cols);

    double d[squares / 2][squares][4] = {};
    const auto add_terms = [&](int first, auto exists) {
      const auto read = [&](const RowReader<T, squares>& operand, int i, int half) -> double {
        const int k = first + place + 4 * half;
        return exists(k) ? operand(i, k) : T{0};
      };
      double right_part[squares][2];
#pragma unroll
      for (int j = 0; j < 2 * squares; ++j) {
        right_part[j / 2][j % 2] = read(right, j / 2, j % 2);
      }
#pragma unroll
      for (int i = 0; i < squares; i += 2) {
        const double left_part[] = {read(left, i, 0), read(left, i + 1, 0), read(left, i, 1),
                                    read(left, i + 1, 1)};
#pragma unroll
        for (int j = 0; j < squares; ++j) {
          if (j < squares - 1 || p.cols > cols - side) {
            ptx::mma_f64(d[i / 2][j], left_part, right_part[j]);
          }
        }
      }
    };
    int first = 0;
#pragma unroll 1
    for (; first + side <= p.depth; first += side) {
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
    sums.write(p, c);
  }
};

template <typename Tile, typename T>
__global__ void __launch_bounds__(most_threads, 2) gemm_kernel(Product<T> p, Runs runs) {
  const Run run = runs.begin();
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
  for (int tile = static_cast<int>(threadIdx.x / Tile::threads); tile < tiles;
       tile += static_cast<int>(blockDim.x / Tile::threads)) {
    const auto [strip, row] = p.tiles_down.divide(tile);
    const auto [member, col] = p.tiles_across.divide(strip);
    Tile::multiply(p, a.member(member), b.member(member), c.member(member), row, col);
  }
  __syncthreads();
  p.c.store(run);
}

template <typename Tile, typename T>
void launch_gemm(runtime::Queue& queue, Product<T> p, Index count) {
  p.tiles_down = Divisor(ceil_div(p.rows, Tile::rows));
  p.tiles_across = Divisor(ceil_div(p.cols, Tile::cols));
  const int member_threads = p.tiles_down.value() * p.tiles_across.value() * Tile::threads;
  const int member_bytes = p.a.bytes_per_member() + p.c.bytes_per_member() +
                           (p.b_is_a_transposed ? 0 : p.b.bytes_per_member());

  // A run that needs several passes of the block is cut to fill the last one.
  int members = gemm_run_bytes / std::max(member_bytes, 1);
  if (const int passes = members * member_threads / gemm_threads; passes > 0) {
    members = passes * gemm_threads / member_threads;
  }
  const Runs runs = Runs::of(queue.device, count, members);

  int entries = p.c.place(p.a.place(0, runs), runs);
  if (!p.b_is_a_transposed) {
    entries = p.b.place(entries, runs);
  }
  const int threads = std::min(std::max(member_threads, gemm_threads), most_threads);
  runtime::launch<gemm_kernel<Tile, T>>(queue, runs.launch<T>(threads, entries), p, runs);
}

}  // namespace

template <typename T>
void gemm(runtime::Queue& queue, T alpha, In<T> a, In<T> b, T beta, Matrix<T> c, Fill fill) {
  const Product<T> product{.a = Stage<const T>::mirror(a),
                           .b = Stage<const T>::mirror(b),
                           .c = Stage<T>::mirror(c, fill),
                           .b_is_a_transposed = a.data == b.data && a.rows == b.cols &&
                                                a.stride == b.stride && a.row_step == b.col_step &&
                                                a.col_step == b.row_step,
                           .fill = fill,
                           .alpha = alpha,
                           .beta = beta,
                           .rows = static_cast<int>(c.rows),
                           .cols = static_cast<int>(c.cols),
                           .depth = static_cast<int>(a.cols)};
  const Index narrow_side = std::min(c.rows, c.cols);
  const bool may_use_tensor_cores = queue.device.has_fp64_tensor_cores() &&
                                    (std::is_same_v<T, double> || queue.math != Math::ieee);
  if (narrow_side <= 2) {
    launch_gemm<ThreadTile<1, 1>>(queue, product, c.count);
  } else if (narrow_side > WarpTile::rows / 2 && may_use_tensor_cores) {
    launch_gemm<WarpTile>(queue, product, c.count);
  } else {
    launch_gemm<ThreadTile<4, 4>>(queue, product, c.count);
  }
}

template void gemm(runtime::Queue&, float, In<float>, In<float>, float, Matrix<float>, Fill);
template void gemm(runtime::Queue&, double, In<double>, In<double>, double, Matrix<double>, Fill);

}  // namespace hyla::kernels::small
