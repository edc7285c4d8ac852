// Several Householder reflectors at once: Q = H₁ H₂ ⋯ = I − V T Vᴴ, with Hᵢ = I − τᵢ vᵢ vᵢᴴ.
//
// T is never formed. With D the diagonal matrix of the τ, it is (I + D U)⁻¹ D, where U is what lies
// above the diagonal of Vᴴ V. So it is applied by substitution, and a τ of zero is nothing special.
#pragma once

#include "core/matrix.hpp"
#include "lapack/common/temporary.hpp"
#include "runtime/queue.hpp"

namespace hyla::lapack {

/// For `both` = [V C], makes `room` [Vᴴ V  W] and returns the W for which Qᴴ C = C − V W. V has a
/// column for each τ, and its ones and zeros are stored.
template <typename T>
Matrix<T> coefficients(runtime::Queue& queue, In<T> both, VectorIn<T> tau, Matrix<T> room);

/// Reflectors as geqrf leaves them, which are applied a block at a time. Conjugating `qr`
/// conjugates Q. It holds workspace of the queue's.
template <typename T>
class StoredReflectors {
 public:
  /// For matrices of up to `most_cols` columns.
  StoredReflectors(runtime::Queue& queue, In<T> qr, VectorIn<T> tau, Index most_cols);

  /// The most reflectors in a block.
  const Index width;

  /// Copies the block that starts with reflector `first`, whose place in `qr` is then free.
  void load(Index first);

  /// C = Q C or Qᴴ C for that block, where C starts at row `first`.
  void apply(bool adjoint, Matrix<T> c) const;

 private:
  runtime::Queue& queue_;
  Matrix<const T> qr_;
  Vector<const T> all_tau_;
  Temporary<T> copies_;
  Temporary<T> room_;
  Matrix<T> v_;
  Vector<const T> tau_;
};

}  // namespace hyla::lapack
