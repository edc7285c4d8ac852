// What the SVD and gelsd can get wrong, on the terms of conformance_test.cpp.
#include <lapack.h>

#include <algorithm>
#include <array>
#include <cmath>
#include <numbers>
#include <utility>
#include <vector>

#include "conformance.hpp"
#include "doubles.hpp"
#include "operand.hpp"

namespace hyla::test {
namespace {

using SvdBridge = Bridge;

/// The first columns of the sine transform, which are orthonormal.
Dense<double> sines(Index rows, Index cols) {
  const auto order = static_cast<double>(rows + 1);
  return {rows, cols, [&](Index i, Index j) {
            const auto step = static_cast<double>((i + 1) * (j + 1) % (2 * (rows + 1)));
            return std::sqrt(2 / order) * std::sin(step * std::numbers::pi / order);
          }};
}

/// That gesdd and gesvd find these `values` in a tall matrix, with full and orthonormal U and V.
void expect_decomposed(int m, const Values& values) {
  const auto n = static_cast<int>(values.size());
  const Dense<double> given = product(scaled_columns(sines(m, n), values), sines(n, n));
  const double bound = 8 * m * epsilon;
  for (const bool dividing : {true, false}) {
    SCOPED_TRACE(dividing ? "gesdd" : "gesvd");
    Dense<double> a = given;
    Dense<double> u(m, m);
    Dense<double> vt(n, n);
    Values s(n);
    std::vector<int> iwork(Index{8} * n);
    EXPECT_EQ(0, with_workspace([&](double* work, const int* lwork, int* info) {
                dividing ? LAPACK_dgesdd("A", &m, &n, a.data(), &m, s.data(), u.data(), &m,
                                         vt.data(), &n, work, lwork, iwork.data(), info)
                         : LAPACK_dgesvd("A", "A", &m, &n, a.data(), &m, s.data(), u.data(), &m,
                                         vt.data(), &n, work, lwork, info);
              }));
    expect_near(product(u.t(), u), Dense<double>::identity(m), bound);
    expect_near(product(vt, vt.t()), Dense<double>::identity(n), bound);
    expect_near(product(scaled_columns(u, s), vt), given, bound * values.front());
    for (int i = 0; i < n; ++i) {
      EXPECT_NEAR(s[i], values[i], bound * values.front());
    }
  }
}

TEST_F(SvdBridge, ClustersGetOrthonormalVectors) {
  const int equal = large_sizes() ? 22 : 6;
  const int n = 2 * equal - 2;
  Values values(n);
  expect_decomposed(n + 3, values);
  std::fill_n(values.begin(), equal, 1);
  expect_decomposed(n, values);
  expect_decomposed(n + 3, values);
  expect_decomposed(n, Values(n, 1));
}

TEST_F(SvdBridge, ScaleCostsNoAccuracy) {
  for (const double scale : {0x1p1000, 0x1p-1000}) {
    Values values(large_sizes() ? 150 : 5);
    std::ranges::generate(values, [next = scale]() mutable { return next *= 0.99; });
    expect_decomposed(static_cast<int>(values.size()) + 2, values);
  }
}

/// Returns gelsd's info and rank.
std::pair<int, int> fit(Dense<double> a, Dense<double>& b, double rcond) {
  const auto m = static_cast<int>(a.rows());
  const auto n = static_cast<int>(a.cols());
  const auto nrhs = static_cast<int>(b.cols());
  const auto ldb = static_cast<int>(b.ld());
  Values s(n);
  std::vector<int> iwork(Index{64} * n);
  int rank = -1;
  const int info = with_workspace([&](double* work, const int* lwork, int* status) {
    LAPACK_dgelsd(&m, &n, &nrhs, a.data(), &m, b.data(), &ldb, s.data(), &rcond, &rank, work, lwork,
                  iwork.data(), status);
  });
  return {info, rank};
}

TEST_F(SvdBridge, GelsdFindsTheRankAndTheLeastSolution) {
  const int n = large_sizes() ? 90 : 18;
  const int rank = 7 * n / 18;
  for (const int m : {14 * n / 9, 2 * n, 2 * n / 3}) {
    Random random(6);
    const Dense<double> a = product(random.matrix<double>(m, rank), random.matrix<double>(rank, n));
    const Dense<double> x = product(a.t(), random.matrix<double>(m, 1)).times(1.0 / m);
    const Dense<double> given = product(a, x);
    Dense<double> b(std::max(m, n), 1,
                    [&](Index i, Index /*j*/) { return i < m ? given(i) : nan<double>; });
    EXPECT_EQ(fit(a, b, 1e-10), std::pair(0, rank));
    expect_near(b, x, 8 * m * epsilon);
  }
}

TEST_F(SvdBridge, GelsdCutsAtRcondAndLeavesTheResidualBelowX) {
  const auto a = Dense<double>::of({{2, 0}, {0, 0x1p-10}, {0, 0}, {0, 0}});
  const auto given = Dense<double>::of({{2}, {0x1p-10}, {3}, {4}});
  Dense<double> b = given;
  EXPECT_EQ(fit(a, b, -1), std::pair(0, 2));
  expect_near(b, Dense<double>::of({{1}, {1}}), 0x1p11 * 8 * epsilon);
  EXPECT_NEAR(std::hypot(b(2), b(3)), 5, 40 * epsilon);
  b = given;
  EXPECT_EQ(fit(a, b, 0x1p-10), std::pair(0, 1));
  expect_near(b, Dense<double>::of({{1}, {0}}), 8 * epsilon);
}

TEST_F(SvdBridge, GelsdPassesOnANanInB) {
  auto b = Dense<double>::of({{nan<double>, 4}, {1, 8}});
  EXPECT_EQ(fit(Dense<double>::of({{2, 0}, {0, 4}}), b, -1), std::pair(0, 2));
  EXPECT_TRUE(std::isnan(b(0, 0)));
  EXPECT_NEAR(b(0, 1), 2, 16 * epsilon);
  EXPECT_NEAR(b(1, 1), 2, 16 * epsilon);
}

TEST_F(SvdBridge, AWorkspaceQueryIsNeitherRoundedDownNorWrapped) {
  for (const int order : {9001, 32767}) {
    const int* const n = &order;
    std::array<float, 3> singles{};
    std::array<double, 2> doubles{};
    std::array<float, 2> complex_work{};
    int integer = 0;
    int info = 0;
    LAPACK_sgesdd("S", n, n, nullptr, n, nullptr, nullptr, n, nullptr, n, &singles[0], &query,
                  nullptr, &info);
    LAPACK_dgesdd("S", n, n, nullptr, n, nullptr, nullptr, n, nullptr, n, &doubles[0], &query,
                  nullptr, &info);
    LAPACK_sgelsd(n, n, n, nullptr, n, nullptr, n, nullptr, nullptr, &integer, &singles[1], &query,
                  &integer, &info);
    LAPACK_dgelsd(n, n, n, nullptr, n, nullptr, n, nullptr, nullptr, &integer, &doubles[1], &query,
                  &integer, &info);
    LAPACK_cgelsd(n, n, n, nullptr, n, nullptr, n, nullptr, nullptr, &integer,
                  Address{complex_work.data()}, &query, &singles[2], &integer, &info);
    const double square = 1.0 * order * order;
    EXPECT_GE(doubles[0], 3 * square + 7 * order);
    EXPECT_GE(singles[0], 3 * square + 7 * order);
    EXPECT_GE(doubles[1], square);
    EXPECT_GE(singles[1], doubles[1]);
    EXPECT_GE(complex_work[0], square + 2 * order);
    EXPECT_GE(singles[2], square);
  }
  EXPECT_TRUE(reports.empty());
}

TEST_F(SvdBridge, XerblaHearsOfEachBadCallOnce) {
  Values a(6, 3);
  Values u(9, 3);
  Values vt(4, 3);
  Values s(2, 3);
  Values work(1000);
  std::vector<int> iwork(100);
  int info = 0;
  const auto gesvd = [&](const char* jobs, int ldu, int ldvt, int lwork) {
    LAPACK_dgesvd(&jobs[0], &jobs[1], &three, &two, a.data(), &three, s.data(), u.data(), &ldu,
                  vt.data(), &ldvt, work.data(), &lwork, &info);
  };
  const auto gesdd = [&](const char* job, int ldu, int ldvt, int lwork) {
    LAPACK_dgesdd(job, &three, &two, a.data(), &three, s.data(), u.data(), &ldu, vt.data(), &ldvt,
                  work.data(), &lwork, iwork.data(), &info);
  };
  const auto gelsd = [&](int ldb, int lwork) {
    int rank = 0;
    LAPACK_dgelsd(&two, &three, &one, a.data(), &two, u.data(), &ldb, s.data(), &epsilon, &rank,
                  work.data(), &lwork, iwork.data(), &info);
  };
  gesvd("VN", 3, 2, 10);
  gesvd("OO", 3, 2, 10);
  gesvd("SN", 2, 2, 10);
  gesvd("NN", 1, 0, 10);
  gesvd("AA", 3, 2, 9);
  gesdd("V", 3, 2, 100);
  gesdd("A", 2, 2, 100);
  gesdd("O", 1, 1, 100);
  gesdd("S", 3, 2, 29);
  gelsd(2, 1000);
  gelsd(3, 801);
  EXPECT_EQ(reported_arguments(), (std::vector{1, 2, 9, 11, 13, 1, 8, 10, 12, 7, 12}));
  EXPECT_EQ(info, -12);
  EXPECT_EQ(a, Values(6, 3));
  EXPECT_EQ(u, Values(9, 3));
  EXPECT_EQ(s, Values(2, 3));
}

}  // namespace
}  // namespace hyla::test
