// What the decompositions that iterate have in common.
#pragma once

#include "host/library.hpp"
#include "lapack/eigen/heev.hpp"
#include "offload/routines/whole_call.hpp"
#include "runtime/error.hpp"

namespace hyla::offload {

/// For use inside a computation, where an iteration that has failed counts as a failure of the GPU.
inline Index info_if_converged(lapack::Outcome outcome) {
  if (outcome == lapack::Outcome::no_convergence) {
    throw runtime::GpuError("an iteration did not converge on the GPU");
  }
  return outcome == lapack::Outcome::done ? 0 : 1;
}

/// As dispatch_whole, but after a failure the CPU makes the program's own call, where there is one;
/// the Result is then all zeros. `on_gpu(whole, result)` has until the commit to fill `result` in.
template <typename Result, typename OnGpu, typename OnCpu>
Result dispatch_iterative(Client& client, const calls::Request& request, bool trivial,
                          std::size_t bytes, OnGpu on_gpu, OnCpu on_cpu) {
  Result result{};
  Result tentative{};
  const std::function<void()> own_way = [&] { result = on_cpu(); };
  const auto attempt = [&](Pipeline& pipeline) {
    WholeSchedule whole(pipeline, pipeline.reserve(bytes, bytes));
    on_gpu(whole, tentative);
    if (whole.commit()) {
      result = tentative;
    } else {
      host::Using::do_whole_call(own_way);
    }
  };
  dispatch(client, request, trivial, attempt, own_way);
  return result;
}

}  // namespace hyla::offload
