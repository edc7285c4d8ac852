#include <algorithm>
#include <cmath>

#include "support/support.hpp"

namespace hyla::test {
namespace {

using Norms = SettingTest;
INSTANTIATE_SETTINGS(Norms, on_device_views(every_placement()));

template <typename T>
double one_norm_of(const Dense<T>& a) {
  double largest = 0;
  for (Index col = 0; col < a.cols(); ++col) {
    double sum = 0;
    for (Index row = 0; row < a.rows(); ++row) {
      sum += std::abs(std::complex<double>(a(row, col)));
    }
    largest = std::max(largest, sum);
  }
  return largest;
}

TEST_P(Norms, AreTheLargestSums) {
  typed([&]<typename T>(T) {
    Random random(3);
    for (const Index n : {0, 1, 6, 70}) {
      for (const bool flipped : {false, true}) {
        SCOPED_TRACE(describe(n, flipped));
        const double bound = static_cast<double>(n * n) * 4 * Limits<double>::epsilon();
        const auto values = random.matrix<T>(n, n + 2);
        auto a = place(values, {.transposed = flipped});
        EXPECT_NEAR(norm(ctx(), Norm::one, a.view(on_device)), one_norm_of(values), bound);
        EXPECT_NEAR(norm(ctx(), Norm::infinity, a.view(on_device)), one_norm_of(values.t()), bound);
        for (const Uplo uplo : {Uplo::lower, Uplo::upper}) {
          const auto whole = random.matrix<T>(n, n).whole(uplo);
          auto half = place(whole.stored(uplo), {.transposed = flipped});
          EXPECT_NEAR(norm(ctx(), uplo, half.view(on_device)), one_norm_of(whole), bound);
        }
      }
    }
  });
}

TEST_P(Norms, AreNotFiniteIfAnEntryIsNot) {
  typed([&]<typename T>(T) {
    Dense<T> values(5, 300, T{1});
    values(4, 290) = infinity<Real<T>>;
    EXPECT_EQ(norm(ctx(), Norm::one, place(values).view(on_device)), infinity<double>);
    values(2, 7) = nan<T>;
    EXPECT_TRUE(std::isnan(norm(ctx(), Norm::one, place(values).view(on_device))));
  });
}

}  // namespace
}  // namespace hyla::test
