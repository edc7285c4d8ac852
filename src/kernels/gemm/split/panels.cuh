// How a product is cut into panels whose split operands fit in workspace, and where those lie in
// it.
#pragma once

#include <algorithm>
#include <bit>

#include "kernels/gemm/split/format.cuh"

namespace hyla::kernels::split {

constexpr std::size_t most_workspace = std::size_t{1} << 30;

// Operands are padded to whole bands: the most rows that a block covers, or a cluster of them.
constexpr int block_band_bits = 7;
constexpr int cluster_band_bits = 8;
static_assert(1 << block_band_bits == slab_rows);

/// An operand to split. Its rows are padded with zeros to `down` slabs.
template <typename T>
struct Source {
  Matrix<const T> values;
  Index down;
  Operand target;
  bool is_left;
};

/// blockIdx.y picks one, so that a single launch serves both.
template <typename T>
struct Sources {
  Source<T> first;
  Source<T> second;
};

/// A panel's workspace: the guard's flag and reaches, the row maxima, then the slabs. When both
/// operands are real and to be split, and one is the top of the other, as in syrk, the taller
/// serves as both.
template <typename Format, typename T>
class Layout {
 public:
  Layout(const Product<T>& p, Presplit presplit)
      : p_(p),
        band_bits_(presplit == Presplit::both ? cluster_band_bits : block_band_bits),
        deep_(ceil_div(p.depth() * components<T>, slab_depth)),
        shared_(!ComplexNumber<T> && presplit == Presplit::both && p.left.data == p.right.data &&
                p.left.row_step == p.right.row_step && p.left.col_step == p.right.col_step),
        left_(shared_ && p.right.rows > p.left.rows ? p.right : p.left),
        left_down_(presplit == Presplit::right ? 0 : slabs_down(left_rows())),
        right_down_(presplit == Presplit::left || shared_ ? 0 : slabs_down(p.right.rows)) {}

  [[nodiscard]] std::size_t header_bytes() const {
    const Index rows = Format::scaled ? (left_down_ + right_down_) * slab_rows : 0;
    return guard_bytes() + rows * sizeof(std::uint32_t);
  }
  [[nodiscard]] std::size_t bytes() const {
    return header_bytes() + (left_down_ + right_down_) * deep_ * slab_bytes<Format>;
  }

  [[nodiscard]] Operands in(const runtime::Scratch& scratch) const {
    int* const unusual = scratch.as<int>();
    Operand left{scratch.as<unsigned char>(header_bytes()), unusual + 1,
                 scratch.as<std::uint32_t>(guard_bytes())};
    Operand right = left;
    if (!shared_) {
      right.slabs =
          right_down_ > 0 ? left.slabs + left_down_ * deep_ * slab_bytes<Format> : nullptr;
      right.reaches += bands(left_rows());
      right.largest += Format::scaled ? left_down_ * slab_rows : 0;
    }
    left.slabs = left_down_ > 0 ? left.slabs : nullptr;
    const auto depth_bits =
        static_cast<int>(std::bit_width<std::uint64_t>(p_.depth() * components<T> - 1));
    return {left,
            right,
            static_cast<int>(deep_),
            {unusual, left.reaches, right.reaches, band_bits_, depth_bits}};
  }

  [[nodiscard]] Sources<T> sources(const Operands& operands) const {
    const Source<T> right{p_.right, right_down_, operands.right, false};
    return {left_down_ > 0 ? Source<T>{left_, left_down_, operands.left, true} : right, right};
  }

  [[nodiscard]] dim3 grid(int slabs_per_block) const {
    const Index blocks = std::max(left_down_, right_down_) * ceil_div(deep_, slabs_per_block);
    return {static_cast<unsigned>(blocks), left_down_ > 0 && right_down_ > 0 ? 2U : 1U};
  }

 private:
  [[nodiscard]] Index left_rows() const { return left_.rows * components<T>; }
  [[nodiscard]] Index bands(Index rows) const { return ceil_div(rows, 1 << band_bits_); }
  [[nodiscard]] Index slabs_down(Index rows) const {
    return (bands(rows) << band_bits_) / slab_rows;
  }
  [[nodiscard]] std::size_t guard_bytes() const {
    return round_up((1 + bands(left_rows()) + bands(p_.right.rows)) * sizeof(int), 256);
  }

  const Product<T>& p_;
  int band_bits_;
  Index deep_;
  bool shared_;
  Matrix<const T> left_;
  Index left_down_;  // slabs, or 0 for an operand that has none of its own
  Index right_down_;
};

/// Halves the product until its split fits the bound: along k while that leaves deep panels, and
/// always for a triangle, whose other halves would not be triangles.
template <typename Format, typename T, typename Visit>
void for_each_panel(const Product<T>& p, Presplit presplit, const Visit& visit) {
  constexpr Index deep_enough = 4096;
  const Index rows = presplit == Presplit::right ? 0 : p.c.rows;
  const Index longest = std::max(rows, presplit == Presplit::left ? 0 : p.c.cols);
  const bool along_k = p.fill != Fill::full || p.depth() >= std::min(longest, deep_enough);
  if (Layout<Format, T>(p, presplit).bytes() <= most_workspace ||
      (along_k && p.depth() <= slab_depth)) {
    visit(p);
    return;
  }
  Product<T> first = p;
  Product<T> second = p;
  if (along_k) {
    const Index half = round_up(ceil_div(p.depth(), 2), slab_depth);
    first.left.cols = first.right.cols = half;
    second.left = p.left.from(0, half);
    second.right = p.right.from(0, half);
    second.beta = 1;
  } else if (const Index half = round_up(ceil_div(longest, 2), 1 << cluster_band_bits);
             rows == longest) {
    first.left.rows = first.c.rows = half;
    second.left = p.left.from(half, 0);
    second.c = p.c.from(half, 0);
  } else {
    first.right.rows = first.c.cols = half;
    second.right = p.right.from(half, 0);
    second.c = p.c.from(0, half);
  }
  for_each_panel<Format>(first, presplit, visit);
  for_each_panel<Format>(second, presplit, visit);
}

}  // namespace hyla::kernels::split
