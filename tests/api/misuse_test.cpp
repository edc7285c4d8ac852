// Each kind of misuse gets an Error that names it, and nothing is written.
#include <limits>
#include <memory>
#include <optional>
#include <tuple>
#include <utility>

#include "api/scanner.hpp"
#include "support/support.hpp"

namespace hyla::test {
namespace {

constexpr Index most = std::numeric_limits<Index>::max();

/// Three 4×4 matrices of floats, which must end each test as they began it.
template <typename Tag>
class Misuse : public testing::Test {
 protected:
  using View = MatrixView<float, Tag::value>;
  static constexpr Placement placement = Tag() == Memory::host ? Placement::cpu : Placement::device;

  void SetUp() override {
    if (placement == Placement::device) {
      SKIP_WITHOUT_GPU();
    }
    for (int i = 0; i < 3; ++i) {
      placed.emplace_back(ctx, placement, Dense<float>::identity(4, 4));
    }
    placed_pivots.emplace(ctx, placement, Dense<int>::of({{1}, {2}, {3}, {4}, {1}, {5}, {3}, {0}}));
    pivots = placed_pivots->data();
    a = placed[0].view(Tag());
    b = placed[1].view(Tag());
    c = placed[2].view(Tag());
  }

  void TearDown() override {
    for (Guarded<float>& operand : placed) {
      EXPECT_TRUE(operand.unchanged());
    }
    EXPECT_TRUE(!placed_pivots || placed_pivots->unchanged());
  }

  void check_layouts() {
    const auto as_b = [&](View bad) { return [=, this] { gemm(ctx, 1, a, bad, 0, c); }; };
    float* const data = b.data();
    EXPECT_TRUE(refuses(as_b({data, -4, 4, 4}), {"hyla::gemm: ", "B is -4 x 4", "negative"}));
    EXPECT_TRUE(refuses(as_b({data, 4, 4, 3}), {"B is 4 x 4 with ld = 3", "at least 4"}));
    EXPECT_TRUE(refuses(as_b({data, 4, 4, -4}), {"ld = -4"}));
    EXPECT_TRUE(refuses(as_b(transposed(View(data, 4, 2, 3))), {"B is 2 x 4", "at least 4"}));
    EXPECT_TRUE(refuses(as_b({nullptr, 4, 4}), {"B is 4 x 4", "null"}));
    EXPECT_TRUE(refuses(as_b({data, 4, 4, most / 2}), {"B is", "overflows"}));
    EXPECT_TRUE(refuses(as_b({data, 4, 4, most / 8}), {"B is", "overflows"}));
    auto* const crooked = reinterpret_cast<float*>(reinterpret_cast<char*>(data) + 2);
    EXPECT_TRUE(refuses(as_b({crooked, 4, 4}), {"B is misaligned", "4 bytes"}));
    gemm(ctx, 1, View(nullptr, 4, 0), View(nullptr, 0, 4, 0), 1, c);
  }

