// potrf, potrs and posv through the public API, in every placement, triangle, panel and math mode.
#include <algorithm>
#include <cmath>
#include <limits>
#include <numeric>
#include <stdexcept>
#include <thread>

#include "support/support.hpp"

namespace hyla::test {
namespace {

template <typename T>
struct Factored {
  Dense<T> factor;
  Index info;
};

/// A triangle, a panel choice and a layout.
struct Form {
  Uplo uplo = Uplo::lower;
  Panel panel = Panel::automatic;
  Layout layout = {};
};

std::ostream& operator<<(std::ostream& out, const Form& form) {
  return out << describe(form.uplo, form.panel, form.layout);
}

/// Any six consecutive numbers give each triangle with each panel choice.
Form form_number(Index number) {
  return {number % 2 == 0 ? Uplo::lower : Uplo::upper, static_cast<Panel>(number % 3),
          Random(number).layout()};
}

class Cholesky : public SettingTest {
 protected:
  /// Factors the Hermitian A with NaN in its other triangle, which must stay as it is.
  template <typename T>
  static Factored<T> factored(const Dense<T>& a, const Form& form, PotrfOptions options = {}) {
    const Dense<T> given = a.part(fill_of(form.uplo), nan<T>);
    auto placed = place(given, form.layout);
    options.panel = form.panel;
    const Result result = in_memory(
        placement(), [&](auto m) { return potrf(ctx(), form.uplo, placed.view(m), options); });
    Factored<T> outcome{placed.read(), result.info};
    EXPECT_TRUE(same_outside(form.uplo, outcome.factor, given)) << form;
    return outcome;
  }

  template <typename T>
  static void check_factor(const Dense<T>& a, const Form& form) {
    const auto [factor, info] = factored(a.stored(form.uplo), form);
    EXPECT_EQ(info, 0) << form << "n = " << a.rows();
    EXPECT_TRUE(factors(form.uplo, factor, a)) << ' ' << form;
  }

  template <typename T>
  static void check_beside_lapacke(const Dense<T>& a, const Form& form) {
    Dense<T> reference = a;
    ASSERT_EQ(reference_potrf(form.uplo, reference), 0);
    const auto [factor, info] = factored(a, form);
    ASSERT_EQ(info, 0) << form;
    const Fill fill = fill_of(form.uplo);
    const Expected ours = factor_product(form.uplo, factor);
    const double theirs = error_ratio(a, factor_product(form.uplo, reference), fill);
    EXPECT_TRUE(close(a, ours, fill)) << ' ' << form;
    EXPECT_LE(error_ratio(a, ours, fill), bound_beside_lapacke(theirs)) << form;
  }

  template <typename T>
  static void check_posv(std::uint64_t seed, Index n, Index count) {
    Random random(seed);
    const Form form = form_number(static_cast<Index>(seed));
    SCOPED_TRACE(describe("seed", seed, form, "shape", n, count));
    const auto a = random.positive_definite<T>(n);
    const auto b = random.matrix<T>(n, count);
    auto factor = place(a.stored(form.uplo), form.layout);
    auto at_once = place(b, random.layout());
    auto later = place(b, random.layout());
    in_memory(placement(), [&](auto m) {
      EXPECT_EQ(posv(ctx(), form.uplo, factor.view(m), at_once.view(m), {form.panel}).info, 0);
      auto moved = place(factor.read(), random.input_layout());
      potrs(ctx(), form.uplo, moved.input(m), later.view(m));
      EXPECT_TRUE(moved.unchanged());
    });
    EXPECT_TRUE(factors(form.uplo, factor.read(), a));
    EXPECT_TRUE(solves_definite(a, at_once.read(), b));
    EXPECT_TRUE(solves_definite(a, later.read(), b));
  }

  /// Samples of a Gaussian kernel, which is all but singular without its jitter. A complex one
  /// is modulated, which keeps its eigenvalues.
  template <typename T>
  static Dense<T> kernel_matrix(Index n) {
    const auto points = Random(1).matrix<double>(n, 1);
    const double jitter = 4 * static_cast<double>(n) * Limits<T>::epsilon();
    return {n, n, [&](Index i, Index j) {
              const double gap = points(i) - points(j);
              const auto phase =
                  ComplexNumber<T> ? number<Wide<T>>(std::cos(gap), std::sin(gap)) : 1.0;
              return phase * std::exp(-8 * gap * gap) + (i == j ? jitter : 0);
            }};
  }

