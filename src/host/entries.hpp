// Changing the entries of a host matrix in place, and what the BLAS routines share round that.
#pragma once

#include <algorithm>

#include "core/matrix.hpp"
#include "host/blas.hpp"
#include "host/fortran.hpp"

namespace hyla::host {

/// Replaces each entry of the `fill` part by change(entry), in the order of memory.
template <typename T, typename Change>
void change_each(Matrix<T> c, Fill fill, Change change) {
  if (c.row_step > c.col_step) {
    c = c.t();
    fill = flip(fill);
  }
  for (Index col = 0; col < c.cols; ++col) {
    const Index end = fill == Fill::upper ? std::min(col + 1, c.rows) : c.rows;
    for (Index row = fill == Fill::lower ? col : 0; row < end; ++row) {
      c(row, col) = change(c(row, col));
    }
  }
}

/// Conjugates C for a scope, if that is `wanted`. Where BLAS has no form for a conjugated operand,
/// it has one for the conjugate of the whole equation.
template <typename T>
class Conjugated {
 public:
  Conjugated(bool wanted, Matrix<T> c, Fill fill = Fill::full)
      : wanted_(wanted), c_(c), fill_(fill) {
    conjugate();
  }
  ~Conjugated() { conjugate(); }
  Conjugated(const Conjugated&) = delete;
  Conjugated& operator=(const Conjugated&) = delete;

  /// What stands for a scalar or an operand in that equation.
  T operator()(T scalar) const { return conj_if(wanted_, scalar); }
  Matrix<const T> operator()(Matrix<const T> a) const { return a.conj_if(wanted_); }

 private:
  void conjugate() const {
    if (ComplexNumber<T> && wanted_) {
      change_each(c_, fill_, conj<T>);
    }
  }

  bool wanted_;
  Matrix<T> c_;
  Fill fill_;
};

/// Whether BLAS, told of A's stored triangle, would see the conjugate of the symmetric or Hermitian
/// A.
template <typename T>
bool is_stored_conjugated(Symmetry symmetry, Matrix<T> a) {
  return a.conjugated != (is_hermitian<T>(symmetry) && !a.column_major());
}

/// Does all that is due if the product has no effect, which libraries do not all notice before
/// they read its factors.
template <typename T>
bool only_scales(T alpha, Index inner, T beta, Matrix<T> c, Fill fill = Fill::full) {
  const bool no_product = alpha == 0 || inner == 0 || c.empty();
  if (no_product) {
    scale(beta, c, fill);
  }
  return no_product;
}

/// Whether `a` must be cut between its rows before the library's integers can describe it.
/// Its offsets must fit too: OpenBLAS's AVX-512 kernels for small products hold them in 32 bits.
template <typename T>
bool too_tall(Matrix<T> a) {
  return a.rows > 1 && !fortran::fits(a.rows * a.row_step);
}

}  // namespace hyla::host
