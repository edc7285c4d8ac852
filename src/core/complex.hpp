// The complex numbers of everything below the API, and arithmetic that reads alike for real ones.
#pragma once

#include <hyla/types.hpp>

#include <cmath>
#include <limits>
#include <type_traits>

#ifdef __CUDACC__
#define HYLA_ANYWHERE __host__ __device__
#else
#define HYLA_ANYWHERE
#endif

namespace hyla {

using detail::ComplexNumber;

/// Laid out and aligned as std::complex, which kernels cannot use. In GPU memory, each lies at a
/// multiple of its size.
template <typename R>
struct Complex {
  using value_type = R;

  R re;
  R im;

  Complex() = default;
  HYLA_ANYWHERE constexpr Complex(R real_part, R imaginary_part = 0)
      : re(real_part), im(imaginary_part) {}
  template <ComplexNumber Z>
  HYLA_ANYWHERE constexpr explicit Complex(Z z)
      : re(static_cast<R>(z.real())), im(static_cast<R>(z.imag())) {}

  [[nodiscard]] HYLA_ANYWHERE constexpr R real() const { return re; }
  [[nodiscard]] HYLA_ANYWHERE constexpr R imag() const { return im; }

  HYLA_ANYWHERE friend constexpr bool operator==(Complex x, Complex y) {
    return x.re == y.re && x.im == y.im;
  }
  HYLA_ANYWHERE friend constexpr Complex operator-(Complex x) { return {-x.re, -x.im}; }
  HYLA_ANYWHERE friend constexpr Complex operator+(Complex x, Complex y) {
    return {x.re + y.re, x.im + y.im};
  }
  HYLA_ANYWHERE friend constexpr Complex operator-(Complex x, Complex y) {
    return {x.re - y.re, x.im - y.im};
  }
  HYLA_ANYWHERE friend constexpr Complex operator*(Complex x, Complex y) {
    return {x.re * y.re - x.im * y.im, x.re * y.im + x.im * y.re};
  }
  HYLA_ANYWHERE friend constexpr Complex operator*(Complex x, R y) { return {x.re * y, x.im * y}; }
  HYLA_ANYWHERE friend constexpr Complex operator*(R x, Complex y) { return y * x; }
  HYLA_ANYWHERE friend Complex operator/(Complex x, Complex y) {
    return y.im == 0 ? Complex(x.re / y.re, x.im / y.re) : quotient(x, y);
  }

  HYLA_ANYWHERE constexpr Complex& operator+=(Complex y) { return *this = *this + y; }
  HYLA_ANYWHERE constexpr Complex& operator-=(Complex y) { return *this = *this - y; }
  HYLA_ANYWHERE constexpr Complex& operator*=(Complex y) { return *this = *this * y; }
  HYLA_ANYWHERE constexpr Complex& operator*=(R y) { return *this = *this * y; }
  HYLA_ANYWHERE Complex& operator/=(Complex y) { return *this = *this / y; }

 private:
  [[nodiscard]] HYLA_ANYWHERE Complex times_two_to(int power) const {
    return {std::ldexp(re, power), std::ldexp(im, power)};
  }

  /// Of the larger part, or 0 if that has none.
  [[nodiscard]] HYLA_ANYWHERE int exponent() const {
    const R larger = std::fmax(std::fabs(re), std::fabs(im));
    return larger > 0 && std::isfinite(larger) ? std::ilogb(larger) : 0;
  }

  /// Smith's division, on operands brought near to 1, so that only the result can leave the range.
  HYLA_ANYWHERE __attribute__((noinline)) static Complex quotient(Complex x, Complex y) {
    const int x_power = x.exponent();
    const int y_power = y.exponent();
    x = x.times_two_to(-x_power);
    y = y.times_two_to(-y_power);
    if (std::fabs(y.im) > std::fabs(y.re)) {  // both times −i
      x = {x.im, -x.re};
      y = {y.im, -y.re};
    }
    const R ratio = y.im / y.re;
    const R divisor = y.re + y.im * ratio;
    const Complex near_one((x.re + x.im * ratio) / divisor, (x.im - x.re * ratio) / divisor);
    return near_one.times_two_to(x_power - y_power);
  }
};

/// How many real numbers make a T.
template <typename T>
constexpr int components = ComplexNumber<T> ? 2 : 1;

template <typename T>
HYLA_ANYWHERE constexpr Real<T> real_part(T z) {
  if constexpr (ComplexNumber<T>) {
    return z.real();
  } else {
    return z;
  }
}

template <typename T>
HYLA_ANYWHERE constexpr Real<T> imaginary_part(T z) {
  if constexpr (ComplexNumber<T>) {
    return z.imag();
  } else {
    return 0;
  }
}

/// Unlike std::conj, this leaves a real number real.
template <typename T>
HYLA_ANYWHERE constexpr T conj_if(bool wanted, T z) {
  if constexpr (ComplexNumber<T>) {
    return {z.real(), wanted ? -z.imag() : z.imag()};
  } else {
    return z;
  }
}

template <typename T>
HYLA_ANYWHERE constexpr T conj(T z) {
  return conj_if(true, z);
}

template <typename T>
HYLA_ANYWHERE bool is_finite(T z) {
  return std::isfinite(real_part(z)) && std::isfinite(imaginary_part(z));
}

/// NaN in every part.
template <typename T>
HYLA_ANYWHERE constexpr T not_a_number() {
  constexpr Real<T> nan = std::numeric_limits<Real<T>>::quiet_NaN();
  if constexpr (ComplexNumber<T>) {
    return {nan, nan};
  } else {
    return nan;
  }
}

/// |z|
template <typename T>
HYLA_ANYWHERE Real<T> modulus(T z) {
  if constexpr (ComplexNumber<T>) {
    return std::hypot(z.real(), z.imag());
  } else {
    return std::fabs(z);
  }
}

/// A routine's alpha or beta times x. A real one scales each part alone, so that a NaN or Inf in
/// one part stays out of the other.
template <typename T>
HYLA_ANYWHERE constexpr T scaled(T factor, T x) {
  return imaginary_part(factor) == 0 ? real_part(factor) * x : factor * x;
}

}  // namespace hyla
