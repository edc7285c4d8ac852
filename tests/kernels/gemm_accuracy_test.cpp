// What the arithmetic of each single-precision gemm kernel promises, of real and imaginary parts
// alike.
#include <algorithm>
#include <cmath>
#include <functional>

#include "kernels/gemm_fixture.hpp"

namespace hyla::test {
namespace {

/// The promises of the math modes, which the FMA kernels keep as well.
class Accuracy : public GemmVariantTest {
 protected:
  static constexpr Index m = 20;
  static constexpr Index n = 18;
  static constexpr Index k = 40;

  template <typename Body>
  static void typed(Body body) {
    is_complex(GetParam().precision) ? body(std::complex<float>{}) : body(float{});
  }

  template <typename T>
  static testing::AssertionResult within_bound(const Dense<T>& a, const Dense<T>& b) {
    return keeps_promise<T>(variant_in<T>(), {.a = a, .b = b});
  }
  template <typename T>
  static Dense<T> times(const Dense<T>& a, const Dense<T>& b) {
    return solve<T>(variant_in<T>(), {.a = a, .b = b});
  }

  /// Each part of each entry is a call of `part(i, j)`.
  template <typename T>
  static Dense<T> of_parts(Index rows, Index cols,
                           const std::function<double(Index, Index)>& part) {
    return {rows, cols, [&](Index i, Index j) {
              const double re = part(i, j);
              return number<T>(re, ComplexNumber<T> ? part(i, j) : 0);
            }};
  }
  /// Each part is a random number times a call of `scale(i, j)`.
  template <typename T>
  Dense<T> scaled(Index rows, Index cols, const std::function<double(Index, Index)>& scale) {
    return of_parts<T>(rows, cols,
                       [&](Index i, Index j) { return random.uniform() * scale(i, j); });
  }
  /// From 1e-30 to 1e30 as `i` goes through `count` values.
  static double sweep(Index i, Index count) {
    return std::pow(10.0, -30 + 60.0 * static_cast<double>(i) / static_cast<double>(count - 1));
  }

