// What the Hermitian eigensolvers can get wrong, on the terms of conformance_test.cpp.
#include <lapack.h>

#include <array>
#include <cmath>
#include <numbers>
#include <vector>

#include "conformance.hpp"
#include "doubles.hpp"
#include "operand.hpp"

namespace hyla::test {
namespace {

using EigenBridge = Bridge;
using calls::Routine;

constexpr std::array drivers{Routine::heev, Routine::heevd, Routine::heevr, Routine::hegvd};
constexpr double unused = 0;

struct Eigensystem {
  /// For sygvd, B is the identity.
  Eigensystem(Routine driver, const Dense<double>& given)
      : a(given), z(given), w(a.rows()), n(static_cast<int>(a.rows())) {
    const int liwork = 10 * n;
    std::vector<int> iwork(liwork);
    std::vector<int> supports(Index{2} * n);
    Dense<double> destroyed = a;
    Dense<double> b = Dense<double>::identity(n);
    int count = n;
    EXPECT_EQ(0, with_workspace([&](double* work, const int* lwork, int* info) {
                if (driver == Routine::heev) {
                  LAPACK_dsyev("V", "L", &n, z.data(), &n, w.data(), work, lwork, info);
                } else if (driver == Routine::heevd) {
                  LAPACK_dsyevd("V", "U", &n, z.data(), &n, w.data(), work, lwork, iwork.data(),
                                &liwork, info);
                } else if (driver == Routine::heevr) {
                  LAPACK_dsyevr("V", "A", "L", &n, destroyed.data(), &n, nullptr, nullptr, nullptr,
                                nullptr, &unused, &count, w.data(), z.data(), &n, supports.data(),
                                work, lwork, iwork.data(), &liwork, info);
                } else {
                  LAPACK_dsygvd(&one, "V", "U", &n, z.data(), &n, b.data(), &n, w.data(), work,
                                lwork, iwork.data(), &liwork, info);
                }
              }));
    EXPECT_EQ(count, n);
  }

  void expect_orthonormal_eigenvectors(double norm) const {
    expect_near(product(z.t(), z), Dense<double>::identity(n), bound());
    expect_near(product(a, z), scaled_columns(z, w), bound() * norm);
  }
  [[nodiscard]] double bound() const { return 8 * n * epsilon; }

