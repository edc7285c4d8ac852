// What stands on LU's factors: solves, inverses and condition estimates.
#include <cmath>

#include "lapack/lu_fixture.hpp"

namespace hyla::test {
namespace {

class FromLu : public LuTest {
 protected:
  template <typename T>
  void check_solves(Index n, Index count) {
    SCOPED_TRACE(describe("shape", n, count));
    const auto a = random.matrix<T>(n, n);
    const auto b = random.matrix<T>(n, count);
    auto lu = place(a, random.layout());
    auto pivots = unset(n);
    auto x = place(b, random.layout());
    in_memory(placement(), [&](auto m) {
      const Result result = gesv(ctx(), lu.view(m), pivots.data(), x.view(m));
      ASSERT_TRUE(factors({lu.read(), pivots.read(), result.info}, a, math()));
      EXPECT_TRUE(solves_general(Op::none, a, x.read(), b, math()));
      for (const Op op : every_op) {
        auto moved = place(lu.read(), random.input_layout());
        x.write(b);
        getrs(ctx(), op, moved.input(m), pivots.data(), x.view(m));
        EXPECT_TRUE(solves_general(op, a, x.read(), b, math())) << ' ' << op;
        EXPECT_TRUE(moved.unchanged());
      }
    });
  }

  template <typename T>
  void check_getri(Context& own, const Dense<T>& a) {
    const Index n = a.rows();
    const Lu<T> lu = reference_getrf(a);
    Guarded placed(own, placement(), lu.factors, random.layout());
    auto pivots = place(lu.pivots);
    const auto invert = [&](auto m) { return getri(own, placed.view(m), pivots.data()); };
    EXPECT_EQ(in_memory(placement(), invert).info, 0);
    // As in LAPACK, it is X A that is near the identity.
    EXPECT_TRUE(solves_general(Op::transpose, a, placed.read().t(), Dense<T>::identity(n), math()));
    EXPECT_TRUE(pivots.unchanged());
  }

  template <typename T>
  void check_trtri(Context& own, Uplo uplo, Diag diag, Index n) {
    const auto a = random.triangular<T>(n, uplo, diag);
    Guarded placed(own, placement(), a, random.layout());
    const auto invert = [&](auto m) { return trtri(own, uplo, diag, placed.view(m)); };
    EXPECT_EQ(in_memory(placement(), invert).info, 0);
    EXPECT_TRUE(inverts_triangle(uplo, diag, placed.read(), a, math())) << describe(uplo, diag);
  }

  template <typename T>
  double gecon_of(Norm norm, const Dense<T>& lu, Real<T> a_norm) {
    auto placed = place(lu, random.input_layout());
    return in_memory(placement(),
                     [&](auto m) { return gecon(ctx(), norm, placed.input(m), a_norm); });
  }

