// Operands with guard values round them.
#pragma once

#include <hyla/memory.hpp>

#include <optional>
#include <vector>

#include "support/dense.hpp"
#include "support/placement.hpp"

namespace hyla::test {

/// A matrix, vector or batch in a placement's memory. Every element before, between and after its
/// entries is a guard: a NaN, which spoils a result that reads it, with a payload that shows when
/// it is overwritten.
template <typename T>
class Guarded {
 public:
  Guarded(Context& ctx, Placement placement, const Dense<T>& values, Layout layout = {});
  /// A batch of one or more members of the same shape.
  Guarded(Context& ctx, Placement placement, const std::vector<Dense<T>>& members,
          Layout layout = {});
  /// Vectors, given as columns, with any increment but 0.
  static Guarded vectors(Context& ctx, Placement placement, const std::vector<Dense<T>>& members,
                         Index inc, Layout layout = {});

  /// Of what memory holds, which is the values unless the layout is conjugated.
  template <Memory M>
  [[nodiscard]] MatrixView<T, M> view(MemoryTag<M> /*memory*/) {
    return transposed_ ? transposed(MatrixView<T, M>(data(), cols_, rows_, ld_))
                       : MatrixView<T, M>(data(), rows_, cols_, ld_);
  }
  /// Of the values, in any layout.
  template <Memory M>
  [[nodiscard]] MatrixView<const T, M> input(MemoryTag<M> memory) {
    return conjugated_ ? transposed(adjoint(view(memory))) : view(memory);
  }
  template <Memory M>
  [[nodiscard]] Batch<MatrixView<const T, M>> inputs(MemoryTag<M> memory) {
    return conjugated_ ? transposed(adjoint(batch(memory))) : batch(memory);
  }
  template <Memory M>
  [[nodiscard]] VectorView<T, M> vector(MemoryTag<M> /*memory*/) {
    return {data(), rows_, (transposed_ ? ld_ : 1) * (backwards_ ? -1 : 1)};
  }
  template <Memory M>
  [[nodiscard]] Batch<MatrixView<T, M>> batch(MemoryTag<M> memory) {
    return {view(memory), stride_, count_};
  }
  template <Memory M>
  [[nodiscard]] Batch<VectorView<T, M>> vector_batch(MemoryTag<M> memory) {
    return {vector(memory), stride_, count_};
  }
  /// For calls to the layers below the public API.
  [[nodiscard]] Matrix<Native<T>> matrix() { return layout_at(api::native(data())); }
  [[nodiscard]] Matrix<const Native<T>> input() { return matrix().conj_if(conjugated_); }
  [[nodiscard]] T* data() { return (device_ ? device_->data() : host_.data()) + first_; }

  /// Waits for the context and returns the values. A changed guard fails the test.
  [[nodiscard]] Dense<T> read();
  [[nodiscard]] std::vector<Dense<T>> read_all();
  /// Replaces the values in place.
  void write(const Dense<T>& values);
  /// Whether every bit is as it was last written, guards included.
  [[nodiscard]] bool unchanged();

 private:
  Guarded(Context& ctx, Placement placement, const Dense<T>* members, Index count, Layout layout,
          bool backwards);

  template <typename Element>
  [[nodiscard]] Matrix<Element> layout_at(Element* first) const {
    return {first, rows_, cols_, transposed_ ? ld_ : 1, transposed_ ? 1 : ld_, stride_, count_};
  }
  [[nodiscard]] Matrix<T> member(std::vector<T>& image, Index index) const;
  void store(const Dense<T>* members);
  [[nodiscard]] std::vector<T> snapshot();

  Context* ctx_;
  Index rows_;
  Index cols_;
  bool transposed_;
  bool conjugated_;
  bool backwards_;
  Index ld_;
  Index count_;
  Index stride_ = 0;
  Index first_;
  std::vector<T> written_;
  std::vector<T> host_;
  std::optional<DeviceMatrix<T>> device_;
};

}  // namespace hyla::test
