#include "blas/derived.hpp"

#include <algorithm>

#include "blas/level3.hpp"
#include "blas/partition.hpp"
#include "blas/square_scratch.hpp"
#include "kernels/blocks/trmm_block.hpp"
#include "kernels/elementwise/elementwise.hpp"

namespace hyla::blas {
namespace {

/// Wide enough for gemm to run at full speed on a mirrored diagonal block.
constexpr Index widest_mirror = 1024;

/// Halves A, read from its lower triangle, until its diagonal blocks fit in `room`. There they are
/// mirrored into ordinary matrices.
template <typename T>
void symm_lower(Queue& queue, Symmetry symmetry, T alpha, In<T> a, In<T> b, T beta, Matrix<T> c,
                Matrix<T> room) {
  if (a.rows <= room.rows) {
    const Matrix<T> whole = room.block(0, 0, a.rows, a.rows);
    kernels::copy(queue, a, whole, Fill::lower);
    kernels::copy(queue, mirror(symmetry, a), whole, Fill::upper);
    if (is_hermitian<T>(symmetry)) {
      kernels::make_diagonal_real(queue, whole);
    }
    gemm(queue, alpha, whole, b, beta, c);
    return;
  }
  const auto [a11, a21, a12, a22] = quarter(a, room.rows);
  const auto [b1, b2] = split_rows(b, a11.rows);
  const auto [c1, c2] = split_rows(c, a11.rows);
  symm_lower(queue, symmetry, alpha, a11, b1, beta, c1, room);
  symm_lower(queue, symmetry, alpha, a22, b2, beta, c2, room);
  gemm(queue, alpha, mirror(symmetry, a21), b2, T{1}, c1);
  gemm(queue, alpha, a21, b1, T{1}, c2);
}

}  // namespace

template <typename T>
void symm(Queue& queue, Symmetry symmetry, Uplo uplo, T alpha, In<T> a, In<T> b, T beta,
          Matrix<T> c) {
  if (c.empty() || alpha == 0) {
    kernels::scale(queue, beta, c);
    return;
  }
  const SquareScratch<T> room(queue, std::min(a.rows, widest_mirror));
  symm_lower(queue, symmetry, alpha, lower_of(uplo, a, symmetry), b, beta, c, room.matrix());
}

template <typename T>
void syr2k(Queue& queue, Symmetry symmetry, Uplo uplo, T alpha, In<T> a, In<T> b, T beta,
           Matrix<T> c) {
  gemm(queue, alpha, a, mirror(symmetry, b), beta, c, fill_of(uplo));
  gemm(queue, conj_if(is_hermitian<T>(symmetry), alpha), b, mirror(symmetry, a), T{1}, c,
       fill_of(uplo));
  if (makes_diagonal_real(symmetry, alpha, a.cols, beta)) {
    kernels::make_diagonal_real(queue, c);
  }
}

template <typename T>
void trmm(Queue& queue, Uplo uplo, Diag diag, T alpha, In<T> a, Matrix<T> b) {
  if (b.empty() || alpha == 0) {
    kernels::scale(queue, T{0}, b);
    return;
  }
  if (a.rows <= kernels::trmm_block_order<T>) {
    kernels::trmm_block(queue, uplo, diag, alpha, a, b);
    return;
  }
  // The half of B that depends on the other half goes first, while that is still unchanged.
  const auto [a11, a21, a22, b1, b2] = halve(uplo, a, b, kernels::trmm_block_order<T>);
  trmm(queue, uplo, diag, alpha, a22, b2);
  gemm(queue, alpha, a21, b1, T{1}, b2);
  trmm(queue, uplo, diag, alpha, a11, b1);
}

#define HYLA_INSTANTIATE(T)                                                   \
  template void symm(Queue&, Symmetry, Uplo, T, In<T>, In<T>, T, Matrix<T>);  \
  template void syr2k(Queue&, Symmetry, Uplo, T, In<T>, In<T>, T, Matrix<T>); \
  template void trmm(Queue&, Uplo, Diag, T, In<T>, Matrix<T>);
HYLA_FOR_EACH_PRECISION(HYLA_INSTANTIATE)

}  // namespace hyla::blas
