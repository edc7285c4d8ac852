// From a Hermitian band to a real tridiagonal matrix, and back for its eigenvectors.
//
// Sweep s clears column s, and chases the bulge that this makes off the end of the band. Its
// reflectors take `bandwidth` rows each, from row s + 1 on.
#pragma once

#include "core/matrix.hpp"
#include "runtime/queue.hpp"

namespace hyla::kernels {

constexpr int bandwidth = 32;

/// The entries that each column of a band has, from its diagonal down: half of them for bulges.
constexpr int band_depth = 2 * bandwidth;

/// The band in `order` columns of storage, addressed as the whole matrix would be.
template <typename T>
Matrix<T> band_in(T* storage, Index order) {
  return column_major(storage, order, order, band_depth - 1);
}

/// A sweep's reflectors, end to end, with τ in place of each leading 1. The sweeps together fill
/// what lies above the diagonal of a square.
template <typename T>
HYLA_ANYWHERE Vector<T> reflectors_of(Index sweep, const Matrix<T>& square) {
  const Index length = square.rows - 1 - sweep;
  return square.column(length).part(0, length);
}

template <typename R>
struct Tridiagonal {
  R* d;
  R* e;  // e[i] couples rows i and i + 1
  Index order;
};

/// B = Q T Qᴴ, which destroys the band. Q goes to `reflectors`, unless that is empty.
template <typename T>
void chase_bulges(runtime::Queue& queue, Matrix<T> band, Tridiagonal<Real<T>> t,
                  Matrix<T> reflectors);

/// Z = Q Z
template <typename T>
void apply_sweeps(runtime::Queue& queue, In<T> reflectors, Matrix<T> z);

}  // namespace hyla::kernels
