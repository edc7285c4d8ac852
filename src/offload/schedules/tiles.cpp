#include "offload/schedules/tiles.hpp"

#include <utility>

#include "blas/derived.hpp"
#include "blas/level3.hpp"
#include "host/blas.hpp"
#include "kernels/elementwise/elementwise.hpp"
#include "runtime/timeline.hpp"

namespace hyla::offload {
namespace {

/// The columns in which the rows of `part` meet a triangle of order n, beside its diagonal block.
Range beside_diagonal(Uplo uplo, const Patch& part, Index n) {
  const Index end = part.row + part.rows;
  return uplo == Uplo::lower ? Range{0, part.row} : Range{end, n - end};
}

// The blocks of A and B that meet in `part` of A B.

template <typename T>
Matrix<T> left_block(Matrix<T> a, const Patch& part, Range k) {
  return k.size > 0 ? a.block(part.row, k.first, part.rows, k.size) : a.block(0, 0, part.rows, 0);
}

template <typename T>
Matrix<T> right_block(Matrix<T> b, const Patch& part, Range k) {
  return b.block(k.size > 0 ? k.first : 0, part.col, k.size, part.cols);
}

template <typename T>
Matrix<T> diagonal_block(Matrix<T> a, const Patch& part) {
  return a.block(part.row, part.row, part.rows, part.rows);
}

template <typename T>
void gemm_on_cpu(T alpha, In<T> a, In<T> b, T beta, Matrix<T> c, const Patch& part, Range k) {
  host::gemm(alpha, left_block(a, part, k), right_block(b, part, k), beta, part.of(c));
}

template <typename Launch>
void update(Pipeline& pipeline, const char* name, Launch launch) {
  pipeline.compute([=](runtime::Gpu& gpu) {
    const runtime::Span span(runtime::Lane::update, name, gpu.queue.stream());
    launch(gpu.queue);
  });
}

}  // namespace

template <typename T>
TileSchedule<T>::TileSchedule(Pipeline& pipeline, const TiledShape& shape)
    : TileSchedule(pipeline, shape,
                   pipeline.reserve(TilePlan(shape).bytes(), TilePlan::least_bytes)) {}

template <typename T>
TileSchedule<T>::TileSchedule(Pipeline& pipeline, const TiledShape& shape, std::span<char> memory)
    : pipeline_(pipeline),
      plan_(shape, memory.size()),
      cache_(pipeline, memory.first(plan_.bytes()), plan_.slot_bytes()) {}

template <typename T>
void TileSchedule<T>::gemm_on_gpu(T alpha, In<T> a, In<T> b, T beta, Matrix<T> c, Fill fill) {
  update(pipeline_, "gemm",
         [=](runtime::Queue& queue) { blas::gemm(queue, alpha, a, b, beta, c, fill); });
}

template <typename T>
void TileSchedule<T>::multiply(const std::vector<Product>& sum, T beta, Matrix<T> c, Fill fill,
                               Symmetry symmetry,
                               const std::function<void(const Patch&)>& redo_triangle) {
  const Range all{0, sum[0].left.cols};
  const auto redo = [=](const Patch& part) {
    if (part.fill != Fill::full) {
      return redo_triangle(part);
    }
    T scale = beta;
    for (const auto& [alpha, a, b] : sum) {
      gemm_on_cpu(alpha, a, b, std::exchange(scale, 1), c, part, all);
    }
  };
  for (const Patch& tile : plan_.sweep(fill)) {
    T scale = beta;
    for (const Range k : plan_.slices(all)) {
      for (const auto& [alpha, a, b] : sum) {
        const Matrix<T> result = cache_.write(tile.of(c), tile.fill, beta != 0);
        const Matrix<const T> left = cache_.read(left_block(a, tile, k));
        const Matrix<const T> right = cache_.read(right_block(b, tile, k));
        gemm_on_gpu(alpha, left, right, std::exchange(scale, 1), result, tile.fill);
      }
    }
    if (is_hermitian<T>(symmetry) && tile.fill != Fill::full) {
      const Matrix<T> result = cache_.write(tile.of(c), tile.fill, true);
      pipeline_.compute([=](runtime::Gpu& gpu) { kernels::make_diagonal_real(gpu.queue, result); });
    }
    cache_.store(c, tile, {.redo = redo, .overwrites = beta == 0});
  }
}

template <typename T>
void TileSchedule<T>::gemm(T alpha, In<T> a, In<T> b, T beta, Matrix<T> c) {
  multiply({{alpha, a, b}}, beta, c, Fill::full);
}

template <typename T>
void TileSchedule<T>::rank_update(Symmetry symmetry, Uplo uplo, T alpha, In<T> a, In<T> b, T beta,
                                  Matrix<T> c) {
  const bool hermitian = is_hermitian<T>(symmetry);
  if (uplo == Uplo::upper) {  // the transpose of the equation
    a = a.conj_if(hermitian);
    b = b.conj_if(hermitian);
    alpha = conj_if(hermitian, alpha);
    c = c.t();
  }
  const auto rows = [](In<T> x, const Patch& part) { return x.row_range(part.row, part.rows); };
  if (b.empty()) {
    multiply({{alpha, a, mirror(symmetry, a)}}, beta, c, Fill::lower, symmetry,
             [=](const Patch& part) {
               host::syrk(symmetry, Uplo::lower, alpha, rows(a, part), beta, part.of(c));
             });
    return;
  }
  multiply({{alpha, a, mirror(symmetry, b)}, {conj_if(hermitian, alpha), b, mirror(symmetry, a)}},
           beta, c, Fill::lower, symmetry, [=](const Patch& part) {
             host::syr2k(symmetry, Uplo::lower, alpha, rows(a, part), rows(b, part), beta,
                         part.of(c));
           });
}

template <typename T>
void TileSchedule<T>::symm(Symmetry symmetry, T alpha, In<T> a, In<T> b, T beta, Matrix<T> c) {
  const Matrix<const T> upper = mirror(symmetry, a);
  const auto redo = [=](const Patch& part) {
    host::symm(symmetry, Uplo::lower, alpha, diagonal_block(a, part), part.of(b), beta, part.of(c));
    gemm_on_cpu(alpha, a, b, T{1}, c, part, beside_diagonal(Uplo::lower, part, a.rows));
    gemm_on_cpu(alpha, upper, b, T{1}, c, part, beside_diagonal(Uplo::upper, part, a.rows));
  };
  for (const Patch& tile : plan_.sweep(Fill::full)) {
    for (const Range k : plan_.slices({0, a.cols})) {
      const T scale = k.first == 0 ? beta : T{1};
      const bool on_diagonal = k.first == tile.row;
      const Matrix<T> result = cache_.write(tile.of(c), Fill::full, beta != 0);
      const Matrix<const T> left = cache_.read(left_block(k.first <= tile.row ? a : upper, tile, k),
                                               on_diagonal ? Fill::lower : Fill::full);
      const Matrix<const T> right = cache_.read(right_block(b, tile, k));
      if (on_diagonal) {
        update(pipeline_, "symm", [=](runtime::Queue& queue) {
          blas::symm(queue, symmetry, Uplo::lower, alpha, left, right, scale, result);
        });
      } else {
        gemm_on_gpu(alpha, left, right, scale, result);
      }
    }
    cache_.store(c, tile, {.redo = redo, .overwrites = beta == 0});
  }
}

// Bᵢ = alpha (Aᵢᵢ Bᵢ + Σ Aᵢₖ Bₖ), in the order that replaces each Bₖ after its last use.
template <typename T>
void TileSchedule<T>::trmm(Uplo uplo, Diag diag, T alpha, In<T> a, Matrix<T> b) {
  const bool upwards = uplo == Uplo::lower;
  const auto redo = [=](const Patch& part) {
    host::trmm(uplo, diag, alpha, diagonal_block(a, part), part.of(b));
    gemm_on_cpu(alpha, a, b, T{1}, b, part, beside_diagonal(uplo, part, a.rows));
  };
  for (const Patch& tile : plan_.sweep(Fill::full, upwards)) {
    const Matrix<T> result = cache_.write(tile.of(b), Fill::full, true);
    const Matrix<const T> triangle = cache_.read(diagonal_block(a, tile), fill_of(uplo));
    update(pipeline_, "trmm",
           [=](runtime::Queue& queue) { blas::trmm(queue, uplo, diag, alpha, triangle, result); });
    for (const Range k : plan_.slices(beside_diagonal(uplo, tile, a.rows))) {
      cache_.write(tile.of(b), Fill::full, true);
      const Matrix<const T> left = cache_.read(left_block(a, tile, k));
      gemm_on_gpu(alpha, left, cache_.read<T>(right_block(b, tile, k)), 1, result);
    }
    cache_.store(b, tile, {.redo = redo, .backwards = upwards});
  }
}

// Xᵢ = Aᵢᵢ⁻¹ (alpha Bᵢ − Σ Aᵢₖ Xₖ), in the order that finishes each Xₖ before its first use.
template <typename T>
void TileSchedule<T>::trsm(Uplo uplo, Diag diag, T alpha, In<T> a, Matrix<T> b, In<T> a_on_gpu) {
  const bool upwards = uplo == Uplo::upper;
  const auto redo = [=](const Patch& part) {
    gemm_on_cpu(T{-1}, a, b, alpha, b, part, beside_diagonal(uplo, part, a.rows));
    host::trsm(uplo, diag, T{1}, diagonal_block(a, part), part.of(b));
  };
  const auto read_a = [&](const Patch& tile, Range k, Fill fill) {
    return a_on_gpu.empty() ? cache_.read(left_block(a, tile, k), fill)
                            : left_block(a_on_gpu, tile, k);
  };
  for (const Patch& tile : plan_.sweep(Fill::full, upwards)) {
    T scale = alpha;
    for (const Range k : plan_.slices(beside_diagonal(uplo, tile, a.rows))) {
      const Matrix<T> result = cache_.write(tile.of(b), Fill::full, true);
      const Matrix<const T> left = read_a(tile, k, Fill::full);
      gemm_on_gpu(-1, left, cache_.read<T>(right_block(b, tile, k)), std::exchange(scale, 1),
                  result);
    }
    const Matrix<T> result = cache_.write(tile.of(b), Fill::full, true);
    const Matrix<const T> triangle = read_a(tile, {tile.row, tile.rows}, fill_of(uplo));
    update(pipeline_, "trsm",
           [=](runtime::Queue& queue) { blas::trsm(queue, uplo, diag, scale, triangle, result); });
    cache_.store(b, tile, {.redo = redo, .backwards = upwards});
  }
}

template <typename T>
void TileSchedule<T>::potrs(In<T> factor, Matrix<T> b, In<T> factor_on_gpu) {
  trsm(Uplo::lower, Diag::non_unit, 1, factor, b, factor_on_gpu);
  pipeline_.await(pipeline_.mark());  // the second solve changes tiles that the first is delivering
  trsm(Uplo::upper, Diag::non_unit, 1, factor.h(), b, factor_on_gpu.h());
}

#define HYLA_INSTANTIATE(T) template class TileSchedule<T>;
HYLA_FOR_EACH_PRECISION(HYLA_INSTANTIATE)

}  // namespace hyla::offload
