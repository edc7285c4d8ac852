// What only the simulated device can show of an emulated product: its CUDA calls, and their faults.
#include "offload/transport/staging_area.hpp"
#include "sim/control.hpp"
#include "support/emulation.hpp"

namespace hyla::test {
namespace {

/// C += A Aᵀ adds 128 to each entry.
class Update {
 public:
  explicit Update(Placement placement)
      : mode(placement),
        placement_(placement),
        a_(mode.ctx, placement, Dense<double>(n, 128, 1)),
        c_(mode.ctx, placement, Dense<double>(n, n, 3)) {}

  void run() {
    in_memory(placement_, [&](auto memory) {
      gemm(mode.ctx, 1, a_.input(memory), transposed(a_.input(memory)), 1, c_.view(memory));
    });
  }

  testing::AssertionResult ran(int times) { return same(c_.read(), {n, n, 3 + 128.0 * times}); }

  const SlowFp64 slow;
  Emulating mode;

 private:
  static constexpr Index n = 9;

  Placement placement_;
  Guarded<double> a_;
  Guarded<double> c_;
};

using EmulatedCalls = EmulationTest;
INSTANTIATE_SETTINGS(EmulatedCalls,
                     (std::vector<Setting>{{Precision::fp64, Placement::device},
                                           {Precision::fp64, Placement::offloaded}}));

TEST_P(EmulatedCalls, SurviveEachFailedAllocationWithBetaAppliedOnce) {
  bool fired = true;
  for (long nth = 1; fired; ++nth) {
    Update update(placement());
    offload::free_staging_memory();  // which earlier tests may have left enough of
    sim::fail(sim::Call::allocation, nth);
    update.run();
    fired = sim::fault_fired();
    sim::heal();
    EXPECT_TRUE(update.ran(1)) << nth;
    if (!fired) {
      EXPECT_GT(nth, 2);
      EXPECT_EQ(update.mode.take_paths(), one_emulated);
    }
  }
}

TEST(EmulatedAsynchrony, AWarmCallNeitherWaitsNorAllocates) {
  SKIP_WITHOUT_EMULATION();
  Update update(Placement::device);
  update.run();
  const sim::Counters before = sim::counters();
  update.run();
  EXPECT_EQ(sim::counters().waits, before.waits);
  EXPECT_EQ(sim::counters().allocations, before.allocations);
  EXPECT_TRUE(update.ran(2));
  EXPECT_EQ(update.mode.take_paths(), (Paths{.emulated = 2}));
}

}  // namespace
}  // namespace hyla::test
