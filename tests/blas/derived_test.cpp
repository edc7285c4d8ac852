// symm, hemm, syr2k, her2k and trmm.
#include "support/support.hpp"

namespace hyla::test {
namespace {

/// One randomly chosen form of a call: an A of the given order, and a B with `width` lines.
struct Form {
  Form(Random& random, Index a_order, Index width)
      : side(random.pick({Side::left, Side::right})),
        uplo(random.uplo()),
        order(a_order),
        rows(side == Side::left ? order : width),
        cols(side == Side::left ? width : order) {}

  template <typename T>
  Expected applied(T alpha, const Dense<T>& a, const Dense<T>& b, T beta, const Dense<T>& c,
                   Math math) const {
    return side == Side::left ? product(alpha, a, b, beta, c, math)
                              : product(alpha, b, a, beta, c, math);
  }

  Side side;
  Uplo uplo;
  Index order;
  Index rows;
  Index cols;
};

class Derived : public SettingTest {
 protected:
  template <typename T>
  void check_product(Symmetry symmetry, const Form& form, T alpha, T beta) {
    SCOPED_TRACE(describe(symmetry, form.side, form.uplo, form.rows, "x", form.cols, alpha, beta));
    const auto a = random.matrix<T>(form.order, form.order).stored(form.uplo, symmetry);
    const auto b = random.operand(alpha, form.rows, form.cols);
    const auto c = random.operand(beta, form.rows, form.cols);
    auto ga = place(a, random.input_layout());
    auto gb = place(b, random.input_layout());
    auto gc = place(c, random.layout());
    in_memory(placement(), [&]<Memory M>(MemoryTag<M> m) {
      const auto routine = symmetry == Symmetry::symmetric ? symm<T, M> : hemm<T, M>;
      routine(ctx(), form.side, form.uplo, alpha, ga.input(m), gb.input(m), beta, gc.view(m));
    });
    EXPECT_TRUE(
        close(gc.read(), form.applied(alpha, a.whole(form.uplo, symmetry), b, beta, c, math())));
    EXPECT_TRUE(ga.unchanged() && gb.unchanged());
  }

  template <typename T>
  void check_update(Symmetry symmetry, Index n, Index k, T alpha, T beta) {
    const Uplo uplo = random.uplo();
    SCOPED_TRACE(describe(symmetry, uplo, n, "x", k, alpha, beta));
    const auto a = random.operand(alpha, n, k);
    const auto b = random.operand(alpha, n, k);
    const auto c = random.operand(beta, n, n);
    auto ga = place(a, random.input_layout());
    auto gb = place(b, random.input_layout());
    auto gc = place(c, random.layout());
    in_memory(placement(), [&](auto m) {
      symmetry == Symmetry::symmetric
          ? syr2k(ctx(), uplo, alpha, ga.input(m), gb.input(m), beta, gc.view(m))
          : her2k(ctx(), uplo, alpha, ga.input(m), gb.input(m), real_part(beta), gc.view(m));
    });
    const Dense<T> got = gc.read();
    const Expected expected =
        two_products(symmetry, alpha, a, b, beta, c.whole(uplo, symmetry), math());
    EXPECT_TRUE(close(got, expected, fill_of(uplo)));
    EXPECT_TRUE(symmetry == Symmetry::symmetric || has_real_diagonal(got));
    EXPECT_TRUE(same_outside(uplo, got, c));
    EXPECT_TRUE(ga.unchanged() && gb.unchanged());
  }

  template <typename T>
  Dense<T> multiply(const Form& form, Diag diag, T alpha, const Dense<T>& a, const Dense<T>& b) {
    auto ga = place(a, random.input_layout());
    auto gb = place(b, random.layout());
    in_memory(placement(), [&](auto m) {
      trmm(ctx(), form.side, form.uplo, diag, alpha, ga.input(m), gb.view(m));
    });
    return gb.read();
  }

