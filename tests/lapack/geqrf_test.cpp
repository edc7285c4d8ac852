// geqrf through the public API, in every placement, layout and math mode.
#include <cmath>

#include "lapack/qr_fixture.hpp"

namespace hyla::test {
namespace {

class Geqrf : public QrTest {
 protected:
  template <typename T>
  void check(const std::string& kind, const Dense<T>& a) {
    EXPECT_TRUE(factors(factored(a), a)) << ' ' << describe(kind, a.rows(), "x", a.cols());
  }

  template <typename T>
  void check_beside_lapacke(const std::string& kind, const Dense<T>& a) {
    const QrErrors ours = errors_of(factored(a), a);
    const QrErrors theirs = errors_of(reference_geqrf(a), a);
    EXPECT_LE(ours.orthogonality, bound_beside_lapacke(theirs.orthogonality)) << kind;
    EXPECT_LE(ours.residual, bound_beside_lapacke(theirs.residual)) << kind;
  }

  /// Several of the kernel's panels, and on a real GPU several of the driver's.
  template <typename T>
  static Shape usual_shape() {
    return has_real_gpu() ? Shape{700, 300} : Shape{140, 64 / components<T> + 6};
  }

  /// Scales that rise or fall through half of the exponent's range.
  template <typename T>
  static double grade(Index i, Index size) {
    const double along = static_cast<double>(i) / static_cast<double>(size);
    return std::exp2((along - 0.5) * Limits<T>::max_exponent / 2);
  }

