#include "offload/schedules/groups.hpp"

#include <algorithm>
#include <memory>
#include <span>

#include "offload/schedules/whole.hpp"

namespace hyla::offload::batched {
namespace {

constexpr Index group_bytes = 32 << 20;

/// A batch shaped and oriented like `like`, without gaps.
template <typename T>
Matrix<T> packed(T* data, In<T> like) {
  Matrix<T> a = by_columns(like) || like.cols == 1
                    ? column_major(data, like.rows, like.cols, like.rows)
                    : column_major(data, like.cols, like.rows, like.cols).t();
  a.stride = like.stride == 0 ? 0 : like.rows * like.cols;
  a.count = like.count;
  return a;
}

/// The entries of a packed batch, as one column.
template <typename T>
Matrix<T> flat(Matrix<T> a) {
  const Index size = a.rows * a.cols + a.stride * (a.count - 1);
  return column_major(a.data, size, 1, size);
}

template <typename T>
void copy_members(In<T> from, Matrix<T> to, Fill fill) {
  if (to.row_step != 1) {
    from = from.t();
    to = to.t();
    fill = flip(fill);
  }
  for (Index index = 0; index < (to.stride == 0 ? 1 : to.count); ++index) {
    for (Index col = 0; col < to.cols; ++col) {
      const Vector<const T> source = from.member(index).column(col);
      const Vector<T> target = to.member(index).column(col);
      const Index end = fill == Fill::upper ? col + 1 : to.rows;
      for (Index row = fill == Fill::lower ? col : 0; row < end; ++row) {
        target[row] = source[row];
      }
    }
  }
}

/// One operand's room on the GPU, and as much on the host for packing and unpacking it.
template <typename T>
class GroupBuffer {
 public:
  static constexpr Index alignment = 256;

  GroupBuffer(std::span<char>& memory, In<T> batch, Index group)
      : device_(reinterpret_cast<T*>(memory.data())),
        host_(new T[batch.rows * batch.cols * group]) {
    memory = memory.subspan(round_up(batch.rows * batch.cols * group * sizeof(T), alignment));
  }

  [[nodiscard]] Matrix<T> on_device(In<T> like) const { return packed(device_, like); }

  Matrix<T> upload(Pipeline& pipeline, In<T> from) {
    const Matrix<T> staged = packed(host_.get(), from);
    const bool gapless = from.stride == staged.stride &&
                         (from.rows == 1 || from.row_step == staged.row_step) &&
                         (from.cols == 1 || from.col_step == staged.col_step);
    if (!gapless) {
      copy_members(from, staged, Fill::full);
    }
    if (!from.empty()) {
      const Matrix<const T> source = gapless ? flat(from) : flat<const T>(staged);
      pipeline.upload(source, all_of(source), flat(on_device(from)));
    }
    return on_device(from);
  }

  void land(WholeSchedule& whole, Matrix<T> to, Fill fill = Fill::full) {
    if (!to.empty()) {
      const Matrix<T> staged = packed(host_.get(), to);
      whole.land_in<T>(flat(on_device(to)), flat(staged), Fill::full,
                       [=] { copy_members(staged, to, fill); });
    }
  }

 private:
  T* device_;
  std::unique_ptr<T[]> host_;
};

}  // namespace

template <typename T>
Index run_groups(Pipeline& pipeline, const Operands<T>& all, Fill fill, bool reads_output,
                 const GroupWork<T>& on_gpu) {
  const Index count = all.out.count;
  const Index bytes = all.member_bytes();
  constexpr Index buffers = 8;
  constexpr Index slack = buffers * GroupBuffer<T>::alignment;
  std::span<char> memory =
      pipeline.reserve(std::min(count * bytes, group_bytes) + slack, bytes + slack);
  const Index group = std::min(count, (std::min(std::ssize(memory) - slack, group_bytes)) / bytes);
  GroupBuffer<T> a(memory, all.a, group);
  GroupBuffer<T> b(memory, all.b, group);
  GroupBuffer<int> given_pivots(memory, all.given_pivots, group);
  GroupBuffer<T> out(memory, all.out, group);
  GroupBuffer<T> sides(memory, all.sides, group);
  GroupBuffer<int> pivots(memory, all.pivots, group);
  GroupBuffer<int> info(memory, all.info, group);
  GroupBuffer<Real<T>> eigenvalues(memory, all.eigenvalues, group);

  for (Index first = 0; first < count; first += group) {
    const Operands<T> part = all.part(first, std::min(group, count - first));
    WholeSchedule whole(pipeline);
    const Operands<T> on_device{
        a.upload(pipeline, part.a).conj_if(all.a.conjugated),
        b.upload(pipeline, part.b).conj_if(all.b.conjugated),
        given_pivots.upload(pipeline, part.given_pivots),
        reads_output ? out.upload(pipeline, part.out) : out.on_device(part.out),
        sides.upload(pipeline, part.sides),
        pivots.on_device(part.pivots),
        info.on_device(part.info),
        eigenvalues.on_device(part.eigenvalues)};
    whole.compute([&on_gpu, on_device](runtime::Gpu& gpu) { on_gpu(gpu, on_device); });
    out.land(whole, part.out, fill);
    sides.land(whole, part.sides);
    pivots.land(whole, part.pivots);
    info.land(whole, part.info);
    eigenvalues.land(whole, part.eigenvalues);
    if (!whole.commit()) {
      return first;
    }
  }
  return count;
}

#define HYLA_INSTANTIATE(T) \
  template Index run_groups(Pipeline&, const Operands<T>&, Fill, bool, const GroupWork<T>&);
HYLA_FOR_EACH_PRECISION(HYLA_INSTANTIATE)

}  // namespace hyla::offload::batched