  /// D A D, with the entries of D anywhere from 1/`reach` to `reach`.
  template <typename T>
  static Dense<T> badly_scaled(Index n, double reach) {
    Random random(2);
    const auto a = random.positive_definite<Wide<T>>(n);
    const Dense<double> d(n, 1, [&](Index, Index) { return std::pow(reach, random.uniform()); });
    return {n, n, [&](Index i, Index j) { return a(i, j) * (d(i) * d(j)); }};
  }
};
INSTANTIATE_SETTINGS(Cholesky, every_mode());

TEST_P(Cholesky, FactorsRoundBlockEdges) {
  typed([]<typename T>(T) {
    Index number = 0;
    for (const Index n : {0, 1, 2, 7, 16, 17, 31, 32, 33, 63, 64, 65, 127, 128, 129}) {
      check_factor(Random(n).positive_definite<T>(n), form_number(number++));
    }
  });
}

TEST_P(Cholesky, FactorsSeveralPanelsInEveryForm) {
  typed([]<typename T>(T) {
    for (Index number = 0; number < 6; ++number) {
      // Three panels are the fewest with a look-ahead beside a trailing update.
      const bool three = has_real_gpu() || number == 1 || number == 2;
      check_factor(Random(number).positive_definite<T>((three ? 256 : 130) + number),
                   form_number(number));
    }
  });
}

TEST_P(Cholesky, SolvesForFewOrManyRightHandSides) {
  typed([]<typename T>(T) {
    std::uint64_t seed = 0;
    for (const auto& [n, count] : {std::pair{0, 2}, {3, 0}, {1, 1}, {33, 2}, {20, 70}, {131, 1}}) {
      check_posv<T>(seed++, n, count);
    }
  });
}

TEST_P(Cholesky, BackwardErrorUpToThePrecisionsLimit) {
  typed([]<typename T>(T) {
    Random random(3);
    const double limit = 0.1 / Limits<T>::epsilon();
    check_beside_lapacke(conditioned<T>(random, 70, std::sqrt(limit)), form_number(1));
    check_beside_lapacke(conditioned<T>(random, 140, limit), form_number(2));
  });
}

TEST_P(Cholesky, BackwardErrorOfScaledAndKernelMatrices) {
  typed([]<typename T>(T) {
    const double reach = std::is_same_v<Real<T>, float> ? 1e15 : 1e140;
    check_beside_lapacke(badly_scaled<T>(140, reach), form_number(5));
    check_beside_lapacke(kernel_matrix<T>(140), form_number(2));
  });
}

TEST_P(Cholesky, PivotsAtEitherEndOfTheRange) {
  typed([]<typename T>(T) {
    for (const Real<T> pivot :
         {Limits<T>::denorm_min() * 64, Limits<T>::min(), Limits<T>::max() / 2}) {
      const auto [factor, info] = factored(Dense<T>::identity(3, pivot), {.panel = Panel::gpu});
      EXPECT_EQ(info, 0) << pivot;
      EXPECT_NEAR(real_part(factor(2, 2)) / std::sqrt(pivot), 1, 2 * Limits<T>::epsilon()) << pivot;
    }
  });
}

TEST_P(Cholesky, InfoNamesTheFirstBadPivotInAnyBlock) {
  typed([]<typename T>(T) {
    Index number = 0;
    for (const Index bad : {1, 128, 129, 200, 300}) {
      auto a = Dense<T>::identity(300);
      a(bad - 1, bad - 1) = -1;
      a(std::max<Index>(bad - 1, 249), std::max<Index>(bad - 1, 249)) = -1;
      const Form form = form_number(number++);
      EXPECT_EQ(factored(a, form).info, bad) << form;
    }
  });
}

TEST_P(Cholesky, TheLeadingMinorIsFactoredWhenALaterPivotFails) {
  typed([]<typename T>(T) {
    constexpr Index good = 134;
    auto a = Random(4).positive_definite<T>(140);
    a(good, good) = 0;
    const auto leading = [](const Dense<T>& whole) {
      return Dense<T>(good, good, [&](Index i, Index j) { return whole(i, j); });
    };
    for (const Form& form : {form_number(1), form_number(2)}) {
      const auto [factor, info] = factored(a, form);
      EXPECT_EQ(info, good + 1) << form;
      EXPECT_TRUE(factors(form.uplo, leading(factor), leading(a))) << form;
    }
  });
}

TEST_P(Cholesky, ABadPivotLeavesNoNan) {
  typed([]<typename T>(T) {
    for (Index number = 0; number < 6; ++number) {
      Dense<T> a(150, 150, [](Index i, Index j) { return std::min(i, j) + 1; });
      a(100, 100) = number < 3 ? -9 : 100;  // the second makes the pivot exactly 0
      const Form form = form_number(number);
      const auto [factor, info] = factored(a, form);
      EXPECT_EQ(info, 101) << form;
      EXPECT_TRUE(finite(factor.part(fill_of(form.uplo), 0))) << form;
      EXPECT_EQ(factor(99, 99), T{1}) << form;
    }
  });
}

TEST_P(Cholesky, ZeroAndNanPivotsFail) {
  typed([]<typename T>(T) {
    const T bad = nan<T>;
    for (Index number = 0; number < 6; ++number) {
      const Form form = form_number(number);
      SCOPED_TRACE(describe(form));
      EXPECT_EQ(factored<T>({2, 2, 1}, form).info, 2);
      EXPECT_EQ(factored(Dense<T>::of({{1, 0, 0}, {0, bad, 0}, {0, 0, 1}}), form).info, 2);
      EXPECT_EQ(factored(Dense<T>::of({{1, 0, bad}, {0, 1, 0}, {bad, 0, 1}}), form).info, 3);
    }
    auto far = Dense<T>::identity(140);
    far(135, 1) = bad;
    EXPECT_EQ(factored(far, form_number(2)).info, 136);
  });
}

TEST_P(Cholesky, IntegerFactorsAreExact) {
  typed([]<typename T>(T) {
    const Dense<T> a(40, 40, [](Index i, Index j) { return std::min(i, j) + 1; });
    for (const Panel panel : {Panel::cpu, Panel::gpu}) {
      EXPECT_TRUE(same(factored(a, {Uplo::upper, panel}).factor, {40, 40, 1}, Fill::upper));
    }
  });
}

TEST_P(Cholesky, PosvLeavesBWhenItFails) {
  typed([]<typename T>(T) {
    auto a = place<T>({4, 4, 1});
    auto b = place<T>({4, 2, 7});
    in_memory(placement(),
              [&](auto m) { EXPECT_EQ(posv(ctx(), Uplo::lower, a.view(m), b.view(m)).info, 2); });
    EXPECT_TRUE(b.unchanged());
  });
}

TEST_P(Cholesky, TheFactorGivesTheLogDeterminantAndTheInverse) {
  typed([]<typename T>(T) {
    auto a = place(Dense<T>::of({{4, 2}, {nan<T>, 5}}));
    in_memory(placement(), [&](auto m) {
      ASSERT_EQ(potrf(ctx(), Uplo::upper, a.view(m)).info, 0);
      EXPECT_NEAR(log_det(ctx(), a.view(m)), std::log(16), 1e-14);
      ASSERT_EQ(potri(ctx(), Uplo::upper, a.view(m)).info, 0);
    });
    EXPECT_TRUE(same(a.read(), Dense<T>::of({{0.3125, -0.125}, {nan<T>, 0.25}})));
  });
}

/// What does not depend on the math mode.
using Progress = Cholesky;
INSTANTIATE_SETTINGS(Progress, every_placement());

TEST_P(Progress, RisesToNOnTheCallingThread) {
  for (const Index n : {0, 1, 150}) {
    std::vector<Index> reports;
    const auto note = [&, caller = std::this_thread::get_id()](Index done, Index whole) {
      EXPECT_EQ(std::this_thread::get_id(), caller);
      EXPECT_EQ(whole, n);
      reports.push_back(done);
    };
    typed([&]<typename T>(T) { factored(Dense<T>::identity(n), {}, {.progress = note}); });
    ASSERT_FALSE(reports.empty());
    EXPECT_EQ(std::adjacent_find(reports.begin(), reports.end(), std::greater_equal()),
              reports.end());
    EXPECT_EQ(reports.back(), n);
  }
}

TEST_P(Progress, StopsShortOfABadPivot) {
  typed([]<typename T>(T) {
    auto a = Dense<T>::identity(150);
    a(140, 140) = -1;
    const auto note = [](Index done, Index) { EXPECT_LE(done, 140); };
    EXPECT_EQ(factored(a, {}, {.progress = note}).info, 141);
  });
}

TEST_P(Progress, MayThrowToCancel) {
  typed([]<typename T>(T) {
    const auto a = Random(5).positive_definite<T>(150);
    const auto cancel = [](Index, Index) { throw std::domain_error("cancelled"); };
    EXPECT_THROW(factored(a, {}, {.progress = cancel}), std::domain_error);
    check_factor(a, {});
  });
}

/// Sizes that reach wide panels and the split arithmetic by themselves.
class LargeCholesky : public Cholesky {
  void SetUp() override { SKIP_WITHOUT_REAL_GPU(); }

 protected:
  /// The settings take turns through the forms.
  static Index turn() {
    return static_cast<Index>(math()) + (placement() == Placement::device ? 0 : 3) +
           static_cast<Index>(precision());
  }
};
INSTANTIATE_SETTINGS(LargeCholesky, on_the_gpu(every_mode()));

TEST_P(LargeCholesky, Solves) {
  typed([]<typename T>(T) { check_posv<T>(turn(), 1300, 40); });
}

TEST_P(LargeCholesky, BackwardErrorOfAScaledKernelMatrix) {
  typed([]<typename T>(T) {
    const bool wide_panels =
        placement() == Placement::device && math() == Math::accurate && !is_double(precision());
    const Index n = wide_panels ? 3100 : 1400;
    Dense<T> a = kernel_matrix<T>(n);
    for (Index j = 0; j < n; ++j) {
      for (Index i = 0; i < n; ++i) {
        a(i, j) *= std::ldexp(Real<T>{1}, static_cast<int>(i % 61 + j % 61 - 60));
      }
    }
    check_beside_lapacke(a, form_number(turn() + 1));
  });
}

}  // namespace
}  // namespace hyla::test