  template <typename T>
  static Dense<T> with_graded_columns(const Dense<T>& a) {
    return {a.rows(), a.cols(),
            [&](Index i, Index j) { return Wide<T>(a(i, j)) * grade<T>(j, a.cols()); }};
  }
};

/// Host views run the same code in the same modes.
using QrAccuracy = Geqrf;
INSTANTIATE_SETTINGS(QrAccuracy, on_device_views(every_mode()));

TEST_P(QrAccuracy, IsLikeLapackesAtAnyConditionNumber) {
  typed([&]<typename T>(T) {
    const auto [m, n] = usual_shape<T>();
    for (const double power : {0.0, 0.1, 0.5, 1.0, 1.5}) {
      const double condition = std::pow(Limits<T>::epsilon(), -power);
      check_beside_lapacke(describe("condition", condition), with_condition<T>(condition, m, n));
    }
  });
}

TEST_P(QrAccuracy, IsLikeLapackesOnGradedMatrices) {
  typed([&]<typename T>(T) {
    const auto [m, n] = usual_shape<T>();
    check_beside_lapacke("columns", with_graded_columns(random.matrix<T>(m, n)));
    check_beside_lapacke("rising rows", with_graded_columns(random.matrix<T>(n, m)).t());
    check_beside_lapacke("falling rows", Dense<T>(m, n, [&, m = m](Index i, Index) {
                           return random.entry<Wide<T>>() / grade<T>(i, m);
                         }));
  });
}

TEST_P(QrAccuracy, IsLikeLapackesOnNearlyDependentColumns) {
  typed([&]<typename T>(T) {
    const auto [m, n] = usual_shape<T>();
    const Dense<T> nodes = random.matrix<T>(m, 1, 0, 1 / std::sqrt(components<T>));
    check_beside_lapacke("Vandermonde", Dense<T>(m, n, [&](Index i, Index j) {
                           return std::pow(Wide<T>(nodes(i)), static_cast<double>(j));
                         }));
    const Dense<Wide<T>> kahan(m, n, [](Index i, Index j) {
      return std::pow(std::sin(1.2), i) * (i == j ? 1 : i < j ? -std::cos(1.2) : 0);
    });
    const Qr<T> turn = reference_geqrf(random.matrix<T>(m, n));
    check_beside_lapacke("Kahan", Dense<T>(m, n, turn.q_times(Op::none, kahan)));
    check_beside_lapacke("half rank", of_rank<T>(n / 2, m, n));
  });
}

// Rounding errors in a sum of equal terms do not cancel, so here they grow with the rows
// themselves, in LAPACKE too, and how fast depends on the order of the sum.
TEST_P(QrAccuracy, IsThatOfASumOnAMatrixOfOnes) {
  typed([&]<typename T>(T) {
    const auto [m, n] = usual_shape<T>();
    const Dense<T> ones(m, n, 1);
    const QrErrors errors = errors_of(factored(ones), ones);
    EXPECT_LE(errors.orthogonality, m);
    EXPECT_LE(errors.residual, m);
  });
}

// What one step mixes into a column, the next may take out again, all but the rounding errors.
TEST_P(QrAccuracy, IsThatOfASumOnEqualRows) {
  typed([&]<typename T>(T) {
    const Dense<T> a(70, 32, [](Index, Index j) { return 1 / static_cast<double>(j + 3); });
    const QrErrors errors = errors_of(factored(a), a);
    EXPECT_LE(errors.orthogonality, a.rows());
    EXPECT_LE(errors.residual, a.rows());
  });
}

INSTANTIATE_SETTINGS(Geqrf, every_placement());

TEST_P(Geqrf, FactorsAnyShape) {
  typed([&]<typename T>(T) {
    for (const Index n : {0, 1, 2, 7, 16, 17, 33}) {
      check("square", random.matrix<T>(n, n));
    }
    for (const auto& [m, n] : {Shape{0, 3}, {1, 70}, {2, 3}, {9, 140}}) {
      check("wide", random.matrix<T>(m, n));
      check("tall", random.matrix<T>(n, m));
    }
  });
}

TEST_P(Geqrf, GivesLapackesFactors) {
  typed([&]<typename T>(T) {
    for (const auto& [m, n] : {usual_shape<T>(), {9, 14}}) {
      const Dense<T> a = with_clear_pivots<T>(random, m, n);
      const Qr<T> qr = factored(a);
      EXPECT_TRUE(like_lapackes(qr.factors, a));
      EXPECT_TRUE(close_by_columns(qr.tau, reference_geqrf(a.widened()).tau));
    }
  });
}

// Where a column has nothing to annihilate, τ is 0 and its sign stays, unless it must be made real.
TEST_P(Geqrf, DegenerateColumnsGetLapackesSigns) {
  typed([&]<typename T>(T) {
    const auto check_exactly = [&](const char* kind, const Dense<T>& a) {
      EXPECT_TRUE(same(factored(a), reference_geqrf(a))) << ' ' << kind;
    };
    const auto unit = [&] { return random.pick<T>({1, -1, number<T>(0, 1)}); };
    for (const Index m : {20, 150}) {
      check_exactly("zero", Dense<T>(m, 5));
      check_exactly("triangular",
                    Dense<T>(m, 18, [&](Index i, Index j) { return i <= j ? unit() : T{}; }));
      Dense<T> a(m, 5);
      a(m - 1, 0) = a(m - 1, 1) = 1;                    // the last unit vector, twice
      a(7, 3) = a(8, 3) = a(9, 3) = a(m - 2, 3) = 0.5;  // between zero columns
      check_exactly("repeated", a);
    }
  });
}

TEST_P(Geqrf, NormsNeitherOverflowNorUnderflow) {
  typed([&]<typename T>(T) {
    const Dense<T> integers(140, 5, [&](Index, Index) {
      const auto re = static_cast<double>(random.between(-9, 9));
      return number<Wide<T>>(re, static_cast<double>(random.between(-9, 9)));
    });
    const bool wide = is_double(precision());
    for (const int power : {wide ? 600 : 70, wide ? 1000 : 115}) {
      check(describe("power", power), integers.times(std::exp2(power)));
      check(describe("power", -power), integers.times(std::exp2(-power)));
    }
  });
}

TEST_P(Geqrf, NanAndInfinityShowInR) {
  typed([&]<typename T>(T) {
    for (const T bad : {nan<T>, infinity<T>}) {
      Dense<T> a = random.matrix<T>(140, 6);
      a(135, 3) = bad;
      EXPECT_FALSE(finite(factored(a).r()));
      EXPECT_FALSE(finite(factored(Dense<T>(140, 6, bad)).r()));
    }
  });
}

using GeqrfOnDevice = Geqrf;
INSTANTIATE_SETTINGS(GeqrfOnDevice, on_device_views(every_placement()));

TEST_P(GeqrfOnDevice, EveryRunGivesTheSameBits) {
  typed([&]<typename T>(T) {
    const Dense<T> a = has_real_gpu() ? random.matrix<T>(2100, 1500) : random.matrix<T>(140, 35);
    const Qr<T> first = factored(a, {});
    for (int run = 0; run < (has_real_gpu() ? 3 : 1); ++run) {
      EXPECT_TRUE(same(factored(a, {}), first));
    }
  });
}

/// Sizes that reach the split arithmetic by themselves.
class LargeGeqrf : public Geqrf {
  void SetUp() override { SKIP_WITHOUT_REAL_GPU(); }
};
INSTANTIATE_SETTINGS(LargeGeqrf, on_device_views(every_mode()));

TEST_P(LargeGeqrf, IsLikeLapackesOnAGradedMatrixOfHalfRank) {
  typed([&]<typename T>(T) {
    const Index n = ComplexNumber<T> ? 1100 : 1700;
    check_beside_lapacke("graded", with_graded_columns(of_rank<T>(n / 2, 2500, n)));
  });
}

}  // namespace
}  // namespace hyla::test
