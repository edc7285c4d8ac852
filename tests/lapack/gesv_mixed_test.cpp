// General solves that factor in float and refine in double.
#include "lapack/lu_fixture.hpp"
#include "lapack/mixed_fall_backs.hpp"

namespace hyla::test {
namespace {

class GesvMixed : public LuTest {
 protected:
  template <typename T>
  struct Solved {
    MixedResult result;
    Dense<T> x;
    Dense<int> pivots;
  };

  /// Also checks what becomes of A and B.
  template <typename T>
  Solved<T> solve(Context& own, const Dense<T>& a, const Dense<T>& b) {
    SCOPED_TRACE(describe(b.rows(), "x", b.cols()));
    Guarded ga(own, placement(), a, random.layout());
    Guarded gb(own, placement(), b, random.input_layout());
    Guarded gx(own, placement(), Dense<T>(b.rows(), b.cols(), nan<T>), random.layout());
    auto pivots = unset(a.rows());
    const MixedResult result = in_memory(placement(), [&](auto m) {
      return gesv_mixed(own, ga.view(m), pivots.data(), gb.input(m), gx.view(m));
    });
    EXPECT_TRUE(gb.unchanged());
    if (result.iterations >= 0) {
      EXPECT_TRUE(ga.unchanged());
    } else if (finite(a)) {
      EXPECT_TRUE(factors({ga.read(), pivots.read(), result.info}, a));
    }
    return {result, gx.read(), pivots.read()};
  }

  /// Expects a solution and LAPACKE's pivots, and returns the iterations.
  template <typename T>
  int iterations(const Dense<T>& a, const Dense<T>& b, Context& own = ctx()) {
    const auto [result, x, pivots] = solve(own, a, b);
    EXPECT_EQ(result.info, 0);
    EXPECT_TRUE(solves_general(Op::none, a, x, b));
    EXPECT_TRUE(same(pivots, reference_getrf(a).pivots));
    return result.iterations;
  }
};
INSTANTIATE_SETTINGS(GesvMixed, in_single_precision(every_mode()));

TEST_P(GesvMixed, RefinesToDoubleAccuracy) {
  wide_typed([&]<typename T>(T) {
    for (const auto& [n, columns] : {std::pair{0, 1}, {3, 1}, {5, 0}, {64, 1}, {65, 5}}) {
      const int steps =
          iterations(with_clear_pivots<T>(random, n, n), random.matrix<T>(n, columns));
      EXPECT_GE(steps, 0) << n;
      EXPECT_LE(steps, 6) << n;
    }
    EXPECT_EQ(iterations(Dense<T>::of({{0, 2}, {4, 0}}), Dense<T>::of({{6}, {8}})), 0);
    // For one unknown, LAPACK's test of convergence can ask for more than rounding allows.
    EXPECT_LE(iterations(random.matrix<T>(1, 1), random.matrix<T>(1, 1)), 6);
  });
}

TEST_P(GesvMixed, LeavesNoLargerAResidualThanADoubleSolve) {
  if (placement() == Placement::cpu) {
    GTEST_SKIP() << "that is up to the host library";
  }
  wide_typed([&]<typename T>(T) {
    const Index n = has_real_gpu() || math() == Math::ieee ? 400 : 130;
    const auto a = ill_conditioned<T>(random, n, 1e4);
    const auto b = random.matrix<T>(n, 2);
    auto [result, x, pivots] = solve(ctx(), a, b);
    EXPECT_GT(result.iterations, 1);

    Dense<T> lu = a;
    Dense<T> reference = b;
    ASSERT_EQ(gesv(context(Placement::cpu), lu.view(), pivots.data(), reference.view()).info, 0);
    EXPECT_LE(residual_norm(a, x, b), 1.5 * residual_norm(a, reference, b));
  });
}

TEST_P(GesvMixed, SaysWhyItFallsBackToDouble) {
  wide_typed([&]<typename T>(T) {
    const auto a = with_clear_pivots<T>(random, 20, 20);
    const auto b = random.matrix<T>(20, 2);
    expect_reasons_for_falling_back(random, a, b,
                                    [&](const auto&... system) { return iterations(system...); });
    EXPECT_LT(iterations(a.times(1e-30), b.times(1e30)), 0) << "X is beyond float's range";
  });
}

TEST_P(GesvMixed, ReportsAZeroPivot) {
  wide_typed([&]<typename T>(T) {
    auto a = Dense<T>::identity(70);
    a(66, 66) = 0;
    const MixedResult result = solve(ctx(), a, Dense<T>(70, 1, 1.0)).result;
    EXPECT_EQ(result.info, 67);
    EXPECT_EQ(result.iterations, -3);
  });
}

TEST_P(GesvMixed, NanIsNotTakenForConvergence) {
  wide_typed([&]<typename T>(T) {
    auto a = with_clear_pivots<T>(random, 9, 9);
    a(4, 5) = nan<T>;
    const auto [result, x, pivots] = solve(ctx(), a, Dense<T>(9, 1, 1.0));
    EXPECT_LT(result.iterations, 0);
    EXPECT_FALSE(finite(x));
  });
}

using GesvMixedOnDevice = GesvMixed;
INSTANTIATE_SETTINGS(GesvMixedOnDevice, in_single_precision(on_device_views(every_placement())));

TEST_P(GesvMixedOnDevice, FallsBackWhenTheFloatCopyDoesNotFit) {
  wide_typed([&]<typename T>(T) {
    const Index n = has_real_gpu() ? 600 : 130;
    const auto a = with_clear_pivots<T>(random, n, n);
    Context fresh;
    const MemoryCap cap(n * n * sizeof(Single<T>) - 1);
    EXPECT_EQ(iterations(a, random.matrix<T>(n, 1), fresh), -1);
  });
}

}  // namespace
}  // namespace hyla::test
