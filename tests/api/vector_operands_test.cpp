// Vectors where the library takes matrices: in potrs, posv and copy.
#include <type_traits>
#include <utility>
#include <vector>

#include "support/support.hpp"

namespace hyla::test {
namespace {

using VectorOperands = SettingTest;
INSTANTIATE_SETTINGS(VectorOperands, every_placement());

TEST_P(VectorOperands, AreRightHandSides) {
  typed([&]<typename T>(T) {
    Random random(1);
    for (const auto& [n, inc] : {std::pair{37, 1}, {37, 3}, {1, -2}, {0, 2}}) {
      const Uplo uplo = inc == 1 ? Uplo::lower : Uplo::upper;
      SCOPED_TRACE(describe(n, inc));
      const auto a = random.positive_definite<T>(n);
      const auto b = random.matrix<T>(n, 1);
      auto factor = place(a);
      auto first = Guarded<T>::vectors(ctx(), placement(), {b}, inc);
      auto second = Guarded<T>::vectors(ctx(), placement(), {b}, inc);
      in_memory(placement(), [&](auto memory) {
        EXPECT_EQ(posv(ctx(), uplo, factor.view(memory), first.vector(memory)).info, 0);
        potrs(ctx(), uplo, factor.view(memory), second.vector(memory));
      });
      EXPECT_TRUE(solves_definite(a, first.read(), b));
      EXPECT_TRUE(solves_definite(a, second.read(), b));
    }
  });
}

TEST_P(VectorOperands, AreCopiedThereAndBack) {
  typed([&]<typename T>(T) {
    const auto x = Random(2).matrix<T>(9, 1);
    for (const auto& [near, far] : {std::pair{1, 1}, {1, 3}, {2, 1}, {2, 3}, {-1, -2}}) {
      SCOPED_TRACE(describe(near, far));
      auto source = Guarded<T>::vectors(ctx(), Placement::cpu, {x}, near);
      auto there = Guarded<T>::vectors(ctx(), placement(), {Dense<T>(9, 1)}, far);
      auto beside = Guarded<T>::vectors(ctx(), placement(), {Dense<T>(9, 1)}, 2 * near);
      auto back = Guarded<T>::vectors(ctx(), Placement::cpu, {Dense<T>(9, 1)}, near);
      in_memory(placement(), [&](auto memory) {
        copy(ctx(), source.vector(on_host), there.vector(memory));
        copy(ctx(), there.vector(memory), beside.vector(memory));
        copy(ctx(), beside.vector(memory), back.vector(on_host));
      });
      EXPECT_TRUE(same(there.read(), x));
      EXPECT_TRUE(same(beside.read(), x));
      EXPECT_TRUE(same(back.read(), x));
    }
  });
}

class VectorOperandMisuse : public testing::Test {
 protected:
  HostVectorView<double> b(Index size, Index inc) { return {rhs.data(), size, inc}; }

  Context& ctx = context(Placement::cpu);
  std::vector<double> matrix{4, 2, 2, 10};
  std::vector<double> rhs{6, 12, 1};
  HostView<double> a{matrix, 2, 2};
};

TEST_F(VectorOperandMisuse, ASolveIsRefusedBeforeItWrites) {
  const auto solve = [&](HostVectorView<double> x) {
    return [this, x] { static_cast<void>(posv(ctx, Uplo::lower, a, x)); };
  };
  EXPECT_TRUE(refuses(solve(b(2, -1)), {"hyla::posv: b has inc = -1", "positive"}));
  EXPECT_TRUE(refuses(solve(b(3, 1)), {"hyla::posv", "rows of A", "3 x 1"}));
  EXPECT_TRUE(refuses([&] { potrs(ctx, Uplo::lower, a, b(2, 0)); }, {"potrs: b has inc = 0"}));
  EXPECT_EQ(matrix, (std::vector<double>{4, 2, 2, 10}));
  EXPECT_EQ(rhs, (std::vector<double>{6, 12, 1}));
}

TEST_F(VectorOperandMisuse, ACopyNeitherReversesNorResizes) {
  EXPECT_TRUE(refuses([&] { copy(ctx, b(2, -1), a.column(0)); }, {"the source has inc = -1"}));
  EXPECT_TRUE(refuses([&] { copy(ctx, a.column(0), b(2, 0)); }, {"the destination has inc = 0"}));
  EXPECT_TRUE(refuses([&] { copy(ctx, a.column(0), b(3, 1)); }, {"hyla::copy", "must match"}));
}

// With its arguments spelt out, a name still means one function, and braces still mean a matrix.
static_assert(std::is_pointer_v<decltype(&posv<double, Memory::host>)>);
static_assert(std::is_pointer_v<decltype(&log_det<double, Memory::host>)>);
static_assert(std::is_void_v<decltype(potrs<float, Memory::host>(context(), Uplo::lower, {},
                                                                 {nullptr, 2, 1}))>);

}  // namespace
}  // namespace hyla::test
