#include "api/unpublished.hpp"

#include <cmath>
#include <vector>

#include "api/scanner.hpp"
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

TEST_P(Unpublished, ScansForWhatIsNotFinite) {
  typed([&]<typename T>(T) {
    constexpr Index n = 5003;
    constexpr auto largest = Limits<Real<T>>::max();
    unpublished::Scanner scanner(ctx());
    const auto flawed = [&](Index position, T entry) {
      auto x = place(Dense<T>(n, 1, [&](Index i, Index) { return i == position ? entry : T{}; }));
      scanner.scan_for_non_finite<T>(x.view(on_device).column(0));
      const auto findings = scanner.findings();
      EXPECT_EQ(findings.first_zero, std::nullopt);
      return findings.not_finite;
    };
    for (const Index position : {Index{0}, Index{1300}, n - 1}) {
      EXPECT_TRUE(flawed(position, nan<T>)) << position;
      EXPECT_TRUE(flawed(position, -Limits<Real<T>>::infinity())) << position;
      EXPECT_FALSE(flawed(position, number<T>(largest, -largest))) << position;
      EXPECT_EQ(flawed(position, number<T>(1, HUGE_VAL)), ComplexNumber<T>) << position;
    }
  });
}

TEST_P(Unpublished, ScansDiagonalsForTheFirstZero) {
  typed([&]<typename T>(T) {
    constexpr Index n = 37;
    Random random(3);
    unpublished::Scanner scanner(ctx());
    const auto first_zero = [&](const std::vector<Dense<T>>& members) {
      Guarded<T> a(ctx(), placement(), members, random.layout());
      scanner.scan_diagonal_for_zero<T>(a.batch(on_device));
      return scanner.findings().first_zero;
    };
    const auto regular = Dense<T>::identity(n, Limits<Real<T>>::denorm_min());
    std::vector members(40, regular);
    members[39](n - 1, n - 1) = 0;
    EXPECT_EQ(first_zero(members), 40 * n - 1);
    members[30](0, 0) = members[20](5, 5) = -T{};
    EXPECT_EQ(first_zero(members), 20 * n + 5);
    EXPECT_EQ(first_zero({regular}), std::nullopt);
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
