// ungqr, unmqr and gels through the public API, in every placement and layout.
#include <cmath>

#include "lapack/qr_fixture.hpp"

namespace hyla::test {
namespace {

/// The factors are LAPACKE's.
using ApplyQ = QrTest;
INSTANTIATE_SETTINGS(ApplyQ, every_placement());

TEST_P(ApplyQ, FormsAnyNumberOfColumns) {
  typed([&]<typename T>(T) {
    for (const auto& [m, k] : {Shape{0, 0}, {5, 0}, {1, 1}, {9, 9}, {40, 17}}) {
      const Qr<T> qr = reference_geqrf(random.matrix<T>(m, k));
      for (const Index cols : {k, (k + m) / 2, m}) {
        EXPECT_TRUE(forms_q(formed(qr, cols), qr)) << ' ' << describe(m, cols, k);
      }
    }
  });
}

TEST_P(ApplyQ, MultipliesFromEitherSide) {
  typed([&]<typename T>(T) {
    for (const Side side : {Side::left, Side::right}) {
      for (const Op op : {Op::none, Op::transpose, Op::adjoint}) {
        for (const auto [m, n, others] : {std::array{4, 0, 2}, {4, 3, 0}, {6, 9, 1}, {35, 12, 7}}) {
          const Qr<T> qr = reference_geqrf(random.matrix<T>(m, n));
          const Dense<T> tall = random.matrix<T>(m, others);
          const Dense<T> c = side == Side::left ? tall : tall.t();
          EXPECT_TRUE(applies_q(multiplied(side, op, qr, c), side, op, qr, c))
              << ' ' << describe(side, op, m, n, others);
        }
      }
    }
  });
}

TEST_P(ApplyQ, TakesTheFirstReflectorsAndPassesOverThoseOfZero) {
  typed([&]<typename T>(T) {
    Qr<T> qr = reference_geqrf(random.matrix<T>(20, 12));
    qr.tau = resized(qr.tau, 8, 1);
    qr.tau(0) = qr.tau(5) = 0;
    const Dense<T> c = random.matrix<T>(20, 3);
    EXPECT_TRUE(forms_q(formed(qr, 12), qr));
    EXPECT_TRUE(applies_q(multiplied(Side::left, Op::none, qr, c), Side::left, Op::none, qr, c));
  });
}

using Gels = QrTest;
INSTANTIATE_SETTINGS(Gels, every_placement());

TEST_P(Gels, SolvesTallAndWideSystemsAndLeavesTheFactors) {
  typed([&]<typename T>(T) {
    const Shape large = is_costly<T>() ? Shape{20, 150} : Shape{60, 150};
    for (const auto& [m, n] : {Shape{1, 1}, {1, 6}, {6, 1}, {9, 9}, {140, 20}, large}) {
      SCOPED_TRACE(describe(m, "x", n));
      const Dense<T> a = with_clear_pivots<T>(random, m, n);
      const Dense<T> b = random.matrix<T>(m, random.pick({1, 3}));
      const auto [factors, x, info] = solved(a, b);
      EXPECT_EQ(info, 0);
      EXPECT_TRUE(solves_least_squares(a, x, b));
      EXPECT_TRUE(m < n ? like_lapackes(factors.t(), a.t()) : like_lapackes(factors, a));
    }
  });
}

TEST_P(Gels, IsBackwardStable) {
  typed([&]<typename T>(T) {
    const Dense<T> tall = with_condition<T>(0.01 / Limits<T>::epsilon(), 30, 12);
    for (const Dense<T>& a : {tall, tall.t()}) {
      const Dense<T> b = reference_gemm(a, random.matrix<T>(a.cols(), 2));
      const Dense<T> x = resized(solved(a, b).x, a.cols(), 2);
      const double x_norm = residual_norm(Dense<T>::identity(x.rows()), x, Dense<T>(x.rows(), 2));
      EXPECT_LE(residual_norm(a, x, b), 8 * Limits<T>::epsilon() * x_norm) << a.rows();  // ‖A‖ = 1
    }
  });
}

TEST_P(Gels, AZeroOrEmptyMatrixGivesZero) {
  typed([&]<typename T>(T) {
    for (const auto& [m, n] : {Shape{5, 3}, {3, 5}, {0, 4}, {4, 0}}) {
      const auto [factors, x, info] = solved(Dense<T>(m, n), random.matrix<T>(m, 2));
      EXPECT_EQ(info, 0);
      EXPECT_TRUE(same(x, Dense<T>(std::max(m, n), 2))) << ' ' << describe(m, n);
    }
  });
}

TEST_P(Gels, WithNoRightHandSideAStaysAsItIs) {
  typed([&]<typename T>(T) {
    const Dense<T> a = random.matrix<T>(5, 3);
    EXPECT_TRUE(same(solved(a, Dense<T>(5, 0)).factors, a));
  });
}

TEST_P(Gels, InfoNamesTheFirstZeroOnTheDiagonal) {
  typed([&]<typename T>(T) {
    Dense<T> a = random.matrix<T>(12, 7);
    std::fill_n(&a(0, 2), a.rows(), T{});
    std::fill_n(&a(0, 5), a.rows(), T{});
    EXPECT_EQ(solved(a, random.matrix<T>(12, 2)).info, 3);
    EXPECT_EQ(solved(a.t(), random.matrix<T>(7, 2)).info, 3);
  });
}

// Small integers lose nothing as subnormal numbers. The largest have norms that overflow.
TEST_P(Gels, ScalesWhatIsNearOverflowOrUnderflow) {
  typed([&]<typename T>(T) {
    const auto integer = [&](Index, Index) { return random.pick({-7.0, -6.0, 5.0, 7.0}); };
    const int huge = Limits<T>::max_exponent - 3;
    const int tiny = Limits<T>::min_exponent - 12;
    for (const auto& [m, n] : {Shape{24, 3}, {3, 24}}) {
      const Dense<T> a(m, n, integer);
      const Dense<T> b(m, 2, integer);
      for (const auto& [of_a, of_b] :
           {std::pair{huge, huge}, {tiny, tiny}, {huge, 30}, {-30, tiny}}) {
        const Dense<T> x = solved(a.times(std::exp2(of_a)), b.times(std::exp2(of_b))).x;
        EXPECT_TRUE(solves_least_squares(a, resized(x, n, 2).times(std::exp2(of_a - of_b)), b))
            << ' ' << describe(m, "x", n, "powers", of_a, of_b);
      }
    }
  });
}

TEST_P(Gels, NanAmongZerosIsNotTakenForZero) {
  typed([&]<typename T>(T) {
    Dense<T> a(6, 2);
    a(3, 0) = nan<T>;
    EXPECT_FALSE(finite(solved(a, random.matrix<T>(6, 1)).x));
  });
}

/// Sizes at which only products with a few vectors can be checked in seconds.
class Probed : public QrTest {
 protected:
  template <typename T>
  void check(Index m, Index n) {
    const Dense<T> a = with_clear_pivots<T>(random, m, n);
    const Dense<T> x = random.matrix<T>(n, 2);
    const auto times_x = [&](const Dense<T>& left) {
      return reference_gemm(left.widened(), x.widened());
    };
    const auto padded = [&](const Dense<Wide<T>>& top) { return resized(top, m, x.cols()); };
    const auto rounded = [&](const Dense<Wide<T>>& wide) { return Dense<T>(m, x.cols(), wide); };
    const Dense<Wide<T>> b = times_x(a);

    const Qr<T> qr = factored(a);
    const Dense<Wide<T>> rx = padded(times_x(qr.r()));
    EXPECT_TRUE(close_by_columns(rounded(qr.q_times(Op::none, rx)), b)) << ", in Q R x";
    EXPECT_TRUE(close_by_columns(multiplied(Side::left, Op::adjoint, qr, rounded(b)), rx))
        << ", in Qᴴ A x";
    EXPECT_TRUE(close_by_columns(rounded(times_x(formed(qr, n))),
                                 qr.q_times(Op::none, padded(x.widened()))))
        << ", in Q x";
    const Dense<T> found = resized(solved(a, rounded(b)).x, n, x.cols());
    EXPECT_TRUE(close_by_columns(resized(found, m, x.cols()), padded(x.widened()))) << ", in x";
  }
};
INSTANTIATE_SETTINGS(Probed, on_the_gpu(every_placement()));

// Three panels are the fewest with a look-ahead beside a trailing update, and two make two blocks
// of reflectors. From 3072 columns, panels are wider.
TEST_P(Probed, SeveralPanels) {
  typed([&]<typename T>(T) {
    const Index n = has_real_gpu() ? 3300 : is_costly<T>() ? 130 : 259;
    check<T>(n + n / 32, n);
  });
}

TEST_P(Probed, AMillionRows) {
  SKIP_WITHOUT_REAL_GPU();
  typed([&]<typename T>(T) { check<T>(1'000'003, 32 / components<T> + 2); });
}

}  // namespace
}  // namespace hyla::test