  void check_shapes() {
    const View wide = a.block(0, 0, 3, 4);
    const View small = a.block(0, 0, 3, 3);
    const Uplo lower = Uplo::lower;
    EXPECT_TRUE(refuses([&] { gemm(ctx, 1, b, wide, 0, c); },
                        {"columns of A", "A is 4 x 4, B is 3 x 4, C is 4 x 4"}));
    EXPECT_TRUE(refuses([&] { gemm(ctx, 1, wide, b, 0, c); }, {"C must have"}));
    EXPECT_TRUE(refuses([&] { syrk(ctx, lower, 1, wide, 0, c); }, {"syrk", "rows of A"}));
    EXPECT_TRUE(refuses([&] { syrk(ctx, lower, 1, b, 0, wide); }, {"C must be square"}));
    EXPECT_TRUE(refuses([&] { syr2k(ctx, lower, 1, b, wide, 0, c); }, {"syr2k", "shape of A"}));
    EXPECT_TRUE(refuses([&] { symm(ctx, Side::right, lower, 1, b, wide, 0, c); }, {"shape of B"}));
    EXPECT_TRUE(refuses([&] { trmm(ctx, Side::left, lower, Diag::unit, 2, small, c); },
                        {"trmm", "rows of B"}));
    EXPECT_TRUE(refuses([&] { trsm(ctx, Side::right, lower, Diag::unit, 2, small, c); },
                        {"trsm", "columns of B"}));
    EXPECT_TRUE(refuses([&] { std::ignore = potrf(ctx, lower, wide); }, {"potrf", "square"}));
    EXPECT_TRUE(refuses([&] { std::ignore = potri(ctx, lower, wide); }, {"potri", "square"}));
    EXPECT_TRUE(refuses([&] { std::ignore = log_det(ctx, wide); }, {"log_det", "square"}));
    EXPECT_TRUE(refuses([&] { potrs(ctx, lower, small, c); }, {"potrs", "B is 4 x 4"}));
    EXPECT_TRUE(refuses([&] { std::ignore = posv(ctx, lower, small, c); }, {"posv", "rows of A"}));
    EXPECT_TRUE(refuses([&] { copy(ctx, wide, c); }, {"copy", "3 x 4"}));
  }

  void check_choices() {
    EXPECT_TRUE(refuses([&] { syrk(ctx, Uplo{2}, 1, a, 0, c); }, {"2 is not", "hyla::Uplo"}));
    EXPECT_TRUE(refuses([&] { trsm(ctx, Side{-1}, {}, {}, 2, a, c); }, {"-1", "hyla::Side"}));
    EXPECT_TRUE(refuses([&] { trsm(ctx, {}, {}, Diag{'N'}, 2, a, c); }, {"78", "hyla::Diag"}));
    EXPECT_TRUE(refuses([&] { std::ignore = potrf(ctx, {}, c, {Panel{3}}); }, {"hyla::Panel"}));
    EXPECT_TRUE(refuses([&] { gemm(ctx, 1, a, b, 0, c, {GemmKernel{8}}); }, {"hyla::GemmKernel"}));
  }

  void check_aliases() {
    EXPECT_TRUE(refuses([&] { gemm(ctx, 1, a, c, 0, c); }, {"C is written", "with B"}));
    EXPECT_TRUE(refuses([&] { copy(ctx, transposed(c), c); }, {"copy", "share"}));
    EXPECT_TRUE(refuses([&] { std::ignore = posv(ctx, Uplo::lower, c, c); }, {"share"}));
  }

