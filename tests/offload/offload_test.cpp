// Host memory through the GPU: tiling, the cap, threads and the CPU fallback.

#include <sys/wait.h>
#include <unistd.h>

#include <algorithm>
#include <cstdlib>
#include <limits>
#include <stdexcept>
#include <thread>

#include "offload/routines/iterative_call.hpp"
#include "offload/transport/transfer.hpp"
#include "offload_exercise.hpp"
#include "support/scoped_variable.hpp"

namespace hyla::test {
namespace {

using calls::Place;

TEST_F(Offloading, EveryRoutineRunsWithinAnyCap) {
  std::uint64_t seed = 0;
  for (const Kind kind : kinds_taken_over) {
    for (const std::size_t entries : {1536, 5 << 10, 1 << 20}) {
      Random random(++seed);
      const std::size_t bytes = entries * std::max(scalar_bytes(kind.precision), sizeof(double));
      const MemoryCap cap = room_for(bytes);
      const Index m = iterates(kind) && !has_real_gpu() ? 9 : random.between(40, 70);
      const Place place =
          exercise(client, kind, seed, m, random.between(1, 60), random.between(1, 60));
      EXPECT_TRUE(place == Place::gpu || (needs_room(kind) && bytes < 1 << 20))
          << kind.name() << ", seed " << seed;
      EXPECT_LE(runtime::take_memory_peak(), runtime::memory_cap());
    }
  }
}

TEST_F(Offloading, ThinShapesAndShortChunks) {
  constexpr std::array<std::array<Index, 3>, 5> shapes{
      {{1, 1, 1}, {2, 700, 3}, {3, 2, 900}, {1, 40, 1}, {37, 1, 1}}};
  const MemoryCap cap = room_for(24 << 10);
  client.chunk_bytes = 192;
  std::uint64_t seed = 100;
  for (const Kind kind : kinds_taken_over) {
    for (const auto [m, n, k] : shapes) {
      // A full SVD's vectors would make a thin shape large.
      exercise(client, kind, ++seed, m, iterates(kind) ? std::min<Index>(n, 40) : n, k);
    }
  }
}

TEST_F(Offloading, LargeProblemsInAndOutOfCore) {
  SKIP_WITHOUT_REAL_GPU();
  std::uint64_t seed = 200;
  for (const Precision precision : every_precision) {
    const auto runs_on_gpu = [&](Routine routine, Index m, Index n, Index k) {
      return exercise(client, {routine, precision}, seed++, m, n, k) == Place::gpu;
    };
    EXPECT_TRUE(runs_on_gpu(Routine::gemm, 1283, 1100, 201));
    EXPECT_TRUE(runs_on_gpu(Routine::posv, 1100, 30, 1));
    const MemoryCap cap = room_for(4 << 20);
    EXPECT_TRUE(runs_on_gpu(is_complex(precision) ? Routine::herk : Routine::syrk, 900, 1, 700));
    EXPECT_TRUE(runs_on_gpu(Routine::trsm, 700, 500, 1));
    EXPECT_TRUE(runs_on_gpu(Routine::posv, 900, 30, 1));
    EXPECT_LE(runtime::take_memory_peak(), runtime::memory_cap());
  }
}

TEST_F(Offloading, WithNoRoomAtAllTheCpuDoesTheWork) {
  const MemoryCap cap = room_for(0);
  for (const Kind kind : kinds_taken_over) {
    EXPECT_EQ(exercise(client, kind, 2, 9, 5, 7), Place::cpu);
  }
}

using OffloadingDeathTest = Offloading;

// Settings are read once, so a fresh copy of this program makes the calls, with HYLA_LOG set.
TEST_F(OffloadingDeathTest, TheLogSaysThatAMatrixDoesNotFit) {
  GTEST_FLAG_SET(death_test_style, "threadsafe");
  std::vector<Kind> kinds;
  std::string pattern;
  for (const Kind kind : kinds_taken_over) {
    if (needs_room(kind) && kind.routine != Routine::posv_mixed) {  // which streams in double
      kinds.push_back(kind);
      pattern += "hyla: " + kind.name() + " m=60 [^\n]* on cpu: [^\n]*needs [0-9]+ bytes[^\n]*\n";
    }
  }
  const auto make_calls = [&] {
    const MemoryCap cap = room_for(8 << 10);
    for (const Kind kind : kinds) {
      exercise(client, kind, 1, 60, 60, 60);
    }
    std::_Exit(HasFailure() ? 1 : 0);
  };
  const ScopedVariable log("HYLA_LOG", "calls");
  EXPECT_EXIT(make_calls(), testing::ExitedWithCode(0), pattern);
}

TEST_F(Offloading, ABadPivotIsFoundInAnySlab) {
  const MemoryCap cap = room_for(24 << 10);
  for (const Index bad : {1, 4, 5, 33, 70}) {
    for (const double pivot : {-1.0, nan<double>}) {
      Dense<double> a = Dense<double>::identity(70, 4);
      a(69, 69) = -1;
      a(bad - 1, bad - 1) = pivot;
      EXPECT_EQ(offload::potrf(client, a.matrix()), bad);
      EXPECT_TRUE(bad < 33 || a(20, 20) == 2);
    }
  }
}

TEST_F(Offloading, ProgressMayCallBackInAndMayThrow) {
  const MemoryCap cap = room_for(48 << 10);
  Dense<double> a = Dense<double>::identity(90, 4);
  std::vector<Index> reports;
  const auto note = [&](Index done, Index n) {
    EXPECT_EQ(n, 90);
    EXPECT_EQ(a(done - 1, done - 1), 2);
    reports.push_back(done);
    exercise(client, dgemm, 0, 3, 3, 3);
  };
  EXPECT_EQ(offload::potrf(client, a.matrix(), {.progress = note}), 0);
  ASSERT_GT(reports.size(), 2);
  EXPECT_TRUE(std::is_sorted(reports.begin(), reports.end()) && reports.back() == 90);

  const auto give_up = [](Index /*done*/, Index /*n*/) { throw std::logic_error("enough"); };
  EXPECT_THROW(offload::potrf(client, a.matrix(), {.progress = give_up}), std::logic_error);
  EXPECT_EQ(exercise(client, {Routine::potrf, Precision::fp64}, 0, 50, 1, 1), Place::gpu);
}

TEST_F(Offloading, TransfersRoundTripFromPageableAndPinnedMemory) {
  constexpr Index rows = 1001;
  constexpr Index cols = 1300;
  constexpr Index entries = rows * cols;
  const runtime::DeviceScope scope(runtime::device());
  const runtime::Allocation on_gpu = runtime::allocate_device(entries * sizeof(int));
  const runtime::Allocation pinned = runtime::allocate_pinned(entries * sizeof(int));
  Dense<int> sent(rows, cols, [](Index i, Index j) { return static_cast<double>(i + j * rows); });
  Dense<int> received(rows, cols, -1);
  const auto whole = [](void* data) {
    return column_major(static_cast<int*>(data), rows, cols, rows);
  };
  const auto inner = [&](void* data) { return whole(data).from(3, 0).t(); };

  offload::upload(client, whole(sent.data()), whole(on_gpu.get()));
  offload::download(client, inner(on_gpu.get()), inner(pinned.get()));
  runtime::zero(client.gpu().queue.stream(), on_gpu.get(), entries * sizeof(int));
  offload::upload(client, inner(pinned.get()), inner(on_gpu.get()));
  offload::download(client, inner(on_gpu.get()), inner(received.data()));

  for (Index col = 0; col < cols; ++col) {
    std::fill_n(&sent(0, col), 3, -1);
  }
  EXPECT_TRUE(std::equal(sent.data(), sent.data() + entries, received.data()));
}

TEST_F(Offloading, ManyThreadsShareOneCap) {
  const MemoryCap cap = room_for(64 << 10);
  static constexpr Kind dtrsm{Routine::trsm, Precision::fp64};
  const calls::Counts before = calls::counts(dtrsm);
  std::vector<std::jthread> threads;
  threads.reserve(16);
  for (std::uint64_t t = 0; t < 16; ++t) {
    threads.emplace_back([this, t] {
      offload::Client own = forced_client();
      exercise(t % 2 == 0 ? client : own, dtrsm, t, 40, 30, 1);
    });
  }
  threads.clear();
  EXPECT_EQ(calls::counts(dtrsm).gpu, before.gpu + 16);
  EXPECT_LE(runtime::take_memory_peak(), runtime::memory_cap());
}

TEST_F(Offloading, AForkedChildUsesTheCpu) {
  EXPECT_EQ(exercise(client, dgemm, 0, 20, 20, 20), Place::gpu);
  const pid_t child = fork();
  if (child == 0) {
    const Place place = exercise(client, dgemm, 0, 20, 20, 20);
    client = {};
    std::_Exit(place == Place::cpu && !HasFailure() ? 0 : 1);
  }
  int status = -1;
  waitpid(child, &status, 0);
  EXPECT_EQ(status, 0);
  EXPECT_EQ(exercise(client, dgemm, 0, 20, 20, 20), Place::gpu);
}

TEST(OnTheCpu, EveryRoutineInEveryLayout) {
  offload::Client client;
  client.offload = Offload::never;
  for (const Kind kind : kinds_taken_over) {
    for (std::uint64_t seed = 0; seed < 24; ++seed) {
      Random random(seed);
      const auto size = [&] { return random.pick<Index>({1, 2, 9}); };
      EXPECT_EQ(exercise(client, kind, seed, size(), size(), size()), Place::cpu);
    }
  }
}

TEST_F(Offloading, AMixedSolveThatOverflowsInFloatIsDoneInDouble) {
  for (const Offload where : {Offload::never, Offload::always}) {
    client.offload = where;
    for (const Index n : {1, 2}) {
      Dense<double> a = Dense<double>::of({{1e-30, 0}, {0, 1}});
      Dense<double> b = Dense<double>::of({{1e-30, 1e30}, {1, 1}});
      Dense<double> x(2, 2);
      const MixedResult result =
          offload::posv_mixed(client, Uplo::lower, column_major(a.data(), n, n, 2),
                              column_major(b.data(), n, 2, 2), column_major(x.data(), n, 2, 2));
      EXPECT_EQ(result.info, 0);
      EXPECT_LT(result.iterations, 0);
      EXPECT_DOUBLE_EQ(x(0, 0), 1);
      EXPECT_DOUBLE_EQ(x(0, 1), 1e60);
    }
  }
}

TEST_F(Offloading, AnIterationThatFailsLeavesItsInputToTheCpu) {
  constexpr Kind dsyevd{Routine::heevd, Precision::fp64};
  Dense<double> a(3, 3, 5);
  const auto on_gpu = [&](offload::WholeSchedule& whole, Index& info) {
    whole.replace<double>(whole.room_for(a.matrix()), a.matrix());
    info = 1;
    whole.compute(
        [](runtime::Gpu&) { offload::info_if_converged(lapack::Outcome::no_convergence); });
  };
  const auto dispatched = [&] {
    return offload::dispatch_iterative<Index>(client, {dsyevd, 3, 3, 3}, false,
                                              offload::WholeSchedule::bytes_for(a.matrix()), on_gpu,
                                              [] { return 42; });
  };
  const calls::Counts before = counts(dsyevd);
  EXPECT_EQ(dispatched(), 42);

  int made = 0;
  const host::Using::Work as_called = [&] { ++made; };
  const host::Using program(host::library(), &as_called);
  EXPECT_EQ(dispatched(), 0);
  EXPECT_EQ(made, 1);
  EXPECT_EQ(counts(dsyevd).rescued, before.rescued + 2);
  EXPECT_TRUE(same(a, {3, 3, 5}));
}

TEST_F(Offloading, PosvLeavesBAloneAfterANanPivot) {
  for (const Offload where : {Offload::never, Offload::always, Offload::automatic}) {
    client.offload = where;
    Dense<double> a = Dense<double>::identity(2, 4);
    a(1, 1) = std::numeric_limits<double>::quiet_NaN();
    Dense<double> b(2, 1, 8);
    b(1, 0) = 3;
    EXPECT_EQ(offload::posv(client, Uplo::lower, a.matrix(), b.matrix()), 2);
    EXPECT_EQ((std::array{b(0, 0), b(1, 0)}), (std::array{8.0, 3.0}));
  }
}

}  // namespace
}  // namespace hyla::test
