// Kernels that pass once over one or two vectors.
#pragma once

#include "core/matrix.hpp"
#include "runtime/queue.hpp"

namespace hyla::kernels {

/// y = alpha x + y. A zero alpha does not read x.
template <typename T>
void axpy(runtime::Queue& queue, T alpha, VectorIn<T> x, Vector<T> y);

/// x = alpha x. A zero alpha keeps NaN, and turns Inf into it.
template <typename T>
void scal(runtime::Queue& queue, T alpha, Vector<T> x);

/// *result = xᴴ y if it `conjugates`, and otherwise xᵀ y
template <typename T>
void dot(runtime::Queue& queue, VectorIn<T> x, VectorIn<T> y, bool conjugates, T* result);

/// *result = ‖x‖₂, without overflow or underflow on the way
template <typename T>
void nrm2(runtime::Queue& queue, Vector<const T> x, Real<T>* result);

}  // namespace hyla::kernels
