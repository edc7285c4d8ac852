// The level 1 and 2 routines, and select_failed.
#include <algorithm>
#include <cmath>
#include <cstring>
#include <limits>
#include <numeric>
#include <optional>
#include <tuple>
#include <utility>

#include "blas/level2.hpp"
#include "offload/transport/client.hpp"
#include "support/support.hpp"

namespace hyla::test {
namespace {

/// Every size up to 40, then `edges`, then on a real GPU `large`.
std::vector<Index> sizes(std::initializer_list<Index> edges, std::initializer_list<Index> large) {
  std::vector<Index> all(40);
  std::iota(all.begin(), all.end(), 1);
  all.insert(all.end(), edges);
  if (has_real_gpu()) {
    all.insert(all.end(), large);
  }
  return all;
}

Index increment(Random& random) {
  return random.pick<Index>({1, 1, 1, 3, -1, -2});
}

template <typename T>
Dense<T> column(const std::vector<T>& values) {
  return {std::ssize(values), 1, [&](Index i, Index /*j*/) { return values[i]; }};
}

class VectorTest : public SettingTest {
 protected:
  template <typename T>
  static Guarded<T> place_vector(const Dense<T>& values, Index inc = 1, Layout layout = {}) {
    return Guarded<T>::vectors(ctx(), placement(), {values}, inc, layout);
  }

  template <typename T>
  static Guarded<T> scatter(Random& random, const Dense<T>& values) {
    const Index inc = increment(random);
    return place_vector(values, inc, random.layout());
  }

  template <typename T>
  static Dense<T> run_gemv(T alpha, Guarded<T> a, Guarded<T> x, T beta, Guarded<T> y) {
    in_memory(placement(),
              [&](auto m) { gemv(ctx(), alpha, a.input(m), x.vector(m), beta, y.vector(m)); });
    return y.read();
  }

  template <typename T>
  static Dense<T> run_symv(Symmetry symmetry, Uplo uplo, T alpha, Guarded<T> a, Guarded<T> x,
                           T beta, Guarded<T> y) {
    in_memory(placement(), [&]<Memory M>(MemoryTag<M> m) {
      const auto routine = symmetry == Symmetry::symmetric ? symv<T, M> : hemv<T, M>;
      routine(ctx(), uplo, alpha, a.input(m), x.vector(m), beta, y.vector(m));
    });
    return y.read();
  }

  template <typename T>
  static Dense<T> run_trsv(Uplo uplo, Diag diag, Guarded<T> a, Guarded<T> x) {
    in_memory(placement(), [&](auto m) { trsv(ctx(), uplo, diag, a.input(m), x.vector(m)); });
    return x.read();
  }

  template <typename T>
  static Dense<T> run_axpy(T alpha, Guarded<T> x, Guarded<T> y) {
    in_memory(placement(), [&](auto m) { axpy(ctx(), alpha, x.vector(m), y.vector(m)); });
    return y.read();
  }

  template <typename T>
  static Dense<T> run_scal(T alpha, Guarded<T> x) {
    in_memory(placement(), [&](auto m) { scal(ctx(), alpha, x.vector(m)); });
    return x.read();
  }

  template <typename T>
  static T run_dot(Guarded<T> x, Guarded<T> y) {
    return in_memory(placement(), [&](auto m) { return dot(ctx(), x.vector(m), y.vector(m)); });
  }

  template <typename T>
  static T run_dotu(Guarded<T> x, Guarded<T> y) {
    return in_memory(placement(), [&](auto m) { return dotu(ctx(), x.vector(m), y.vector(m)); });
  }

  template <typename T>
  static Real<T> run_nrm2(Guarded<T> x) {
    return in_memory(placement(), [&](auto m) { return nrm2(ctx(), x.vector(m)); });
  }

