// Emulated products, forced onto shapes that would not choose them, and the guard before them.
#include <cmath>

#include "kernels/gemm/emulated/emulated.hpp"
#include "kernels/gemm_fixture.hpp"
#include "support/emulation.hpp"

namespace hyla::test {
namespace {

namespace emulated = kernels::emulated;

constexpr emulated::Options roomy{.room = 1 << 30};

template <typename T>
struct Solved {
  Dense<T> c;
  Paths paths;
};

template <typename T>
const Variant<T>& any_ieee_variant() {
  return *std::ranges::find_if(kernels::gemm_variants<Native<T>>(), [](const Variant<T>& variant) {
    return variant.runs_on(runtime::device());
  });
}

template <typename T>
Solved<T> emulate(const Problem<T>& p, emulated::Options options = roomy,
                  const Variant<T>& otherwise = any_ieee_variant<T>()) {
  Emulating mode;
  Dense<T> c = solve_by(mode.ctx, p, [&](runtime::Queue& queue, const auto& stated) {
    EXPECT_TRUE(emulated::multiply<Native<T>>(queue, stated, options, [&](const auto& guarded) {
      EXPECT_TRUE(kernels::gemm(queue, otherwise, guarded, p.slices, p.whole));
    }));
  });
  return {std::move(c), mode.take_paths()};
}

/// Holds A B to the bound if it is emulated, and else to the bits of an IEEE kernel.
template <typename T>
Paths checked_path(const Dense<T>& a, const Dense<T>& b) {
  const Problem<T> p{.a = a, .b = b};
  const auto [c, paths] = emulate(p);
  if (paths == one_emulated) {
    EXPECT_LE(share_of_bound(c, a, b), 1);
  } else {
    EXPECT_EQ(paths, one_refused);
    EXPECT_TRUE(same(c, solve(any_ieee_variant<T>(), p)));
  }
  return paths;
}

/// A with entry (i, j) times 2^exponent(i, j).
template <typename T, typename Exponent>
Dense<T> shifted(const Dense<T>& a, Exponent exponent) {
  return {a.rows(), a.cols(), [&](Index i, Index j) {
            return a(i, j) * std::ldexp(1.0, static_cast<int>(exponent(i, j)));
          }};
}

/// The rows of A and the columns of B in tests of data, for which the simulated device needs few.
Index side() {
  return has_real_gpu() ? 300 : 12;
}

using Emulated = EmulationTest;
INSTANTIATE_SETTINGS(Emulated, in_double_precision(on_device_views(every_placement())));

TEST_P(Emulated, InAnyLayoutAndRoundTheEdgesOfItsTiles) {
  wide_typed([]<typename T>(T) {
    Random random(1);
    const auto length = [&] {
      return has_real_gpu() ? random.pick<Index>({1, 31, 127, 129, 255, 256, 257, 600})
                            : random.pick<Index>({1, 31, 70});
    };
    for (int trial = 0; trial < (has_real_gpu() ? 96 : 4); ++trial) {
      const Index m = length();
      const Index n = length();
      auto p = random_problem<T>(random, m, n, random.pick<Index>({127, 128, 129, 300}));
      p.a_layout.transposed = p.b_layout.conjugated = trial % 2 == 1;
      p.b_layout.transposed = p.a_layout.conjugated = trial / 2 % 2 == 1;
      p.a_layout.conjugated ^= trial / 4 % 2 == 1;
      p.b_layout.conjugated ^= trial / 8 % 2 == 1;
      p.fill = std::array{Fill::full, Fill::lower, Fill::upper}.at(trial % 3);
      const auto [c, paths] = emulate(p);
      EXPECT_EQ(paths, one_emulated) << summary(p);
      EXPECT_TRUE(answers(c, p)) << summary(p);
    }
  });
}

TEST_P(Emulated, GivesTheSameBitsFromEitherMainLoopAndInAnyRoom) {
  wide_typed([]<typename T>(T) {
    if (is_costly<T>()) {
      GTEST_SKIP() << "panels are cut alike for real numbers";
    }
    Random random(2);
    auto p = has_real_gpu() ? random_problem<T>(random, 1300, 1100, 700)
                            : random_problem<T>(random, 260, 258, 128);
    p.c = random.matrix<T>(p.c.rows(), p.c.cols());
    const auto [whole, paths] = emulate(p);
    EXPECT_EQ(paths, one_emulated);
    EXPECT_TRUE(answers(whole, p));
    const auto check = [&, &whole = whole](Fill fill, emulated::Options options) {
      p.fill = fill;
      const Dense<T> expected(p.c.rows(), p.c.cols(), [&](Index i, Index j) {
        return covers(fill, i, j) ? whole(i, j) : p.c(i, j);
      });
      EXPECT_TRUE(same(emulate(p, options).c, expected)) << summary(p) << options.room;
    };
    for (const Fill fill : {Fill::lower, Fill::upper}) {
      check(fill, {.room = 1});
    }
    if (has_real_gpu()) {
      for (const Fill fill : {Fill::full, Fill::lower, Fill::upper}) {
        for (const std::size_t megabytes : {1, 12, 20, 30, 45, 70, 1000}) {
          check(fill, {megabytes << 20, emulated::MainLoop::fastest});
          check(fill, {megabytes << 20, emulated::MainLoop::portable});
        }
      }
    }
  });
}

TEST_P(Emulated, TakesSmallerPanelsUnderAMemoryCap) {
  wide_typed([]<typename T>(T) {
    if (is_costly<T>()) {
      GTEST_SKIP() << "panels are cut alike for real numbers";
    }
    Random random(11);
    const Index n = has_real_gpu() ? 2048 : 257;
    const auto p = random_problem<T>(random, n, n, 128);
    const std::size_t residue_bytes = 14 * components<T> * round_up(n, 256) * round_up(n, 256);
    Emulating mode;
    const auto c = solve_by(mode.ctx, p, [&](runtime::Queue& queue, const auto& stated) {
      const MemoryCap cap(residue_bytes);
      EXPECT_TRUE(emulated::multiply<Native<T>>(queue, stated, {2 * residue_bytes}, [](auto&) {}));
    });
    EXPECT_EQ(mode.take_paths(), one_emulated);
    EXPECT_TRUE(answers(c, p));
  });
}

TEST_P(Emulated, MultipliesIntegersExactly) {
  wide_typed([]<typename T>(T) {
    Random random(3);
    const auto integer = [&](Index, Index) {
      const T x = random.entry<T>(-0x1p21, 0x1p21);
      return number<T>(std::round(real_part(x)), std::round(imaginary_part(x)));
    };
    const Problem<T> p{.a = {side(), 250, integer}, .b = {250, side(), integer}};
    const auto [c, paths] = emulate(p);
    EXPECT_EQ(paths, one_emulated);
    EXPECT_TRUE(same(c, reference_gemm(p.a, p.b)));
  });
}

// Parallel rows have the largest product that the moduli must hold, and equal entries give the
// largest sums of bytes.
TEST_P(Emulated, HoldsTheLargestSums) {
  wide_typed([]<typename T>(T) {
    const Index k = has_real_gpu() ? emulated::deepest : 128;
    const Dense<T> a(256, k, [&](Index i, Index) {
      const double size = (i % 2 == 0 ? 1 : -1) * std::exp2(-(i + 1e-9) / 256);
      return number<T>(size, i % 4 < 2 ? size : -size);
    });
    EXPECT_EQ(checked_path(a, a.h()), one_emulated);
  });
}

TEST_P(Emulated, TakesRowsOfZerosAndRowsOfAnyUsualScale) {
  wide_typed([]<typename T>(T) {
    Random random(4);
    const auto exponent = [](Index line) { return line % 3 == 2 ? -2000 : line % 3 * 898 - 449; };
    const auto a =
        shifted(random.matrix<T>(side(), 128), [&](Index i, Index) { return exponent(i); });
    const auto b =
        shifted(random.matrix<T>(128, side()), [&](Index, Index j) { return exponent(j); });
    EXPECT_EQ(checked_path(a, b), one_emulated);
  });
}

TEST_P(Emulated, RefusesRowsOutOfItsRange) {
  wide_typed([]<typename T>(T) {
    Random random(5);
    const auto noise = random.matrix<T>(side(), 70);
    for (const int exponent : {-1070, -1030, -600, 600, 1023}) {
      SCOPED_TRACE(exponent);
      const auto a = shifted(noise, [&](Index i, Index) { return i == 3 ? exponent : 0; });
      EXPECT_EQ(checked_path(a, noise.t()), one_refused);
      EXPECT_EQ(checked_path(noise, a.t()), one_refused);
    }
  });
}

TEST_P(Emulated, LeavesNanAndInfinityToIeeeEvenBesideZeros) {
  wide_typed([]<typename T>(T) {
    Random random(6);
    const Index k = 600;  // which several blocks survey
    for (const double special : {nan<double>, infinity<double>, -infinity<double>}) {
      auto a = random.matrix<T>(side(), k);
      a(side() - 1, k - 1) = ComplexNumber<T> ? number<T>(1, special) : special;
      EXPECT_EQ(checked_path(a, random.matrix<T>(k, 3)), one_refused);
      EXPECT_EQ(checked_path(Dense<T>(3, k), a.t()), one_refused);
    }
  });
}

TEST_P(Emulated, LosesNoEntryOfDataGradedAlongK) {
  wide_typed([]<typename T>(T) {
    Random random(7);
    const Index k = has_real_gpu() ? 8192 : 128;
    for (const Index reach : {8, 40, 500}) {
      SCOPED_TRACE(reach);
      const auto grade = [&](Index x) { return reach * (2 * x - k) / k; };
      const auto a = shifted(random.matrix<T>(side(), k), [&](Index, Index x) { return grade(x); });
      const auto b =
          shifted(random.matrix<T>(k, side()), [&](Index x, Index) { return -grade(x); });
      EXPECT_EQ(checked_path(a, b), one_refused);
    }
  });
}

TEST_P(Emulated, KeepsTheZerosAndTheSmallEntriesOfSparsePatterns) {
  wide_typed([]<typename T>(T) {
    Random random(8);
    const Index k = 128;
    const auto checkered = [&](int exponent) {
      return shifted(random.matrix<T>(side(), k),
                     [&](Index i, Index x) { return (i + x) % 2 * exponent; });
    };
    for (const int exponent : {-60, -1050, -2000}) {
      EXPECT_EQ(checked_path(checkered(exponent), checkered(exponent).t()), one_refused);
    }
    const Dense<T> fine(side(), k, T{1 + 0x1p-52});
    EXPECT_EQ(checked_path(fine, Dense<T>::identity(k)), one_refused);
  });
}

TEST_P(Emulated, TakesNormalDataAndLosesNothingOfHeavyTails) {
  wide_typed([]<typename T>(T) {
    Random random(9);
    const Index k = has_real_gpu() ? 8192 : 256;
    const auto path_with = [&](double spread, double diagonal) {
      SCOPED_TRACE(describe("spread", spread, "diagonal", diagonal));
      auto a = normal_matrix<T>(random, side(), k, spread);
      auto b = normal_matrix<T>(random, k, side(), spread);
      for (Index i = 0; i < side(); ++i) {
        a(i, i) += diagonal;
        b(i, i) += diagonal;
      }
      return checked_path(a, b);
    };
    EXPECT_EQ(path_with(0, 0), one_emulated);
    static_cast<void>(path_with(2, 0));  // near the guard's limit
    EXPECT_EQ(path_with(4, 0), one_refused);
    EXPECT_EQ(path_with(0, 1e6), one_refused);
  });
}

// Each large entry meets a small one, which rounding to an integer lessens by nearly a half. The
// rows' norms are just such that their scale is 1. Bisection finds the least size that is taken.
TEST_P(Emulated, KeepsItsBoundAtTheGuardsLimitWhenAllRoundingsGoOneWay) {
  wide_typed([]<typename T>(T) {
    const auto check = [](Index k) {
      const double large = std::floor(0.99 * std::sqrt(0x1p110 / (k * components<T>)));
      double refused = 0x1p53 / static_cast<double>(k) / 4;
      double taken = 16 * refused;
      double worst = 0;
      for (int step = 0; step < (has_real_gpu() ? 16 : 4); ++step) {
        const double size = std::floor(std::sqrt(refused * taken));
        const auto entry = [&](Index x) { return x % 2 == 0 ? large : size + 15.0 / 32; };
        const Problem<T> p{
            .a = {2, k, [&](Index, Index x) { return number<T>(entry(x), entry(x)); }},
            .b = {k, 2, [&](Index x, Index) { return number<T>(entry(x + 1), -entry(x + 1)); }}};
        const auto [c, paths] = emulate(p);
        (paths == one_emulated ? taken : refused) = size;
        worst = std::max(worst, paths == one_emulated ? share_of_bound(c, p.a, p.b) : 0);
      }
      EXPECT_LE(worst, 1) << k;
      EXPECT_GE(worst, 0.4 / components<T>) << "the data is not near the limit at k = " << k;
    };
    check(128);
    if (has_real_gpu()) {
      check(1000);
      check(emulated::deepest);
    }
  });
}

using EmulatedFallback = GemmVariantTest;
INSTANTIATE_TEST_SUITE_P(, EmulatedFallback, testing::ValuesIn(table_rows([](const Row& row) {
                           return is_double(row.precision);
                         })),
                         testing::PrintToStringParamName());

TEST_P(EmulatedFallback, GivesItsOwnBitsIfTheGuardRefusesAndElseWritesNothing) {
  SKIP_WITHOUT_EMULATION();
  with_variant([]<typename T>(T, const Variant<T>& variant) {
    if constexpr (is_double(precision_of<T>)) {
      Random random(10);
      const Index n = has_real_gpu() ? 3 * variant.rows + 2 : 9;
      for (const auto& [slices, whole] : {std::pair{1, 0}, {3, 0}, {2, has_real_gpu() ? 1 : 0}}) {
        auto p = random_problem<T>(random, n, n, 128);
        p.c = random.matrix<T>(n, n);
        p.beta = 1;
        p.slices = slices;
        p.whole = whole;
        if (has_real_gpu() || (slices == 3 && !is_costly<T>())) {
          const auto [c, paths] = emulate(p, roomy, variant);
          EXPECT_EQ(paths, one_emulated);
          EXPECT_TRUE(answers(c, p)) << summary(p);
        }
        p.a(1, 2) = 1e20;
        const auto [c, paths] = emulate(p, roomy, variant);
        EXPECT_EQ(paths, one_refused);
        EXPECT_TRUE(same(c, solve(variant, p))) << summary(p);
      }
    }
  });
}

}  // namespace
}  // namespace hyla::test
