// The test that keeps small calls as fast as they are without hyla.
#pragma once

#include <atomic>

namespace hyla::offload {

/// Negative until the first call has been recorded, and for good if calls are logged or forced on
/// to the GPU.
inline std::atomic<double> small_call_limit{-1};

/// Whether a call may go straight to the CPU library, unrecorded, if it does no more work than an
/// m×n×k product. This goes by the process's settings, not by any engine's.
inline bool is_small_call(double m, double n, double k) {
  return m * n * k <= small_call_limit.load(std::memory_order_relaxed);
}

}  // namespace hyla::offload
