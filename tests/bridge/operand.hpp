// A matrix argument of any precision with guards round it, which can also act on a vector.
#pragma once

#include <algorithm>
#include <cmath>
#include <cstddef>
#include <cstring>
#include <functional>
#include <optional>
#include <span>
#include <vector>

#include "core/matrix.hpp"
#include "support/dense.hpp"

namespace hyla::test {

/// Holds an entry of any precision.
using Number = Complex<double>;

/// |z|, faster than `modulus` for the moderate numbers that are used here.
inline double size_of(Number z) {
  return std::sqrt(z.re * z.re + z.im * z.im);
}

/// A vector, beside the sums of the absolute values of the terms that made its entries.
struct Probe {
  explicit Probe(Index size) : value(size), magnitude(size) {}

  std::vector<Number> value;
  std::vector<double> magnitude;
};

inline Probe operator*(Number scale, Probe x) {
  for (std::size_t i = 0; i < x.value.size(); ++i) {
    x.value[i] = scale == 0 ? 0 : scale * x.value[i];
    x.magnitude[i] = scale == 0 ? 0 : size_of(scale) * x.magnitude[i];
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

/// Cut short, or filled up with zeros.
inline Probe resized(Probe x, Index size) {
  x.value.resize(size);
  x.magnitude.resize(size);
  return x;
}

enum class Trans { none, transpose, adjoint };

/// What leaves a matrix of this symmetry as it is.
constexpr Trans mirror_for(Symmetry symmetry) {
  return symmetry == Symmetry::hermitian ? Trans::adjoint : Trans::transpose;
}

/// Which entries are stored, and what they stand for.
struct Structure {
  Fill fill = Fill::full;
  /// Gives the other triangle. The imaginary parts of a Hermitian diagonal count for nothing.
  std::optional<Symmetry> symmetry = {};
  bool unit = false;
  bool conjugated = false;

  [[nodiscard]] bool stores(Index i, Index j) const {
    return covers(fill, i, j) && (i != j || !unit);
  }
};

/// Converts to whichever pointer a routine's prototype has.
struct Address {
  void* pointer;

  template <typename T>
  operator T*() const {
    return static_cast<T*>(pointer);
  }
};

/// Whatever is not a stored entry is NaN, which spoils a result that reads it.
class Operand {
 public:
  using Entries = std::function<Number(Index, Index)>;

  /// An even `padding` also leaves complex entries aligned only as their parts are.
  Operand(Precision precision, Index rows, Index cols, bool by_rows, Index padding,
          Structure stored, const Entries& entry)
      : structure(stored),
        precision_(precision),
        parts_(is_complex(precision) ? 2 : 1),
        length_(by_rows ? cols : rows),
        lines_(by_rows ? rows : cols),
        ld_(length_ + padding),
        guard_(5 + padding),
        by_rows_(by_rows) {
    const Index size = guard_ + parts_ * ld_ * lines_ + guard_;
    is_double(precision) ? doubles_.assign(size, nan<double>) : floats_.assign(size, nan<float>);
    each([&](Index i, Index j, Index at) { store(at, entry(i, j)); });
  }

  Structure structure;

  [[nodiscard]] Address data() {
    return is_double(precision_) ? Address{&doubles_[guard_]} : Address{&floats_[guard_]};
  }
  /// All of it, with the guards.
  [[nodiscard]] std::span<std::byte> memory() {
    return is_double(precision_) ? std::as_writable_bytes(std::span(doubles_))
                                 : std::as_writable_bytes(std::span(floats_));
  }
  [[nodiscard]] bool by_rows() const { return by_rows_; }
  [[nodiscard]] int ld() const { return static_cast<int>(ld_); }
  [[nodiscard]] Index rows() const { return by_rows_ ? lines_ : length_; }
  [[nodiscard]] Index cols() const { return by_rows_ ? length_ : lines_; }
  /// What is stored.
  Number operator()(Index i, Index j) const {
    return load(guard_ + parts_ * (by_rows_ ? j + i * ld_ : i + j * ld_));
  }

  [[nodiscard]] Probe times(const Probe& x, Trans trans = Trans::none) const {
    const bool transposed = trans != Trans::none;
    const bool conjugated = structure.conjugated != (trans == Trans::adjoint);
    const bool hermitian = structure.symmetry == Symmetry::hermitian;
    Probe y(by_rows_ == transposed ? length_ : lines_);
    const auto add = [&](Index i, Index j, Number entry) {
      y.value[i] += entry * x.value[j];
      y.magnitude[i] += size_of(entry) * x.magnitude[j];
    };
    each([&](Index i, Index j, Index at) {
      const Number entry = hermitian && i == j ? part(at) : conj_if(conjugated, load(at));
      add(transposed ? j : i, transposed ? i : j, entry);
      if (structure.symmetry && i != j) {
        add(transposed ? i : j, transposed ? j : i, conj_if(hermitian, entry));
      }
    });
    return structure.unit ? y + x : y;
  }

  /// The modulus of the largest entry that is stored.
  [[nodiscard]] double largest() const {
    double most = 0;
    each([&](Index /*i*/, Index /*j*/, Index at) { most = std::max(most, size_of(load(at))); });
    return most;
  }

  [[nodiscard]] bool has_real_diagonal() const {
    bool real = true;
    each([&](Index i, Index j, Index at) { real = real && (i != j || load(at).im == 0); });
    return real;
  }

  /// Whether no bit differs from `before`, but for the stored entries of an output.
  [[nodiscard]] bool intact(Operand before, bool output) const {
    if (output) {
      each([&](Index /*i*/, Index /*j*/, Index at) { before.store(at, load(at)); });
    }
    return is_double(precision_) ? same_bits(doubles_, before.doubles_)
                                 : same_bits(floats_, before.floats_);
  }

 private:
  template <typename R>
  static bool same_bits(const std::vector<R>& x, const std::vector<R>& y) {
    return std::memcmp(x.data(), y.data(), x.size() * sizeof(R)) == 0;
  }

  [[nodiscard]] double part(Index at) const {
    return is_double(precision_) ? doubles_[at] : floats_[at];
  }
  [[nodiscard]] Number load(Index at) const { return {part(at), parts_ == 2 ? part(at + 1) : 0}; }

  void store(Index at, Number entry) {
    for (Index each_part = 0; each_part < parts_; ++each_part) {
      const double value = each_part == 0 ? entry.re : entry.im;
      if (is_double(precision_)) {
        doubles_[at + each_part] = value;
      } else {
        floats_[at + each_part] = static_cast<float>(value);
      }
    }
  }

  /// Visits the stored entries in the order of memory, each with the place of its real part.
  template <typename Visit>
  void each(Visit visit) const {
    for (Index line = 0; line < lines_; ++line) {
      for (Index along = 0; along < length_; ++along) {
        const Index i = by_rows_ ? line : along;
        const Index j = by_rows_ ? along : line;
        if (structure.stores(i, j)) {
          visit(i, j, guard_ + parts_ * (along + line * ld_));
        }
      }
    }
  }

  Precision precision_;
  Index parts_;
  Index length_;  // of a line
  Index lines_;
  Index ld_;
  Index guard_;  // real numbers at each end
  bool by_rows_;
  // One of these is the memory.
  std::vector<float> floats_;
  std::vector<double> doubles_;
};

}  // namespace hyla::test
