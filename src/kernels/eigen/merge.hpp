// The kernels of divide and conquer. A block-diagonal matrix is stored as a stack of its blocks:
// with all its rows, and the columns of one block. The last block may be smaller.
#pragma once

#include "kernels/eigen/chase.hpp"

namespace hyla::kernels {

/// Writes T's diagonal blocks, less what makes each coupling between two of them a rank-one term.
template <typename R>
void tear(runtime::Queue& queue, Tridiagonal<R> t, Matrix<R> blocks);

/// Joins the blocks in pairs. Their eigenvectors are `q`, and their ascending eigenvalues are in
/// `t.d`, where those of the pairs replace them. The pairs' eigenvectors are Q U.
template <typename R>
void merge(runtime::Queue& queue, Tridiagonal<R> t, In<R> q, Matrix<R> u);

}  // namespace hyla::kernels
