// What is computed from a finished factor: the inverse and the log-determinant.
#include <cmath>

#include "support/support.hpp"

namespace hyla::test {
namespace {

class FromFactor : public SettingTest {
 protected:
  template <typename T>
  void check_inverse(Context& own, Uplo uplo, Index n) {
    SCOPED_TRACE(describe(uplo, n));
    const auto a = random.positive_definite<T>(n);
    auto factor = a.part(fill_of(uplo), nan<T>);
    ASSERT_EQ(reference_potrf(uplo, factor), 0);
    Guarded placed(own, placement(), factor, random.layout());
    EXPECT_EQ(in_memory(placement(), [&](auto m) { return potri(own, uplo, placed.view(m)); }).info,
              0);
    const Dense<T> inverse = placed.read();
    EXPECT_TRUE(solves_definite(a, inverse.whole(uplo), Dense<T>::identity(n)));
    EXPECT_TRUE(has_real_diagonal(inverse));
    EXPECT_TRUE(same_outside(uplo, inverse, factor));
  }

  Random random{3};
};

INSTANTIATE_SETTINGS(FromFactor, every_mode());

TEST_P(FromFactor, PotriInverts) {
  typed([&]<typename T>(T) {
    for (const Uplo uplo : {Uplo::lower, Uplo::upper}) {
      for (const Index n : {0, 1, 2, 33, 70}) {
        check_inverse<T>(ctx(), uplo, n);
      }
    }
    if (has_real_gpu()) {
      check_inverse<T>(ctx(), random.uplo(), 600);
    }
  });
}

TEST_P(FromFactor, PotriReportsTheFirstZeroAndWritesNothing) {
  typed([&]<typename T>(T) {
    auto factor = Dense<T>::identity(300, 2);
    factor(199, 199) = 0;
    factor(260, 260) = 0;
    auto placed = place(factor);
    const auto invert = [&](auto m) { return potri(ctx(), Uplo::upper, placed.view(m)); };
    EXPECT_EQ(in_memory(placement(), invert).info, 200);
    EXPECT_TRUE(placed.unchanged());
  });
}

TEST_P(FromFactor, LogDetSumsInDoubleAndReadsOnlyTheDiagonal) {
  typed([&]<typename T>(T) {
    for (const Index n : {0, 1, 255, 257, 600}) {
      Dense<T> factor(n, n, nan<T>);
      long double expected = 0;
      for (Index i = 0; i < n; ++i) {
        factor(i, i) = static_cast<Real<T>>(std::pow(10, random.uniform(-10, 30)));
        expected += 2 * std::log(static_cast<long double>(real_part(factor(i, i))));
      }
      auto placed = place(factor, random.input_layout());
      const double got =
          in_memory(placement(), [&](auto m) { return log_det(ctx(), placed.input(m)); });
      EXPECT_NEAR(got, expected, 1e-14 * std::fabs(expected)) << n;
    }
  });
}

using FromFactorOnDevice = FromFactor;
INSTANTIATE_SETTINGS(FromFactorOnDevice, on_device_views(every_placement()));

TEST_P(FromFactorOnDevice, PotriTakesSmallerBlocksWhenMemoryIsShort) {
  typed([&]<typename T>(T) {
    constexpr Index n = 200;
    Context fresh;
    const MemoryCap cap(n * n * sizeof(T) * 9 / 10);
    check_inverse<T>(fresh, Uplo::lower, n);
  });
}

}  // namespace
}  // namespace hyla::test