  void check_lu() {
    const View wide = a.block(0, 0, 3, 4);
    const View small = a.block(0, 0, 3, 3);
    int* const nowhere = nullptr;
    const auto factor = [&](int* to) { return [=, this] { std::ignore = getrf(ctx, a, to); }; };
    const auto solve = [&](View matrix, View sides) {
      return [=, this] { std::ignore = gesv(ctx, matrix, pivots, sides); };
    };
    EXPECT_TRUE(refuses(factor(nowhere), {"hyla::getrf", "pivots has 4 elements", "null"}));
    EXPECT_TRUE(refuses(factor(reinterpret_cast<int*>(a.data() + 1)), {"share", "pivots"}));
    EXPECT_TRUE(
        refuses([&] { std::ignore = getrf(ctx, View(a.data(), Index{1} << 31, 1), pivots); },
                {"few enough"}));
    EXPECT_TRUE(refuses(solve(wide, c), {"hyla::gesv", "A must be square"}));
    EXPECT_TRUE(refuses(solve(small, c), {"rows of A"}));
    EXPECT_TRUE(refuses(solve(a, a.block(0, 3, 4, 1)), {"share"}));
    EXPECT_TRUE(refuses([&] { getrs(ctx, Op::none, small, pivots, c); }, {"getrs", "rows of LU"}));
    EXPECT_TRUE(refuses([&] { getrs(ctx, Op::none, c, pivots, c); }, {"B is written", "LU"}));
    EXPECT_TRUE(refuses([&] { getrs(ctx, Op::none, a, nowhere, c); }, {"pivots", "null"}));
    EXPECT_TRUE(refuses([&] { getrs(ctx, Op{3}, a, pivots, c); }, {"3 is not", "hyla::Op"}));
    EXPECT_TRUE(refuses([&] { std::ignore = getri(ctx, wide, pivots); }, {"getri", "square"}));
    EXPECT_TRUE(refuses([&] { std::ignore = trtri(ctx, {}, {}, wide); }, {"trtri", "square"}));
    EXPECT_TRUE(refuses([&] { std::ignore = trtri(ctx, {}, Diag{2}, a); }, {"hyla::Diag"}));
    EXPECT_TRUE(refuses([&] { std::ignore = gecon(ctx, {}, wide, 1); }, {"gecon", "square"}));
    EXPECT_TRUE(refuses([&] { std::ignore = gecon(ctx, Norm{2}, a, 1); }, {"hyla::Norm"}));
    EXPECT_TRUE(refuses([&] { std::ignore = gecon(ctx, {}, a, -1); }, {"gecon", "negative"}));
    EXPECT_TRUE(refuses([&] { std::ignore = pocon(ctx, {}, a, -1e-9F); }, {"pocon", "is -1e-09"}));

    Guarded<double> doubles(ctx, placement, Dense<double>(2, 5, 1));
    const auto mixed = [&](Index x_col, Index x_cols) {
      const auto cols = [&](Index first, Index count) {
        return doubles.view(Tag()).block(0, first, 2, count);
      };
      return [=, this] {
        std::ignore = gesv_mixed(ctx, cols(0, 2), pivots, cols(2, 1), cols(x_col, x_cols));
      };
    };
    EXPECT_TRUE(refuses(mixed(3, 2), {"gesv_mixed", "X must have the shape of B"}));
    EXPECT_TRUE(refuses(mixed(2, 1), {"X is written", "with B"}));
    EXPECT_TRUE(doubles.unchanged());
  }

  void check_qr() {
    const View tall = a.block(0, 0, 4, 3);
    const auto tau = [&](Index size, Index inc = 1) {
      return VectorView<float, Tag::value>(b.data(), size, inc);
    };
    const auto apply = [&](Side side, Op op, Index reflectors, View to) {
      return [=, this] { unmqr(ctx, side, op, tall, tau(reflectors), to); };
    };
    EXPECT_TRUE(
        refuses([&] { geqrf(ctx, tall, tau(4)); }, {"hyla::geqrf", "tau has 4", "shorter"}));
    EXPECT_TRUE(refuses([&] { geqrf(ctx, tall, tau(3, -1)); }, {"positive increment"}));
    EXPECT_TRUE(refuses([&] { geqrf(ctx, a, a.column(1)); }, {"share", "tau"}));
    EXPECT_TRUE(refuses([&] { ungqr(ctx, transposed(tall), tau(3)); }, {"ungqr", "than rows"}));
    EXPECT_TRUE(refuses([&] { ungqr(ctx, tall, tau(4)); }, {"a column for each"}));
    EXPECT_TRUE(refuses([&] { ungqr(ctx, tall, tau(3, 0)); }, {"positive increment"}));
    EXPECT_TRUE(refuses(apply(Side::left, {}, 3, c.block(0, 0, 3, 4)), {"unmqr", "rows of C"}));
    EXPECT_TRUE(refuses(apply(Side::right, {}, 3, c.block(0, 0, 4, 3)), {"column of C"}));
    EXPECT_TRUE(refuses(apply({}, {}, 4, c), {"no longer than"}));
    EXPECT_TRUE(refuses(apply({}, Op{3}, 3, c), {"hyla::Op"}));
    EXPECT_TRUE(refuses(apply(Side{2}, {}, 3, c), {"hyla::Side"}));
    EXPECT_TRUE(refuses(apply({}, {}, 3, a), {"C is written", "QR"}));
    EXPECT_TRUE(refuses([&] { std::ignore = gels(ctx, transposed(tall), c.block(0, 0, 3, 1)); },
                        {"hyla::gels", "longer side"}));
    EXPECT_TRUE(refuses([&] { std::ignore = gels(ctx, tall, a.column(2)); }, {"share"}));
  }