  template <typename T>
  double pocon_of(Uplo uplo, const Dense<T>& factor, Real<T> a_norm) {
    auto placed = place(factor.part(fill_of(uplo), nan<T>), random.input_layout());
    return in_memory(placement(),
                     [&](auto m) { return pocon(ctx(), uplo, placed.input(m), a_norm); });
  }
};
INSTANTIATE_SETTINGS(FromLu, every_mode());

TEST_P(FromLu, SolvesForFewOrManyRightHandSides) {
  typed([&]<typename T>(T) {
    for (const auto& [n, count] : {std::pair{0, 2}, {3, 0}, {1, 1}, {33, 2}, {20, 70}, {131, 1}}) {
      check_solves<T>(n, count);
    }
    if (has_real_gpu()) {
      check_solves<T>(700, 300);
    }
  });
}

TEST_P(FromLu, GetriInverts) {
  typed([&]<typename T>(T) {
    for (const Index n : {0, 1, 2, 33, has_real_gpu() ? 1100 : 70}) {
      check_getri(ctx(), random.matrix<T>(n, n));
    }
  });
}

TEST_P(FromLu, TrtriInverts) {
  typed([&]<typename T>(T) {
    for (const Uplo uplo : {Uplo::lower, Uplo::upper}) {
      for (const Diag diag : {Diag::non_unit, Diag::unit}) {
        for (const Index n : {0, 1, 2, has_real_gpu() ? 530 : 35}) {
          check_trtri<T>(ctx(), uplo, diag, n);
        }
      }
    }
  });
}

/// What does not depend on the math mode.
using LuCorners = FromLu;
INSTANTIATE_SETTINGS(LuCorners, every_placement());

TEST_P(LuCorners, AVectorMayBeTheRightHandSide) {
  typed([&]<typename T>(T) {
    auto a = place(Dense<T>::of({{0, 2}, {4, 0}}));
    auto pivots = unset(2);
    auto b = Guarded<T>::vectors(ctx(), placement(), {Dense<T>::of({{8}, {32}})}, 3);
    in_memory(placement(), [&](auto m) {
      EXPECT_EQ(gesv(ctx(), a.view(m), pivots.data(), b.vector(m)).info, 0);
      EXPECT_TRUE(same(b.read(), Dense<T>::of({{8}, {4}})));
      getrs(ctx(), Op::transpose, a.view(m), pivots.data(), b.vector(m));
      EXPECT_TRUE(same(b.read(), Dense<T>::of({{2}, {2}})));
    });
  });
}

TEST_P(LuCorners, AZeroRowIsReportedAndNothingIsSolved) {
  typed([&]<typename T>(T) {
    constexpr Index n = 40;
    const Dense<T> a(n, n, [&](Index i, Index) { return i == 11 ? 0.0 : random.entry<Wide<T>>(); });
    auto lu = place(a, random.layout());
    auto pivots = unset(n);
    auto b = place(random.matrix<T>(n, 2));
    in_memory(placement(), [&](auto m) {
      EXPECT_EQ(gesv(ctx(), lu.view(m), pivots.data(), b.view(m)).info, n);
      EXPECT_TRUE(factors({lu.read(), pivots.read(), n}, a));
      lu.write(lu.read());
      EXPECT_EQ(getri(ctx(), lu.view(m), pivots.data()).info, n);
      EXPECT_EQ(trtri(ctx(), Uplo::upper, Diag::non_unit, lu.view(m)).info, n);
      EXPECT_EQ(gecon(ctx(), Norm::one, lu.view(m), norm_of(Norm::one, a)), 0);
    });
    EXPECT_TRUE(b.unchanged());
    EXPECT_TRUE(lu.unchanged());
  });
}

TEST_P(LuCorners, GeconEstimatesAsWellAsLapacke) {
  typed([&]<typename T>(T) {
    const double far = std::ldexp(1, Limits<T>::max_exponent * 3 / 4);
    for (const auto& [n, scale] :
         {std::pair{0, 1.0}, {1, 1}, {2, 1}, {9, far}, {9, 1 / far}, {70, 1}}) {
      const Dense<T> a = random.matrix<T>(n, n).times(scale);
      for (const Norm norm : {Norm::one, Norm::infinity}) {
        const double estimate = gecon_of(norm, reference_getrf(a).factors, norm_of(norm, a));
        EXPECT_TRUE(estimates_condition(estimate, norm, a)) << describe(norm, n, scale);
      }
    }
  });
}

TEST_P(LuCorners, PoconEstimatesAsWellAsLapacke) {
  typed([&]<typename T>(T) {
    for (const Index n : {1, 2, 70}) {
      const Dense<T> a = conditioned<T>(random, n, 1e3);
      for (const Uplo uplo : {Uplo::lower, Uplo::upper}) {
        Dense<T> factor = a;
        ASSERT_EQ(reference_potrf(uplo, factor), 0);
        const double estimate = pocon_of(uplo, factor, norm_of(Norm::one, a));
        EXPECT_TRUE(estimates_definite_condition(estimate, a)) << describe(uplo, n);
      }
    }
  });
}

TEST_P(LuCorners, EstimatesFromNormsAndFactorsOutOfRange) {
  typed([&]<typename T>(T) {
    const auto expect_from = [&](const Dense<T>& factor, Real<T> a_norm, double expected) {
      const auto both = Dense<double>::of(
          {{gecon_of(Norm::one, factor, a_norm), pocon_of(Uplo::upper, factor, a_norm)}});
      EXPECT_TRUE(same(both, {1, 2, expected})) << describe(factor.rows(), a_norm);
    };
    const auto identity = Dense<T>::identity(3);
    expect_from(identity, 1, 1);
    expect_from(identity, 0, 0);
    expect_from(identity, infinity<Real<T>>, 0);
    expect_from(identity, nan<Real<T>>, nan<double>);
    expect_from({0, 0}, 0, 1);
    expect_from(Dense<T>::of({{1, 1}, {0, 0}}), 1, 0);
    const Real<T> least = Limits<T>::min();
    expect_from(Dense<T>::of({{least, 1}, {0, least}}), 1, 0);
  });
}

using FromLuOnDevice = FromLu;
INSTANTIATE_SETTINGS(FromLuOnDevice, on_device_views(every_placement()));

TEST_P(FromLuOnDevice, InversesTakeSmallerBlocksWhenMemoryIsShort) {
  typed([&]<typename T>(T) {
    constexpr Index n = 150;
    Context fresh;
    const MemoryCap cap(n * n * sizeof(T) * 9 / 10);
    check_getri(fresh, ill_conditioned<T>(random, n, 0.1 / Limits<T>::epsilon()));
    check_trtri<T>(fresh, Uplo::upper, Diag::unit, n);

    // A random triangle is very ill conditioned, but the residual must stay small between blocks.
    const auto l = random.matrix<T>(n, n).triangular(Uplo::lower, Diag::unit);
    Guarded x(fresh, placement(), l);
    EXPECT_EQ(trtri(fresh, Uplo::lower, Diag::non_unit, x.view(on_device)).info, 0);
    EXPECT_TRUE(solves<T>(l, x.read(), 1, Dense<T>::identity(n)));
  });
}

// The host cannot check pivots in device memory without waiting for them.
TEST_P(FromLuOnDevice, PivotsOutOfRangeExchangeNothing) {
  typed([&]<typename T>(T) {
    for (const int n : {4, 40}) {
      auto lu = place(Dense<T>::identity(n));
      auto pivots = place(Dense<int>(n, 1, [&](Index, Index) {
        return random.pick({0, -1, n + 1, Limits<int>::max(), Limits<int>::min()});
      }));
      auto b = place(random.matrix<T>(n, 3));
      for (const Op op : every_op) {
        getrs(ctx(), op, lu.view(on_device), pivots.data(), b.view(on_device));
        getrs(ctx(), op, lu.batch(on_device), pivots.data(), b.batch(on_device));
      }
      EXPECT_TRUE(b.unchanged());
      EXPECT_EQ(getri(ctx(), lu.view(on_device), pivots.data()).info, 0);
      EXPECT_TRUE(same(lu.read(), Dense<T>::identity(n)));
    }
  });
}

}  // namespace
}  // namespace hyla::test
