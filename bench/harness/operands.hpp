// Seeded random operands, made where they live: by a kernel, or by every core.
#pragma once

#include <algorithm>
#include <limits>
#include <memory>
#include <utility>
#include <vector>

#include "api/native.hpp"
#include "core/matrix.hpp"
#include "harness/bench.hpp"
#include "harness/pattern.hpp"

namespace hyla::bench {

template <typename T, Memory M>
Matrix<api::Native<T>> matrix_of(MatrixView<T, M> a) {
  auto* const data = api::native(a.data());
  auto matrix = a.is_transposed() ? column_major(data, a.cols(), a.rows(), a.ld()).t()
                                  : column_major(data, a.rows(), a.cols(), a.ld());
  matrix.conjugated = a.is_conjugated();
  return matrix;
}

/// The real and the imaginary parts of what is stored. Neither step is 1, so these are for the
/// harness alone.
template <ComplexNumber T>
auto parts_of(Matrix<T> a) {
  const auto part = [&]<typename R>(R* first) {
    return Matrix<R>{first, a.rows, a.cols, 2 * a.row_step, 2 * a.col_step, 2 * a.stride, a.count};
  };
  return std::pair(part(&a.data->re), part(&a.data->im));
}

/// Writes the pattern to a matrix of float or double, or to each member of a batch.
template <typename T>
void fill(Bench& bench, Memory memory, Matrix<T> a, const Pattern& pattern);

template <typename R>
void fill(Bench& bench, Memory memory, Matrix<Complex<R>> a, const Pattern& pattern) {
  const auto [real, imaginary] = parts_of(a);
  fill(bench, memory, real, pattern);
  fill(bench, memory, imaginary, pattern.imaginary());
}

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
      : memory_(new Real<T>[components<T> * affordable_entries(rows, cols, sizeof(T))]),
        view_(reinterpret_cast<T*>(memory_.get()), rows, cols) {}

  [[nodiscard]] T* data() const { return view_.data(); }
  [[nodiscard]] HostView<T> view() const { return view_; }

 private:
  std::unique_ptr<Real<T>[]> memory_;  // since std::complex would zero itself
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

/// Copies between host memory and `memory`, or within either.
template <typename T>
void copy_values(Bench& bench, Memory memory, const T* from, Index count, T* to) {
  if (memory == Memory::host) {
    std::copy_n(from, count, to);
    return;
  }
  runtime::copy_bytes(bench.queue().stream(), from, to, count * sizeof(T));
  bench.queue().stream().synchronize();
}

/// Waits for the stream, and returns `count` values from device memory.
template <typename T>
std::vector<T> download(Bench& bench, const T* values, Index count) {
  std::vector<T> copy(count);
  copy_values(bench, Memory::device, values, count, copy.data());
  return copy;
}

template <typename T>
DeviceMatrix<T> upload(Bench& bench, const std::vector<T>& values) {
  DeviceMatrix<T> copy(bench.context(), static_cast<Index>(values.size()), 1);
  copy_values(bench, Memory::device, values.data(), copy.rows(), copy.data());
  return copy;
}

}  // namespace hyla::bench
