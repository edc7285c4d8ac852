#include "offload/transfer.hpp"

#include "offload/pipeline.hpp"
#include "runtime/error.hpp"

namespace hyla::offload {
namespace {

/// Makes one matrix of each batch if the members of both are spaced to allow it, since a chunk
/// holds part of only one matrix.
template <typename From, typename To>
void merge_members(Matrix<From>& from, Matrix<To>& to) {
  if (from.row_step != 1 || to.row_step != 1) {
    from = from.t();
    to = to.t();
  }
  const auto side_by_side = [](const auto& a) { return a.stride == a.cols * a.col_step; };
  const auto gapless = [](const auto& a) {
    return (a.cols == 1 || a.col_step == a.rows) && a.stride >= a.rows * a.cols;
  };
  if (side_by_side(from) && side_by_side(to)) {
    from = column_major(from.data, from.rows, from.cols * from.count, from.col_step);
    to = column_major(to.data, from.rows, from.cols, to.col_step);
  } else if (gapless(from) && gapless(to)) {
    from = column_major(from.data, from.rows * from.cols, from.count, from.stride);
    to = column_major(to.data, from.rows, from.cols, to.stride);
  }
}

template <typename T, typename List>
void transfer(Engine& engine, In<T> from, Matrix<T> to, List list) {
  if (to.empty()) {
    return;
  }
  {
    const runtime::DeviceScope scope(runtime::device());
    engine.gpu().queue.stream().synchronize();
  }
  from.count = to.count;
  merge_members(from, to);
  Pipeline pipeline(engine);
  for (Index index = 0; index < to.count; ++index) {
    list(pipeline, from.member(index), to.member(index));
  }
  pipeline.drain();
  if (const auto& failure = pipeline.failure()) {
    throw runtime::GpuError(*failure);
  }
}

}  // namespace

template <typename T>
void upload(Engine& engine, In<T> host, Matrix<T> device) {
  transfer(engine, host, device, [](Pipeline& pipeline, In<T> from, Matrix<T> to) {
    pipeline.upload(from, all_of(from), to);
  });
}

template <typename T>
void download(Engine& engine, In<T> device, Matrix<T> host) {
  transfer(engine, device, host, [](Pipeline& pipeline, In<T> from, Matrix<T> to) {
    pipeline.download(from, to, all_of(to), {.overwrites = true});
  });
}

template void upload(Engine&, In<int>, Matrix<int>);
template void upload(Engine&, In<float>, Matrix<float>);
template void upload(Engine&, In<double>, Matrix<double>);
template void download(Engine&, In<int>, Matrix<int>);
template void download(Engine&, In<float>, Matrix<float>);
template void download(Engine&, In<double>, Matrix<double>);

}  // namespace hyla::offload
