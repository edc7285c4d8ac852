// Solves that factor in float and refine in double.
#include <cmath>

#include "kernels/elementwise/refinement.hpp"
#include "lapack/mixed_fall_backs.hpp"
#include "runtime/gpu.hpp"
#include "support/support.hpp"

namespace hyla::test {
namespace {

class PosvMixed : public SettingTest {
 protected:
  template <typename T>
  struct Solved {
    MixedResult result;
    Dense<T> x;
  };

  /// Also checks what becomes of A and B.
  template <typename T>
  Solved<T> solve(Context& own, const Dense<T>& a, const Dense<T>& b) {
    const Uplo uplo = random.uplo();
    SCOPED_TRACE(describe(uplo, b.rows(), "x", b.cols()));
    const Dense<T> triangle = a.stored(uplo);
    Guarded ga(own, placement(), triangle, random.layout());
    Guarded gb(own, placement(), b, random.input_layout());
    Guarded gx(own, placement(), Dense<T>(b.rows(), b.cols(), nan<T>), random.layout());
    const MixedResult result = in_memory(placement(), [&](auto m) {
      return posv_mixed(own, uplo, ga.view(m), gb.input(m), gx.view(m));
    });
    EXPECT_TRUE(gb.unchanged());
    EXPECT_TRUE(same_outside(uplo, ga.read(), triangle));
    if (result.iterations >= 0) {
      EXPECT_TRUE(ga.unchanged());
    } else if (result.info == 0) {
      EXPECT_TRUE(factors(uplo, ga.read(), a));
    }
    return {result, gx.read()};
  }

  /// Expects a solution, and returns the iterations.
  template <typename T>
  int iterations(const Dense<T>& a, const Dense<T>& b, Context& own = ctx()) {
    const auto [result, x] = solve(own, a, b);
    EXPECT_EQ(result.info, 0);
    EXPECT_TRUE(solves_definite(a, x, b)) << b.rows() << " x " << b.cols();
    return result.iterations;
  }

  Random random{4};
};

INSTANTIATE_SETTINGS(PosvMixed, in_single_precision(every_mode()));

TEST_P(PosvMixed, RefinesToDoubleAccuracy) {
  wide_typed([&]<typename T>(T) {
    for (const auto& [n, columns] : {std::pair{0, 1}, {1, 1}, {5, 0}, {63, 4}, {64, 1}, {65, 5}}) {
      const int steps = iterations(random.positive_definite<T>(n), random.matrix<T>(n, columns));
      EXPECT_GE(steps, 0);
      EXPECT_LE(steps, 6);
    }
  });
}

TEST_P(PosvMixed, LeavesNoLargerAResidualThanADoubleSolve) {
  if (placement() == Placement::cpu) {
    GTEST_SKIP() << "that is up to the host library";
  }
  wide_typed([&]<typename T>(T) {
    const Index n = has_real_gpu() ? 400 : 130;
    const auto a = conditioned<T>(random, n, 1e4);
    const auto b = random.matrix<T>(n, 2);
    const auto [result, x] = solve(ctx(), a, b);
    EXPECT_GT(result.iterations, 1);

    Dense<T> factor = a;
    Dense<T> reference = b;
    ASSERT_EQ(posv(context(Placement::cpu), Uplo::lower, factor.view(), reference.view()).info, 0);
    EXPECT_LE(residual_norm(a, x, b), 1.5 * residual_norm(a, reference, b));
  });
}

TEST_P(PosvMixed, AnExactSolutionNeedsNoStep) {
  wide_typed([&]<typename T>(T) {
    EXPECT_EQ(iterations(Dense<T>::identity(3, 4), Dense<T>::of({{4, 0}, {8, 0}, {12, 0}})), 0);
  });
}

TEST_P(PosvMixed, SaysWhyItFallsBackToDouble) {
  wide_typed([&]<typename T>(T) {
    const auto a = random.positive_definite<T>(20);
    const auto b = random.matrix<T>(20, 2);
    expect_reasons_for_falling_back(random, a, b,
                                    [&](const auto&... system) { return iterations(system...); });
  });
}

TEST_P(PosvMixed, ASolutionBeyondFloatsRangeIsNotTakenForConvergence) {
  wide_typed([&]<typename T>(T) {
    const auto a = random.positive_definite<T>(20).times(1e-30);
    EXPECT_LT(iterations(a, random.matrix<T>(20, 1).times(1e30)), 0);
  });
}

TEST_P(PosvMixed, ReportsABadPivot) {
  wide_typed([&]<typename T>(T) {
    for (const double bad : {-1.0, nan<double>}) {
      auto a = Dense<T>::identity(70);
      a(66, 66) = bad;
      const MixedResult result = solve(ctx(), a, Dense<T>(70, 1, 1.0)).result;
      EXPECT_EQ(result.info, 67);
      EXPECT_EQ(result.iterations, -3);
    }
  });
}

using PosvMixedOnDevice = PosvMixed;
INSTANTIATE_SETTINGS(PosvMixedOnDevice, in_single_precision(on_device_views(every_placement())));

TEST_P(PosvMixedOnDevice, FallsBackWhenTheFloatCopyDoesNotFit) {
  wide_typed([&]<typename T>(T) {
    constexpr Index n = 260;
    const auto a = random.positive_definite<T>(n);
    Context fresh;
    const MemoryCap cap(n * n * sizeof(Single<T>) - 1);
    EXPECT_EQ(iterations(a, random.matrix<T>(n, 1), fresh), -1);
  });
}

// Refinement would hide a wrong norm, or a slightly wrong copy.
TEST_P(PosvMixedOnDevice, TheCopyRoundsTheTriangleAndSumsWholeRows) {
  wide_typed([&]<typename T>(T) {
    constexpr Index n = 131;
    // Whole multiples of 3 + 4i have whole moduli.
    const auto entry = [&](Index, Index) {
      return number<T>(3, 4) * std::floor(random.uniform(-99, 99));
    };
    const Dense<T> whole = Dense<T>(n, n, entry).whole(Uplo::lower);
    const Dense<double> sizes(n, n, [&](Index i, Index j) { return std::abs(whole(i, j)); });
    runtime::Queue queue(runtime::device(), runtime::OwnedStream::Kind::ordered);
    for (const bool flipped : {false, true}) {
      using Narrow = Public<Single<T>>;
      auto from = place(whole.stored(Uplo::lower), {.transposed = flipped, .conjugated = flipped});
      auto to = place(Dense<Narrow>(n, n, nan<Narrow>));
      auto sums = place(Dense<double>(n, 1));
      kernels::narrow(queue, Fill::lower, from.input(), to.matrix(), sums.data());
      queue.stream().synchronize();
      EXPECT_TRUE(same(to.read().widened(), whole.part(Fill::lower, nan<T>)));
      const Expected row_sums = product(sizes, Dense<double>(n, 1, 1));
      EXPECT_TRUE(ComplexNumber<T> ? close(sums.read(), row_sums)
                                   : same(sums.read(), row_sums.value));
    }
  });
}

}  // namespace
}  // namespace hyla::test