  Random random{6};
};
INSTANTIATE_TEST_SUITE_P(, Accuracy, testing::ValuesIn(table_rows([](const Row& row) {
                           return !is_double(row.precision);
                         })),
                         testing::PrintToStringParamName());

/// A classical product: one fused multiply-add after another.
template <typename T>
Dense<T> classical(const Dense<T>& a, const Dense<T>& b) {
  const Dense<double> left = expanded(a);
  const Dense<double> right = parts(b);
  const auto sum_of = [&](Index i, Index j) {
    float sum = 0;
    for (Index l = 0; l < left.cols(); ++l) {
      sum = std::fmaf(static_cast<float>(left(i, l)), static_cast<float>(right(l, j)), sum);
    }
    return sum;
  };
  return {a.rows(), b.cols(), [&](Index i, Index j) {
            const Index row = components<T> * i;
            return number<T>(sum_of(row, j), ComplexNumber<T> ? sum_of(row + 1, j) : 0);
          }};
}

/// Over the real parts if `part` is 0, and the imaginary ones if it is 1.
template <typename T>
double distance(const Dense<T>& got, const Expected& expected, Index part) {
  const Dense<double> values = parts(got);
  double squares = 0;
  for (Index i = part; i < values.rows() * values.cols(); i += components<T>) {
    squares += std::pow(values.data()[i] - expected.value.data()[i], 2);
  }
  return std::sqrt(squares);
}

// Tensor cores truncate as they accumulate, which same-signed terms show up.
TEST_P(Accuracy, NoWorseThanAClassicalProductOnSignedOrPositiveData) {
  typed([&]<typename T>(T) {
    const Index depth = (has_real_gpu() ? 4096 : 512) / components<T>;
    for (const double low : {-1, 0}) {
      const auto a = random.matrix<T>(m, depth, low, 1);
      const auto b = random.matrix<T>(depth, n, low, 1);
      const Expected expected = product(a, b, promise_of(variant_in<T>()));
      const Dense<T> got = times(a, b);
      EXPECT_TRUE(close(got, expected)) << "entries from " << low;
      for (Index part = 0; GetParam().splits && part < components<T>; ++part) {
        EXPECT_LE(distance(got, expected, part), distance(classical(a, b), expected, part))
            << "entries from " << low << ", part " << part;
      }
    }
  });
}

TEST_P(Accuracy, LargeDepthOfAMillion) {
  SKIP_WITHOUT_REAL_GPU();
  typed([&]<typename T>(T) {
    constexpr Index depth = 1 << 20;
    Dense<T> a = random.matrix<T>(2, depth, 0.5, 1);
    for (Index l = 0; l < depth; ++l) {
      a(1, l) = random.entry<T>();
    }
    EXPECT_TRUE(within_bound(a, random.matrix<T>(depth, 1, 0.5, 1)));
  });
}

TEST_P(Accuracy, HeavyCancellation) {
  typed([&]<typename T>(T) {
    const auto x = random.matrix<T>(m, k);
    const auto y = random.matrix<T>(k, n);
    const Dense<T> a(m, 2 * k,
                     [&](Index i, Index l) { return x(i, l % k) * (l < k ? 1 : -1.00001F); });
    EXPECT_TRUE(within_bound(a, {2 * k, n, [&](Index l, Index j) { return y(l % k, j); }}));
  });
}

TEST_P(Accuracy, MagnitudesSweptByRow) {
  typed([&]<typename T>(T) {
    EXPECT_TRUE(within_bound(scaled<T>(m, k, [](Index i, Index) { return sweep(i, m); }),
                             random.matrix<T>(k, n)));
  });
}

TEST_P(Accuracy, MagnitudesSweptByColumn) {
  typed([&]<typename T>(T) {
    EXPECT_TRUE(within_bound(random.matrix<T>(m, k),
                             scaled<T>(k, n, [](Index, Index j) { return sweep(j, n); })));
  });
}

TEST_P(Accuracy, MagnitudesSweptAlongK) {
  typed([&]<typename T>(T) {
    const Dense<T> a = scaled<T>(m, k, [](Index, Index l) { return sweep(l, k); });
    EXPECT_TRUE(within_bound(a, random.matrix<T>(k, n)));
    EXPECT_TRUE(within_bound(a, scaled<T>(k, n, [](Index l, Index) { return 1 / sweep(l, k); })));
  });
}

// Three products in place of four would lose the small part in the rounding of the large one.
TEST_P(Accuracy, OnePartFarSmallerThanTheOther) {
  if (!is_complex(GetParam().precision)) {
    GTEST_SKIP() << "a real number has one part";
  }
  typed([&]<typename T>(T) {
    const auto lopsided = [&](Index rows, Index cols, double re, double im) {
      return Dense<T>(rows, cols, [&](Index, Index) {
        const T entry = random.entry<T>();
        return number<T>(re * real_part(entry), im * imaginary_part(entry));
      });
    };
    for (const double small : {0x1p-12, 0x1p-40, 0x1p-70}) {
      const Dense<T> b = lopsided(k, n, 1, small);
      EXPECT_TRUE(within_bound(lopsided(m, k, 1, small), b)) << small;
      EXPECT_TRUE(within_bound(lopsided(m, k, small, 1), b)) << small;
    }
  });
}

// Each entry is an ordinary float; it is their products, and those of their parts, that are tiny.
TEST_P(Accuracy, ProductsNearUnderflow) {
  typed([&]<typename T>(T) {
    for (const double size : {1e-17, 1e-19, 1e-21}) {
      EXPECT_TRUE(
          within_bound(random.matrix<T>(m, k, -size, size), random.matrix<T>(k, n, -size, size)))
          << size;
    }
  });
}

TEST_P(Accuracy, SubnormalInputs) {
  typed([&]<typename T>(T) {
    for (const double size : {1e-36, 1e-40}) {
      const auto tiny = random.matrix<T>(m, k, -size, size);
      const auto huge = random.matrix<T>(k, n, -1e20, 1e20);
      EXPECT_TRUE(within_bound(tiny, huge)) << size;
      EXPECT_TRUE(within_bound(huge.t(), tiny.t())) << size;
    }
  });
}

// Rounding these to BF16 or FP16 gives infinity.
TEST_P(Accuracy, ValuesNextToTheLargestFloat) {
  typed([&]<typename T>(T) {
    constexpr float largest = std::numeric_limits<float>::max();
    Dense<T> a = random.matrix<T>(m, k, 0.999 * largest, largest);
    a(1, 1) = largest;
    a(2, 2) = -largest;
    EXPECT_TRUE(within_bound(a, random.matrix<T>(k, n, -1e-2, 1e-2)));
    EXPECT_TRUE(within_bound(Dense<T>::identity(m, 0.5), a));
  });
}

TEST_P(Accuracy, NanAndInfinityLandWhereIeeePutsThem) {
  typed([&]<typename T>(T) {
    for (const float special : {nan<Real<T>>, infinity<Real<T>>}) {
      Dense<T> a = random.matrix<T>(m, k);
      Dense<T> b = random.matrix<T>(k, n);
      a(3, 7) = special;
      a(m - 1, k - 1) = ComplexNumber<T> ? number<T>(1, -special) : -special;
      b(7, 2) = 0;
      b(7, 4) = 1;  // whose lower parts are zeros
      EXPECT_TRUE(within_bound(a, b)) << special;
      EXPECT_TRUE(within_bound(b.t(), a.t())) << special;
    }
  });
}

template <typename T>
constexpr T overflowed = number<T>(infinity<double>, infinity<double>);

TEST_P(Accuracy, ProductsThatOverflowAreInfinite) {
  typed([&]<typename T>(T) {
    const Dense<T> a(m, k, 1.2345678e25F);
    EXPECT_TRUE(same(times(a, {k, n, number<T>(1.7654321e25, 1.5e25)}), {m, n, overflowed<T>}));
  });
}

TEST_P(Accuracy, SumsThatOverflowOnTheWayAreInfiniteUnlessInDouble) {
  typed([&]<typename T>(T) {
    const Dense<T> a(m, k, 0x1p63F);
    const Dense<T> b(
        k, n, [](Index l, Index) { return number<T>(0x1p61, 0x1p61) * (l < k / 2 ? 1.F : -1.F); });
    const bool in_double = variant_in<T>().arithmetic == kernels::Arithmetic::fp64_tensor;
    EXPECT_TRUE(same(times(a, b), {m, n, in_double ? T{0} : overflowed<T>}));
  });
}

// Each operand's magnitudes are spread over some stretch of the whole range, subnormals included.
TEST_P(Accuracy, AnyStretchOfTheRange) {
  typed([&]<typename T>(T) {
    const auto spread = [&](Index rows, Index cols, Index top) {
      const auto span = random.pick<Index>({0, 30, 160, 280});
      return scaled<T>(rows, cols,
                       [&](Index, Index) { return std::exp2(top - random.between(0, span)); });
    };
    for (int trial = 0; trial < (has_real_gpu() ? 300 : 20); ++trial) {
      const Index left = random.between(-140, 127);
      const Index right = random.between(-140, std::min<Index>(127, 120 - left));
      EXPECT_TRUE(within_bound(spread(m, k, left), spread(k, n, right))) << left << ' ' << right;
    }
  });
}

/// Split arithmetic and FMA round differently, so the bits tell which one has computed an entry.
class Range : public Accuracy {
 protected:
  /// By the kernel that comes first in the table among those that do not split.
  template <typename T>
  static Dense<T> by_fma(const Dense<T>& a, const Dense<T>& b) {
    const auto table = kernels::gemm_variants<Native<T>>();
    const auto fma = std::ranges::find(table, kernels::Arithmetic::fma, &Variant<T>::arithmetic);
    return solve<T>(*fma, {.a = a, .b = b});
  }
};
INSTANTIATE_TEST_SUITE_P(, Range,
                         testing::ValuesIn(table_rows([](const Row& row) { return row.splits; })),
                         testing::PrintToStringParamName());

TEST_P(Range, LargeValuesAreStillSplit) {
  typed([&]<typename T>(T) {
    const auto a = random.matrix<T>(m, k);
    const auto b = random.matrix<T>(k, n);
    const Dense<T> usual = times(a, b);
    ASSERT_FALSE(same(usual, by_fma(a, b)));
    for (const auto& [left, right] :
         {std::pair{0x1p55F, 0x1p55F}, {0x1p75F, 1}, {0x1p-60F, 0x1p75F}}) {
      EXPECT_TRUE(same(times(a.times(left), b.times(right)), usual.times(left * right)))
          << left << ' ' << right;
    }
  });
}

TEST_P(Range, TinyValuesAreStillSplit) {
  typed([&]<typename T>(T) {
    auto a = random.matrix<T>(m, k);
    auto b = random.matrix<T>(k, n);
    a(3, 7) = b(9, 2) = 0;
    const Dense<T> usual = times(a, b);
    ASSERT_FALSE(same(usual, by_fma(a, b)));
    a(3, 7) = number<T>(1e-35, -1e-35);
    b(9, 2) = std::numeric_limits<float>::denorm_min();
    EXPECT_TRUE(same(times(a, b), usual));
  });
}

TEST_P(Range, OnlyTheTilesThatMeetNanGoToFma) {
  typed([&]<typename T>(T) {
    constexpr Index band = 256;
    auto a = random.matrix<T>(band + m, k);
    auto b = random.matrix<T>(k, band + n);
    const Dense<T> split = times(a, b);
    a(band + 1, 5) = nan<Real<T>>;
    b(33, band + 2) = ComplexNumber<T> ? number<T>(1, nan<double>) : nan<T>;
    const Dense<T> fma = by_fma(a, b);
    const Dense<T> expected(band + m, band + n, [&](Index i, Index j) {
      return i < band && j < band ? split(i, j) : fma(i, j);
    });
    EXPECT_TRUE(same(times(a, b), expected));
    // Every tile is computed once, or beta would show it.
    EXPECT_TRUE(keeps_promise<T>(
        variant_in<T>(), {.a = a, .b = b, .c = random.matrix<T>(band + m, band + n), .beta = 2}));
  });
}

TEST_P(Accuracy, IdentityProductsAreExactOverTheWholeRange) {
  typed([&]<typename T>(T) {
    if (promise_of(variant_in<T>()) == Math::fast) {
      GTEST_SKIP() << "fast does not promise this";
    }
    for (const Index top : {-130, 0, 36, 38, 50, 61, 97, 127}) {
      for (const Index span : {20, 165, 280}) {
        const Dense<T> a =
            scaled<T>(m, k, [&](Index, Index) { return std::exp2(top - random.between(0, span)); });
        EXPECT_TRUE(same(times(a, Dense<T>::identity(k)), a)) << top << ' ' << span;
        EXPECT_TRUE(same(times(Dense<T>::identity(m), a), a)) << top << ' ' << span;
      }
    }
  });
}

TEST_P(Accuracy, IdentityPermutationAndIntegerProductsAreExact) {
  typed([&]<typename T>(T) {
    if (promise_of(variant_in<T>()) == Math::fast) {
      GTEST_SKIP() << "fast does not promise this";
    }
    Dense<T> a = scaled<T>(m, k, [](Index i, Index l) { return std::pow(7.0, (i + l) % 21 - 10); });
    a(0, 0) = 1 + 0x1p-20F;
    EXPECT_TRUE(same(times(a, Dense<T>::identity(k)), a));
    EXPECT_TRUE(same(times(Dense<T>::identity(m), a), a));

    const auto source = [](Index j) { return (7 * j + 3) % k; };
    const Dense<T> permutation(k, k, [&](Index l, Index j) { return l == source(j) ? 1 : 0; });
    EXPECT_TRUE(
        same(times(a, permutation), {m, k, [&](Index i, Index j) { return a(i, source(j)); }}));

    // Every partial sum stays below 2²⁴, whether the bits are shared evenly or not.
    for (const auto& [left, right] : {std::pair{600, 600}, {130000, 3}}) {
      const auto integers = [&](Index rows, Index cols, Index most) {
        return of_parts<T>(rows, cols, [&](Index, Index) { return random.between(-most, most); });
      };
      const Dense<T> x = integers(m, k, left / components<T>);
      const Dense<T> y = integers(k, n, right);
      EXPECT_TRUE(same(times(x, y), classical(x, y)));
    }
  });
}

}  // namespace
}  // namespace hyla::test
