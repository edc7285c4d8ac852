// getrf through the public API, in every placement, layout and math mode.
#include <cmath>
#include <functional>

#include "kernels/exchange_kernels.hpp"
#include "lapack/lu_fixture.hpp"
#include "runtime/device.hpp"

namespace hyla::test {
namespace {

using Shape = std::pair<Index, Index>;

class Getrf : public LuTest {
 protected:
  template <typename T>
  Lu<T> check_factors(const Dense<T>& a) {
    const Layout layout = random.layout();
    Lu<T> lu = factored(a, layout);
    EXPECT_TRUE(factors(lu, a, math())) << ' ' << describe(a.rows(), "x", a.cols(), layout);
    return lu;
  }

  template <typename T>
  void check_beside_lapacke(const char* kind, const Dense<T>& a) {
    SCOPED_TRACE(kind);
    const Lu<T> lu = check_factors(a);
    ASSERT_TRUE(in_range(lu.pivots, a.rows()));
    const double theirs = error_ratio(a, factor_product(reference_getrf(a), math()));
    EXPECT_LE(error_ratio(a, factor_product(lu, math())), bound_beside_lapacke(theirs));
  }

  /// Rows and columns are each scaled by anything within a quarter of the exponent's range.
  template <typename T>
  Dense<T> badly_scaled(Index n) {
    const auto scale = [&](Index, Index) {
      return std::exp2(random.uniform() * Limits<T>::max_exponent / 4);
    };
    const Dense<double> down(n, 1, scale);
    const Dense<double> across(n, 1, scale);
    return {n, n, [&](Index i, Index j) { return random.entry<Wide<T>>() * down(i) * across(j); }};
  }

  /// No row is exchanged, and the last columns grow by 2⁸⁰ or so.
  template <typename T>
  Dense<T> growing(Index n) {
    const double multiplier = 1 - std::exp2(80 / static_cast<double>(n));
    return {n, n, [&](Index i, Index j) -> Wide<T> {
              return j >= n - 3 ? random.entry<Wide<T>>() : i > j ? multiplier : i == j ? 1 : 0;
            }};
  }