  void check_eigenproblems() {
    const auto w = [&](Index size, Index inc = 1) {
      return VectorView<float, Tag::value>(b.data(), size, inc);
    };
    const auto solve = [&](auto... operands) {
      return [=, this] { std::ignore = heev(ctx, Uplo::lower, operands...); };
    };
    const auto generalised = [&](auto... operands) {
      return [=, this] { std::ignore = hegv(ctx, Uplo::lower, operands...); };
    };
    const View small = c.block(0, 0, 3, 3);
    EXPECT_TRUE(refuses(solve(a.block(0, 0, 4, 3), w(3)), {"hyla::heev", "square"}));
    EXPECT_TRUE(refuses(solve(a, w(3)), {"w has 3", "each row"}));
    EXPECT_TRUE(refuses(solve(a, w(4, -1)), {"w must have a positive increment"}));
    EXPECT_TRUE(refuses(solve(a, a.column(0)), {"share", "w"}));
    EXPECT_TRUE(refuses(solve(a, w(4), small), {"Z is 3 x 3", "shape of A"}));
    EXPECT_TRUE(refuses(solve(a, w(4), View()), {"Z is 0 x 0"}));
    EXPECT_TRUE(refuses(solve(a, w(4), transposed(a)), {"share", "Z"}));
    EXPECT_TRUE(refuses(solve(a, a.column(3), a), {"share", "w"}));
    EXPECT_TRUE(refuses([&] { std::ignore = heev(ctx, Uplo{2}, a, w(4)); }, {"hyla::Uplo"}));
    EXPECT_TRUE(refuses(generalised(a, small, w(4)), {"hyla::hegv", "B must have the shape"}));
    EXPECT_TRUE(refuses(generalised(a, a, w(4)), {"share", "B"}));
    EXPECT_TRUE(refuses(generalised(a, c, w(4), c), {"share", "Z"}));

    const auto pairs = batch(a.block(0, 0, 2, 2), 2 * a.ld(), 2);
    const auto together = [&](auto... operands) {
      return [=, this] { heev(ctx, Uplo::lower, pairs, operands...); };
    };
    int* const nowhere = nullptr;
    EXPECT_TRUE(refuses(together(batch(w(2), 2, 1), pivots), {"heev", "same count"}));
    EXPECT_TRUE(refuses(together(batch(w(2), 1, 2), pivots), {"w", "overlap"}));
    EXPECT_TRUE(refuses(together(batch(w(2), 2, 2), nowhere), {"info", "null"}));
  }

  void check_svd() {
    const View tall = a.block(0, 0, 4, 2);
    const View square = b.block(0, 2, 2, 2);
    const auto s = [&](Index size, Index inc = 1) {
      return VectorView<float, Tag::value>(b.data(), size, inc);
    };
    const auto decompose = [&](auto... operands) {
      return [=, this] { std::ignore = svd(ctx, tall, operands...); };
    };
    const auto fit = [&](auto... operands) {
      return [=, this] { std::ignore = lstsq(ctx, tall, operands...); };
    };
    EXPECT_TRUE(refuses(decompose(s(4)), {"hyla::svd", "s has 4", "shorter"}));
    EXPECT_TRUE(refuses(decompose(s(2, -1)), {"s must have a positive increment"}));
    EXPECT_TRUE(refuses(decompose(s(2), c.block(0, 0, 4, 3), square), {"U is 4 x 3", "U must"}));
    EXPECT_TRUE(refuses(decompose(s(2), c, b.block(0, 2, 4, 2)), {"Vt is 4 x 2", "Vt must"}));
    EXPECT_TRUE(refuses(decompose(s(2), tall, square), {"share", "U"}));
    EXPECT_TRUE(refuses(fit(c.block(0, 0, 2, 1), s(2)), {"hyla::lstsq", "longer side"}));
    EXPECT_TRUE(refuses(fit(c, s(3)), {"shorter"}));
    EXPECT_TRUE(refuses(fit(a.column(1), s(2)), {"share"}));
    EXPECT_TRUE(refuses(fit(c, s(2), nan<double>), {"rcond is NaN"}));
  }

