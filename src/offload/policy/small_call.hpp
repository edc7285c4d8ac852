// The test that keeps small calls as fast as they are without hyla.
#pragma once

#include <atomic>

#include "calls/catalogue.hpp"
#include "core/matrix.hpp"

namespace hyla::offload {

/// Negative until the first call has been recorded, and for good if calls are logged or forced on
/// to the GPU.
inline std::atomic<double> small_call_limit{-1};

/// Whether a call with the dimensions of a calls::Request may go straight to the CPU library,
/// unrecorded. This goes by the process's settings, not by any client's.
template <calls::Routine R, typename T>
bool is_small_call(Index m, Index n, Index k) {
  constexpr auto volume = entry(R).volume;
  return real_products(precision_of<T>) *
             volume(static_cast<double>(m), static_cast<double>(n), static_cast<double>(k)) <=
         small_call_limit.load(std::memory_order_relaxed);
}

}  // namespace hyla::offload
