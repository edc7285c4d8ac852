// Each panel's reflectors turn the rest of A into A − V Wᴴ − W Vᴴ. Those terms are owed until they
// make one product that is deep enough for the tensor cores, so a panel only reads A, and once.
#include "lapack/eigen/band.hpp"

#include <algorithm>

#include "blas/level3.hpp"
#include "kernels/eigen/chase.hpp"
#include "lapack/common/temporary.hpp"
#include "lapack/qr/panel.hpp"

namespace hyla::lapack {
namespace {

using runtime::Queue;

constexpr Index width = kernels::bandwidth;
constexpr Index most_owed = 512;

/// Columns [V₁ W₁ V₂ W₂ …] and [W₁ V₁ W₂ V₂ …]. The matrix is what is stored, less left rightᴴ.
template <typename T>
struct Debt {
  Matrix<T> left;
  Matrix<T> right;

  [[nodiscard]] Debt block(Index first_row, Index first_col, Index cols) const {
    const Index rows = left.rows - first_row;
    return {left.block(first_row, first_col, rows, cols),
            right.block(first_row, first_col, rows, cols)};
  }

  /// Pays what is owed on the first columns.
  void pay(Queue& queue, Matrix<T> c, Fill fill) const {
    blas::gemm(queue, T{-1}, left, right.row_range(0, c.cols).h(), T{1}, c, fill);
  }
};

/// Given V, fills in a panel's terms: W = (Y − ½ V Tᴴ Vᴴ Y) T, with Y = A V.
template <typename T>
void add_terms(Queue& queue, In<T> a, const Debt<T>& owed, In<T> v, VectorIn<T> tau,
               const Debt<T>& terms, Matrix<T> room) {
  const Matrix<T> w = terms.left.from(0, width);
  const Matrix<T> overlap = room.block(0, 0, owed.left.cols, width);
  kernels::copy(queue, v, terms.left.col_range(0, width));
  blas::gemm(queue, T{1}, a, v, T{0}, w);
  blas::gemm(queue, T{1}, owed.right.h(), v, T{0}, overlap);
  blas::gemm(queue, T{-1}, owed.left, overlap, T{1}, w);
  blas::gemm(queue, T{-0.5}, v, coefficients<T>(queue, terms.left, tau, room), T{1}, w);
  // T = D L⁻ᴴ, where L is the unit triangle that `coefficients` has left in the room.
  kernels::scale_rows(queue, as_column(tau), w.t());
  blas::trsm(queue, Uplo::lower, Diag::unit, T{1}, room.block(0, 0, width, width).conj(), w.t());
  kernels::copy<T>(queue, w, terms.right.col_range(0, width));
  kernels::copy(queue, v, terms.right.from(0, width));
}

template <typename T>
Matrix<T> diagonal_blocks(Matrix<T> a) {
  return {a.data, width, width, 1, a.col_step, width * (a.col_step + 1), a.rows / width};
}

}  // namespace

template <typename T>
void reduce_to_band(Queue& queue, Matrix<T> a, Vector<T> tau, Matrix<T> band) {
  const Index depth = std::min(most_owed, 2 * a.rows);
  const Temporary<T> left(queue, a.rows, depth);
  const Temporary<T> right(queue, a.rows, depth);
  const Temporary<T> room(queue, depth, 2 * width);
  const Debt<T> debt{left.matrix, right.matrix};
  kernels::GeqrfPanel<T> leaves(queue);
  for (Index done = 0, owed = 0;; done += width, owed += 2 * width) {
    const Matrix<T> rest = a.from(done, done);
    if (owed == depth) {
      debt.block(done, 0, owed).pay(queue, rest, Fill::lower);
      kernels::mirror_lower(queue, rest);
      owed = 0;
    }
    debt.block(done, 0, owed).pay(queue, rest.col_range(0, width), Fill::full);
    const Index next = done + width;
    if (next == a.rows) {
      break;
    }
    const Matrix<T> v = a.block(next, done, a.rows - next, width);
    const Vector<T> own_tau = tau.part(done, width);
    factor_panel(queue, leaves, v, own_tau, band.block(next, done, width, width), room.matrix);
    add_terms<T>(queue, a.from(next, next), debt.block(next, 0, owed), v, own_tau,
                 debt.block(next, owed, 2 * width), room.matrix);
  }
  kernels::copy<T>(queue, diagonal_blocks(a), diagonal_blocks(band), Fill::lower);
}

#define HYLA_INSTANTIATE(T) template void reduce_to_band(Queue&, Matrix<T>, Vector<T>, Matrix<T>);
HYLA_FOR_EACH_PRECISION(HYLA_INSTANTIATE)

}  // namespace hyla::lapack