  void check_batched_solvers() {
    const auto two = [](View whole, Index rows = 2) {
      return batch(whole.block(0, 0, rows, 2), 2 * whole.ld(), 2);
    };
    const auto overlapping = batch(c.block(0, 0, 2, 2), 1, 2);
    int* const info = pivots + 4;
    EXPECT_TRUE(refuses([&] { getrf(ctx, overlapping, pivots, info); }, {"getrf", "overlap"}));
    EXPECT_TRUE(refuses([&] { getrf(ctx, two(a), pivots, pivots + 3); }, {"share", "info"}));
    EXPECT_TRUE(refuses([&] { getrf(ctx, two(a), pivots, nullptr); }, {"info", "null"}));
    EXPECT_TRUE(refuses([&] { getrs(ctx, Op{3}, two(a), pivots, two(c)); }, {"hyla::Op"}));
    EXPECT_TRUE(refuses([&] { getrs(ctx, {}, two(a), pivots, two(c, 3)); }, {"rows of LU"}));
    EXPECT_TRUE(refuses([&] { gesv(ctx, two(a), pivots, batch(c, 0, 1), info); }, {"count"}));
    EXPECT_TRUE(refuses([&] { gesv(ctx, two(a), pivots, two(a), info); }, {"gesv", "share"}));
    EXPECT_TRUE(refuses([&] { inverse(ctx, two(a, 3), two(c, 3), info); }, {"inverse", "square"}));
    EXPECT_TRUE(refuses([&] { inverse(ctx, two(a), two(c, 3), info); }, {"shape of A"}));
    EXPECT_TRUE(refuses([&] { inverse(ctx, transposed(two(a)), two(a), info); }, {"share"}));
    EXPECT_TRUE(refuses([&] { inverse(ctx, two(a), two(a), reinterpret_cast<int*>(a.data())); },
                        {"share", "info"}));
    EXPECT_TRUE(refuses([&] { posv(ctx, {}, two(a), two(c, 3), info); }, {"posv", "rows of A"}));
    EXPECT_TRUE(refuses([&] { log_det(ctx, two(a), nullptr); }, {"results", "null"}));
  }

