// The level-3 algorithms over tiles, each with the CPU's way of finishing any part of its result.
#pragma once

#include <functional>
#include <span>
#include <vector>

#include "offload/schedules/tile_cache.hpp"
#include "offload/schedules/tile_plan.hpp"
#include "offload/transport/pipeline.hpp"

namespace hyla::offload {

/// Lists one problem's work on a pipeline. Its dimensions are not 0, and neither is alpha.
template <typename T>
class TileSchedule {
 public:
  TileSchedule(Pipeline& pipeline, const TiledShape& shape);
  /// In memory that is already reserved: at least TilePlan::least_bytes.
  TileSchedule(Pipeline& pipeline, const TiledShape& shape, std::span<char> memory);

  void gemm(T alpha, In<T> a, In<T> b, T beta, Matrix<T> c);
  /// syrk or herk if B is empty, and otherwise syr2k or her2k.
  void rank_update(Symmetry symmetry, Uplo uplo, T alpha, In<T> a, In<T> b, T beta, Matrix<T> c);
  /// From the lower triangle of A.
  void symm(Symmetry symmetry, T alpha, In<T> a, In<T> b, T beta, Matrix<T> c);
  void trmm(Uplo uplo, Diag diag, T alpha, In<T> a, Matrix<T> b);
  /// `a_on_gpu` is a copy of A that saves fetching it, if there is one.
  void trsm(Uplo uplo, Diag diag, T alpha, In<T> a, Matrix<T> b, In<T> a_on_gpu = {});
  void potrs(In<T> factor, Matrix<T> b, In<T> factor_on_gpu = {});

 private:
  struct Product {
    T alpha;
    Matrix<const T> left;
    Matrix<const T> right;
  };

  /// C = the sum of the products + beta C, on all of C or on its lower triangle. There,
  /// `redo_triangle` is the CPU's way for a part on the diagonal.
  void multiply(const std::vector<Product>& sum, T beta, Matrix<T> c, Fill fill,
                Symmetry symmetry = Symmetry::symmetric,
                const std::function<void(const Patch&)>& redo_triangle = {});
  void gemm_on_gpu(T alpha, In<T> a, In<T> b, T beta, Matrix<T> c, Fill fill = Fill::full);

  Pipeline& pipeline_;
  TilePlan plan_;
  TileCache cache_;
};

}  // namespace hyla::offload
