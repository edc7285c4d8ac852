// Kernels for batches of matrices small enough that a block holds one or more in shared memory.
// No operand is empty, and the steps of an operand with a single row or column are arbitrary.
#pragma once

#include <type_traits>

#include "core/matrix.hpp"
#include "runtime/queue.hpp"

namespace hyla::kernels::small {

/// The most bytes that one member of a product's operands may have together, leaving room for
/// padding and for a run of further members.
inline Index product_capacity(const runtime::Device& device) {
  return static_cast<Index>(device.shared_per_block) * 7 / 16;
}

/// Whether products that fill enough of a tile run on the FP64 tensor cores. Floats go
/// that way too, since their products are exact in double.
template <typename T>
bool uses_tensor_cores(const runtime::Queue& queue) {
  return queue.device.has_fp64_tensor_cores() &&
         (std::is_same_v<Real<T>, double> || queue.math != Math::ieee);
}

// The largest triangle, and the right-hand sides that fit beside it in every GPU's shared memory.
template <typename T>
constexpr Index largest_order = sizeof(T) <= 8 ? 64 : 48;
constexpr Index sides_per_launch = 32;

/// C = alpha A B + beta C on the `fill` part of C.
template <typename T>
void gemm(runtime::Queue& queue, T alpha, In<T> a, In<T> b, T beta, Matrix<T> c, Fill fill);

/// What a solve divides by: the triangle T, or the product T Tᴴ.
enum class Divide { triangle, unit_triangle, product };

/// B = alpha D⁻¹ B, where D is made from the `uplo` triangle of A.
template <typename T>
void solve(runtime::Queue& queue, Uplo uplo, Divide by, T alpha, In<T> a, Matrix<T> b);

/// Factors the lower triangles of diagonal blocks that start at column `offset` of their matrices.
/// The block at offset 0 sets each info; a later one records a failure only if it is the first.
template <typename T>
void potrf(runtime::Queue& queue, Matrix<T> a, int* info, int offset);

/// Whether getrf takes members of A's shape.
template <typename T>
bool fits_getrf(const runtime::Device& device, Matrix<T> a);

/// Writes LAPACK's pivots, one member's after another's, and each info.
template <typename T>
void getrf(runtime::Queue& queue, Matrix<T> a, int* pivots, int* info);

constexpr int largest_inverse = 32;

/// Writes each inverse, which may replace A, and the info of A's factorization. That of a singular
/// matrix is NaN.
template <typename T>
void inverse(runtime::Queue& queue, In<T> a, Matrix<T> out, int* info);

constexpr int largest_eigenproblem = 32;

/// The ascending eigenvalues of Hermitian matrices, from their lower triangles, and the vectors
/// unless Z is empty. Z may replace A. A member that fails gets info 1, and NaN for results.
template <typename T>
void heev(runtime::Queue& queue, In<T> a, Vector<Real<T>> w, Matrix<T> z, int* info);

}  // namespace hyla::kernels::small
