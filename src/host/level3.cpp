// Level 3 of host/blas.hpp.
#include <utility>
#include <vector>

#include "calls/request.hpp"
#include "host/blas.hpp"
#include "host/entries.hpp"
#include "host/fortran.hpp"

namespace hyla::host {
namespace {

using calls::Routine;
using calls::routine_for;
using fortran::call;
using fortran::ld;
using fortran::stored;
using fortran::trans;
using fortran::triangle;

/// `a`, or a copy if no letter of BLAS's describes it.
template <typename T>
Matrix<const T> with_trans(In<T> a, std::vector<T>& storage) {
  return fortran::has_trans(a) ? a : fortran::laid_out(a, true, storage);
}

template <typename T>
void triangular(Routine routine, Uplo uplo, Diag diag, T alpha, In<T> a, Matrix<T> b) {
  if (only_scales(alpha, a.cols, T{0}, b)) {
    return;
  }
  const char side = b.column_major() ? 'L' : 'R';
  const bool transposed = a.column_major() != b.column_major();
  const Conjugated flipped(a.conjugated && !transposed, b);
  const char op = !transposed ? 'N' : a.conjugated ? 'C' : 'T';
  call<T>(routine, side, triangle(uplo, a), op, fortran::unit(diag), stored(b).rows, stored(b).cols,
          flipped(alpha), a.data, ld(a), b.data, ld(b));
}

/// syrk or herk, or given B, syr2k or her2k. Their real scalars are the first halves of complex
/// ones.
template <typename T>
void rank_update(Symmetry symmetry, Uplo uplo, T alpha, In<T> a, const In<T>* b, T beta,
                 Matrix<T> c) {
  if (only_scales(alpha, a.cols, beta, c, fill_of(uplo))) {
    if (makes_diagonal_real(symmetry, alpha, a.cols, beta)) {
      change_each(as_column(c.diagonal()), Fill::full, real_part<T>);
    }
    return;
  }
  // BLAS forms a Hermitian C from A or from Aᴴ, and a symmetric one from A or from Aᵀ.
  const bool takes_conjugate = is_hermitian<T>(symmetry) && !a.column_major();
  const bool conjugates_all = a.conjugated != takes_conjugate;
  const Conjugated flipped(conjugates_all != is_stored_conjugated(symmetry, c), c, fill_of(uplo));
  a = a.conj_if(conjugates_all);
  alpha = conj_if(conjugates_all, alpha);
  beta = conj_if(conjugates_all, beta);
  if (b == nullptr) {
    call<T>(routine_for<T>(symmetry, Routine::herk), triangle(uplo, c), trans(a), c.rows, a.cols,
            alpha, a.data, ld(a), beta, c.data, ld(c));
    return;
  }
  std::vector<T> storage;
  const auto like_a =
      fortran::laid_out(b->conj_if(conjugates_all), a.column_major(), storage, a.conjugated);
  call<T>(routine_for<T>(symmetry, Routine::her2k), triangle(uplo, c), trans(a), c.rows, a.cols,
          alpha, a.data, ld(a), like_a.data, ld(like_a), beta, c.data, ld(c));
}

}  // namespace

template <typename T>
void scale(T beta, Matrix<T> c, Fill fill) {
  if (beta != 1 && !c.empty()) {
    change_each(c, fill, [beta](const T& entry) { return beta == 0 ? T{0} : scaled(beta, entry); });
  }
}

template <typename T>
void gemm(T alpha, In<T> a, In<T> b, T beta, Matrix<T> c) {
  if (only_scales(alpha, a.cols, beta, c)) {
    return;
  }
  if (too_tall(c) || too_tall(a)) {
    const Index half = c.rows / 2;
    gemm(alpha, a.row_range(0, half), b, beta, c.row_range(0, half));
    gemm(alpha, a.from(half, 0), b, beta, c.from(half, 0));
  } else if (too_tall(c.t()) || too_tall(b.t())) {
    gemm(alpha, b.t(), a.t(), beta, c.t());
  } else if (too_tall(a.t()) || too_tall(b)) {
    const Index half = a.cols / 2;
    gemm(alpha, a.col_range(0, half), b.row_range(0, half), beta, c);
    gemm(alpha, a.from(0, half), b.from(half, 0), T{1}, c);
  } else {
    if (!c.column_major()) {
      std::swap(a, b);
      a = a.t();
      b = b.t();
      c = c.t();
    }
    std::vector<T> a_storage;
    std::vector<T> b_storage;
    a = with_trans(a, a_storage);
    b = with_trans(b, b_storage);
    call<T>(Routine::gemm, trans(a), trans(b), c.rows, c.cols, a.cols, alpha, a.data, ld(a), b.data,
            ld(b), beta, c.data, ld(c));
  }
}

template <typename T>
void symm(Symmetry symmetry, Uplo uplo, T alpha, In<T> a, In<T> b, T beta, Matrix<T> c) {
  if (only_scales(alpha, a.cols, beta, c)) {
    return;
  }
  // From the right, BLAS must see Aᵀ.
  const bool from_left = c.column_major();
  const bool wants_conjugate = is_hermitian<T>(symmetry) && !from_left;
  const Conjugated flipped(is_stored_conjugated(symmetry, a) != wants_conjugate, c);
  std::vector<T> storage;
  b = fortran::laid_out(flipped(b), from_left, storage);
  call<T>(routine_for<T>(symmetry, Routine::hemm), from_left ? 'L' : 'R', triangle(uplo, a),
          stored(c).rows, stored(c).cols, flipped(alpha), a.data, ld(a), b.data, ld(b),
          flipped(beta), c.data, ld(c));
}

template <typename T>
void syrk(Symmetry symmetry, Uplo uplo, T alpha, In<T> a, T beta, Matrix<T> c) {
  rank_update<T>(symmetry, uplo, alpha, a, nullptr, beta, c);
}

template <typename T>
void syr2k(Symmetry symmetry, Uplo uplo, T alpha, In<T> a, In<T> b, T beta, Matrix<T> c) {
  rank_update<T>(symmetry, uplo, alpha, a, &b, beta, c);
}

template <typename T>
void trmm(Uplo uplo, Diag diag, T alpha, In<T> a, Matrix<T> b) {
  triangular(Routine::trmm, uplo, diag, alpha, a, b);
}

template <typename T>
void trsm(Uplo uplo, Diag diag, T alpha, In<T> a, Matrix<T> b) {
  triangular(Routine::trsm, uplo, diag, alpha, a, b);
}

// NOLINTBEGIN(bugprone-macro-parentheses): T is a type
#define HYLA_INSTANTIATE(T)                                           \
  template void scale(T, Matrix<T>, Fill);                            \
  template void gemm(T, In<T>, In<T>, T, Matrix<T>);                  \
  template void symm(Symmetry, Uplo, T, In<T>, In<T>, T, Matrix<T>);  \
  template void syrk(Symmetry, Uplo, T, In<T>, T, Matrix<T>);         \
  template void syr2k(Symmetry, Uplo, T, In<T>, In<T>, T, Matrix<T>); \
  template void trmm(Uplo, Diag, T, In<T>, Matrix<T>);                \
  template void trsm(Uplo, Diag, T, In<T>, Matrix<T>);
// NOLINTEND(bugprone-macro-parentheses)
HYLA_FOR_EACH_PRECISION(HYLA_INSTANTIATE)

}  // namespace hyla::host
