// What QR and least squares can get wrong, on the terms of conformance_test.cpp.
#include <lapack.h>

#include <algorithm>
#include <array>
#include <cmath>
#include <utility>
#include <vector>

#include "conformance.hpp"
#include "doubles.hpp"
#include "operand.hpp"
#include "support/dense.hpp"

namespace hyla::test {
namespace {

using QrBridge = Bridge;

/// Of a matrix that is not wide.
struct Factored {
  explicit Factored(const Dense<double>& given)
      : a(given),
        qr(given),
        tau(a.cols(), nan<double>),
        m(static_cast<int>(a.rows())),
        n(static_cast<int>(a.cols())) {
    EXPECT_EQ(0, with_workspace([&](auto... rest) {
                LAPACK_dgeqrf(&m, &n, qr.data(), &m, tau.data(), rest...);
              }));
  }

  /// That Q is orthonormal, and that Q R = A, for entries of A up to `largest`.
  void expect_product(double largest) const {
    Dense<double> q = qr;
    EXPECT_EQ(0, with_workspace([&](auto... rest) {
                LAPACK_dorgqr(&m, &n, &n, q.data(), &m, tau.data(), rest...);
              }));
    const double bound = 8 * std::sqrt(m) * epsilon;
    expect_near(product(q.t(), q), Dense<double>::identity(n), bound);
    expect_near(product(q, corner(qr, n, n).part(Fill::upper)), a, bound * largest);
  }

