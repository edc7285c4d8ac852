#include <hyla/memory.hpp>

#include <algorithm>

#include "api/call.hpp"
#include "host/copy.hpp"
#include "kernels/elementwise/elementwise.hpp"
#include "offload/transport/transfer.hpp"
#include "runtime/memory.hpp"

namespace hyla {
namespace {

using api::Client;
using api::Gpu;
using runtime::Scratch;

/// Whether a copy only moves lines of bytes.
template <typename T>
bool same_layout(Matrix<const T> from, Matrix<T> to) {
  return !from.conjugated &&
         ((from.row_step == 1 && to.row_step == 1) || (from.col_step == 1 && to.col_step == 1));
}

/// Calls `visit` with the matching blocks of two matrices of one shape.
template <typename T, typename Visit>
void for_each_block(Matrix<const T> from, Matrix<T> to, Index height, Index width, Visit visit) {
  for (Index col = 0; col < to.cols; col += width) {
    for (Index row = 0; row < to.rows; row += height) {
      const Index rows = std::min(height, to.rows - row);
      const Index cols = std::min(width, to.cols - col);
      visit(from.block(row, col, rows, cols), to.block(row, col, rows, cols));
    }
  }
}

template <typename T>
void copy_on_device(runtime::Queue& queue, Matrix<const T> from, Matrix<T> to) {
  if (same_layout(from, to)) {
    runtime::copy(queue.stream(), from, to);
  } else {
    kernels::copy(queue, from, to);
  }
}

/// Copies between a column-major host matrix and a device matrix. The bus moves whole lines, so a
/// change of layout is made on the GPU, a block at a time, in whatever workspace can be had.
template <typename T, Memory From>
void copy_across(Client& client, runtime::Queue& queue, Matrix<const T> from, Matrix<T> to) {
  const auto cross = From == Memory::host ? offload::upload<T> : offload::download<T>;
  // A few numbers arrive in less time than staging takes to start.
  constexpr std::size_t few_bytes = 64 << 10;
  if (same_layout(from, to) && to.cols == 1 && to.rows * sizeof(T) <= few_bytes &&
      from.row_step == to.row_step) {
    runtime::copy_bytes(queue.stream(), from.data, to.data, to.rows * sizeof(T));
    queue.stream().synchronize();
    return;
  }
  if (same_layout(from, to)) {
    cross(client, from, to);
    return;
  }
  constexpr Index most_staged = Index{8} << 20;
  Index staged = std::min(to.rows * to.cols, most_staged);
  while (staged > 1 && !Scratch(queue, staged * sizeof(T), Scratch::IfAvailable{})) {
    staged /= 2;
  }
  const Scratch scratch(queue, staged * sizeof(T));
  const Index height = std::min(to.rows, staged);
  for_each_block(from, to, height, staged / height, [&](Matrix<const T> source, Matrix<T> target) {
    const Matrix<T> stage = column_major(scratch.as<T>(), target.rows, target.cols, target.rows);
    if constexpr (From == Memory::host) {
      cross(client, source, stage);
      kernels::copy<T, T>(queue, stage.conj_if(source.conjugated), target);
    } else {
      kernels::copy<T, T>(queue, source, stage);
      cross(client, stage, target);
    }
  });
}

}  // namespace

template <typename T, Memory From, Memory To>
void detail::copy(Context& ctx, MatrixView<const T, From> from, MatrixView<T, To> to) {
  api::Call call(ctx, "copy");
  auto source = call.matrix("the source", from);
  auto target = call.matrix("the destination", to);
  call.fit(source.rows == target.rows && source.cols == target.cols, "the shapes must match");
  call.not_in_place();
  // The side that sets the order of the work, the host's if there is one, is made column-major.
  if (To == Memory::host ? target.row_step != 1 : source.row_step != 1) {
    source = source.t();
    target = target.t();
  }
  const auto on_gpu = [&](Gpu& gpu) {
    if (target.empty()) {
      return;
    }
    if constexpr (From == To) {
      copy_on_device(gpu.queue, source, target);
    } else {
      copy_across<api::Native<T>, From>(call.client(), gpu.queue, source, target);
    }
  };
  if constexpr (From == To) {
    call.run<To>(on_gpu, [&](Client&) { host::copy(source, target); });
  } else {
    call.on_device(on_gpu, api::Waits::yes);
  }
}

#define HYLA_INSTANTIATE(T)                                               \
  template void detail::copy(Context&, HostView<const T>, HostView<T>);   \
  template void detail::copy(Context&, HostView<const T>, DeviceView<T>); \
  template void detail::copy(Context&, DeviceView<const T>, HostView<T>); \
  template void detail::copy(Context&, DeviceView<const T>, DeviceView<T>);
HYLA_INSTANTIATE(int)
HYLA_FOR_EACH_PUBLIC_TYPE(HYLA_INSTANTIATE)

}  // namespace hyla
