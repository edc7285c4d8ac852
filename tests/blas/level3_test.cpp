// gemm, syrk, herk and trsm through the public API, in every placement and math mode.
#include <sys/mman.h>
#include <unistd.h>

#include <cfenv>
#include <cmath>
#include <memory>

#include "calls/log.hpp"
#include "support/support.hpp"

namespace hyla::test {
namespace {

struct Shape {
  Index m;
  Index n;
  Index k;
};

class Level3 : public SettingTest {
 protected:
  template <typename T>
  static Dense<T> multiplied(T alpha, const Dense<T>& a, const Dense<T>& b, T beta,
                             const Dense<T>& c, Random random = Random(0)) {
    auto left = place(a, random.input_layout());
    auto right = place(b, random.input_layout());
    auto out = place(c, random.layout());
    in_memory(placement(), [&](auto m) {
      gemm(ctx(), alpha, left.input(m), right.input(m), beta, out.view(m));
    });
    EXPECT_TRUE(left.unchanged() && right.unchanged());
    return out.read();
  }

  template <typename T>
  static Dense<T> updated(Symmetry symmetry, Uplo uplo, T alpha, const Dense<T>& a, T beta,
                          const Dense<T>& c, Random random = Random(0)) {
    auto in = place(a, random.input_layout());
    auto out = place(c, random.layout());
    in_memory(placement(), [&](auto m) {
      symmetry == Symmetry::symmetric
          ? syrk(ctx(), uplo, alpha, in.input(m), beta, out.view(m))
          : herk(ctx(), uplo, real_part(alpha), in.input(m), real_part(beta), out.view(m));
    });
    EXPECT_TRUE(in.unchanged());
    Dense<T> result = out.read();
    EXPECT_TRUE(same_outside(uplo, result, c));
    return result;
  }

  template <typename T>
  static Dense<T> solved(Side side, Uplo uplo, Diag diag, T alpha, const Dense<T>& a,
                         const Dense<T>& b, Random random = Random(0)) {
    auto in = place(a, random.input_layout());
    auto out = place(b, random.layout());
    in_memory(placement(),
              [&](auto m) { trsm(ctx(), side, uplo, diag, alpha, in.input(m), out.view(m)); });
    EXPECT_TRUE(in.unchanged());
    return out.read();
  }

  template <typename T>
  static void check_gemm(std::uint64_t seed, Shape shape) {
    Random random(seed);
    const auto [m, n, k] = shape;
    const T alpha = random.scalar<T>({1, -1, 0.75});
    const T beta = random.scalar<T>({0, 1, -1.5});
    SCOPED_TRACE(describe("seed", seed, "shape", m, n, k, "alpha", alpha, "beta", beta));
    const auto a = random.matrix<T>(m, k);
    const auto b = random.matrix<T>(k, n);
    const auto c = random.operand(beta, m, n);
    EXPECT_TRUE(
        close(multiplied(alpha, a, b, beta, c, random), product(alpha, a, b, beta, c, math())));
  }

  template <typename T>
  static void check_update(Symmetry symmetry, std::uint64_t seed, Uplo uplo, Index n, Index k) {
    Random random(seed);
    const T alpha = random.scalar<T>(symmetry, {1, -1, 0.75});
    const T beta = random.scalar<T>(symmetry, {0, 1, -1.5});
    SCOPED_TRACE(
        describe("seed", seed, symmetry, uplo, "shape", n, k, "alpha", alpha, "beta", beta));
    const auto a = random.matrix<T>(n, k);
    const auto c = random.matrix<T>(n, n);
    const auto got = updated(symmetry, uplo, alpha, a, beta, c, random);
    const auto expected =
        product(alpha, a, a.mirror(symmetry), beta, c.whole(uplo, symmetry), math());
    EXPECT_TRUE(close(got, expected, fill_of(uplo)));
    EXPECT_TRUE(symmetry == Symmetry::symmetric || has_real_diagonal(got));
  }

