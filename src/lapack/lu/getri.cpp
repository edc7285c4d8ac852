// A⁻¹ = U⁻¹ L⁻¹ P, in place: U is inverted, and X L = U⁻¹ is solved from the right, in panels.
#include "lapack/lu/getri.hpp"

#include <algorithm>

#include "blas/level3.hpp"
#include "kernels/elementwise/elementwise.hpp"
#include "kernels/elementwise/swap_rows.hpp"
#include "lapack/common/temporary.hpp"
#include "lapack/common/trtri.hpp"
#include "runtime/memory.hpp"

namespace hyla::lapack {
namespace {

/// As wide as gemm likes, or as a good part of the memory that is left allows.
template <typename T>
Index panel_width(const runtime::Queue& queue, Index order) {
  constexpr Index widest = 1024;
  const std::size_t room = runtime::memory_available() + queue.workspace_bytes();
  return std::clamp<Index>(room / 4 / (order * sizeof(T)), 1, std::min(order, widest));
}

}  // namespace

template <typename T>
Index getri(runtime::Queue& queue, Matrix<T> lu, const int* pivots) {
  const Index n = lu.rows;
  if (n == 0) {
    return 0;
  }
  const Index width = panel_width<T>(queue, n);
  const Temporary<T> room(queue, n, width);
  if (const Index info = trtri(queue, Diag::non_unit, lu.t()); info != 0) {
    return info;
  }
  for (Index first = (n - 1) / width * width; first >= 0; first -= width) {
    const Index cols = std::min(width, n - first);
    const Matrix<T> x = lu.col_range(first, cols);
    const Matrix<T> l = room.matrix.block(first, 0, n - first, cols);
    // The panel of L moves out, and leaves the zeros of U⁻¹.
    kernels::copy<T>(queue, x.from(first + 1, 0), l.from(1, 0), Fill::lower);
    kernels::scale(queue, T{0}, x.from(first + 1, 0), Fill::lower);
    // X₁ = (U⁻¹₁ − X₂ L₂₁) L₁₁⁻¹
    blas::gemm(queue, T{-1}, lu.from(0, first + cols), l.from(cols, 0), T{1}, x);
    blas::trsm(queue, Uplo::upper, Diag::unit, T{1}, l.row_range(0, cols).t(), x.t());
  }
  kernels::swap_rows(queue, lu.t(), {pivots, n}, 0, kernels::Direction::backwards);
  return 0;
}

#define HYLA_INSTANTIATE(T) template Index getri(runtime::Queue&, Matrix<T>, const int*);
HYLA_FOR_EACH_PRECISION(HYLA_INSTANTIATE)

}  // namespace hyla::lapack
