// Small products. A block stages a run of whole members of A, B and C, and each thread computes
// Rows × Cols entries of one C. A thread's entries are interleaved with those of its neighbours,
// which then read neighbouring rows of A and columns of B. Sizes and layouts are run-time values:
// at these sizes there are instructions to spare, and only the memory traffic counts.
#include "kernels/small/small.hpp"

#include "kernels/small/stage.cuh"

namespace hyla::kernels::small {
namespace {

constexpr int most_threads = 256;
constexpr int gemm_run_bytes = 16 << 10;
constexpr int gemm_threads = 128;
constexpr int unrolled = 4;

template <typename T>
struct Product {
  Stage<const T> a;
  Stage<const T> b;
  Stage<T> c;
  bool b_is_a_transposed;
  T alpha;
  T beta;
  int rows;
  int cols;
  int depth;
  Divisor tiles_down;
  Divisor tiles_across;
};

/// Computes the entries (row + i tiles_down, col + j tiles_across) of one member.
template <int Rows, int Cols, typename T>
__device__ void multiply_tile(const Product<T>& p, Staged<T> a, Staged<T> b, Staged<T> c, int row,
                              int col) {
  const auto row_of = [&](int i) { return row + i * p.tiles_down.value(); };
  const auto col_of = [&](int j) { return col + j * p.tiles_across.value(); };

  // Past the edge a thread repeats the last row or column, and drops the result.
  const T* a_rows[Rows];
  const T* b_cols[Cols];
#pragma unroll
  for (int i = 0; i < Rows; ++i) {
    a_rows[i] = &a(std::min(row_of(i), p.rows - 1), 0);
  }
#pragma unroll
  for (int j = 0; j < Cols; ++j) {
    b_cols[j] = &b(0, std::min(col_of(j), p.cols - 1));
  }

  T sum[Rows][Cols] = {};
  const auto add_term = [&](int k) {
#pragma unroll
    for (int i = 0; i < Rows; ++i) {
#pragma unroll
      for (int j = 0; j < Cols; ++j) {
        sum[i][j] += a_rows[i][k * a.col_step] * b_cols[j][k * b.row_step];
      }
    }
  };
  int k = 0;
#pragma unroll 1
  for (; k + unrolled <= p.depth; k += unrolled) {
#pragma unroll
    for (int step = 0; step < unrolled; ++step) {
      add_term(k + step);
    }
  }
#pragma unroll 1
  for (; k < p.depth; ++k) {
    add_term(k);
  }

  T* const corner = &c(row, col);
  const int down = p.tiles_down.value() * c.row_step;
  const int across = p.tiles_across.value() * c.col_step;
  const auto for_each_entry = [&](auto visit) {
#pragma unroll
    for (int j = 0; j < Cols; ++j) {
#pragma unroll
      for (int i = 0; i < Rows; ++i) {
        if (row_of(i) < p.rows && col_of(j) < p.cols) {
          visit(corner[i * down + j * across], sum[i][j]);
        }
      }
    }
  };
#pragma unroll
  for (int i = 0; i < Rows * Cols; ++i) {
    sum[i / Cols][i % Cols] *= p.alpha;
  }
  if (p.beta == 0) {
    for_each_entry([](T& entry, T product) { entry = product; });
  } else {
    for_each_entry([&](T& entry, T product) { entry = product + p.beta * entry; });
  }
}

template <int Rows, int Cols, typename T>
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
  for (int tile = static_cast<int>(threadIdx.x); tile < tiles;
       tile += static_cast<int>(blockDim.x)) {
    const auto [strip, row] = p.tiles_down.divide(tile);
    const auto [member, col] = p.tiles_across.divide(strip);
    multiply_tile<Rows, Cols>(p, a.member(member), b.member(member), c.member(member), row, col);
  }
  __syncthreads();
  p.c.store(run);
}

template <int Rows, int Cols, typename T>
void launch_gemm(runtime::Queue& queue, Product<T> p, Index count) {
  p.tiles_down = Divisor(ceil_div(p.rows, Rows));
  p.tiles_across = Divisor(ceil_div(p.cols, Cols));
  const int tiles = p.tiles_down.value() * p.tiles_across.value();
  const int member_bytes = p.a.bytes_per_member() + p.c.bytes_per_member() +
                           (p.b_is_a_transposed ? 0 : p.b.bytes_per_member());

  // A run that needs several passes of the block is cut to fill the last one.
  int members = gemm_run_bytes / std::max(member_bytes, 1);
  if (const int passes = members * tiles / gemm_threads; passes > 0) {
    members = passes * gemm_threads / tiles;
  }
  const Runs runs = Runs::of(queue.device, count, members);

  int entries = p.c.place(p.a.place(0, runs), runs);
  if (!p.b_is_a_transposed) {
    entries = p.b.place(entries, runs);
  }
  const int threads = std::clamp(tiles, gemm_threads, most_threads);
  runtime::launch<gemm_kernel<Rows, Cols, T>>(queue, runs.launch<T>(threads, entries), p, runs);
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
                           .alpha = alpha,
                           .beta = beta,
                           .rows = static_cast<int>(c.rows),
                           .cols = static_cast<int>(c.cols),
                           .depth = static_cast<int>(a.cols),
                           .tiles_down = Divisor(),
                           .tiles_across = Divisor()};
  if (std::min(c.rows, c.cols) <= 2) {
    launch_gemm<1, 1>(queue, product, c.count);
  } else {
    launch_gemm<4, 4>(queue, product, c.count);
  }
}

template void gemm(runtime::Queue&, float, In<float>, In<float>, float, Matrix<float>, Fill);
template void gemm(runtime::Queue&, double, In<double>, In<double>, double, Matrix<double>, Fill);

}  // namespace hyla::kernels::small
