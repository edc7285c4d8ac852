// A matrix argument with guards round it, which can also act on a vector.
#pragma once

#include <cmath>
#include <cstring>
#include <vector>

#include "core/matrix.hpp"
#include "support/dense.hpp"

namespace hyla::test {

/// A vector, beside the sums of the absolute values of the terms that made its entries.
struct Probe {
  explicit Probe(Index size) : value(size), magnitude(size) {}

  std::vector<double> value;
  std::vector<double> magnitude;
};

inline Probe operator*(double scale, Probe x) {
  for (std::size_t i = 0; i < x.value.size(); ++i) {
    x.value[i] = scale == 0 ? 0 : scale * x.value[i];
    x.magnitude[i] = scale == 0 ? 0 : std::abs(scale) * x.magnitude[i];
  }
  return x;
}

inline Probe operator+(Probe x, const Probe& y) {
  for (std::size_t i = 0; i < x.value.size(); ++i) {
    x.value[i] += y.value[i];
    x.magnitude[i] += y.magnitude[i];
  }
  return x;
}

/// Which entries are stored, and what they stand for.
struct Structure {
  Fill fill = Fill::full;
  bool symmetric = false;
  bool unit = false;

  [[nodiscard]] bool stores(Index i, Index j) const {
    return covers(fill, i, j) && (i != j || !unit);
  }
};

/// Whatever is not a stored entry is NaN, which spoils a result that reads it.
template <typename T>
class Operand {
 public:
  template <typename Entry>
  Operand(Index rows, Index cols, bool by_rows, Index padding, Structure stored, Entry entry)
      : structure(stored),
        shape_{nullptr, by_rows ? cols : rows, by_rows ? rows : cols},
        by_rows_(by_rows) {
    shape_.col_step = shape_.rows + padding;
    memory_.assign(guard + shape_.col_step * shape_.cols + guard, nan<T>);
    each([&](Index i, Index j, Index at) { memory_[at] = static_cast<T>(entry(i, j)); });
  }

  Structure structure;

  [[nodiscard]] T* data() { return memory_.data() + guard; }
  [[nodiscard]] int ld() const { return static_cast<int>(shape_.col_step); }

  [[nodiscard]] Probe times(const Probe& x, bool transposed = false) const {
    Probe y(by_rows_ == transposed ? shape_.rows : shape_.cols);
    const auto add = [&](Index i, Index j, double entry) {
      y.value[i] += entry * x.value[j];
      y.magnitude[i] += std::abs(entry) * x.magnitude[j];
    };
    each([&](Index i, Index j, Index at) {
      add(transposed ? j : i, transposed ? i : j, memory_[at]);
      if (structure.symmetric && i != j) {
        add(transposed ? i : j, transposed ? j : i, memory_[at]);
      }
    });
    return structure.unit ? y + x : y;
  }

  /// Whether no bit differs from `before`, but for the stored entries of an output.
  [[nodiscard]] bool intact(Operand before, bool output) const {
    if (output) {
      each([&](Index /*i*/, Index /*j*/, Index at) { before.memory_[at] = memory_[at]; });
    }
    return std::memcmp(memory_.data(), before.memory_.data(), memory_.size() * sizeof(T)) == 0;
  }

 private:
  static constexpr Index guard = 3;

  /// Visits the stored entries in the order of memory.
  template <typename Visit>
  void each(Visit visit) const {
    for (Index line = 0; line < shape_.cols; ++line) {
      for (Index along = 0; along < shape_.rows; ++along) {
        const Index i = by_rows_ ? line : along;
        const Index j = by_rows_ ? along : line;
        if (structure.stores(i, j)) {
          visit(i, j, guard + along + line * shape_.col_step);
        }
      }
    }
  }

  Matrix<T> shape_;  // of the memory, read by columns
  bool by_rows_;
  std::vector<T> memory_;
};

}  // namespace hyla::test
