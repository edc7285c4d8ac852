#pragma once

#include <cstddef>
#include <functional>

#include "offload/policy/dispatch.hpp"
#include "offload/schedules/whole.hpp"

namespace hyla::offload {

/// Dispatches a routine that needs `bytes` of the GPU at once. `on_gpu` lists all but the commit,
/// and `on_cpu` is both the CPU's way and the way after a failure.
inline void dispatch_whole(Client& client, const calls::Request& request, bool trivial,
                           std::size_t bytes, const std::function<void(WholeSchedule&)>& on_gpu,
                           const std::function<void()>& on_cpu) {
  const auto attempt = [&](Pipeline& pipeline) {
    WholeSchedule whole(pipeline, pipeline.reserve(bytes, bytes));
    on_gpu(whole);
    if (!whole.commit()) {
      on_cpu();
    }
  };
  dispatch(client, request, trivial, attempt, on_cpu);
}

}  // namespace hyla::offload
