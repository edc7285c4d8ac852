#pragma once

#include <algorithm>
#include <cstddef>
#include <functional>

#include "offload/policy/dispatch.hpp"
#include "offload/schedules/whole.hpp"

namespace hyla::offload {

/// An array as a matrix, which is what a schedule moves.
template <typename T>
Matrix<T> list_of(T* values, Index size) {
  return column_major(values, size, 1, std::max<Index>(size, 1));
}

template <typename T>
Matrix<T> list_of(Vector<T> x) {
  return x.step == 1 ? list_of(x.data, x.size) : as_column(x);
}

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