  template <typename T>
  void check_trmm(const Form& form, T alpha) {
    const Diag diag = random.pick({Diag::non_unit, Diag::unit});
    SCOPED_TRACE(describe(form.side, form.uplo, diag, form.rows, "x", form.cols, alpha));
    const auto a = random.triangular<T>(form.order, form.uplo, diag);
    const auto b = random.operand(alpha, form.rows, form.cols);
    EXPECT_TRUE(close(multiply(form, diag, alpha, a, b),
                      form.applied(alpha, a.triangular(form.uplo, diag), b, T{0}, b, math())));
  }

  Random random{2};
};

INSTANTIATE_SETTINGS(Derived, every_mode());

TEST_P(Derived, SymmAndHemmReadOneTriangle) {
  typed([&]<typename T>(T) {
    for (const Symmetry symmetry : both_symmetries) {
      for (const Index order : {0, 1, 2, 31, 32, 33, 70, 129}) {
        const Form form(random, order, random.between(1, 40));
        const T alpha = random.scalar<T>({1, -0.75});
        check_product<T>(symmetry, form, alpha, random.scalar<T>({0, 1, 1.5}));
      }
      check_product<T>(symmetry, {random, 5, 0}, 1, 1);
      check_product<T>(symmetry, {random, 5, 3}, 0, 2);
      check_product<T>(symmetry, {random, 5, 3}, 0, 0);
    }
  });
}

TEST_P(Derived, Syr2kAndHer2kWriteOneTriangle) {
  typed([&]<typename T>(T) {
    for (const Symmetry symmetry : both_symmetries) {
      for (const Index n : {0, 1, 2, 33, 64, 130}) {
        const Index k = random.between(1, 40);
        const T beta = random.scalar<T>(symmetry, {0, 1, 1.5});
        check_update<T>(symmetry, n, k, number<T>(-0.75, n % 3 == 2 ? 0 : 0.5), beta);
      }
      check_update<T>(symmetry, 5, 0, 1, 2);
      check_update<T>(symmetry, 5, 3, 0, 2);
      check_update<T>(symmetry, 5, 3, 1, 0);
    }
  });
}

TEST_P(Derived, TrmmReadsOneTriangle) {
  typed([&]<typename T>(T) {
    for (const Index order : {0, 1, 2, 63, 64, 65, 66, 128, 129, 200}) {
      check_trmm<T>({random, order, random.pick<Index>({1, 31, 32, 33})},
                    random.scalar<T>({1, -0.75}));
    }
    check_trmm<T>({random, 5, 0}, 1);
    check_trmm<T>({random, 5, 3}, 0);
    if (has_real_gpu()) {
      check_trmm<T>({random, 520, 260}, 1.5);
    }
  });
}

TEST_P(Derived, TrmmCarriesInfinityOnlyAlongTheTriangle) {
  if (placement() == Placement::cpu) {
    GTEST_SKIP() << "that is up to the host library";
  }
  typed([&]<typename T>(T) {
    constexpr Index order = 130;
    constexpr Index source = 100;
    for (const Uplo uplo : {Uplo::lower, Uplo::upper}) {
      Form form(random, order, order);
      form.side = Side::left;
      form.uplo = uplo;
      Dense<T> b(order, 2, T{1});
      b(source, 1) = infinity<T>;
      const Dense<double> expected(order, 2, [&](Index i, Index j) {
        const auto terms = static_cast<double>(uplo == Uplo::lower ? i + 1 : order - i);
        return j == 1 && covers(fill_of(uplo), i, source) ? infinity<double> : terms;
      });
      const Dense<T> got = multiply<T>(form, Diag::unit, 1, {order, order, 1}, b);
      // A complex number with an infinite part has an infinite modulus, whatever its other part.
      EXPECT_TRUE(same({order, 2, [&](Index i, Index j) { return std::abs(got(i, j)); }}, expected))
          << uplo;
    }
  });
}

using DerivedOnDevice = Derived;
INSTANTIATE_SETTINGS(DerivedOnDevice,
                     (std::vector<Setting>{{Precision::fp64, Placement::device},
                                           {Precision::complex_fp64, Placement::device}}));

TEST_P(DerivedOnDevice, HemmHalvesALargeMatrix) {
  typed([&]<typename T>(T) { check_product<T>(Symmetry::hermitian, {random, 1030, 3}, 1, 1.5); });
}

}  // namespace
}  // namespace hyla::test
