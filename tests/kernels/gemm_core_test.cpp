// Each kernel in the gemm core's tables, forced onto shapes that would not choose it.
#include <algorithm>
#include <array>
#include <tuple>

#include "kernels/gemm/tile_map.hpp"
#include "kernels/gemm_fixture.hpp"

namespace hyla::test {
namespace {

using GemmCore = GemmVariantTest;
INSTANTIATE_TEST_SUITE_P(, GemmCore, testing::ValuesIn(table_rows()),
                         testing::PrintToStringParamName());

// Whole, aligned tiles take the widest loads and stores.
TEST_P(GemmCore, AlignedInEachTransposition) {
  with_variant([]<typename T>(T, const Variant<T>& variant) {
    Random random(1);
    for (int form = 0; form < 4; ++form) {
      auto p = random_problem<T>(random, variant.rows, variant.cols, (form + 2) * variant.depth);
      p.a_layout = {
          .transposed = form % 2 == 1, .padding = 0, .tight = true, .conjugated = form / 2 == 1};
      p.b_layout = {
          .transposed = form / 2 == 1, .padding = 0, .tight = true, .conjugated = form % 2 == 1};
      p.c_layout = {.padding = 0};
      EXPECT_TRUE(keeps_promise(variant, p)) << summary(p);
    }
  });
}

TEST_P(GemmCore, RoundTheEdgesOfItsTile) {
  with_variant([]<typename T>(T, const Variant<T>& variant) {
    Random random(2);
    const auto near = [&](Index edge) {
      return random.pick<Index>({1, 3, edge - 4, edge - 1, edge, edge + 1, edge + 4});
    };
    for (int trial = 0; trial < (has_real_gpu() ? 60 : 10); ++trial) {
      const Index m = near(variant.rows);
      const Index n = near(variant.cols);
      const auto p =
          random_problem<T>(random, m, n, near(variant.depth) + trial % 2 * variant.depth);
      EXPECT_TRUE(keeps_promise(variant, p)) << summary(p);
    }
  });
}

TEST_P(GemmCore, OnTrianglesAndTrapezoids) {
  with_variant([]<typename T>(T, const Variant<T>& variant) {
    Random random(3);
    const Index edge = std::max(variant.rows, variant.cols);
    for (int form = 0; form < 4; ++form) {
      const Index n = form < 2 ? edge + 3 : edge / 2 + 1;
      auto p = random_problem<T>(random, edge + 3, n, 5);
      p.fill = form % 2 == 0 ? Fill::lower : Fill::upper;
      p.c_layout.transposed = form == 2;
      EXPECT_TRUE(keeps_promise(variant, p)) << summary(p);
    }
  });
}

TEST(TileMap, NumbersEachTileThatMeetsATriangleOnce) {
  constexpr Index n = 2000;
  for (const auto& [rows, cols] : {std::pair{128, 96}, {96, 128}, {128, 16}, {64, 128}}) {
    for (const Fill fill : {Fill::lower, Fill::upper}) {
      const kernels::TileMap map(n, n, fill, rows, cols);
      Dense<int> visits(ceil_div(n, rows), ceil_div(n, cols));
      for (int id = 0; id < map.size(); ++id) {
        ASSERT_TRUE(map[id].row < n && map[id].col < n);
        ASSERT_EQ(++visits(map[id].row / rows, map[id].col / cols), 1);
      }
      for (Index i = 0; i < n; i += 16) {
        for (Index j = 0; j < n; j += 16) {
          ASSERT_TRUE(!covers(fill, i, j) || visits(i / rows, j / cols) == 1) << i << ' ' << j;
        }
      }
    }
  }
}

// More tile columns than a strip of the tile map has, and more tiles than there are
// multiprocessors.
TEST_P(GemmCore, LargeGridsOfTiles) {
  with_variant([]<typename T>(T, const Variant<T>& variant) {
    if (variant.rows > 32) {
      SKIP_WITHOUT_REAL_GPU();
    }
    Random random(4);
    const Index n = std::min(12 * std::max(variant.rows, variant.cols), 2100) + 5;
    auto p = random_problem<T>(random, n, n, variant.depth + 1);
    p.fill = std::array{Fill::lower, Fill::upper, Fill::full}.at(GetParam().index % 3);
    EXPECT_TRUE(keeps_promise(variant, p)) << summary(p);
  });
}

// Blocks that go on to further tiles, and stores that bypass the registers, which need an aligned
// C.
TEST_P(GemmCore, GivesTheSameBitsWhereverCLies) {
  with_variant([]<typename T>(T, const Variant<T>& variant) {
    if (!variant.overlaps_tiles) {
      GTEST_SKIP() << "its blocks store one tile, from registers";
    }
    Random random(7);
    const Index n = Index{17} * variant.rows + 38;  // the last tiles end inside a warp's part
    auto p = random_problem<T>(random, n, n, 1);
    p.c = random.matrix<T>(n, n);
    p.c(5, 7) = infinity<T>;
    p.c(6, 7) = nan<T>;
    p.c(0, 9) = Limits<T>::denorm_min();
    p.a_layout = p.b_layout = {.padding = 0};
    using Case = std::tuple<T, T, Index>;
    for (const auto& [alpha, beta, k] :
         {Case{1, 0, 2}, {-1, 0, 34}, {-0.3, 0, 16}, {1, 1, 48}, {-1, 1, 150}, {-0.3, 1, 8}}) {
      p.alpha = alpha;
      p.beta = beta;
      p.a = random.matrix<T>(n, k);
      p.b = random.matrix<T>(k, n);
      for (Index j = 0; j < k; ++j) {
        p.a(0, j) = 0;
      }
      p.fill = k == 48 ? Fill::lower : Fill::full;
      p.c_layout = {.padding = 2};
      const Dense<T> aligned = solve(variant, p);
      p.c_layout.offset = 1;
      EXPECT_TRUE(same(aligned, solve(variant, p))) << summary(p);
    }
  });
}

TEST_P(GemmCore, AddsToPinnedMemory) {
  with_variant([]<typename T>(T, const Variant<T>& variant) {
    Context& ctx = context();
    Guarded<T> ones(ctx, Placement::device, Dense<T>(variant.rows, variant.rows, 1));
    PinnedMatrix<T> pinned(ctx, variant.rows, variant.rows);
    const Index entries = pinned.rows() * pinned.cols();
    std::fill_n(pinned.data(), entries, T{3});
    const auto c =
        column_major(api::native(pinned.data()), pinned.rows(), pinned.cols(), pinned.rows());
    runtime::Gpu& gpu = client_of(ctx).gpu();
    const runtime::DeviceScope scope(gpu.device);
    const auto a = ones.matrix().col_range(0, 2);
    EXPECT_TRUE(kernels::gemm(gpu.queue, variant, kernels::product<Native<T>>(1, a, a.t(), 1, c)));
    ctx.synchronize();
    EXPECT_EQ(std::count(pinned.data(), pinned.data() + entries, T{5}), entries);
  });
}

TEST_P(GemmCore, InSlicesOfK) {
  with_variant([]<typename T>(T, const Variant<T>& variant) {
    Random random(5);
    for (const auto& [k, slices] : {std::pair{65, 2}, {33, 7}, {96, 3}}) {
      auto p = random_problem<T>(random, 21, 19, k);
      p.slices = variant.splits() ? 1 : slices;
      p.fill = slices == 3 ? Fill::lower : Fill::full;
      EXPECT_TRUE(keeps_promise(variant, p)) << summary(p);
    }
  });
}

TEST_P(GemmCore, WithOnlyTheLastTilesInSlices) {
  with_variant([]<typename T>(T, const Variant<T>& variant) {
    if (variant.splits()) {
      GTEST_SKIP() << "split arithmetic takes one slice";
    }
    Random random(6);
    for (const Fill fill : {Fill::full, Fill::upper}) {
      auto p = random_problem<T>(random, variant.rows + 3, variant.rows + 5, 40);
      p.slices = 2;
      p.whole = 1;
      p.fill = fill;
      EXPECT_TRUE(keeps_promise(variant, p)) << summary(p);
    }
  });
}

}  // namespace
}  // namespace hyla::test