  Dense<double> a;
  Dense<double> z;
  Values w;
  int n;
};

TEST_F(EigenBridge, ScaleCostsNoAccuracy) {
  const int n = large_sizes() ? 150 : 9;
  const Dense<double> laplacian(n, n, [](Index i, Index j) {
    return i == j ? 2.0 : std::abs(i - j) == 1 ? -1.0 : 0.0;
  });
  for (const Routine driver : drivers) {
    for (const double scale : {0x1p1000, 0x1p-1000}) {
      SCOPED_TRACE(testing::Message() << entry(driver).name << ", scale " << scale);
      const Eigensystem found(driver, laplacian.times(scale));
      found.expect_orthonormal_eigenvectors(4 * scale);
      for (int k = 1; k <= n; ++k) {
        EXPECT_NEAR(found.w[k - 1] / scale, 2 - 2 * std::cos(k * std::numbers::pi / (n + 1)),
                    4 * found.bound());
      }
    }
  }
}

TEST_F(EigenBridge, ClustersGetOrthonormalVectors) {
  const int order = large_sizes() ? 21 : 5;
  const int middle = order / 2;
  const int n = 9 * order;
  const Dense<double> glued_wilkinson(n, n, [&](Index i, Index j) {
    const double beside = i / order == j / order ? 1 : 1e-10;
    return i == j                 ? static_cast<double>(std::abs(i % order - middle))
           : std::abs(i - j) == 1 ? beside
                                  : 0;
  });
  for (const Routine driver : drivers) {
    SCOPED_TRACE(entry(driver).name);
    Eigensystem(driver, glued_wilkinson).expect_orthonormal_eigenvectors(middle + 2);
    const Index small = large_sizes() ? n : order;
    Eigensystem(driver, Dense<double>::identity(small)).expect_orthonormal_eigenvectors(1);
    Eigensystem(driver, Dense<double>(small, small)).expect_orthonormal_eigenvectors(0);
  }
}

TEST_F(EigenBridge, AnIndefiniteBIsNamedByItsPivot) {
  const int n = 90;
  Dense<double> a = Random(1).positive_definite<double>(n);
  Dense<double> b = Dense<double>::identity(n);
  b(70, 70) = -1;
  Values w(n);
  int iwork = 0;
  EXPECT_EQ(n + 71, with_workspace([&](double* work, const int* lwork, int* info) {
              LAPACK_dsygvd(&one, "N", "L", &n, a.data(), &n, b.data(), &n, w.data(), work, lwork,
                            &iwork, &one, info);
            }));
}

/// What syevd, sygvd and their complex forms ask for: `work`, `work` and `rwork` each.
template <typename R>
std::array<R, 6> sizes_wanted(auto syevd, auto heevd, auto sygvd, auto hegvd, int n) {
  std::array<R, 8> sizes{};
  const Address heevd_work{&sizes[4]};
  const Address hegvd_work{&sizes[6]};
  std::array<int, 4> iwork{};
  int info = 0;
  syevd("V", "L", &n, nullptr, &n, nullptr, &sizes[0], &query, &iwork[0], &query, &info, 1, 1);
  heevd("V", "L", &n, nullptr, &n, nullptr, heevd_work, &one, &sizes[1], &query, &iwork[1], &one,
        &info, 1, 1);
  sygvd(&one, "V", "L", &n, nullptr, &n, nullptr, &n, nullptr, &sizes[2], &one, &iwork[2], &query,
        &info, 1, 1);
  hegvd(&one, "V", "L", &n, nullptr, &n, nullptr, &n, nullptr, hegvd_work, &query, &sizes[3],
        &query, &iwork[3], &query, &info, 1, 1);
  for (const int size : iwork) {
    EXPECT_GE(size, 5 * n + 3);
  }
  return {sizes[0], sizes[4], sizes[1], sizes[2], sizes[6], sizes[3]};
}

TEST_F(EigenBridge, AWorkspaceQueryIsNeitherRoundedDownNorWrapped) {
  for (const int order : {9001, 32767, 50000}) {
    const auto singles = sizes_wanted<float>(LAPACK_ssyevd_base, LAPACK_cheevd_base,
                                             LAPACK_ssygvd_base, LAPACK_chegvd_base, order);
    const auto doubles = sizes_wanted<double>(LAPACK_dsyevd_base, LAPACK_zheevd_base,
                                              LAPACK_dsygvd_base, LAPACK_zhegvd_base, order);
    const double n = order;
    const std::array least{2 * n * n + 6 * n + 1, n * n + 2 * n, 2 * n * n + 5 * n + 1};
    for (std::size_t i = 0; i < singles.size(); ++i) {
      SCOPED_TRACE(testing::Message() << "workspace " << i << ", n = " << n);
      EXPECT_GE(singles[i], least[i % least.size()]);
      EXPECT_GE(doubles[i], least[i % least.size()]);
    }
  }
  EXPECT_TRUE(reports.empty());
}

TEST_F(EigenBridge, XerblaHearsOfEachBadCallOnce) {
  Values a(9, 3);
  Values b(9, 3);
  Values w(3, 3);
  Values work(78);
  std::vector<int> iwork(30);
  int info = 0;
  const auto syev = [&](const char* jobz, int lwork) {
    LAPACK_dsyev(jobz, "L", &three, a.data(), &three, w.data(), work.data(), &lwork, &info);
  };
  const auto syevd = [&](int lwork, int liwork) {
    LAPACK_dsyevd("V", "L", &three, a.data(), &three, w.data(), work.data(), &lwork, iwork.data(),
                  &liwork, &info);
  };
  const auto syevr = [&](const char* range, int il, int iu, int ldz, int lwork = 78) {
    const int liwork = 30;
    int count = 0;
    LAPACK_dsyevr("V", range, "L", &three, a.data(), &three, &unused, &unused, &il, &iu, &unused,
                  &count, w.data(), b.data(), &ldz, iwork.data(), work.data(), &lwork, iwork.data(),
                  &liwork, &info);
  };
  const auto sygvd = [&](int type, int ldb) {
    const int lwork = 37;
    const int liwork = 18;
    LAPACK_dsygvd(&type, "V", "L", &three, a.data(), &three, b.data(), &ldb, w.data(), work.data(),
                  &lwork, iwork.data(), &liwork, &info);
  };
  syev("I", 8);
  syev("V", 7);
  syevd(36, 18);
  syevd(37, 17);
  syevr("X", 1, 3, 3);
  syevr("V", 1, 3, 3);
  syevr("I", 0, 3, 3);
  syevr("I", 2, 1, 3);
  syevr("I", 2, 4, 3);
  syevr("A", 1, 3, 2);
  syevr("A", 1, 3, 3, 77);
  sygvd(4, 3);
  sygvd(1, 2);
  EXPECT_EQ(reported_arguments(), (std::vector{1, 8, 8, 10, 2, 8, 9, 10, 10, 15, 18, 1, 8}));
  EXPECT_EQ(info, -8);
  EXPECT_EQ(a, Values(9, 3));
  EXPECT_EQ(b, Values(9, 3));
  EXPECT_EQ(w, Values(3, 3));
}

}  // namespace
}  // namespace hyla::test
