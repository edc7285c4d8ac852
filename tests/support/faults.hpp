// For the simulated device alone.
#pragma once

#include <functional>

#include "sim/control.hpp"
#include "support/support.hpp"

namespace hyla::test {

/// Runs `body(nth)` with its nth call of this kind failing, for every `stride`th call that it
/// makes. Returns the number of faults.
inline int with_each_fault(sim::Call call, sim::Failure failure, long stride,
                           const std::function<void(long)>& body) {
  for (int faults = 0; !testing::Test::HasFailure(); ++faults) {
    const long nth = 1 + faults * stride;
    SCOPED_TRACE(describe("kind", static_cast<int>(call), "failure", static_cast<int>(failure),
                          "call", nth));
    sim::fail(call, nth, failure);
    body(nth);
    const bool fired = sim::fault_fired();
    sim::heal();
    if (!fired) {
      return faults;
    }
  }
  return 0;
}

}  // namespace hyla::test