  /// The low three bits of the seed choose the side, the triangle and the diagonal.
  template <typename T>
  static void check_trsm(std::uint64_t seed, Index n, Index count) {
    Random random(seed);
    const Side side = (seed & 1) == 0 ? Side::left : Side::right;
    const Uplo uplo = (seed & 2) == 0 ? Uplo::lower : Uplo::upper;
    const Diag diag = (seed & 4) == 0 ? Diag::non_unit : Diag::unit;
    const T alpha = random.scalar<T>({1, -0.75});
    SCOPED_TRACE(describe("seed", seed, side, uplo, diag, "shape", n, count, "alpha", alpha));
    const auto a = random.triangular<T>(n, uplo, diag);
    const auto b = side == Side::left ? random.matrix<T>(n, count) : random.matrix<T>(count, n);
    const auto x = solved(side, uplo, diag, alpha, a, b, random);
    const auto whole = a.triangular(uplo, diag);
    EXPECT_TRUE(side == Side::left ? solves(whole, x, alpha, b, math())
                                   : solves(whole.t(), x.t(), alpha, b.t(), math()));
  }
};
INSTANTIATE_SETTINGS(Level3, every_mode());

TEST_P(Level3, GemmOnRandomShapes) {
  Random random(1);
  const auto size = [&](Index most) { return random.between(1, random.pick<Index>({4, most})); };
  typed([&]<typename T>(T) {
    for (int seed = 0; seed < (has_real_gpu() ? 40 : 12); ++seed) {
      check_gemm<T>(seed, {size(140), size(140), size(70)});
    }
  });
}

TEST_P(Level3, GemmOnLongAndFlatShapes) {
  typed([]<typename T>(T) {
    check_gemm<T>(1, {5, 7, 2051});
    check_gemm<T>(2, {1025, 3, 9});
    check_gemm<T>(3, {2, 1025, 9});
  });
}

TEST_P(Level3, SyrkAndHerkRoundTileEdges) {
  typed([]<typename T>(T) {
    for (const Symmetry symmetry : both_symmetries) {
      const Uplo first = symmetry == Symmetry::symmetric ? Uplo::lower : Uplo::upper;
      Uplo uplo = first;
      for (const Index n : {1, 2, 31, 32, 33, 64, 65, 129}) {
        check_update<T>(symmetry, n, uplo, n, 1 + n % 37);
        uplo = flip(uplo);
      }
      check_update<T>(symmetry, 1, first, 9, 2051);
    }
  });
}

TEST_P(Level3, TrsmInEveryForm) {
  typed([]<typename T>(T) {
    std::uint64_t seed = 0;
    for (const Index n : {1, 7, 33, 130}) {
      for (int form = 0; form < 8; ++form) {
        check_trsm<T>(seed, n, n == 7 ? 70 : 1 + form % 5);
        ++seed;
      }
    }
  });
}

TEST_P(Level3, TrsmRoundBlockEdges) {
  typed([]<typename T>(T) {
    std::uint64_t seed = 100;
    for (const Index n : {2, 16, 31, 32, 63, 64, 65, 96, 127, 128, 129, 257}) {
      check_trsm<T>(seed++, n, 1 + n % 35);
    }
  });
}

// So many that the substitution kernel takes them in its wider groups.
TEST_P(Level3, TrsmOnManyRightHandSides) {
  typed([]<typename T>(T) {
    for (std::uint64_t seed = 0; seed < 4; ++seed) {
      check_trsm<T>(200 + seed, seed == 0 ? 128 : 37, has_real_gpu() ? 9001 : 133);
    }
  });
}

// Multiplying by the inverses of diagonal blocks, which is quicker, would fail this.
TEST_P(Level3, TrsmIsBackwardStableWhenIllConditioned) {
  typed([]<typename T>(T) {
    Random random(2);
    auto a = conditioned<Wide<T>>(random, 140, std::is_same_v<Real<T>, float> ? 1e10 : 1e15);
    ASSERT_EQ(reference_potrf(Uplo::lower, a), 0);
    const Dense<T> l(140, 140, [&](Index i, Index j) { return i >= j ? a(i, j) : Wide<T>{}; });
    const auto b = reference_gemm(l, random.matrix<T>(140, 5));
    EXPECT_TRUE(solves<T>(l, solved<T>(Side::left, Uplo::lower, Diag::non_unit, 1, l, b), 1, b));
  });
}

TEST_P(Level3, TrsmDividesByPivotsThatHaveNoReciprocal) {
  if (placement() == Placement::cpu) {
    GTEST_SKIP() << "that is up to the host library";
  }
  typed([]<typename T>(T) {
    const Real<T> tiny = 4 * Limits<T>::denorm_min();
    const Real<T> huge = Limits<T>::max();
    const auto a = Dense<T>::of({{tiny, 0, 0}, {1, 1, 0}, {0, 0, huge}});
    const auto b = Dense<T>::of({{2 * tiny, 0}, {5, 1}, {huge, 0}});
    const auto x = Dense<T>::of({{2, 0}, {3, 1}, {1, 0}});
    EXPECT_TRUE(same(solved<T>(Side::left, Uplo::lower, Diag::non_unit, 1, a, b), x));
    EXPECT_TRUE(same(solved<T>(Side::right, Uplo::upper, Diag::non_unit, 1, a.t(), b.t()), x.t()));

    auto as = place(a);
    auto bs = place(b);
    in_memory(placement(), [&](auto m) {
      trsm(ctx(), Side::left, Uplo::lower, Diag::non_unit, 1, batch(as.view(m), 0, 1),
           batch(bs.view(m), 0, 1));
    });
    EXPECT_TRUE(same(bs.read(), x));
  });
}

TEST_P(Level3, BetaOfZeroDoesNotReadTheOutput) {
  typed([]<typename T>(T) {
    const Dense<T> ones(2, 2, 1);
    const Dense<T> nans(2, 2, nan<T>);
    EXPECT_TRUE(same(multiplied<T>(1, ones, ones, 0, nans), Dense<T>(2, 2, 2)));
    EXPECT_TRUE(same(multiplied<T>(0, ones, ones, 0, nans), Dense<T>(2, 2, 0)));
    for (const Symmetry symmetry : both_symmetries) {
      EXPECT_TRUE(
          same(updated<T>(symmetry, Uplo::lower, 1, ones, 0, nans), {2, 2, 2}, Fill::lower));
    }
  });
}

TEST_P(Level3, AlphaOfZeroDoesNotReadTheInputs) {
  typed([]<typename T>(T) {
    const Dense<T> nans(2, 2, nan<T>);
    const Dense<T> threes(2, 2, 3);
    EXPECT_TRUE(same(multiplied<T>(0, nans, nans, 2, threes), Dense<T>(2, 2, 6)));
    for (const Symmetry symmetry : both_symmetries) {
      EXPECT_TRUE(
          same(updated<T>(symmetry, Uplo::upper, 0, nans, 2, threes), {2, 2, 6}, Fill::upper));
    }
    EXPECT_TRUE(same(solved<T>(Side::left, Uplo::lower, Diag::non_unit, 0, nans, nans), {2, 2}));
  });
}

TEST_P(Level3, AnEmptyInnerDimensionStillScales) {
  typed([]<typename T>(T) {
    const Dense<T> threes(2, 2, 3);
    EXPECT_TRUE(same(multiplied<T>(1, {2, 0}, {0, 2}, 2, threes), Dense<T>(2, 2, 6)));
    for (const Symmetry symmetry : both_symmetries) {
      EXPECT_TRUE(
          same(updated<T>(symmetry, Uplo::lower, 1, {2, 0}, 2, threes), {2, 2, 6}, Fill::lower));
    }
  });
}

TEST_P(Level3, AnEmptyOutputWritesNothing) {
  typed([]<typename T>(T) {
    check_gemm<T>(1, {0, 3, 2});
    check_gemm<T>(2, {3, 0, 2});
    check_update<T>(Symmetry::hermitian, 3, Uplo::lower, 0, 2);
    check_trsm<T>(4, 0, 2);
    check_trsm<T>(5, 2, 0);
  });
}

TEST_P(Level3, NoAlignmentIsAssumed) {
  typed([]<typename T>(T) {
    auto ones = place<T>({3, 3, 1}, {.padding = 0, .offset = 1, .tight = true});
    auto c = place<T>({3, 3}, {.padding = 2, .offset = 1, .tight = true});
    in_memory(placement(),
              [&](auto m) { gemm(ctx(), 1, ones.view(m), ones.view(m), 0, c.view(m)); });
    EXPECT_TRUE(same(c.read(), {3, 3, 3}));
  });
}

TEST_P(Level3, BlocksOfOneMatrixMayBeOperandsTogether) {
  typed([]<typename T>(T) {
    auto whole = place<T>({6, 6, 2});
    in_memory(placement(), [&](auto m) {
      const auto a = whole.view(m);
      gemm(ctx(), -1, a.block(2, 0, 4, 2), a.block(0, 2, 2, 4), 1, a.block(2, 2, 4, 4));
    });
    EXPECT_TRUE(
        same(whole.read(), {6, 6, [](Index i, Index j) { return i < 2 || j < 2 ? 2 : -6; }}));
  });
}

TEST_P(Level3, CallsAreCountedWhereTheyRan) {
  const auto counts = [] { return calls::counts({calls::Routine::gemm, precision()}); };
  const calls::Counts before = counts();
  typed([]<typename T>(T) { check_gemm<T>(1, {3, 3, 3}); });
  EXPECT_EQ(counts().calls - before.calls, 1U);
  EXPECT_EQ(counts().gpu - before.gpu, placement() == Placement::cpu ? 0U : 1U);
}

/// Sizes that reach the large tiles, the split arithmetic and the sliced k by themselves.
class LargeLevel3 : public Level3 {
  void SetUp() override { SKIP_WITHOUT_REAL_GPU(); }
};
INSTANTIATE_SETTINGS(LargeLevel3, on_the_gpu(every_mode()));

TEST_P(LargeLevel3, Gemm) {
  typed([]<typename T>(T) {
    check_gemm<T>(1, {1665, 1410, 1027});
    check_gemm<T>(2, {40, 24, 30001});
    check_gemm<T>(5, {3073, 3075, 343});  // large enough for the operands to be packed
  });
}

TEST_P(LargeLevel3, SyrkAndHerk) {
  const Uplo uplo = placement() == Placement::device ? Uplo::lower : Uplo::upper;
  typed([&]<typename T>(T) {
    check_update<T>(Symmetry::hermitian, 3, uplo, 1921, 515);
    if (ComplexNumber<T>) {
      check_update<T>(Symmetry::symmetric, 4, flip(uplo), 1025, 515);
    }
  });
}

TEST_P(LargeLevel3, Trsm) {
  typed([]<typename T>(T) { check_trsm<T>(static_cast<int>(math()), 1537, 1100); });
}

/// Host memory that is awkward to reach, and the state of the calling thread.
class HostLevel3 : public Level3 {
 protected:
  /// `count` zeros, of which only those that are touched take memory, and then a closed page.
  template <typename T>
  static std::shared_ptr<T> before_a_closed_page(Index count) {
    const auto page = static_cast<std::size_t>(sysconf(_SC_PAGESIZE));
    const std::size_t open = round_up(count * sizeof(T), page);
    const int flags = MAP_PRIVATE | MAP_ANONYMOUS | MAP_NORESERVE;
    void* const pages = mmap(nullptr, open + page, PROT_NONE, flags, -1, 0);
    if (pages == MAP_FAILED || mprotect(pages, open, PROT_READ | PROT_WRITE) != 0) {
      throw std::bad_alloc();
    }
    void* const closed = static_cast<char*>(pages) + open;
    return {static_cast<T*>(closed) - count, [=](T*) { munmap(pages, open + page); }};
  }

