// The vocabulary that every routine shares.
#pragma once

#include <cstdint>
#include <stdexcept>
#include <type_traits>

#define HYLA_API __attribute__((visibility("default")))

namespace hyla {

using Index = std::int64_t;

enum class Memory { host, device };
enum class Uplo { lower, upper };
enum class Side { left, right };
enum class Diag { non_unit, unit };
/// Which system to solve: that of A, of Aᵀ or of Aᴴ.
enum class Op { none, transpose, adjoint };
/// The largest sum of magnitudes in a column, or in a row.
enum class Norm { one, infinity };

/// How the GPU multiplies single-precision matrices.
enum class Math {
  ieee,      ///< FP32 fused multiply-adds.
  accurate,  ///< Exact BF16 splitting on the tensor cores, within the error bound of `ieee`.
  fast,      ///< FP16 splitting: FP32-level error relative to row and column norms.
};

/// How the GPU multiplies double-precision matrices.
enum class DoubleMath {
  ieee,      ///< FP64 fused multiply-adds.
  emulated,  ///< Large products on the INT8 tensor cores, within the error bound of `ieee`.
};

/// Where a call on host views runs.
enum class Offload { automatic, always, never };

struct [[nodiscard]] Result {
  /// LAPACK's: 0, or the 1-based position of the first bad pivot: for Cholesky one that is
  /// not positive or is NaN, and otherwise a zero. Eigenproblems and the SVD state their own.
  Index info = 0;
};

struct [[nodiscard]] MixedResult {
  Index info = 0;
  /// Refinement steps taken. If negative, A was factored in double instead, and holds its factors:
  /// -2 out of float's range, -3 a bad pivot in float, -31 no convergence,
  /// -1 any other reason.
  int iterations = 0;
};

/// Misuse or a CUDA failure. The message names the routine, the argument and the values.
class HYLA_API Error : public std::runtime_error {
 public:
  using std::runtime_error::runtime_error;
};

namespace detail {

template <typename T>
struct RealOf : std::type_identity<T> {};
template <typename T>
requires requires(T z) {
  z.imag();
}
struct RealOf<T> : std::type_identity<typename T::value_type> {};

}  // namespace detail

/// The type of T's real part: T itself, unless it is complex.
template <typename T>
using Real = typename detail::RealOf<std::remove_const_t<T>>::type;

namespace detail {

template <typename T>
concept ComplexNumber = !std::is_same_v<Real<T>, std::remove_const_t<T>>;

}  // namespace detail
}  // namespace hyla
