// Batches of LU factorizations, solves, inverses and determinants, at the sizes where the method
// changes.
#include <cmath>

#include "lapack/lu_fixture.hpp"

namespace hyla::test {
namespace {

class BatchedSolvers : public LuTest {
 protected:
  /// Calls body(n, count) for each order, with runs of members that end part-way. Host views reach
  /// the same kernels, and take every third size.
  template <typename Body>
  void for_each_order(std::initializer_list<Index> orders, Body body) {
    const std::size_t step = placement() == Placement::device ? 1 : 3;
    for (std::size_t i = 0; i < orders.size(); i += step) {
      const Index n = orders.begin()[i];
      const Index count = n > 64 ? 2 : ragged_count(n);
      SCOPED_TRACE(describe("seed", random.seed(), "n", n, "count", count));
      body(n, count);
    }
  }

  /// About one in four has a column of zeros.
  template <typename T>
  Members<T> some_singular(Index count, Index rows, Index cols) {
    return make_members(count, [&] {
      Dense<T> a = random.matrix<T>(rows, cols);
      if (rows * cols > 0 && random.between(0, 3) == 0) {
        std::fill_n(&a(0, random.between(0, cols - 1)), rows, T{});
      }
      return a;
    });
  }

  /// Holds every member to `factors`, unless it repeats an earlier one bit for bit.
  template <typename T>
  static void check_factors(const std::vector<Lu<T>>& lu, const Members<T>& a) {
    check_each(lu, [&](Index i) { return factors(lu[i], a[i]); });
  }

