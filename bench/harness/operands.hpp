// Seeded random operands, made where they live: by a kernel, or by every core.
#pragma once

#include <limits>
#include <memory>
#include <vector>

#include "core/matrix.hpp"
#include "harness/bench.hpp"
#include "harness/pattern.hpp"

namespace hyla::bench {

template <typename T, Memory M>
Matrix<T> matrix_of(MatrixView<T, M> a) {
  return a.is_transposed() ? column_major(a.data(), a.cols(), a.rows(), a.ld()).t()
                           : column_major(a.data(), a.rows(), a.cols(), a.ld());
}

/// Writes the pattern to a matrix of float or double, or to each member of a batch.
template <typename T>
void fill(Bench& bench, Memory memory, Matrix<T> a, const Pattern& pattern);

template <typename T, Memory M>
void fill(Bench& bench, MatrixView<T, M> a, const Pattern& pattern) {
  fill(bench, M, matrix_of(a), pattern);
}

template <typename T, Memory M>
void poison(Bench& bench, MatrixView<T, M> a) {
  fill(bench, a, Pattern::constant(std::numeric_limits<double>::quiet_NaN()));
}

/// Returns rows × cols, or throws Unavailable if this machine cannot spare that many entries.
Index affordable_entries(Index rows, Index cols, std::size_t entry_bytes);

/// An uninitialised matrix in ordinary, pageable memory.
template <typename T>
class PageableMatrix {
 public:
  PageableMatrix(Context& /*unused*/, Index rows, Index cols)
      : memory_(new T[affordable_entries(rows, cols, sizeof(T))]),
        view_(memory_.get(), rows, cols) {}

  [[nodiscard]] T* data() const { return view_.data(); }
  [[nodiscard]] HostView<T> view() const { return view_; }

 private:
  std::unique_ptr<T[]> memory_;
  HostView<T> view_;
};

template <typename T, Memory M>
using Operand = std::conditional_t<M == Memory::device, DeviceMatrix<T>, PageableMatrix<T>>;

/// By default U(-1, 1), and different from every matrix before it.
template <typename T, Memory M = Memory::device>
Operand<T, M> random_matrix(Bench& bench, Index rows, Index cols,
                            const Pattern& pattern = Pattern::uniform()) {
  Operand<T, M> a(bench.context(), rows, cols);
  fill(bench, a.view(), pattern);
  return a;
}

/// Waits for the stream, and returns `count` values from device memory.
template <typename T>
std::vector<T> download(Bench& bench, const T* values, Index count) {
  std::vector<T> copy(count);
  runtime::copy_bytes(bench.queue().stream(), values, copy.data(), count * sizeof(T));
  bench.queue().stream().synchronize();
  return copy;
}

template <typename T>
DeviceMatrix<T> upload(Bench& bench, const std::vector<T>& values) {
  DeviceMatrix<T> copy(bench.context(), static_cast<Index>(values.size()), 1);
  runtime::copy_bytes(bench.queue().stream(), values.data(), copy.data(),
                      values.size() * sizeof(T));
  bench.queue().stream().synchronize();
  return copy;
}

}  // namespace hyla::bench