  template <typename T>
  static void check_with_columns_apart(Index ld) {
    constexpr Index n = 3;
    const auto left = before_a_closed_page<T>((n - 1) * ld + n);
    const auto right = before_a_closed_page<T>((n - 1) * ld + n);
    const HostView<T> a(left.get(), n, n, ld);
    const HostView<T> c(right.get(), n, n, ld);
    for (Index i = 0; i < n * n; ++i) {
      a(i % n, i / n) = 1;
    }
    gemm(ctx(), 1, a, transposed(a), 0, c);
    syrk(ctx(), Uplo::lower, 1, a, 1, c);
    trsm(ctx(), Side::left, Uplo::upper, Diag::non_unit, 1, a, c);
    const Dense<T> result(n, n, [&](Index i, Index j) { return c(i, j); });
    EXPECT_TRUE(same(result, Dense<T>::of({{0, -3, 0}, {0, 0, -3}, {6, 6, 6}})));
  }
};
INSTANTIATE_SETTINGS(HostLevel3, on_host_views(every_placement()));

TEST_P(HostLevel3, NothingIsReadPastTheLastEntry) {
  typed([]<typename T>(T) { check_with_columns_apart<T>(5); });
}

TEST_P(HostLevel3, OffsetsHave64Bits) {
  typed([]<typename T>(T) { check_with_columns_apart<T>(Index{1} << 30); });
}

// numpy turns these flags into warnings.
TEST_P(HostLevel3, NoFloatingPointFlagIsRaised) {
  typed([]<typename T>(T) {
    auto a = place<T>({33, 33});
    auto c = place<T>({33, 33});
    std::feclearexcept(FE_ALL_EXCEPT);
    syrk(ctx(), Uplo::lower, 1, a.view(on_host), 0, c.view(on_host));
    herk(ctx(), Uplo::lower, 1, a.view(on_host), 0, c.view(on_host));
    EXPECT_EQ(std::fetestexcept(FE_INVALID | FE_OVERFLOW | FE_DIVBYZERO), 0);
  });
}

}  // namespace
}  // namespace hyla::test