  template <typename T>
  static void check_gemv(Random& random, Index m, Index n, Layout layout) {
    layout.conjugated = random.coin();
    const T alpha = random.scalar<T>({1, 1.5});
    const T beta = random.scalar<T>({0, 1, -0.5});
    SCOPED_TRACE(describe("seed", random.seed(), "shape", m, n, layout, alpha, beta));
    const auto a = random.matrix<T>(m, n);
    const auto x = random.matrix<T>(n, 1);
    const auto y = random.operand(beta, m, 1);
    EXPECT_TRUE(
        close(run_gemv<T>(alpha, place(a, layout), scatter(random, x), beta, scatter(random, y)),
              product<T>(alpha, a, x, beta, y)));
  }
};

using Level1 = VectorTest;
INSTANTIATE_SETTINGS(Level1, without_offloading(every_placement()));

TEST_P(Level1, MatchesTheReference) {
  typed([&]<typename T>(T) {
    Random random(11);
    for (const Index n : sizes({255, 257, 1023, 1024, 2047, 2048, 2049, 4096, 9001}, {1'000'003})) {
      SCOPED_TRACE(describe("seed", random.seed(), "size", n));
      const auto x = random.matrix<T>(n, 1);
      const auto y = random.matrix<T>(n, 1);
      const Dense<T> alpha(1, 1, random.scalar<T>({-0.7}));
      EXPECT_TRUE(close(run_axpy(alpha(0), scatter(random, x), scatter(random, y)),
                        product<T>(1, x, alpha, 1, y)));
      EXPECT_TRUE(close(run_scal(alpha(0), scatter(random, x)), product(x, alpha)));
      const T inner = run_dot(scatter(random, x), scatter(random, y));
      EXPECT_TRUE(close(Dense<T>(1, 1, inner), product(x.h(), y)));
      const T unconjugated = run_dotu(scatter(random, x), scatter(random, y));
      EXPECT_TRUE(close(Dense<T>(1, 1, unconjugated), product(x.t(), y)));
      const Real<T> norm = run_nrm2(scatter(random, x));
      EXPECT_TRUE(close(Dense<Real<T>>(1, 1, norm * norm), product(parts(x).t(), parts(x))));
    }
  });
}

TEST_P(Level1, TreatsZerosAndEmptyVectorsAsBlasDoes) {
  typed([&]<typename T>(T) {
    const auto odd = column<T>({nan<T>, number<T>(infinity<double>, infinity<double>), 1});
    const Dense<T> threes(3, 1, T{3});
    EXPECT_TRUE(same(run_scal<T>(0, place_vector(odd)), column<T>({nan<T>, nan<T>, 0})));
    EXPECT_TRUE(same(run_axpy<T>(0, place_vector(odd), place_vector(threes)), threes));
    const Dense<T> none(0, 1);
    EXPECT_EQ(run_axpy<T>(2, place_vector(none), place_vector(none)).rows(), 0);
    EXPECT_EQ(run_dot(place_vector(none), place_vector(none)), T{});
    EXPECT_EQ(run_nrm2(place_vector(none)), 0);
  });
}

TEST_P(Level1, NormSurvivesEveryMagnitude) {
  typed([&]<typename T>(T) {
    using R = Real<T>;
    EXPECT_EQ(run_nrm2(place_vector(column<T>({3, 4}), -1)), 5);
    const int least = Limits<T>::min_exponent - Limits<T>::digits;
    const int most = Limits<T>::max_exponent - 3;
    std::vector<int> exponents = {most, -513, -65, 38, 484};  // where 3 and 4 are summed apart
    for (int exponent = least; exponent < most; exponent += (most - least) / 16) {
      exponents.push_back(exponent);
    }
    const T turn = ComplexNumber<T> ? number<T>(0, 1) : T{1};
    for (const int exponent : exponents) {
      const R unit = std::ldexp(R{1}, std::clamp(exponent, least, most));
      EXPECT_NEAR(run_nrm2(place_vector(column<T>({3 * unit, -4 * unit * turn}))) / unit, 5,
                  5 * Limits<T>::epsilon())
          << unit;
    }
    EXPECT_EQ(run_nrm2(place_vector(Dense<T>(6400, 1, std::ldexp(R{1}, most - 8)))),
              std::ldexp(R{80}, most - 8));
    EXPECT_EQ(run_nrm2(place_vector(column<T>({1, -infinity<T>, infinity<T>}))), infinity<R>);
    for (const R other : {Limits<T>::min(), R{1}, Limits<T>::max()}) {
      EXPECT_TRUE(std::isnan(run_nrm2(place_vector(column<T>({other, nan<T>})))));
    }
  });
}

using Level2 = VectorTest;
INSTANTIATE_SETTINGS(Level2, without_offloading(every_placement()));

TEST_P(Level2, GemvMatchesTheReferenceAtSmallSizes) {
  typed([&]<typename T>(T) {
    Random random(12);
    for (const Index n : sizes({}, {})) {
      for (const bool flipped : {false, true}) {
        Layout layout = random.layout();
        layout.transposed = flipped;
        check_gemv<T>(random, n, n, layout);
        check_gemv<T>(random, n, random.between(1, 70), layout);
      }
    }
  });
}

// Lines of one entry, lines shorter and longer than a warp or a block, and sums that are split.
TEST_P(Level2, GemvMatchesTheReferenceInEveryBlockShape) {
  std::vector<std::pair<Index, Index>> shapes = {
      {1, 9000},  {8, 4500},    {64, 600}, {132, 130}, {257, 255}, {1025, 33}, {1027, 70},
      {4098, 40}, {1025, 1030}, {4100, 9}, {2048, 8},  {3000, 1},  {256, 420}};
  if (has_real_gpu()) {
    shapes.insert(shapes.end(), {{1541, 1500}, {4100, 900}, {200'000, 4}, {5, 200'001}});
  }
  typed([&]<typename T>(T) {
    Random random(13);
    for (const auto& [length, lines] : shapes) {
      for (const Index offset : {0, 1}) {
        check_gemv<T>(random, length, lines, {.padding = 0, .offset = offset, .tight = true});
        check_gemv<T>(random, lines, length,
                      {.transposed = true, .padding = 0, .offset = offset, .tight = true});
      }
    }
  });
}

TEST_P(Level2, SymvAndHemvReadOneTriangle) {
  typed([&]<typename T>(T) {
    Random random(14);
    for (const Index n : sizes({127, 128, 129, 256, 400}, {1537})) {
      for (const Uplo uplo : {Uplo::lower, Uplo::upper}) {
        const Layout layout = random.input_layout();
        const Symmetry symmetry = random.pick({Symmetry::symmetric, Symmetry::hermitian});
        const T alpha = random.scalar<T>({1, 2});
        const T beta = random.scalar<T>({0, 1, -0.5});
        SCOPED_TRACE(
            describe("seed", random.seed(), "size", n, symmetry, uplo, layout, alpha, beta));
        const auto a = random.matrix<T>(n, n).stored(uplo, symmetry);
        const auto x = random.matrix<T>(n, 1);
        const auto y = random.operand(beta, n, 1);
        EXPECT_TRUE(close(run_symv<T>(symmetry, uplo, alpha, place(a, layout), scatter(random, x),
                                      beta, scatter(random, y)),
                          product<T>(alpha, a.whole(uplo, symmetry), x, beta, y)));
      }
    }
  });
}

TEST_P(Level2, TrsvSolves) {
  typed([&]<typename T>(T) {
    Random random(15);
    for (const Index n : sizes({63, 64, 65, 128, 129, 191, 322}, {2051})) {
      for (const Uplo uplo : {Uplo::lower, Uplo::upper}) {
        const Diag diag = random.pick({Diag::non_unit, Diag::unit});
        const Layout layout = random.input_layout();
        SCOPED_TRACE(describe("seed", random.seed(), "size", n, uplo, diag, layout));
        const auto a = random.triangular<T>(n, uplo, diag);
        const auto b = random.matrix<T>(n, 1);
        EXPECT_TRUE(solves<T>(a.triangular(uplo, diag),
                              run_trsv(uplo, diag, place(a, layout), scatter(random, b)), 1, b));
      }
    }
  });
}

TEST_P(Level2, TrsvIsStableAndDividesByAnyPivot) {
  typed([&]<typename T>(T) {
    Random random(16);
    const auto ill = random.matrix<T>(70, 70).triangular(Uplo::lower, Diag::unit);
    const auto b = random.matrix<T>(70, 1);
    EXPECT_TRUE(
        solves<T>(ill, run_trsv(Uplo::lower, Diag::non_unit, place(ill), place_vector(b)), 1, b));

    if (ComplexNumber<T> && placement() == Placement::cpu) {
      return;  // OpenBLAS multiplies by the reciprocals of complex pivots
    }
    const Real<T> tiny = 4 * Limits<T>::denorm_min();  // has no reciprocal
    const Real<T> huge = Limits<T>::max();
    const auto a = Dense<T>::of({{tiny, 0, 0}, {1, 1, 0}, {0, 0, huge}});
    EXPECT_TRUE(same(run_trsv(Uplo::lower, Diag::non_unit, place(a),
                              place_vector(column<T>({2 * tiny, 5, huge}))),
                     column<T>({2, 3, 1})));
  });
}

TEST_P(Level2, TrsvPassesNanOnlyToLaterUnknowns) {
  typed([&]<typename T>(T) {
    Dense<T> b(130, 1, T{1});
    std::memset(static_cast<void*>(&b(41)), 0xff, sizeof(T));  // the NaN with every bit set
    const Dense<T> ones(130, 130, T{1});
    const Dense<T> expected(130, 1, [](Index i, Index) {
      return i == 0 ? T{1} : i < 41 ? T{0} : nan<T>;
    });
    EXPECT_TRUE(same(run_trsv(Uplo::lower, Diag::unit, place(ones), place_vector(b)), expected));
  });
}

TEST_P(Level2, TreatsZerosInfinitiesAndEmptyMatricesAsBlasDoes) {
  typed([&]<typename T>(T) {
    const auto filled = [](T value, Index size = 3) { return Dense<T>(size, 1, value); };
    const auto vector = [&](T value, Index size = 3) {
      return place_vector(filled(value, size), -2);
    };
    const auto matrix = [](T value, Index cols = 3) { return place(Dense<T>(3, cols, value)); };
    EXPECT_TRUE(same(run_gemv<T>(0, matrix(nan<T>), vector(nan<T>), 2, vector(3)), filled(6)));
    EXPECT_TRUE(same(run_gemv<T>(0, matrix(1), vector(1), 0, vector(nan<T>)), filled(0)));
    EXPECT_TRUE(same(run_gemv<T>(1, matrix(1, 0), vector(1, 0), 2, vector(3)), filled(3)));
    for (const Symmetry symmetry : both_symmetries) {
      const auto got =
          run_symv<T>(symmetry, Uplo::upper, 0, matrix(nan<T>), vector(nan<T>), 2, vector(3));
      EXPECT_TRUE(same(got, filled(6)));
    }
    if (!ComplexNumber<T>) {  // whose zero parts make NaN of an infinity
      const T inf = infinity<T>;
      EXPECT_TRUE(same(run_gemv<T>(1, matrix(1), vector(inf), 0, vector(3)), filled(inf)));
      const auto got =
          run_symv<T>(Symmetry::symmetric, Uplo::lower, 1, matrix(1), vector(inf), 0, vector(3));
      EXPECT_TRUE(same(got, filled(inf)));
    }
  });
}

TEST_P(Level2, AnIncrementOfZeroRepeatsOneElement) {
  typed([&]<typename T>(T) {
    in_memory(placement(), [&]<Memory M>(MemoryTag<M> memory) {
      auto ones = place(Dense<T>(3, 3, 1));
      auto two = place(Dense<T>(1, 1, 2));
      auto result = place(Dense<T>(3, 1));
      const MatrixView<T, M> a = ones.view(memory);
      const VectorView<T, M> x(two.view(memory).data(), 3, 0);
      const VectorView<T, M> y = result.view(memory).column(0);

      gemv(ctx(), 1, a, x, 0, y);
      EXPECT_TRUE(same(result.read(), Dense<T>(3, 1, 6)));
      symv(ctx(), Uplo::lower, 1, a, x, 1, y);
      EXPECT_TRUE(same(result.read(), Dense<T>(3, 1, 12)));
      gemv(ctx(), 1, batch(a, 0, 1), batch(x, 0, 1), 1, batch(y, 0, 1));
      EXPECT_TRUE(same(result.read(), Dense<T>(3, 1, 18)));
    });
  });
}

TEST_P(Level2, PotrsSolvesForAFewRightHandSides) {
  typed([&]<typename T>(T) {
    Random random(17);
    const auto a = random.positive_definite<T>(150);
    for (const Index sides : {1, 2, 5, 8, 9, 32, 33}) {
      const Uplo uplo = random.uplo();
      SCOPED_TRACE(describe("seed", random.seed(), "sides", sides, uplo));
      Dense<T> cholesky = a;
      ASSERT_EQ(reference_potrf(uplo, cholesky), 0);
      auto factor = place(cholesky.part(fill_of(uplo), nan<T>), random.input_layout());
      const auto b = random.matrix<T>(a.rows(), sides);
      auto x = place(b, random.layout());
      in_memory(placement(), [&](auto m) { potrs(ctx(), uplo, factor.input(m), x.view(m)); });
      EXPECT_TRUE(solves_definite(a, x.read(), b));
    }
  });
}

TEST(VectorMisuse, IsRefused) {
  Context& ctx = context(Placement::cpu);
  std::vector<float> memory(12, 1);
  const HostView<float> a(memory.data(), 2, 2);
  const HostVectorView<float> two(&memory[4], 2);
  const HostVectorView<float> three(&memory[6], 3);
  const HostVectorView<float> repeated(&memory[9], 2, 0);
  const HostVectorView<float> reversed(two.data(), 2, -1);
  EXPECT_TRUE(refuses([&] { gemv(ctx, 1, a, three, 0, two); }, {"gemv", "columns", "x has 3"}));
  EXPECT_TRUE(refuses([&] { gemv(ctx, 1, a, two, 0, three); }, {"gemv", "rows", "y has 3"}));
  EXPECT_TRUE(refuses([&] { gemv(ctx, 1, a, two, 0, two); }, {"gemv", "share"}));
  EXPECT_TRUE(refuses([&] { symv(ctx, Uplo::lower, 1, a, three, 0, two); }, {"symv", "x has 3"}));
  EXPECT_TRUE(refuses([&] { trsv(ctx, Uplo::lower, Diag::unit, a, three); }, {"trsv", "x has 3"}));
  EXPECT_TRUE(refuses([&] { axpy(ctx, 1, two, three); }, {"axpy", "same size"}));
  EXPECT_TRUE(refuses([&] { axpy(ctx, 1, two, reversed); }, {"axpy", "share"}));
  EXPECT_TRUE(refuses([&] { scal(ctx, 2, repeated); }, {"scal", "increment"}));
  EXPECT_TRUE(refuses([&] { std::ignore = dot(ctx, two, three); }, {"dot", "same size"}));
  std::vector<int> ints(3);
  const auto select = [&](Index count, int* failed) {
    return [&, count, failed] { select_failed(ctx, ints.data(), count, failed, &ints[2]); };
  };
  EXPECT_TRUE(refuses(select(Index{1} << 31, &ints[1]), {"select_failed", "fit an int"}));
  EXPECT_TRUE(refuses(select(1, ints.data()), {"select_failed", "share"}));
  EXPECT_TRUE(refuses(select(1, nullptr), {"select_failed", "null"}));
  EXPECT_EQ(memory, std::vector<float>(12, 1));
}

TEST(VectorGraph, ReplaysOnNewDataWithTheSameBits) {
  SKIP_WITHOUT_GPU();
  Context& ctx = context();
  Random random(18);
  const auto on_gpu = [&](const Dense<float>& values) {
    return Guarded<float>(ctx, Placement::device, values);
  };
  const Index n = 130;
  const Index many = 4200;
  auto wide = on_gpu(random.matrix<float>(n, many));
  auto triangle = on_gpu(random.triangular<float>(n, Uplo::lower, Diag::non_unit));
  auto x = on_gpu(random.matrix<float>(many, 1));
  auto y = on_gpu(Dense<float>(n, 1));
  auto z = on_gpu(Dense<float>(n + 2, 1));
  const DeviceVectorView<float> head(z.data(), n);
  const auto work = [&] {
    gemv(ctx, 1, wide.view(on_device), x.vector(on_device), 0, y.vector(on_device));
    trsv(ctx, Uplo::lower, Diag::non_unit, triangle.view(on_device), y.vector(on_device));
    symv(ctx, Uplo::lower, 1, triangle.view(on_device), y.vector(on_device), 0, head);
    axpy(ctx, 2, y.vector(on_device), head);
    scal(ctx, 3, head);
    dot(ctx, head, head, z.data() + n);
    nrm2(ctx, x.vector(on_device), z.data() + n + 1);
  };
  const Graph graph(ctx, work);
  for (int round = 0; round < 2; ++round) {
    x.write(random.matrix<float>(many, 1));
    graph.launch();
    const Dense<float> replayed = z.read();
    z.write(Dense<float>(n + 2, 1));
    work();
    EXPECT_TRUE(same(replayed, z.read()));
    EXPECT_EQ(replayed(n), dot(ctx, head, head));
    EXPECT_EQ(replayed(n + 1), nrm2(ctx, x.vector(on_device)));
  }
  EXPECT_TRUE(refuses([&] { const Graph blocking(ctx, [&] { std::ignore = nrm2(ctx, head); }); },
                      {"nrm2", "captured"}));
}

// Below the public API, which may hand a batch to other kernels.
TEST(VectorBatches, AreSplitAndSolvedMemberByMember) {
  SKIP_WITHOUT_GPU();
  Context& ctx = context();
  runtime::Queue& queue = client_of(ctx).gpu().queue;
  const runtime::DeviceScope scope(queue.device);
  Random random(21);
  const auto pair_of = [](auto make) { return std::vector{make(), make()}; };
  const auto wide = pair_of([&] { return random.matrix<double>(33, 4101); });
  const auto x = pair_of([&] { return random.matrix<double>(4101, 1); });
  const auto y = pair_of([&] { return random.matrix<double>(33, 1); });
  const auto u = pair_of([&] { return random.triangular<double>(131, Uplo::upper, Diag::unit); });
  const auto b = pair_of([&] { return random.matrix<double>(131, 11); });
  for (const bool flipped : {false, true}) {
    const auto on_gpu = [&](const std::vector<Dense<double>>& members) {
      return Guarded<double>(ctx, Placement::device, members,
                             {.transposed = flipped, .padding = 2});
    };
    auto wides = on_gpu(wide);
    auto xs = on_gpu(x);
    auto ys = on_gpu(y);
    auto us = on_gpu(u);
    auto bs = on_gpu(b);
    blas::gemv(queue, 2.0, wides.matrix(), xs.matrix().column(0), 3.0, ys.matrix().column(0));
    blas::trsv(queue, Uplo::upper, Diag::unit, us.matrix(), bs.matrix());
    for (const int i : {0, 1}) {
      EXPECT_TRUE(close(ys.read_all()[i], product(2.0, wide[i], x[i], 3.0, y[i])));
      EXPECT_TRUE(solves(u[i].triangular(Uplo::upper, Diag::unit), bs.read_all()[i], 1.0, b[i]));
    }
  }
}

TEST(VectorOffsets, ReachPast32Bits) {
  SKIP_WITHOUT_REAL_GPU();
  Context& ctx = context();
  const Index n = 300;
  const Index ld = (Index{1} << 31) / (n - 20);
  std::optional<DeviceMatrix<float>> memory;
  try {
    memory.emplace(ctx, ld, n);
  } catch (const Error& error) {
    GTEST_SKIP() << error.what();
  }
  Random random(19);
  auto values = random.positive_definite<float>(n);
  const DeviceView<float> a = memory->view().block(0, 0, n, n);
  copy(ctx, values.view(), a);
  const DeviceVectorView<float> x = transposed(a).column(0);
  const Dense<float> first(n, 1, [&](Index i, Index /*j*/) { return values(i); });
  Guarded<float> y(ctx, Placement::device, first);
  trsv(ctx, Uplo::lower, Diag::non_unit, transposed(a), y.vector(on_device));
  EXPECT_TRUE(solves(values.triangular(Uplo::lower), y.read(), 1.F, first));
  for (const DeviceView<float> view : {a, transposed(a)}) {
    gemv(ctx, 1, view, x, 0, y.vector(on_device));
    EXPECT_TRUE(close(y.read(), product(values, first)));
    symv(ctx, Uplo::lower, 1, view, x, 0, y.vector(on_device));
    EXPECT_TRUE(close(y.read(), product(values, first)));
  }
  EXPECT_TRUE(close(Dense<float>(1, 1, dot(ctx, x, x)), product(first.t(), first)));
}

TEST(SelectFailed, FindsExactlyTheNonZeroEntries) {
  SKIP_WITHOUT_GPU();
  Context& ctx = context();
  Random random(20);
  for (const Index count : {0, 1, 33, 1023, 1025, 4096, 4097, 20'001}) {
    for (const double fraction : {0.0, 0.01, 0.5, 1.0}) {
      SCOPED_TRACE(describe("seed", random.seed(), "count", count, "fraction", fraction));
      Dense<int> info(count, 1);
      std::vector<int> expected;
      for (int i = 0; i < count; ++i) {
        if (random.uniform(0, 1) < fraction) {
          info(i) = random.pick({1, 256, -3});
          expected.push_back(i);
        }
      }
      Guarded<int> flags(ctx, Placement::device, info, {.offset = 1, .tight = true});
      Guarded<int> failed(ctx, Placement::device, Dense<int>(count, 1, -1));
      Guarded<int> failed_count(ctx, Placement::device, Dense<int>(1, 1, 77));
      select_failed(ctx, flags.data(), count, failed.data(), failed_count.data());
      ASSERT_EQ(failed_count.read()(0), std::ssize(expected));
      Dense<int> found = failed.read();
      std::sort(found.data(), found.data() + expected.size());
      expected.resize(count, -1);
      EXPECT_TRUE(std::equal(expected.begin(), expected.end(), found.data()));
    }
  }
}

}  // namespace
}  // namespace hyla::test