  template <typename T>
  static void check_inverses(const Members<T>& x, const Dense<int>& info, const Members<T>& a) {
    const auto lu = made_from(a, reference_getrf<T>);
    EXPECT_TRUE(same(info, {info.rows(), 1, [&](Index i, Index) { return member(lu, i).info; }}));
    check_each(x, [&](Index i) {
      return info(i) == 0 ? inverts(x[i], member(a, i))
                          : same(x[i], {x[i].rows(), x[i].cols(), nan<T>});
    });
  }
};
INSTANTIATE_SETTINGS(BatchedSolvers, every_placement());

TEST_P(BatchedSolvers, GetrfTakesAnyShape) {
  typed([&]<typename T>(T) {
    for_each_order(
        {0, 1, 2, 3, 4, 5, 8, 9, 15, 16, 17, 24, 31, 32, 33, 64, 65, 128, 129},
        [&](Index n, Index count) {
          const Index other = random.between(1, n + 8);
          for (const auto& [rows, cols] :
               {std::pair{n, n}, random.coin() ? std::pair{n, other} : std::pair{other, n}}) {
            SCOPED_TRACE(describe(rows, "x", cols));
            const auto a = some_singular<T>(count, rows, cols);
            check_factors(factored_together(a, batch_layout(random)), a);
          }
        });
    for (const Index cols : {1024, 1025}) {
      const auto a = matrices<T>(2, 5, cols);
      check_factors(factored_together(a, batch_layout(random)), a);
    }
  });
}

TEST_P(BatchedSolvers, GesvSolvesAllButTheSingular) {
  typed([&]<typename T>(T) {
    for_each_order({1, 0, 4, 7, 16, 32, 33, 49, 65}, [&](Index n, Index count) {
      const auto a = some_singular<T>(count, n, n);
      const auto b = matrices<T>(count, n, n == 7 ? 0 : random.pick({1, 2, 35}));
      auto as = place_all(a, batch_layout(random));
      auto bs = place_all(b, batch_layout(random));
      auto pivots = unset(n * count);
      auto info = unset(count);
      in_memory(placement(),
                [&](auto m) { gesv(ctx(), as.batch(m), pivots.data(), bs.batch(m), info.data()); });
      const auto lu = read_all(as, pivots, info);
      const auto x = bs.read_all();
      check_factors(lu, a);
      check_each(x, [&](Index i) {
        return lu[i].info == 0 ? solves_general(Op::none, a[i], x[i], b[i]) : same(x[i], b[i]);
      });
    });
  });
}

TEST_P(BatchedSolvers, GetrsSolvesEachKindOfSystem) {
  typed([&]<typename T>(T) {
    for_each_order({5, 1, 32, 33, 65}, [&](Index n, Index count) {
      for (const Op op : every_op) {
        const auto a = inputs(count, [&] { return random.matrix<T>(n, n); });
        const auto lu = made_from(a, reference_getrf<T>);
        const auto b = matrices<T>(count, n, random.pick({1, 3}));
        auto lus = place_all(made_from(lu, [](const Lu<T>& one) { return one.factors; }),
                             input_layout(random));
        auto pivots = place(
            Dense<int>(n, count, [&](Index i, Index j) { return member(lu, j).pivots(i); }), dense);
        auto bs = place_all(b, batch_layout(random));
        in_memory(placement(), [&](auto m) {
          getrs(ctx(), op, shared_by(count, lus.inputs(m)), pivots.data(), bs.batch(m));
        });
        const auto x = bs.read_all();
        check_each(
            x, [&](Index i) { return solves_general(op, member(a, i), x[i], b[i]) << ' ' << op; });
        EXPECT_TRUE(lus.unchanged() && pivots.unchanged());
      }
    });
  });
}

TEST_P(BatchedSolvers, InverseWritesElsewhereOrInPlace) {
  typed([&]<typename T>(T) {
    for_each_order({3, 0, 1, 4, 2, 5, 8, 9, 16, 17, 31, 32, 33}, [&](Index n, Index count) {
      const auto a = some_singular<T>(random.between(0, 4) == 0 ? 1 : count, n, n);
      const Layout layout = input_layout(random);
      auto as = place_all(a, layout);
      auto out = place_all(Members<T>(count, {n, n, nan<T>}), batch_layout(random));
      auto info = unset(count);
      auto own_info = unset(std::ssize(a));
      in_memory(placement(), [&](auto m) {
        inverse(ctx(), shared_by(count, as.inputs(m)), out.batch(m), info.data());
        EXPECT_TRUE(as.unchanged());
        inverse(ctx(), as.inputs(m), as.batch(m), own_info.data());
      });
      check_inverses(out.read_all(), info.read(), a);

      SCOPED_TRACE(describe("in place", layout));
      Members<T> replaced = as.read_all();
      for (Dense<T>& x : replaced) {
        x = layout.conjugated ? x.h().t() : x;  // what memory holds
      }
      check_inverses(replaced, own_info.read(), a);
    });
  });
}

TEST_P(BatchedSolvers, PosvSolvesAllButTheIndefinite) {
  typed([&]<typename T>(T) {
    for_each_order({1, 0, 8, 17, 48, 65}, [&](Index n, Index count) {
      const Uplo uplo = random.uplo();
      const auto expected = make_members(
          count, [&] { return random.coin() ? 0 : static_cast<int>(random.between(0, n)); });
      const auto a = made_from(expected, [&](int bad) {
        Dense<T> matrix = random.positive_definite<T>(n);
        if (bad > 0) {
          matrix(bad - 1, bad - 1) = -1;
        }
        return matrix.stored(uplo);
      });
      const auto b = matrices<T>(count, n, random.pick({1, 2, 35}));
      auto as = place_all(a, batch_layout(random));
      auto bs = place_all(b, batch_layout(random));
      auto info = unset(count);
      in_memory(placement(),
                [&](auto m) { posv(ctx(), uplo, as.batch(m), bs.batch(m), info.data()); });
      ASSERT_TRUE(same(info.read(), {count, 1, [&](Index i, Index) { return expected[i]; }}));
      const auto l = as.read_all();
      const auto x = bs.read_all();
      check_each(l, [&](Index i) { return same_outside(uplo, l[i], a[i]); });
      check_each(l, [&](Index i) {
        return expected[i] == 0 ? factors(uplo, l[i], a[i].whole(uplo))
                                : testing::AssertionSuccess();
      });
      check_each(x, [&](Index i) {
        return expected[i] == 0 ? solves_definite(a[i].whole(uplo), x[i], b[i]) : same(x[i], b[i]);
      });
    });
  });
}

TEST_P(BatchedSolvers, LogDetSumsEachDiagonalInDouble) {
  typed([&]<typename T>(T) {
    for_each_order({5, 0, 1, 3, 4, 8, 17, 33, 64, 100}, [&](Index n, Index count) {
      const auto l = inputs(count, [&] {
        return Dense<T>(n, n, [&](Index i, Index j) {
          return i == j ? std::pow(10, random.uniform(-10, 30)) : nan<double>;
        });
      });
      auto ls = place_all(l, input_layout(random));
      auto results = place(Dense<double>(count, 1, nan<double>));
      in_memory(placement(),
                [&](auto m) { log_det(ctx(), shared_by(count, ls.inputs(m)), results.data()); });
      const Dense<double> logs(count, n, [&](Index i, Index j) {
        return std::log(double{real_part(member(l, i)(j, j))});
      });
      EXPECT_TRUE(close(results.read(), product(logs, Dense<double>(n, 1, 2))));
    });
  });
}

// The row blocks of one tall matrix are members that interleave, here taken from the last up.
TEST_P(BatchedSolvers, MembersMayInterleaveAndRunBackwards) {
  typed([&]<typename T>(T) {
    for_each_order({3, 20, 33}, [&](Index n, Index count) {
      const auto a = matrices<T>(count, n, n);
      auto tall = place(
          Dense<T>(n * count, n, [&](Index i, Index j) { return a[count - 1 - i / n](i % n, j); }),
          dense);
      auto out = place_all(a, dense);
      auto pivots = unset(n * count);
      auto info = unset(count);
      in_memory(placement(), [&](auto m) {
        const auto blocks = batch(tall.view(m).block(n * (count - 1), 0, n, n), -n, count);
        inverse(ctx(), blocks, out.batch(m), info.data());
        check_inverses(out.read_all(), info.read(), a);
        getrf(ctx(), blocks, pivots.data(), info.data());
        for (Index i = 0; i < count; ++i) {
          copy(ctx(), blocks[i], out.batch(m)[i]);
        }
      });
      check_factors(read_all(out, pivots, info), a);
    });
  });
}

TEST_P(BatchedSolvers, EveryOneOfManyMembersIsInverted) {
  typed([&]<typename T>(T) {
    constexpr Index count = 65537;
    const auto powers = [](int sign) {
      return Dense<T>(
          1, count, [&](Index, Index j) { return std::ldexp(1, sign * static_cast<int>(j % 31)); });
    };
    auto a = place(powers(1), dense);
    auto info = unset(count);
    in_memory(placement(), [&](auto m) {
      const auto members = batch(a.view(m).block(0, 0, 1, 1), 1, count);
      inverse(ctx(), members, members, info.data());
    });
    EXPECT_TRUE(same(a.read(), powers(-1)));
    EXPECT_TRUE(same(info.read(), {count, 1}));
  });
}

// On the host, members of over 8 MiB go one by one through the routines for single matrices.
TEST(BatchedSolversOnHost, LargeMembers) {
  constexpr Index n = 1030;
  const Placement placement = has_real_gpu() ? Placement::offloaded : Placement::cpu;
  Context& ctx = context(placement);
  Random random(1);
  const Members<double> a{Dense<double>(n, n), random.matrix<double>(n, n)};
  const Members<double> b(2, random.matrix<double>(n, 1));
  Guarded<double> as(ctx, placement, a);
  Guarded<double> inverses(ctx, placement, a);
  Guarded<double> bs(ctx, placement, b);
  std::vector<int> pivots(2 * n);
  std::vector<int> info(4, -7);
  inverse(ctx, as.batch(on_host), inverses.batch(on_host), info.data());
  gesv(ctx, as.batch(on_host), pivots.data(), bs.batch(on_host), info.data() + 2);
  EXPECT_EQ(info, (std::vector{1, 0, 1, 0}));
  EXPECT_TRUE(same(inverses.read(), {n, n, nan<double>}));
  EXPECT_TRUE(inverts(inverses.read_all().back(), a[1]));
  EXPECT_TRUE(same(bs.read(), b[0]));
  EXPECT_TRUE(solves_general(Op::none, a[1], bs.read_all().back(), b[1]));
}

}  // namespace
}  // namespace hyla::test
