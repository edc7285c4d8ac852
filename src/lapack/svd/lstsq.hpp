#pragma once

#include "core/matrix.hpp"
#include "lapack/eigen/outcome.hpp"
#include "runtime/gpu.hpp"

namespace hyla::lapack {

struct Fit {
  Outcome outcome;
  Index rank;
};

/// The least X that minimises ‖B − A X‖, on device memory, as gelsd finds it: singular values up to
/// `rcond` times the largest count as zero, and an `rcond` outside (0, 1) stands for the unit
/// roundoff. B has max(m, n) rows; if the rank is n, those below X have the norms of the residual's
/// columns. `s` gets the singular values. Blocks, but may leave work queued.
template <typename T>
Fit lstsq(runtime::Gpu& gpu, In<T> a, Matrix<T> b, Vector<Real<T>> s, double rcond);

}  // namespace hyla::lapack