  Dense<double> a;
  Dense<double> qr;
  Values tau;
  int m;
  int n;
};

TEST_F(QrBridge, NormsNeitherOverflowNorUnderflow) {
  const Index n = large_sizes() ? 150 : 9;
  Random random(1);
  const Dense<double> integers(
      2 * n, n, [&](Index, Index) { return static_cast<double>(random.between(-8, 8)); });
  for (const double scale : {0x1p600, 0x1p-600, 0x1p1000, 0x1p-1000}) {
    SCOPED_TRACE(scale);
    Factored(integers.times(scale)).expect_product(8 * scale);
  }
}

TEST_F(QrBridge, AColumnWithNothingBelowItsDiagonalIsNotReflected) {
  const Index n = large_sizes() ? 300 : 20;
  const Dense<double> triangular = Random(2).matrix<double>(n + 3, n).part(Fill::upper);
  const Factored factored(triangular);
  EXPECT_EQ(factored.tau, Values(n, 0));
  expect_near(factored.qr, triangular, 0);
}

TEST_F(QrBridge, DegenerateColumnsGetTheSignsOfTheReference) {
  const Factored zero_first(Dense<double>::of({{0, 1}, {0, -3}, {0, 4}}));
  EXPECT_EQ(zero_first.tau[0], 0);
  EXPECT_DOUBLE_EQ(zero_first.tau[1], 1.6);
  expect_near(zero_first.qr, Dense<double>::of({{0, 1}, {0, 5}, {0, -0.5}}), 8 * epsilon);

  const Factored repeated(Dense<double>::of({{3, 3}, {4, 4}}));
  EXPECT_DOUBLE_EQ(repeated.tau[0], 1.6);
  EXPECT_EQ(repeated.tau[1], 0);
  expect_near(repeated.qr, Dense<double>::of({{-5, -5}, {0.5, 0}}), 16 * epsilon);

  const Factored last_unit_vector(Dense<double>::of({{0}, {0}, {1}}));
  EXPECT_EQ(last_unit_vector.tau, Values{1});
  expect_near(last_unit_vector.qr, Dense<double>::of({{-1}, {0}, {1}}), 0);
}

TEST_F(QrBridge, CarriesOnPastZeroAndRepeatedColumns) {
  const Index n = large_sizes() ? 200 : 12;
  Dense<double> a = Random(3).matrix<double>(2 * n, n);
  for (Index i = 0; i < a.rows(); ++i) {
    a(i, 3) = 0;
    a(i, n - 2) = a(i, 1);
  }
  const Factored factored(a);
  EXPECT_EQ(factored.tau[3], 0);
  factored.expect_product(1);
}

/// As in geqp3 and ggqrf: the reflectors and C lie side by side, inside a larger array.
TEST_F(QrBridge, ReflectsOtherColumnsOfTheSameArray) {
  const int m = large_sizes() ? 400 : 14;
  const int k = m / 2;
  const int others = 5;
  const int ld = m + 2;
  Dense<double> whole = Random(4).matrix<double>(ld, 1 + k + others + 1);
  Dense<double> in_steps = whole;
  const int n = k + others;
  Values tau(n);
  with_workspace(
      [&](auto... rest) { LAPACK_dgeqrf(&m, &k, &in_steps(1, 1), &ld, tau.data(), rest...); });
  with_workspace([&](auto... rest) {
    LAPACK_dormqr("L", "T", &m, &others, &k, &in_steps(1, 1), &ld, tau.data(), &in_steps(1, 1 + k),
                  &ld, rest...);
  });
  const int below = m - k;
  with_workspace([&](auto... rest) {
    LAPACK_dgeqrf(&below, &others, &in_steps(1 + k, 1 + k), &ld, &tau[k], rest...);
  });
  with_workspace(
      [&](auto... rest) { LAPACK_dgeqrf(&m, &n, &whole(1, 1), &ld, tau.data(), rest...); });
  expect_near(in_steps, whole, 8 * m * epsilon);
}

TEST_F(QrBridge, AWideSystemGetsTheSolutionOfLeastNorm) {
  const int m = large_sizes() ? 60 : 12;
  const int n = 5 * m / 2;
  Random random(5);
  const Dense<double> wide = random.matrix<double>(m, n);
  const Dense<double> x = product(wide.t(), random.matrix<double>(m, 2));  // in the row space
  const Dense<double> given = product(wide, x);
  for (const bool transposed : {false, true}) {
    Dense<double> a = transposed ? wide.t() : wide;
    Dense<double> b(n, 2, [&](Index i, Index j) { return i < m ? given(i, j) : nan<double>; });
    const int* const rows = transposed ? &n : &m;
    EXPECT_EQ(0, with_workspace([&](auto... rest) {
                LAPACK_dgels(transposed ? "T" : "N", rows, transposed ? &m : &n, &two, a.data(),
                             rows, b.data(), &n, rest...);
              }));
    expect_near(b, x, 8 * n * epsilon);
  }
}

TEST_F(QrBridge, ASystemWithoutFullRank) {
  const auto solve = [](Values a, int nrhs) {
    Values b{1, 2, 3};
    const int info = with_workspace([&](auto... rest) {
      LAPACK_dgels("N", &three, &two, &nrhs, a.data(), &three, b.data(), &three, rest...);
    });
    return std::pair(info, b);
  };
  EXPECT_EQ(solve({1, 2, 2, 0, 0, 0}, 1).first, 2);
  EXPECT_EQ(solve(Values(6, 0), 1), std::pair(0, Values(3, 0)));
  EXPECT_EQ(solve({1, 2, 2, 0, 0, 0}, 0), std::pair(0, Values{1, 2, 3}));
}

TEST_F(QrBridge, WithoutReflectorsQIsTheIdentity) {
  const int none = 0;
  Values a(6, nan<double>);
  with_workspace([&](auto... rest) {
    LAPACK_dorgqr(&three, &two, &none, a.data(), &three, nullptr, rest...);
  });
  EXPECT_EQ(a, (Values{1, 0, 0, 0, 1, 0}));
}

/// What each routine asks for, for so many rows and columns. A query reads no array.
template <typename R>
std::array<R, 4> sizes_wanted(auto geqrf, auto orgqr, auto ormqr, auto gels, int m, int n) {
  std::array<R, 4> sizes{};
  const int k = std::min(m, n);
  const int longer = std::max(m, n);
  int info = 0;
  geqrf(&m, &n, nullptr, &m, nullptr, sizes.data(), &query, &info);
  orgqr(&longer, &n, &k, nullptr, &longer, nullptr, &sizes[1], &query, &info);
  ormqr("L", "T", &m, &n, &k, nullptr, &m, nullptr, nullptr, &m, &sizes[2], &query, &info, 1, 1);
  gels("N", &m, &m, &n, nullptr, &m, nullptr, &m, &sizes[3], &query, &info, 1);
  return sizes;
}

TEST_F(QrBridge, AWorkspaceQueryIsNeitherRoundedDownNorWrapped) {
  constexpr double largest_int_in_float = 0x1p31 - 128;
  constexpr int rounds_down = (1 << 20) + 1;
  constexpr int wraps = (1 << 26) + 1;
  constexpr int nearly_wraps = (1 << 26) - 1;
  for (const auto& [m, n] :
       {std::array{9001, 9001}, std::array{32767, 32767}, std::array{1, rounds_down},
        std::array{1, wraps}, std::array{1, nearly_wraps}}) {
    const auto singles = sizes_wanted<float>(LAPACK_sgeqrf, LAPACK_sorgqr, LAPACK_sormqr_base,
                                             LAPACK_sgels_base, m, n);
    const auto doubles = sizes_wanted<double>(LAPACK_dgeqrf, LAPACK_dorgqr, LAPACK_dormqr_base,
                                              LAPACK_dgels_base, m, n);
    for (std::size_t i = 0; i < singles.size(); ++i) {
      SCOPED_TRACE(testing::Message() << "routine " << i << ", n = " << n);
      EXPECT_GE(doubles[i], n);
      EXPECT_GE(singles[i], std::min(doubles[i], largest_int_in_float));
      EXPECT_LE(singles[i], largest_int_in_float);
    }
  }
  EXPECT_TRUE(reports.empty());
}

TEST_F(QrBridge, XerblaHearsOfEachBadCallOnce) {
  Values a(12, 3);
  Values c(12, 3);
  Values tau(4, 3);
  Values work(16);
  const int ample = 8;
  int info = 0;
  const auto ormqr = [&](const char* side, const char* trans, int k, int lwork) {
    LAPACK_dormqr(side, trans, &three, &two, &k, a.data(), &three, tau.data(), c.data(), &three,
                  work.data(), &lwork, &info);
  };
  const auto gels = [&](const char* trans, int ldb, int lwork) {
    LAPACK_dgels(trans, &two, &three, &one, a.data(), &two, c.data(), &ldb, work.data(), &lwork,
                 &info);
  };
  LAPACK_dgeqrf(&three, &two, a.data(), &three, tau.data(), work.data(), &one, &info);
  LAPACK_dorgqr(&two, &three, &one, a.data(), &two, tau.data(), work.data(), &ample, &info);
  LAPACK_dorgqr(&three, &one, &two, a.data(), &three, tau.data(), work.data(), &ample, &info);
  LAPACK_zunmqr("L", "T", &one, &one, &one, Address{a.data()}, &one, Address{tau.data()},
                Address{c.data()}, &one, Address{work.data()}, &ample, &info);
  ormqr("L", "C", 2, ample);
  ormqr("R", "N", 3, ample);
  ormqr("R", "N", 2, 2);
  gels("C", 3, ample);
  gels("N", 2, ample);
  gels("N", 3, 3);
  EXPECT_EQ(reported_arguments(), (std::vector{7, 2, 3, 2, 2, 5, 12, 1, 8, 10}));
  EXPECT_EQ(info, -10);
  EXPECT_EQ(a, Values(12, 3));
  EXPECT_EQ(c, Values(12, 3));
}

}  // namespace
}  // namespace hyla::test
