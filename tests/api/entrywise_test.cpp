// convert, keep_triangle, norm and det.
#include <algorithm>
#include <cmath>
#include <vector>

#include "support/support.hpp"

namespace hyla::test {
namespace {

using Entrywise = SettingTest;
INSTANTIATE_SETTINGS(Entrywise, on_device_views(every_placement()));

template <typename T>
double one_norm_of(const Dense<T>& a) {
  double largest = 0;
  for (Index col = 0; col < a.cols(); ++col) {
    double sum = 0;
    for (Index row = 0; row < a.rows(); ++row) {
      sum += std::abs(std::complex<double>(a(row, col)));
    }
    largest = std::max(largest, sum);
  }
  return largest;
}

TEST_P(Entrywise, ConvertsBetweenPrecisionsAndLayouts) {
  typed([&]<typename T>(T) {
    using Other =
        Public<NumberOf<std::conditional_t<sizeof(Real<T>) == 4, double, float>, ComplexNumber<T>>>;
    Random random(1);
    const std::vector members{random.matrix<T>(35, 3), random.matrix<T>(35, 3)};
    Guarded<T> from(ctx(), placement(), members, {.transposed = true});
    Guarded<Other> to(ctx(), placement(), std::vector(2, Dense<Other>(35, 3)));
    convert(ctx(), from.batch(on_device), to.batch(on_device));
    const auto converted = to.read_all();
    for (int i = 0; i < 2; ++i) {
      const auto entry = [&](Index row, Index col) {
        return static_cast<Other>(members[i](row, col));
      };
      EXPECT_TRUE(same(converted[i], Dense<Other>(35, 3, entry)));
    }
    EXPECT_TRUE(
        refuses([&] { convert(ctx(), transposed(from.batch(on_device)), to.batch(on_device)); },
                {"hyla::convert", "shapes"}));
  });
}

TEST_P(Entrywise, KeepsOneTriangle) {
  typed([&]<typename T>(T) {
    Random random(2);
    for (const Index n : {1, 2, 34}) {
      for (const Uplo uplo : {Uplo::lower, Uplo::upper}) {
        const auto values = random.matrix<T>(n, random.pick<Index>({n, 3, 40}));
        Guarded<T> a(ctx(), placement(), std::vector(2, values.part(fill_of(uplo), nan<T>)),
                     random.layout());
        keep_triangle(ctx(), uplo, a.batch(on_device));
        for (const auto& member : a.read_all()) {
          EXPECT_TRUE(same(member, values.part(fill_of(uplo)))) << describe(n, uplo);
        }
      }
    }
  });
}

TEST_P(Entrywise, TakesNorms) {
  typed([&]<typename T>(T) {
    Random random(3);
    for (const Index n : {0, 1, 6, 70}) {
      for (const bool flipped : {false, true}) {
        SCOPED_TRACE(describe(n, flipped));
        const double bound = static_cast<double>(n * n) * 4 * Limits<double>::epsilon();
        const auto values = random.matrix<T>(n, n + 2);
        auto a = place(values, {.transposed = flipped});
        EXPECT_NEAR(norm(ctx(), Norm::one, a.view(on_device)), one_norm_of(values), bound);
        EXPECT_NEAR(norm(ctx(), Norm::infinity, a.view(on_device)), one_norm_of(values.t()), bound);
        for (const Uplo uplo : {Uplo::lower, Uplo::upper}) {
          const auto whole = random.matrix<T>(n, n).whole(uplo);
          auto half = place(whole.stored(uplo), {.transposed = flipped});
          EXPECT_NEAR(norm(ctx(), uplo, half.view(on_device)), one_norm_of(whole), bound);
        }
      }
    }
  });
}

TEST_P(Entrywise, ANormIsNotFiniteIfAnEntryIsNot) {
  typed([&]<typename T>(T) {
    Dense<T> values(5, 300, T{1});
    values(4, 290) = infinity<Real<T>>;
    EXPECT_EQ(norm(ctx(), Norm::one, place(values).view(on_device)), infinity<double>);
    values(2, 7) = nan<T>;
    EXPECT_TRUE(std::isnan(norm(ctx(), Norm::one, place(values).view(on_device))));
  });
}

TEST_P(Entrywise, GivesDeterminantsAndTheirLogarithms) {
  typed([&]<typename T>(T) {
    // Each is its diagonal, with two rows exchanged.
    constexpr Index n = 70;
    const std::vector<T> corners{number<T>(-3, 4), 2, 0};
    std::vector<Dense<T>> members;
    for (const T corner : corners) {
      auto a = Dense<T>::identity(n);
      a(0, 0) = a(n - 1, n - 1) = 0;
      a(0, n - 1) = corner;
      a(n - 1, 0) = 1;
      members.push_back(a);
    }
    Guarded<T> lu(ctx(), placement(), members);
    DeviceMatrix<int> pivots(ctx(), n, 3);
    DeviceMatrix<int> info(ctx(), 3, 1);
    auto values = place(Dense<T>(3, 1));
    auto signs = place(Dense<T>(3, 1));
    auto logs = place(Dense<double>(3, 1));
    getrf(ctx(), lu.batch(on_device), pivots.data(), info.data());
    det(ctx(), lu.batch(on_device), pivots.data(), values.data());
    det(ctx(), lu.batch(on_device), pivots.data(), signs.data(), logs.data());
    const double bound = 4 * Limits<Real<T>>::epsilon();
    for (Index i = 0; i < 3; ++i) {
      const Real<T> magnitude = std::abs(corners[i]);
      EXPECT_LE(std::abs(values.read()(i) + corners[i]), bound * magnitude);
      EXPECT_LE(std::abs(signs.read()(i) + (magnitude > 0 ? corners[i] / magnitude : T{})), bound);
      EXPECT_DOUBLE_EQ(logs.read()(i), std::log(double{magnitude}));
    }
  });
}

}  // namespace
}  // namespace hyla::test
