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

  template <Memory M>
  [[nodiscard]] MatrixView<T, M> view(MemoryTag<M> /*memory*/) {
    return transposed_ ? transposed(MatrixView<T, M>(data(), cols_, rows_, ld_))
                       : MatrixView<T, M>(data(), rows_, cols_, ld_);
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
  [[nodiscard]] Matrix<T> matrix() { return layout_at(data()); }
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

  [[nodiscard]] Matrix<T> layout_at(T* first) const;
  [[nodiscard]] Matrix<T> member(std::vector<T>& image, Index index) const;
  void store(const Dense<T>* members);
  [[nodiscard]] std::vector<T> snapshot();

  Context* ctx_;
  Index rows_;
  Index cols_;
  bool transposed_;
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
