// The types that hyla computes in, at compile time and as values.
#pragma once

#include <array>
#include <cstddef>
#include <type_traits>

#include "core/complex.hpp"

/// Each expands `MACRO(T, ...)` for the types T that routines are instantiated for.
#define HYLA_FOR_EACH_REAL(MACRO, ...) \
  MACRO(float __VA_OPT__(, ) __VA_ARGS__) MACRO(double __VA_OPT__(, ) __VA_ARGS__)
#define HYLA_FOR_EACH_COMPLEX(MACRO, ...)                  \
  MACRO(::hyla::Complex<float> __VA_OPT__(, ) __VA_ARGS__) \
  MACRO(::hyla::Complex<double> __VA_OPT__(, ) __VA_ARGS__)
#define HYLA_FOR_EACH_PRECISION(...) \
  HYLA_FOR_EACH_REAL(__VA_ARGS__) HYLA_FOR_EACH_COMPLEX(__VA_ARGS__)
/// Those that a mixed-precision solve takes.
#define HYLA_FOR_EACH_WIDE(MACRO) MACRO(double) MACRO(::hyla::Complex<double>)

namespace hyla {

enum class Precision { fp32, fp64, complex_fp32, complex_fp64 };

namespace detail {

/// Defined for just the real types that hyla computes in.
template <typename R>
struct PrecisionsOf;
template <>
struct PrecisionsOf<float> {
  static constexpr Precision real = Precision::fp32;
  static constexpr Precision complex = Precision::complex_fp32;
};
template <>
struct PrecisionsOf<double> {
  static constexpr Precision real = Precision::fp64;
  static constexpr Precision complex = Precision::complex_fp64;
};

}  // namespace detail

template <typename T>
constexpr Precision precision_of =
    ComplexNumber<T> ? detail::PrecisionsOf<Real<T>>::complex : detail::PrecisionsOf<Real<T>>::real;

#define HYLA_LIST_PRECISION(T) precision_of<T>,
inline constexpr std::array every_precision{HYLA_FOR_EACH_PRECISION(HYLA_LIST_PRECISION)};
#undef HYLA_LIST_PRECISION

/// Returns `visit(T{})`, for the type T that has this precision.
template <typename Visit>
constexpr auto with_scalar(Precision precision, Visit visit) {
  switch (precision) {
    case Precision::fp32:
      return visit(float{});
    case Precision::fp64:
      return visit(double{});
    case Precision::complex_fp32:
      return visit(Complex<float>{});
    case Precision::complex_fp64:
      return visit(Complex<double>{});
  }
  __builtin_unreachable();
}

constexpr bool is_complex(Precision precision) {
  return precision == Precision::complex_fp32 || precision == Precision::complex_fp64;
}

constexpr bool is_double(Precision precision) {
  return precision == Precision::fp64 || precision == Precision::complex_fp64;
}

/// R, or the complex numbers of R.
template <typename R, bool IsComplex>
using NumberOf = std::conditional_t<IsComplex, Complex<R>, R>;

template <Precision P>
using ScalarOf = NumberOf<std::conditional_t<is_double(P), double, float>, is_complex(P)>;

/// T's kind of number, in single and in double precision.
template <typename T>
using Single = NumberOf<float, ComplexNumber<T>>;
template <typename T>
using Double = NumberOf<double, ComplexNumber<T>>;

/// The letter that BLAS and LAPACK put before a routine's name.
constexpr char letter_of(Precision precision) {
  return "sdcz"[static_cast<int>(precision)];
}

constexpr std::size_t scalar_bytes(Precision precision) {
  return with_scalar(precision, [](auto scalar) { return sizeof scalar; });
}

/// How many real multiply-adds make one of this precision.
constexpr int real_products(Precision precision) {
  return is_complex(precision) ? 4 : 1;
}

}  // namespace hyla
