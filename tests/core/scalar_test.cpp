#include "core/scalar.hpp"

#include <gtest/gtest.h>

#include <cmath>
#include <complex>
#include <limits>
#include <string>

namespace hyla::test {
namespace {

static_assert(std::is_same_v<Real<double>, double>);
static_assert(std::is_same_v<Real<std::complex<float>>, float>);
static_assert(std::is_same_v<decltype(conj(1.F)), float>);
static_assert(std::is_same_v<ScalarOf<Precision::fp64>, double>);
static_assert(std::is_same_v<ScalarOf<Precision::complex_fp32>, Complex<float>>);
static_assert(precision_of<std::complex<double>> == Precision::complex_fp64);
static_assert(sizeof(Complex<float>) == sizeof(std::complex<float>));
static_assert(alignof(Complex<double>) == alignof(std::complex<double>));
static_assert(precision_of<const float> == Precision::fp32);

TEST(Scalar, ConjugationNegatesOnlyAnImaginaryPart) {
  EXPECT_EQ(hyla::conj(-2.5), -2.5);
  EXPECT_EQ(hyla::conj(std::complex<float>(1, 2)), std::complex<float>(1, -2));
}

TEST(Scalar, ARealFactorKeepsThePartsApart) {
  constexpr double inf = std::numeric_limits<double>::infinity();
  EXPECT_EQ(scaled<Complex<double>>(2, {inf, 1}), Complex<double>(inf, 2));
  EXPECT_EQ(scaled<Complex<double>>({0, 2}, {3, 1}), Complex<double>(-2, 6));
}

/// (−1 + 7i) / (3 + 4i) = 1 + i, with the two scaled apart through the whole range.
template <typename R>
void check_quotients() {
  using Limits = std::numeric_limits<R>;
  constexpr int least = Limits::min_exponent - Limits::digits;
  constexpr int most = Limits::max_exponent - 3;
  for (const int above : {least, least / 2, 0, most / 2 + 2, most}) {
    for (const int below : {least, least / 2, 0, most / 2 + 2, most}) {
      const Complex<R> x = Complex<R>(-1, 7) * std::ldexp(R{1}, above);
      const Complex<R> y = Complex<R>(3, 4) * std::ldexp(R{1}, below);
      const R part = std::ldexp(R{1}, above - below);  // zero or infinite only if it has to be
      EXPECT_EQ(x / y, Complex<R>(part, part)) << above << ' ' << below;
      EXPECT_EQ(x / Complex<R>(y.im, -y.re), Complex<R>(-part, part)) << above << ' ' << below;
    }
  }
}

TEST(Scalar, OnlyAQuotientItselfCanLeaveTheRange) {
  check_quotients<float>();
  check_quotients<double>();
}

TEST(Scalar, EachPrecisionHasItsTypeLetterAndSize) {
  std::string seen;
  for (const Precision precision : every_precision) {
    with_scalar(precision, [&]<typename T>(T) { EXPECT_EQ(precision_of<T>, precision); });
    seen += letter_of(precision) + std::to_string(scalar_bytes(precision));
  }
  EXPECT_EQ(seen, "s4d8c8z16");
}

}  // namespace
}  // namespace hyla::test
