// What the mixed-precision solves share: iterative refinement, and the way back to double.
#pragma once

#include <functional>

#include "core/matrix.hpp"
#include "runtime/gpu.hpp"

namespace hyla::lapack {

// LAPACK's reasons for factoring in double.
constexpr int no_workspace = -1;
constexpr int out_of_range = -2;
constexpr int bad_pivot_in_float = -3;

/// A system, as refinement sees it. Its functions queue their work.
template <typename T>
struct MixedSystem {
  /// ‖A‖∞
  double norm;
  /// R = A⁻¹ R, by the single-precision factors.
  std::function<void(Matrix<Single<T>> r)> solve;
  /// R −= A X
  std::function<void(Matrix<const T> x, Matrix<T> r)> subtract_product;
  /// The same for one column.
  std::function<void(Vector<const T> x, Vector<T> r)> subtract_column;
};

/// Rounds A, or with Fill::lower that triangle of a Hermitian A, and returns ‖A‖∞: infinity if A is
/// beyond float's range. Blocks.
template <typename T>
double narrow_and_measure(runtime::Queue& queue, Fill fill, Matrix<const T> a,
                          Matrix<Single<T>> narrow);

/// X = A⁻¹ B. Returns the number of steps, or why it failed. Blocks.
template <typename T>
int refine(runtime::Queue& queue, const MixedSystem<T>& system, In<T> b, Matrix<T> x);

/// Tries `through_float`, which returns as refine() does, and failing that calls `factor`, which
/// returns LAPACK's info, and `solve`. Blocks.
MixedResult solve_mixed(runtime::Gpu& gpu, const std::function<int()>& through_float,
                        const std::function<Index()>& factor, const std::function<void()>& solve);

}  // namespace hyla::lapack
