// Programs tell a matrix's rank by cutoffs of a few ε, which is under the eigensolver's noise. So
// the singular values that are lost in that are taken again, from their vectors.
#pragma once

#include <limits>
#include <vector>

#include "core/matrix.hpp"
#include "runtime/queue.hpp"

namespace hyla::lapack {

/// The eigensolver's errors may reach this share of the largest singular value.
template <typename T>
double noise_at(Index order) {
  return static_cast<double>(order + 16) * std::numeric_limits<Real<T>>::epsilon();
}

/// Replaces such `values` of a square A by |uᴴ A v|, in which the vectors' errors count only
/// squared. They descend, before and after. Blocks.
template <typename T>
void refine_smallest(runtime::Queue& queue, In<T> a, In<T> u, In<T> v,
                     std::vector<Real<T>>& values);

}  // namespace hyla::lapack
