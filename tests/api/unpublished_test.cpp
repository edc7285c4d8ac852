#include "api/unpublished.hpp"

#include <cmath>
#include <vector>

#include "support/support.hpp"

namespace hyla::test {
namespace {

using Unpublished = SettingTest;
INSTANTIATE_SETTINGS(Unpublished, on_device_views(every_placement()));

TEST_P(Unpublished, ConvertsBetweenPrecisionsAndLayouts) {
  typed([&]<typename T>(T) {
    using Other =
        Public<NumberOf<std::conditional_t<sizeof(Real<T>) == 4, double, float>, ComplexNumber<T>>>;
    Random random(1);
    const std::vector members{random.matrix<T>(35, 3), random.matrix<T>(35, 3)};
    Guarded<T> from(ctx(), placement(), members, {.transposed = true});
    Guarded<Other> to(ctx(), placement(), std::vector(2, Dense<Other>(35, 3)));
    unpublished::convert<T, Other>(ctx(), from.batch(on_device), to.batch(on_device));
    const auto converted = to.read_all();
    for (int i = 0; i < 2; ++i) {
      const auto entry = [&](Index row, Index col) {
        return static_cast<Other>(members[i](row, col));
      };
      EXPECT_TRUE(same(converted[i], Dense<Other>(35, 3, entry)));
    }
    EXPECT_TRUE(refuses(
        [&] {
          unpublished::convert<T, Other>(ctx(), transposed(from.batch(on_device)),
                                         to.batch(on_device));
        },
        {"hyla::convert", "shapes"}));
  });
}

TEST_P(Unpublished, KeepsOneTriangle) {
  typed([&]<typename T>(T) {
    Random random(2);
    for (const Index n : {1, 2, 34}) {
      for (const Uplo uplo : {Uplo::lower, Uplo::upper}) {
        const auto values = random.matrix<T>(n, random.pick<Index>({n, 3, 40}));
        Guarded<T> a(ctx(), placement(), std::vector(2, values.part(fill_of(uplo), nan<T>)),
                     random.layout());
        unpublished::keep_triangle(ctx(), uplo, a.batch(on_device));
        for (const auto& member : a.read_all()) {
          EXPECT_TRUE(same(member, values.part(fill_of(uplo)))) << describe(n, uplo);
        }
      }
    }
  });
}

TEST_P(Unpublished, GivesDeterminantsAndTheirLogarithms) {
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
    unpublished::det<T>(ctx(), lu.batch(on_device), pivots.data(), values.data());
    unpublished::det<T>(ctx(), lu.batch(on_device), pivots.data(), signs.data(), logs.data());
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
