// Adjoint views, and where complex numbers may lie in memory.
#include <complex>
#include <tuple>
#include <type_traits>

#include "support/support.hpp"

namespace hyla::test {
namespace {

using Z = std::complex<double>;

class Adjoints : public testing::Test {
 protected:
  Dense<Z> values{
      3, 4, [](Index i, Index j) { return Z(static_cast<double>(i), static_cast<double>(j + 1)); }};
  HostView<Z> a = values.view();
};

TEST_F(Adjoints, ConjugateWhatTheyTranspose) {
  EXPECT_EQ(adjoint(a).rows(), 4);
  EXPECT_EQ(adjoint(a).cols(), 3);
  EXPECT_EQ(adjoint(a)(3, 2), Z(2, -4));
  EXPECT_EQ(transposed(a)(3, 2), Z(2, 4));
  EXPECT_EQ(transposed(adjoint(a))(2, 3), Z(2, -4));
  EXPECT_EQ(adjoint(transposed(a))(2, 3), Z(2, -4));
  EXPECT_EQ(adjoint(adjoint(a))(2, 3), Z(2, 4));
}

TEST_F(Adjoints, SeeLaterWrites) {
  const HostView<const Z> h = adjoint(a);
  a(1, 2) = {5, 6};
  EXPECT_EQ(h(2, 1), Z(5, -6));
}

TEST_F(Adjoints, PassOnToBlocksAndMembers) {
  EXPECT_EQ(adjoint(a).block(2, 1, 2, 2)(1, 0), Z(1, -4));
  const auto rows = adjoint(batch(a.block(0, 0, 1, 4), 1, 3));
  EXPECT_EQ(rows[2](3, 0), Z(2, -4));
  EXPECT_EQ(transposed(rows)[2](0, 3), Z(2, -4));
  EXPECT_EQ(adjoint(rows)[2](0, 3), Z(2, 4));
}

TEST_F(Adjoints, HaveNoColumnsUnlessTheyAreReal) {
  EXPECT_TRUE(refuses([&] { std::ignore = adjoint(a).column(0); }, {"column", "conjugated"}));
  EXPECT_EQ(adjoint(adjoint(a)).column(1)[2], Z(2, 2));
  const auto real = Dense<float>::of({{1, 2}, {3, 4}});
  EXPECT_FALSE(adjoint(real.view()).is_conjugated());
  EXPECT_EQ(adjoint(real.view()).column(0)[1], 2);
}

TEST_F(Adjoints, CannotBeCopiedOntoThemselves) {
  const HostView<Z> square = a.block(0, 0, 3, 3);
  const auto conjugate_in_place = [&] {
    copy(context(Placement::cpu), transposed(adjoint(square)), square);
  };
  EXPECT_TRUE(refuses(conjugate_in_place, {"copy", "share"}));
}

static_assert(std::is_same_v<decltype(adjoint(DeviceView<Z>())), DeviceView<const Z>>);
static_assert(std::is_same_v<decltype(HostView<Z>()(0, 0)), Z&>);
static_assert(std::is_same_v<decltype(HostView<const Z>()(0, 0)), Z>);

/// Complex numbers that start half an element past a multiple of their size, as C++ allows.
class HalfAligned : public SettingTest {
 protected:
  template <typename T, Memory M>
  static MatrixView<T, M> view_of(Guarded<Real<T>>& parts, MemoryTag<M> memory) {
    const auto real = parts.view(memory);
    return {reinterpret_cast<T*>(real.data()), real.rows() / 2, real.cols(), real.ld() / 2};
  }

  template <typename T>
  static Guarded<Real<T>> place_parts(const Dense<T>& values) {
    const Dense<double> wide = parts(values);
    const Dense<Real<T>> real(wide.rows(), wide.cols(),
                              [&](Index i, Index j) { return wide(i, j); });
    // Host memory is only known to be aligned to 16 bytes, which is enough.
    return place(real, {.padding = 2, .offset = 1});
  }

  template <typename T>
  static Dense<T> read(Guarded<Real<T>>& parts) {
    const Dense<Real<T>> real = parts.read();
    return {real.rows() / 2, real.cols(),
            [&](Index i, Index j) { return T(real(2 * i, j), real(2 * i + 1, j)); }};
  }
};

using HalfAlignedOnHost = HalfAligned;
INSTANTIATE_SETTINGS(HalfAlignedOnHost, only_complex(on_host_views(every_placement())));

TEST_P(HalfAlignedOnHost, Works) {
  complex_typed([]<typename T>(T) {
    Random random(1);
    const auto a = random.positive_definite<T>(37);
    const auto b = random.matrix<T>(37, 5);
    auto as = place_parts(a);
    auto bs = place_parts(b);
    auto cs = place_parts(Dense<T>(37, 5));
    const auto view = [](Guarded<Real<T>>& operand) { return view_of<T>(operand, on_host); };

    gemm(ctx(), 1, adjoint(view(as)), view(bs), 0, view(cs));
    EXPECT_TRUE(close(read<T>(cs), product(a, b)));
    const T inner = dot(ctx(), view(as).column(0), view(bs).column(0));
    const Dense<T> first_row(1, 37, [&](Index, Index j) { return a(0, j); });
    const Dense<T> first_column(37, 1, [&](Index i, Index) { return b(i); });
    EXPECT_TRUE(close(Dense<T>(1, 1, inner), product(first_row, first_column)));
    ASSERT_EQ(posv(ctx(), Uplo::upper, view(as), view(bs)).info, 0);
    EXPECT_TRUE(solves_definite(a, read<T>(bs), b));

    if (placement() == Placement::offloaded) {
      DeviceMatrix<T> there(ctx(), 5, 37);
      copy(ctx(), adjoint(view(bs)), there.view());
      copy(ctx(), adjoint(there.view()), view(cs));
      EXPECT_TRUE(same(read<T>(cs), read<T>(bs)));
    }
  });
}

using HalfAlignedOnDevice = HalfAligned;
INSTANTIATE_SETTINGS(HalfAlignedOnDevice, only_complex(on_device_views(every_placement())));

TEST_P(HalfAlignedOnDevice, IsRefused) {
  complex_typed([]<typename T>(T) {
    auto crooked = place_parts(Dense<T>::identity(3));
    auto straight = place(Dense<T>::identity(3));
    const DeviceView<T> bad = view_of<T>(crooked, on_device);
    const DeviceView<T> good = straight.view(on_device);
    const std::string bytes = std::to_string(sizeof(T)) + " bytes";
    EXPECT_TRUE(refuses([&] { herk(ctx(), Uplo::lower, 1, bad, 0, good); },
                        {"herk", "A is misaligned", bytes.c_str()}));
    EXPECT_TRUE(refuses([&] { herk(ctx(), Uplo::lower, 1, good, 0, bad); }, {"C is misaligned"}));
    EXPECT_TRUE(refuses([&] { scal(ctx(), 2, bad.column(0)); }, {"scal", "x is misaligned"}));
    EXPECT_TRUE(refuses([&] { copy(ctx(), good, bad); }, {"copy", "misaligned"}));
    const DeviceVectorView<T> x = good.column(0);
    EXPECT_TRUE(refuses([&] { dotu(ctx(), x, x, bad.data()); }, {"dotu", "misaligned"}));
    EXPECT_TRUE(crooked.unchanged() && straight.unchanged());
  });
}

}  // namespace
}  // namespace hyla::test
