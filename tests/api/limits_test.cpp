// Sizes past 32-bit offsets and past the limits of a grid. The matrices are built on the GPU, and
// have answers that can be written down.
#include <algorithm>
#include <array>

#include "runtime/device.hpp"
#include "runtime/memory.hpp"
#include "support/support.hpp"

namespace hyla::test {
namespace {

template <typename T>
DeviceMatrix<T> uploaded(Context& ctx, const Dense<T>& values) {
  DeviceMatrix<T> a(ctx, values.rows(), values.cols());
  copy(ctx, values.view(), a.view());
  return a;
}

template <typename T>
Dense<T> downloaded(Context& ctx, DeviceView<T> a) {
  Dense<T> values(a.rows(), a.cols());
  copy(ctx, a, values.view());
  return values;
}

bool has_room_for(std::size_t bytes) {
  return runtime::device().memory_bytes >= 2 * bytes;
}

/// The Cholesky factor of aᵢⱼ = min(i, j) is a triangle of ones, and no step rounds. On a
/// transposed view, the lower triangle is the storage's upper one.
template <typename T>
void check_triangle_of_ones(Index n, bool upper) {
  Context ctx;
  const std::size_t bytes = n * n * sizeof(T);
  if (!has_room_for(bytes)) {
    GTEST_SKIP() << "needs a GPU with more memory";
  }
  const Dense<T> ones(n, 1, 1);
  const Dense<T> rising(n, 1, [](Index i, Index) { return i + 1; });
  const DeviceMatrix<T> e = uploaded(ctx, ones);
  DeviceMatrix<T> x = uploaded(ctx, rising);
  DeviceMatrix<T> storage(ctx, n, n);
  const DeviceView<T> a = upper ? transposed(storage.view()) : storage.view();
  const auto last_row = [&] { return downloaded(ctx, transposed(a.block(n - 1, 0, 1, n))); };

  gemm(ctx, 1, e.view(), transposed(x.view()), 0, a);
  EXPECT_TRUE(same(last_row(), rising));

  const std::size_t before = runtime::memory_in_use();
  runtime::take_memory_peak();
  ASSERT_EQ(potrf(ctx, Uplo::lower, a).info, 0);
  EXPECT_LE(runtime::take_memory_peak() - before, bytes / 4) << "workspace";
  EXPECT_TRUE(same(last_row(), ones));
  EXPECT_TRUE(same(downloaded(ctx, a.block(0, n - 1, n - 1, 1)), {n - 1, 1, static_cast<T>(n)}));

  // Row i sums to i, which involves every entry of the factor.
  trsm(ctx, Side::left, Uplo::lower, Diag::non_unit, 1, a, x.view());
  EXPECT_TRUE(same(downloaded(ctx, x.view()), ones));

  syrk(ctx, Uplo::lower, -1, e.view(), 1, a);
  EXPECT_TRUE(same(last_row(), {n, 1}));
}

/// A is dense and well conditioned: a random product of low rank, and n all along its antidiagonal,
/// so that the first rows are exchanged with the last. The probe is a known x, solved for from A x.
template <typename T>
void check_lu_by_probe(Index n, bool row_major) {
  Context ctx;
  if (!has_room_for(n * n * sizeof(T))) {
    GTEST_SKIP() << "needs a GPU with more memory";
  }
  Random random(5);
  const auto any = [&](Index rows, Index cols) {
    return uploaded(ctx, random.matrix<T>(rows, cols));
  };
  DeviceMatrix<T> storage(ctx, n, n);
  const DeviceView<T> a = row_major ? transposed(storage.view()) : storage.view();
  gemm(ctx, 1, any(n, 8).view(), any(8, n).view(), 0, a);
  axpy(ctx, 1, uploaded(ctx, Dense<T>(n, 1, n)).view().column(0),
       DeviceVectorView<T>(storage.data() + n - 1, n, n - 1));

  const Dense<T> x = random.matrix<T>(n, 1);
  DeviceMatrix<T> b(ctx, n, 1);
  DeviceMatrix<int> pivots(ctx, n, 1);
  gemv(ctx, 1, a, uploaded(ctx, x).view().column(0), 0, b.view().column(0));
  ASSERT_EQ(gesv(ctx, a, pivots.data(), b.view()).info, 0);
  EXPECT_TRUE(close(downloaded(ctx, b.view()), {parts(x), {n, 1, 1}, n}));
  EXPECT_TRUE(same(downloaded(ctx, pivots.view()),
                   {n, 1, [&](Index i, Index) { return std::max(i + 1, n - i); }}));
}

// On a real GPU, with more than two billion entries.
TEST(Offsets, LuReachesEveryEntry) {
  SKIP_WITHOUT_GPU();
  const Index n = has_real_gpu() ? 46341 : 131;
  check_lu_by_probe<float>(n, true);
  check_lu_by_probe<double>(n, false);
}

class LargeLimits : public testing::Test {
  void SetUp() override { SKIP_WITHOUT_REAL_GPU(); }
};

TEST_F(LargeLimits, WorkspaceIsAtMostAQuarterOfTheMatrix) {
  check_triangle_of_ones<float>(32768, false);
}

TEST_F(LargeLimits, MoreThanTwoBillionFloats) {
  check_triangle_of_ones<float>(46341, true);
}

TEST_F(LargeLimits, MoreThanTwoBillionDoubles) {
  check_triangle_of_ones<double>(46341, false);
}

// Split whole, these operands would pass the bound on workspace. Each is cut along another index.
TEST_F(LargeLimits, SplitOperandsGoInPanels) {
  Context ctx;
  const auto wave = [](Index i) { return i * i % 1021 % 5; };
  // Entry (i, l) is wave(i) + wave(l), made on the GPU as a product of rank two.
  const auto operand = [&](Index rows, Index depth) {
    const Dense<float> down(rows, 2, [&](Index i, Index j) { return j == 0 ? wave(i) : 1; });
    const Dense<float> across(2, depth, [&](Index j, Index l) { return j == 0 ? 1 : wave(l); });
    DeviceMatrix<float> a(ctx, rows, depth);
    gemm(ctx, 1, uploaded(ctx, down).view(), uploaded(ctx, across).view(), 0, a.view());
    return a;
  };
  for (const auto& [m, n, k] :
       {std::array<Index, 3>{90001, 257, 2049}, {257, 90001, 2049}, {1280, 1281, 70001}}) {
    Index sum = 0;
    Index squares = 0;
    for (Index l = 0; l < k; ++l) {
      sum += wave(l);
      squares += wave(l) * wave(l);
    }
    DeviceMatrix<float> c = uploaded(ctx, Dense<float>(m, n, 1));
    gemm(ctx, 1, operand(m, k).view(), transposed(operand(n, k).view()), 3, c.view());
    const Dense<float> expected(m, n, [&, depth = k](Index i, Index j) {
      return 3 + depth * wave(i) * wave(j) + (wave(i) + wave(j)) * sum + squares;
    });
    EXPECT_TRUE(same(downloaded(ctx, c.view()), expected)) << describe(m, n, k);
  }
}

TEST_F(LargeLimits, MoreThan65535TilesAlongOneSide) {
  Context& ctx = context();
  constexpr Index n = Index{65536} * 256 + 1;
  const Dense<float> values(n, 1, [](Index i, Index) { return i % 1021 + 1; });
  const DeviceMatrix<float> x = uploaded(ctx, values);
  const DeviceMatrix<float> two = uploaded(ctx, Dense<float>(1, 1, 2));
  DeviceMatrix<float> y(ctx, n, 1);
  const DeviceView<float> row(y.data(), 1, n);

  gemm(ctx, 1, x.view(), two.view(), 0, y.view());
  gemm(ctx, 1, two.view(), transposed(x.view()), 1, row);
  trsm(ctx, Side::left, Uplo::lower, Diag::non_unit, 1, two.view(), row);
  trsm(ctx, Side::right, Uplo::lower, Diag::non_unit, 1, two.view(), y.view());
  EXPECT_TRUE(same(downloaded(ctx, y.view()), values));
}

}  // namespace
}  // namespace hyla::test
