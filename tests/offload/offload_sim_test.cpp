// What only the simulated device can show of offloading: failures, and what crosses the bus.

#include <algorithm>

#include "offload/schedules/whole.hpp"
#include "offload_exercise.hpp"
#include "sim/control.hpp"
#include "support/faults.hpp"

namespace hyla::test {
namespace {

using calls::Place;

class Faults : public Offloading, public testing::WithParamInterface<Kind> {};
INSTANTIATE_TEST_SUITE_P(, Faults, testing::ValuesIn(kinds_taken_over),
                         [](const auto& row) { return row.param.name(); });

// Several tiles, and several chunks to a tile, so that faults fall inside and between both. Seeds
// vary layouts and options from fault to fault.
TEST_P(Faults, TheCpuFinishesWhatIsLeft) {
  const std::size_t entry_bytes = scalar_bytes(GetParam().precision);
  const MemoryCap cap =
      room_for(needs_room(GetParam()) ? 1 << 20 : 512 * std::max(entry_bytes, sizeof(double)));
  client.chunk_bytes = 16 * entry_bytes;
  const bool lengthy = iterates(GetParam());
  int rescues = 0;
  const auto body = [&](long nth) {
    const Place place = lengthy ? exercise(client, GetParam(), nth, 7, 3, 2)
                                : exercise(client, GetParam(), nth, 15, 9, 9);
    EXPECT_EQ(place == Place::gpu, !sim::fault_fired());
    rescues += place == Place::rescued ? 1 : 0;
  };
  EXPECT_GT(with_each_fault(sim::Call::copy, sim::Failure::once, 1, body), 3);
  EXPECT_GT(with_each_fault(sim::Call::copy, sim::Failure::lost_later, 3, body), 1);
  EXPECT_GT(with_each_fault(sim::Call::launch, sim::Failure::lost, lengthy ? 7 : 1, body), 0);
  EXPECT_GT(rescues, 5);
}

TEST_P(Faults, AnyAllocationMayFail) {
  const auto body = [](long /*nth*/) {
    offload::Client fresh = forced_client();
    // A call from within another has a staging area of its own, which has allocated nothing yet.
    exercise(fresh, GetParam(), 0, 9, iterates(GetParam()) ? 2 : 5, 7);
  };
  const offload::Lease outer(client);
  EXPECT_GT(with_each_fault(sim::Call::allocation, sim::Failure::once, 1, body), 3);
}

TEST_F(Offloading, AnEigenproblemSurvivesAFaultInAnyStage) {
  constexpr std::uint64_t seed = 1;
  const Dense<double> a = Random(seed).matrix<double>(34, 34).whole(Uplo::lower);
  const auto body = [&](long /*nth*/) {
    Eigensystem<double> found{{a.rows(), 1}, a};
    const Matrix<double> z = found.z.matrix();
    found.info =
        offload::heev(client, Routine::heevd, Uplo::lower, z, found.w.matrix().column(0), z);
    EXPECT_TRUE(diagonalises(found, a));
  };
  EXPECT_GT(with_each_fault(sim::Call::launch, sim::Failure::lost, 4, body), 4);
}

TEST_F(Offloading, AFailureOfTheGpuDoesNotHideABadPivot) {
  const MemoryCap cap = room_for(4 << 10);
  client.chunk_bytes = 128;
  const auto body = [&](long nth) {
    Dense<double> a = Dense<double>::identity(20, 4);
    a(9, 9) = a(14, 14) = -1;
    const Matrix<double> matrix = a.matrix();
    EXPECT_EQ(offload::potrf(client, nth % 2 == 0 ? matrix : matrix.t()), 10);
    EXPECT_EQ(a(7, 7), 2);
  };
  EXPECT_GT(with_each_fault(sim::Call::copy, sim::Failure::lost, 1, body), 10);
}

// A matrix and a vector of integers, like a factor and its pivots.
TEST_F(Offloading, AWholeScheduleWritesEveryOutputOrNone) {
  client.chunk_bytes = 128;
  const auto body = [&](long nth) {
    Dense<double> from(9, 7, 5);
    Dense<double> to(9, 7, -1);
    Dense<int> numbers_from(9, 1, 3);
    Dense<int> numbers_to(9, 1, -1);
    const auto oriented = [&](Dense<double>& a) {
      return nth % 2 == 0 ? a.matrix() : a.matrix().t();
    };
    const auto column = [](Dense<int>& a) { return column_major(a.data(), 9, 1, 9); };

    offload::Pipeline pipeline(client);
    const std::size_t bytes =
        offload::WholeSchedule::bytes_for(from.matrix(), column(numbers_from));
    offload::WholeSchedule whole(pipeline, pipeline.reserve(bytes, bytes));
    whole.land<double>(whole.upload(oriented(from)), oriented(to));
    whole.land<int>(whole.upload(column(numbers_from)), column(numbers_to));
    const bool committed = whole.commit();

    EXPECT_EQ(committed, !sim::fault_fired());
    EXPECT_TRUE(same(to, Dense<double>(9, 7, committed ? 5 : -1)));
    EXPECT_EQ(std::count(numbers_to.data(), numbers_to.data() + 9, committed ? 3 : -1), 9);
  };
  EXPECT_GT(with_each_fault(sim::Call::copy, sim::Failure::once, 1, body), 6);
}

TEST_F(Offloading, AMixedSolveThatFallsBackToDoubleSurvivesAnyFault) {
  const auto body = [&](long /*nth*/) {
    Dense<double> a = Dense<double>::of({{0x1p200, 0}, {0, 4}});
    Dense<double> b = Dense<double>::of({{0x1p200}, {8}});
    Dense<double> x(2, 1);
    const MixedResult result =
        offload::posv_mixed(client, Uplo::lower, a.matrix(), b.matrix(), x.matrix());
    EXPECT_EQ(result.info, 0);
    EXPECT_LT(result.iterations, 0);
    EXPECT_TRUE(same(a, Dense<double>::of({{0x1p100, 0}, {0, 2}})));
    EXPECT_TRUE(same(x, Dense<double>::of({{1}, {2}})));
  };
  EXPECT_GT(with_each_fault(sim::Call::copy, sim::Failure::once, 1, body), 3);
}

TEST_F(Offloading, AFailureOfTheGpuDoesNotHideASingularMatrix) {
  const auto body = [&](long /*nth*/) {
    Dense<double> a = Dense<double>::of({{1, 2}, {2, 4}});
    Dense<double> b(2, 1, 7);
    Dense<int> pivots(2, 1);
    EXPECT_EQ(offload::gesv(client, a.matrix(), pivots.data(), b.matrix()), 2);
    EXPECT_TRUE(same(a, Dense<double>::of({{2, 4}, {0.5, 0}})));
    EXPECT_TRUE(same(pivots, {2, 1, 2}));
    EXPECT_TRUE(same(b, {2, 1, 7}));
  };
  EXPECT_GT(with_each_fault(sim::Call::copy, sim::Failure::once, 1, body), 3);
}

TEST_F(Offloading, OperandsThatFitCrossTheBusOnce) {
  const auto crossing = [](const std::function<void()>& call) {
    const sim::Counters before = sim::counters();
    call();
    const sim::Counters after = sim::counters();
    return std::pair(after.bytes_uploaded - before.bytes_uploaded,
                     after.bytes_downloaded - before.bytes_downloaded);
  };
  constexpr Index n = 1100;
  Dense<float> a(n, 2, 1);
  Dense<float> c(n, n);
  const Matrix<float> tall = a.matrix();
  const auto [up, down] =
      crossing([&] { offload::gemm(client, 1.F, tall, tall.t(), 0.F, c.matrix()); });
  EXPECT_EQ(up, n * 2 * sizeof(float));
  EXPECT_EQ(down, n * n * sizeof(float));
  EXPECT_EQ(c(n - 1, 0), 2);

  client.chunk_bytes = 2048;
  const auto [factor_up, factor_down] = crossing([&] {
    exercise(client, {Routine::posv, Precision::fp64}, 0, 64, 1, 1);
  });
  EXPECT_LT(std::max(factor_up, factor_down), 0.6 * 64 * 64 * sizeof(double));
}

TEST_F(Offloading, CallsThatAreNotWorthItDoNotTouchCuda) {
  client.offload = Offload::automatic;
  const long before = sim::counters().calls;
  for (const Kind kind : kinds_taken_over) {
    EXPECT_EQ(exercise(client, kind, 0, 12, 12, 12), Place::cpu);
  }
  EXPECT_EQ(sim::counters().calls, before);
}

TEST_F(Offloading, MemoryLevelsOff) {
  const auto held_after_calls = [] {
    for (std::uint64_t seed = 0; seed < 12; ++seed) {
      offload::Client passing = forced_client();
      passing.chunk_bytes = 256;
      exercise(passing, {Routine::gemm, every_precision.at(seed % 4)}, seed, 24, 24, 24);
    }
    const sim::Counters now = sim::counters();
    return std::tuple(now.device_bytes, now.pinned_bytes, now.streams, now.events);
  };
  const auto first = held_after_calls();
  EXPECT_EQ(held_after_calls(), first);
}

}  // namespace
}  // namespace hyla::test
