// Fails each allocation, copy and launch of each routine in turn, on the simulated device.
#include <gtest/gtest.h>
#include <sys/wait.h>
#include <unistd.h>

#include <cstdio>
#include <cstdlib>

#include "checked_call.hpp"
#include "entries.hpp"
#include "sim/control.hpp"

namespace hyla::test {
namespace {

enum Outcome { survived = 0, wrong = 1, ran_out_of_calls = 2 };

/// A lost GPU stays lost for a process, so each fault gets one of its own.
int outcome_of(const Kind& kind, sim::Call call, long nth, sim::Failure failure) {
  const pid_t child = fork();
  if (child == 0) {
    bridge::client().offload = Offload::always;
    sim::fail(call, nth, failure);
    const Index size = is_complex(kind.precision) ? 10 : 20;
    std::string faults = checked_call(kind, nth, size, size);
    const bool fired = sim::fault_fired();
    const bool on_gpu = calls::counts(kind).gpu == 1;
    faults += fired ? checked_call(kind, nth, 2, 2) : on_gpu ? "" : "it did not run on the GPU";
    std::fputs(faults.c_str(), stdout);
    std::fflush(stdout);
    _exit(!faults.empty() ? wrong : fired ? survived : ran_out_of_calls);
  }
  int status = 0;
  waitpid(child, &status, 0);
  return WIFEXITED(status) ? WEXITSTATUS(status) : wrong;
}

/// An iteration makes hundreds of the same steps, so its faults are tried further and further
/// apart.
long next_fault(const Kind& kind, long nth) {
  using enum calls::Routine;
  constexpr calls::EnumSet<calls::Routine> iterations{gesvd, gesdd, gelsd};
  return nth + 1 + (iterations.contains(kind.routine) ? nth / 2 : 0);
}

void fail_each(sim::Call call, sim::Failure failure, Precision precision) {
  setenv("HYLA_OFFLOAD", "always", 1);
  bridge::client().offload = Offload::never;  // but in the children
  for (const Kind& kind : calls::kinds_taken_over) {
    if (kind.precision != precision) {
      continue;
    }
    ASSERT_EQ(checked_call(kind, 0, 2, 2), "");  // binds the name once for all the children
    std::fflush(nullptr);
    long nth = 0;
    int outcome = survived;
    testing::internal::CaptureStderr();
    while (outcome == survived) {
      nth = next_fault(kind, nth);
      outcome = outcome_of(kind, call, nth, failure);
    }
    const std::string warnings = testing::internal::GetCapturedStderr();
    EXPECT_EQ(outcome, ran_out_of_calls) << kind.name() << ", fault " << nth << '\n' << warnings;
    EXPECT_GT(nth, 1) << kind.name();
  }
}

TEST(Faults, Allocations) {
  fail_each(sim::Call::allocation, sim::Failure::once, Precision::fp32);
  fail_each(sim::Call::allocation, sim::Failure::once, Precision::fp64);
  fail_each(sim::Call::allocation, sim::Failure::once, Precision::complex_fp32);
}

TEST(Faults, Copies) {
  fail_each(sim::Call::copy, sim::Failure::once, Precision::fp32);
  fail_each(sim::Call::copy, sim::Failure::lost_later, Precision::fp64);
  fail_each(sim::Call::copy, sim::Failure::lost_later, Precision::complex_fp64);
}

TEST(Faults, Launches) {
  fail_each(sim::Call::launch, sim::Failure::lost_later, Precision::fp32);
  fail_each(sim::Call::launch, sim::Failure::lost, Precision::fp64);
  fail_each(sim::Call::launch, sim::Failure::lost, Precision::complex_fp32);
}

}  // namespace
}  // namespace hyla::test