  Context& ctx = context(placement);
  std::vector<Guarded<float>> placed;
  std::optional<Guarded<int>> placed_pivots;
  int* pivots = nullptr;  // four that are valid, then four that are not
  View a;
  View b;
  View c;
};

using Memories = testing::Types<MemoryTag<Memory::host>, MemoryTag<Memory::device>>;
TYPED_TEST_SUITE(Misuse, Memories);

TYPED_TEST(Misuse, ViewsThatDescribeNoMemory) {
  this->check_layouts();
}

TYPED_TEST(Misuse, ShapesThatDoNotFit) {
  this->check_shapes();
}

TYPED_TEST(Misuse, ValuesThatAreNoEnumerator) {
  this->check_choices();
}

TYPED_TEST(Misuse, AnOutputThatIsAlsoAnInput) {
  this->check_aliases();
}

TYPED_TEST(Misuse, OfLu) {
  this->check_lu();
}

TYPED_TEST(Misuse, OfQr) {
  this->check_qr();
}

TYPED_TEST(Misuse, OfEigenproblems) {
  this->check_eigenproblems();
}

TYPED_TEST(Misuse, OfTheSvd) {
  this->check_svd();
}

TYPED_TEST(Misuse, OfBatchedSolvers) {
  this->check_batched_solvers();
}

using HostMisuse = Misuse<MemoryTag<Memory::host>>;
using DeviceMisuse = Misuse<MemoryTag<Memory::device>>;

TEST_F(HostMisuse, AMovedFromContext) {
  auto gone = std::make_unique<Context>();
  const Context kept = std::move(*gone);
  EXPECT_TRUE(refuses([&] { gemm(*gone, 1, a, b, 0, c); }, {"gemm", "moved from"}));
  EXPECT_TRUE(refuses([&] { gone->synchronize(); }, {"synchronize", "moved from"}));
}

TEST_F(HostMisuse, BadSettingsOfAContext) {
  EXPECT_TRUE(refuses([&] { ctx.set_math(Math{3}); }, {"set_math", "hyla::Math"}));
  EXPECT_TRUE(refuses([&] { ctx.set_offload(Offload{3}); }, {"set_offload", "hyla::Offload"}));
  for (const int value : {-1, 2}) {
    EXPECT_TRUE(refuses([&] { ctx.set_double_math(DoubleMath{value}); },
                        {"set_double_math", "hyla::DoubleMath"}));
  }
  EXPECT_EQ(ctx.math(), Math::accurate);
  EXPECT_EQ(ctx.double_math(), Context().double_math());
}

TEST_F(HostMisuse, PivotsThatNameNoRow) {
  EXPECT_TRUE(
      refuses([&] { getrs(ctx, Op::none, a, pivots + 4, c); }, {"pivots[1] is 5", "1 to 4"}));
  EXPECT_TRUE(refuses([&] { std::ignore = getri(ctx, a.block(0, 0, 1, 1), pivots + 7); },
                      {"getri", "pivots[0] is 0"}));
  const auto columns = batch(c.block(0, 0, 4, 1), c.ld(), 2);
  EXPECT_TRUE(
      refuses([&] { getrs(ctx, Op::none, batch(a, 0, 2), pivots, columns); }, {"pivots[5] is 5"}));
}

TEST_F(HostMisuse, ARungOfTheLadder) {
  EXPECT_TRUE(refuses([&] { gemm(ctx, 1, a, b, 0, c, {GemmKernel::naive}); }, {"float device"}));
}

TEST_F(HostMisuse, SizesThatCannotBeAllocated) {
  EXPECT_TRUE(refuses([&] { PinnedMatrix<int>(ctx, -1, 2); }, {"PinnedMatrix", "-1 x 2"}));
  EXPECT_TRUE(refuses([&] { DeviceMatrix<double>(ctx, most / 4, 1); }, {"overflows"}));
}

TEST_F(HostMisuse, DeviceViewsWithNoGpu) {
  if (has_gpu()) {
    GTEST_SKIP() << "needs there to be no GPU";
  }
  const DeviceView<float> in(a.data(), 4, 4);
  const DeviceView<float> out(c.data(), 4, 4);
  const std::string why = ctx.describe().substr(std::string("no GPU: ").size());
  EXPECT_TRUE(refuses([&] { gemm(ctx, 1, in, in, 0, out); }, {"gemm", "needs a GPU", why.c_str()}));
  EXPECT_TRUE(refuses([&] { copy(ctx, a, out); }, {"copy", "needs a GPU"}));
  EXPECT_TRUE(refuses([&] { DeviceMatrix<float>(ctx, 1, 1); }, {"DeviceMatrix", "needs a GPU"}));
  EXPECT_NO_THROW(ctx.synchronize());
}

TEST_F(DeviceMisuse, MoreMemoryThanTheGpuHas) {
  EXPECT_TRUE(refuses([&] { DeviceMatrix<float>(ctx, 1 << 20, 1 << 20); },
                      {"DeviceMatrix", "4398046511104 bytes"}));
}

TEST_F(DeviceMisuse, ViewsOverTheWrongMemory) {
  Dense<float> pageable(4, 4);
  const HostView<float> host = pageable.view();
  EXPECT_TRUE(refuses([&] { gemm(ctx, 1, a, View(pageable.data(), 4, 4), 0, c); },
                      {"B must be in device memory"}));
  EXPECT_TRUE(refuses([&] { syrk(ctx, Uplo::lower, 1, host, 0, HostView<float>(c.data(), 4, 4)); },
                      {"C must be in host memory"}));
  int info = 0;
  EXPECT_TRUE(refuses([&] { std::ignore = getrf(ctx, c.block(0, 0, 1, 1), &info); },
                      {"pivots must be in device"}));
  EXPECT_TRUE(refuses([&] { std::ignore = getri(ctx, host, pivots); }, {"pivots must be in host"}));
  int* const nowhere = nullptr;
  EXPECT_TRUE(refuses([&] { potrf(ctx, Uplo::lower, c, &info); }, {"device_info must be in"}));
  EXPECT_TRUE(refuses([&] { potrf(ctx, Uplo::lower, c, nowhere); }, {"device_info", "null"}));
}

TEST_F(DeviceMisuse, BlockingCallsDuringCapture) {
  Dense<float> values(4, 4);
  const HostView<float> host = values.view();
  unpublished::Scanner scanner(ctx);
  const Graph graph(ctx, [&] {
    EXPECT_TRUE(refuses([&] { scanner.scan_for_non_finite<float>(c.column(0)); }, {"captured"}));
    EXPECT_TRUE(refuses([&] { std::ignore = potrf(ctx, Uplo::lower, c); }, {"potrf", "captured"}));
    EXPECT_TRUE(refuses([&] { std::ignore = posv(ctx, Uplo::lower, a, c); }, {"captured"}));
    EXPECT_TRUE(refuses([&] { std::ignore = potri(ctx, Uplo::lower, c); }, {"captured"}));
    EXPECT_TRUE(refuses([&] { std::ignore = getrf(ctx, c, pivots); }, {"getrf", "captured"}));
    EXPECT_TRUE(refuses([&] { std::ignore = gesv(ctx, a, pivots, c); }, {"captured"}));
    EXPECT_TRUE(refuses([&] { std::ignore = getri(ctx, c, pivots); }, {"captured"}));
    EXPECT_TRUE(refuses([&] { std::ignore = trtri(ctx, {}, {}, c); }, {"captured"}));
    EXPECT_TRUE(refuses([&] { std::ignore = gecon(ctx, {}, c, 1); }, {"captured"}));
    EXPECT_TRUE(refuses([&] { std::ignore = pocon(ctx, {}, c, 1); }, {"captured"}));
    EXPECT_TRUE(refuses([&] { std::ignore = gels(ctx, a, c); }, {"captured"}));
    EXPECT_TRUE(refuses([&] { std::ignore = heev(ctx, {}, a, b.column(0)); }, {"captured"}));
    EXPECT_TRUE(refuses([&] { std::ignore = hegv(ctx, {}, a, c, b.column(0)); }, {"captured"}));
    EXPECT_TRUE(refuses([&] { std::ignore = svd(ctx, a, b.column(0)); }, {"captured"}));
    EXPECT_TRUE(refuses([&] { std::ignore = lstsq(ctx, a, c, b.column(0)); }, {"captured"}));
    EXPECT_TRUE(refuses([&] { std::ignore = log_det(ctx, c); }, {"captured"}));
    EXPECT_TRUE(refuses([&] { std::ignore = log_det(ctx, host); }, {"captured"}));
    EXPECT_TRUE(refuses([&] { copy(ctx, host, c); }, {"captured"}));
    EXPECT_TRUE(refuses([&] { ctx.synchronize(); }, {"captured"}));
  });
  graph.launch();
}

}  // namespace
}  // namespace hyla::test