  /// Checks A's factors, both alone and from between two members that it must not disturb.
  template <typename T>
  void alone_and_in_a_batch(const Dense<T>& a, const std::function<void(const Lu<T>&)>& check) {
    SCOPED_TRACE(describe(a.rows(), "x", a.cols()));
    check(factored(a, random.layout()));
    SCOPED_TRACE("in a batch");
    const Dense<T> plain = with_clear_pivots<T>(random, a.rows(), a.cols());
    const std::vector<Lu<T>> all = factored_together<T>({plain, a, plain}, batch_layout(random));
    check(all[1]);
    EXPECT_TRUE(factors(all[0], plain, math()));
    EXPECT_TRUE(same(all[2], all[0]));
  }
};
INSTANTIATE_SETTINGS(Getrf, every_mode());

TEST_P(Getrf, FactorsSeveralPanels) {
  typed([&]<typename T>(T) {
    // Three panels are the fewest with a look-ahead beside a trailing update.
    check_factors(random.matrix<T>(259, 261));
  });
}

TEST_P(Getrf, BackwardErrorIsLikeLapackes) {
  typed([&]<typename T>(T) {
    check_beside_lapacke("ill conditioned",
                         ill_conditioned<T>(random, 140, 0.1 / Limits<T>::epsilon()));
    check_beside_lapacke("badly scaled", badly_scaled<T>(140));
    check_beside_lapacke("growing", growing<T>(140));
  });
}

/// What does not depend on the math mode.
using Pivoting = Getrf;
INSTANTIATE_SETTINGS(Pivoting, every_placement());

TEST_P(Pivoting, FactorsAnyShape) {
  typed([&]<typename T>(T) {
    for (const Index n : {0, 1, 2, 7, 16, 17, 31, 32, 33, 65, 128, 129}) {
      check_factors(random.matrix<T>(n, n));
    }
    for (const auto& [m, n] : {Shape{0, 3}, {1, 70}, {2, 3}, {33, 300}, {130, 141}}) {
      check_factors(random.matrix<T>(m, n));
      check_factors(random.matrix<T>(n, m));
    }
  });
}

TEST_P(Pivoting, ChoosesLapackesRows) {
  typed([&]<typename T>(T) {
    for (const auto& [m, n] : {Shape{4, 4}, {13, 8}, {30, 41}, {135, 70}}) {
      const Dense<T> clear = with_clear_pivots<T>(random, m, n);
      alone_and_in_a_batch<T>(clear, [&](const Lu<T>& lu) {
        EXPECT_TRUE(same(lu.pivots, reference_getrf(clear).pivots));
      });
      const Dense<T> tied = with_tied_pivots<T>(random, m, n);
      alone_and_in_a_batch<T>(
          tied, [&](const Lu<T>& lu) { EXPECT_TRUE(same(lu, reference_getrf(tied))); });
    }
  });
}

TEST_P(Pivoting, TheLastBitDecidesAndComplexPartsAreAdded) {
  typed([&]<typename T>(T) {
    for (const Index rows : {3, 8, 16, 32, 100, 1100}) {
      const Index best = random.between(1, rows - 1);
      Dense<T> a(rows, 1, 1);
      a(best) = ComplexNumber<T> ? number<T>(0.5, -0.5 - Limits<T>::epsilon())
                                 : -1 - Limits<T>::epsilon();
      alone_and_in_a_batch<T>(a, [&](const Lu<T>& lu) { EXPECT_EQ(lu.pivots(0), best + 1); });
    }
  });
}

TEST_P(Pivoting, ZeroColumnsAreReportedAndPassedOver) {
  typed([&]<typename T>(T) {
    for (const auto& [m, n] : {Shape{7, 7}, {32, 32}, {150, 90}, {90, 150}}) {
      const Index first = std::min(m, n) / 2;
      Dense<T> a = random.matrix<T>(m, n);
      std::fill_n(&a(0, first), m, T{});
      std::fill_n(&a(0, first + first / 2), m, T{});
      alone_and_in_a_batch<T>(a, [&](const Lu<T>& lu) {
        EXPECT_EQ(lu.info, first + 1);
        EXPECT_TRUE(factors(lu, a));
      });
    }
  });
}

TEST_P(Pivoting, InfoNamesTheFirstZeroInAnyPanel) {
  typed([&]<typename T>(T) {
    for (const Index zero : {1, 129}) {
      auto a = Dense<T>::identity(131);
      a(zero - 1, zero - 1) = a(130, 130) = 0;
      EXPECT_EQ(check_factors(a).info, zero);
    }
  });
}

TEST_P(Pivoting, SubnormalPivotsDivideExactly) {
  typed([&]<typename T>(T) {
    const double tiny = std::ldexp(Limits<T>::denorm_min(), is_double(precision()) ? 25 : 10);
    for (const Index n : {4, 16, 40}) {
      for (const Fill fill : {Fill::lower, Fill::upper}) {
        const Dense<T> a(n, n,
                         [&](Index i, Index j) { return covers(fill, n - 1 - i, j) ? tiny : 0; });
        alone_and_in_a_batch<T>(a, [&](const Lu<T>& lu) {
          EXPECT_EQ(lu.info, 0);
          ASSERT_TRUE(in_range(lu.pivots, n));
          EXPECT_TRUE(same(factor_product(lu).value, parts(a)));
        });
      }
    }
  });
}

TEST_P(Pivoting, NanLeavesThePivotsInRange) {
  typed([&]<typename T>(T) {
    for (const Index n : {3, 16, 40}) {
      Dense<T> one = random.matrix<T>(n, n);
      one(n - 1, 1) = nan<T>;
      for (const Dense<T>& a : {one, Dense<T>(n, n, nan<T>)}) {
        alone_and_in_a_batch<T>(a, [&](const Lu<T>& lu) {
          EXPECT_EQ(lu.info, 0);
          EXPECT_TRUE(in_range(lu.pivots, n));
          EXPECT_FALSE(finite(lu.factors));
        });
      }
    }
  });
}

using GetrfOnDevice = Getrf;
INSTANTIATE_SETTINGS(GetrfOnDevice, on_device_views(every_placement()));

// As a panel gets taller it takes more blocks, then fewer columns, and at last leaves the
// registers. A batch has one block for each member, and so gets there sooner.
TEST_P(GetrfOnDevice, PanelsOfAnyHeight) {
  typed([&]<typename T>(T) {
    const Index tallest = Index{8192} * runtime::device().multiprocessors;
    for (Index rows = 520; rows < tallest; rows *= 2) {
      const Dense<T> a = random.matrix<T>(rows, rows < (has_real_gpu() ? 100'000 : 2000) ? 35 : 9);
      check_factors(a);
      if (rows < 5000) {
        EXPECT_TRUE(factors(factored_together<T>({a, a}, batch_layout(random)).back(), a)) << rows;
      }
    }
  });
}

TEST_P(GetrfOnDevice, EveryRunGivesTheSameBits) {
  typed([&]<typename T>(T) {
    const Dense<T> a = has_real_gpu() ? random.matrix<T>(2100, 1500) : random.matrix<T>(140, 133);
    const Lu<T> first = factored(a, {});
    for (int run = 0; run < (has_real_gpu() ? 3 : 1); ++run) {
      EXPECT_TRUE(same(factored(a, {}), first));
    }
  });
}

TEST_P(GetrfOnDevice, FinishesWhileAnotherStreamHoldsMultiprocessors) {
  SKIP_WITHOUT_REAL_GPU();
  typed([&]<typename T>(T) {
    const runtime::DeviceScope scope(runtime::device());
    runtime::Queue busy(runtime::device(), runtime::OwnedStream::Kind::independent);
    const Dense<T> a = random.matrix<T>(20'000, 300);
    const Lu<T> undisturbed = factored(a, {});
    auto placed = place(a);
    auto pivots = unset(a.cols());
    for (int i = 0; i < 50; ++i) {
      occupy_multiprocessors(busy);
    }
    const Result result = getrf(ctx(), placed.view(on_device), pivots.data());
    EXPECT_TRUE(same({placed.read(), pivots.read(), result.info}, undisturbed));
    busy.stream().synchronize();
  });
}

/// Sizes that reach the split arithmetic by themselves, and that leave the host slab by slab.
class LargeGetrf : public Getrf {
  void SetUp() override { SKIP_WITHOUT_REAL_GPU(); }
};
INSTANTIATE_SETTINGS(LargeGetrf, on_the_gpu(every_mode()));

TEST_P(LargeGetrf, BackwardErrorOfABadlyScaledMatrix) {
  typed([&]<typename T>(T) { check_beside_lapacke("badly scaled", badly_scaled<T>(2100)); });
}

using LargeGetrfOnHost = LargeGetrf;
INSTANTIATE_SETTINGS(LargeGetrfOnHost, on_the_gpu(on_host_views(every_placement())));

TEST_P(LargeGetrfOnHost, SlabsOfAnyShapeKeepTheFirstZero) {
  typed([&]<typename T>(T) {
    const bool two_slabs = precision() == Precision::fp32;
    const auto [m, n] = two_slabs                 ? Shape{4100, 4200}
                        : is_complex(precision()) ? Shape{2300, 2050}
                                                  : Shape{2050, 2300};
    Dense<T> a = random.matrix<T>(m, n);
    std::fill_n(&a(0, 1000), m, T{});
    std::fill_n(&a(0, 2040), m, T{});
    EXPECT_EQ(check_factors(a).info, 1001);
  });
}

}  // namespace
}  // namespace hyla::test
