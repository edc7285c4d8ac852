// The matrix is torn into leaves for the small eigensolver, which are then joined a level at a
// time. Each level's eigenvectors are a stack of blocks, as in kernels/eigen/merge.hpp.
#include "lapack/eigen/divide.hpp"

#include <algorithm>

#include "blas/level3.hpp"
#include "kernels/eigen/merge.hpp"
#include "kernels/small/small.hpp"
#include "lapack/common/read_back.hpp"
#include "lapack/common/temporary.hpp"

namespace hyla::lapack {
namespace {

using runtime::Queue;

/// `count` blocks of a stack, from row `first` on.
template <typename R>
Matrix<R> blocks_of(Matrix<R> stack, Index first, Index rows, Index cols, Index count) {
  return {&stack(first, 0), rows, cols, 1, stack.col_step, rows, count};
}

template <typename R>
bool solve_leaves(Queue& queue, kernels::Tridiagonal<R> t, Matrix<R> stack) {
  const Index width = stack.cols;
  kernels::tear(queue, t, stack);
  const auto infos = read_back<int>(queue, ceil_div(t.order, width), [&](int* info) {
    const auto solve = [&](Index first, Index order, Index count) {
      if (order > 0 && count > 0) {
        const Matrix<R> leaves = blocks_of(stack, first, order, order, count);
        kernels::small::heev<R>(queue, leaves, {t.d + first, order, 1, order, count}, leaves,
                                info + first / width);
      }
    };
    solve(0, width, t.order / width);
    solve(t.order / width * width, t.order % width, 1);
  });
  return std::ranges::all_of(infos, [](int info) { return info == 0; });
}

/// Joined = Q U, a block of Q at a time. While blocks are small, all the whole pairs of them go as
/// one batch.
template <typename R>
void multiply(Queue& queue, Matrix<R> q, Matrix<R> u, Matrix<R> joined) {
  constexpr Index widest_batch = 512;  // gemm has more ways to do a single product
  const Index width = q.cols;
  for (Index first = 0; first < q.rows;) {
    const Index left = q.rows - first;
    const Index rows = std::min(width, left);
    const Index cols = std::min(2 * width, left + first % (2 * width));  // of its pair
    const Index count =
        first == 0 && width <= widest_batch ? std::max<Index>(left / (2 * width) * 2, 1) : 1;
    blas::gemm(queue, R{1}, blocks_of(q, first, rows, rows, count),
               blocks_of(u, first, rows, cols, count), R{0},
               blocks_of(joined, first, rows, cols, count));
    first += rows * count;
  }
}

}  // namespace

template <typename R>
bool divide_and_conquer(Queue& queue, kernels::Tridiagonal<R> t, Matrix<R> z) {
  constexpr Index aligned = 4;
  int levels = 1;
  while (t.order > Index{kernels::small::largest_eigenproblem} << levels) {
    ++levels;
  }
  const Index leaf = round_up(ceil_div(t.order, Index{1} << levels), aligned);
  const Temporary<R> u(queue, t.order, t.order);
  const Temporary<R> spare(queue, t.order, leaf << (levels - 1));
  const auto stack_at = [&](int level) {
    const Matrix<R> room = (levels - level) % 2 == 0 ? z : spare.matrix;
    return room.col_range(0, std::min(leaf << level, t.order));
  };
  if (!solve_leaves(queue, t, stack_at(0))) {
    return false;
  }
  for (int level = 0; level < levels; ++level) {
    kernels::merge<R>(queue, t, stack_at(level), u.matrix);
    multiply(queue, stack_at(level), u.matrix, stack_at(level + 1));
  }
  return true;
}

#define HYLA_INSTANTIATE(R) \
  template bool divide_and_conquer(Queue&, kernels::Tridiagonal<R>, Matrix<R>);
HYLA_FOR_EACH_REAL(HYLA_INSTANTIATE)

}  // namespace hyla::lapack
