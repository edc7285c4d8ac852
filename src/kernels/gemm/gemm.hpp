// The gemm core as the BLAS layer sees it: a problem, and a table of kernels that can solve it.
#pragma once

#include <cstddef>
#include <span>
#include <string>

#include "core/matrix.hpp"
#include "kernels/gemm/split/guard.hpp"
#include "runtime/queue.hpp"

namespace hyla::kernels {

/// C = alpha left rightᵀ + beta C, on the `fill` part of C. Both operands have k columns, so one
/// piece of code loads either. No dimension is zero, and C's columns are contiguous.
template <typename T>
struct Product {
  static constexpr Index deepest = 1 << 30;  // kernels count k in an int

  T alpha;
  Matrix<const T> left;
  Matrix<const T> right;
  T beta;
  Matrix<T> c;
  Fill fill = Fill::full;
  /// If set, an IEEE kernel computes only the tiles that this refuses.
  split::Guard guard = {};

  [[nodiscard]] HYLA_ANYWHERE Index depth() const { return left.cols; }
};

/// States C = alpha A B + beta C as a Product, transposing the equation if C is row-major.
template <typename T>
Product<T> product(T alpha, In<T> a, In<T> b, T beta, Matrix<T> c, Fill fill = Fill::full) {
  if (c.row_step == 1) {
    return {alpha, a, b.t(), beta, c, fill};
  }
  return {alpha, b.t(), a, beta, c.t(), flip(fill)};
}

/// The unit that multiplies.
enum class Arithmetic { fma, fp64_tensor, bf16_split, fp16_split };

/// The operands that a pass splits into workspace before the main loop starts.
enum class Presplit { none, left, right, both };

/// Split-k, for tiles too few to fill the GPU: all of a small product's, or a large one's last
/// wave. The first `whole` tiles are a job each. Each of the `tiles` after them is `count` jobs,
/// which take `depth` of k apiece and leave alpha times their sums in `sums`, a tile to a job.
template <typename T>
struct Slices {
  int whole = 0;
  int tiles = 0;
  int count = 0;
  int depth = 0;
  T* sums = nullptr;
};

struct KernelResources {
  int registers;
  std::size_t shared_bytes;
  int blocks_per_multiprocessor;
};

template <typename T>
struct GemmVariant {
  std::string name;
  Arithmetic arithmetic;
  Presplit presplit = Presplit::none;
  int rows;  // of a block's tile of C
  int cols;
  int depth;  // of one step along k
  int warps;
  int blocks;  // that share a multiprocessor
  /// Whether a block fetches its next tile's operands while it finishes the one before.
  bool overlaps_tiles = false;
  /// The measured share of the arithmetic's peak on a large product.
  double efficiency;
  bool (*runs_on)(const runtime::Device&);
  KernelResources (*resources)(const runtime::Device&);
  /// Returns false, having written nothing, if it needs workspace that cannot be had.
  bool (*launch)(runtime::Queue&, const Product<T>&, const Slices<T>&);

  [[nodiscard]] bool splits() const { return presplit != Presplit::none; }
};

/// The kernels that won the tile sweep, among them some that a given GPU cannot run. The tables
/// are never freed, since atexit handlers may need them.
template <typename T>
std::span<const GemmVariant<T>> gemm_variants();
// NOLINTBEGIN(bugprone-macro-parentheses): T is a type
#define HYLA_DECLARE(T) \
  template <>           \
  std::span<const GemmVariant<T>> gemm_variants();
// NOLINTEND(bugprone-macro-parentheses)
HYLA_FOR_EACH_PRECISION(HYLA_DECLARE)
#undef HYLA_DECLARE

/// The length of each slice but the last, when `depth` is cut into at most `slices`.
HYLA_ANYWHERE constexpr Index slice_depth(Index depth, Index slices) {
  constexpr int deepest_step = 32;
  return round_up(ceil_div(depth, slices), deepest_step);
}

/// Solves the product with one kernel. With several `slices`, every tile after the first `whole` is
/// shared out along k, and its sums are added in order. Split arithmetic takes a single matrix and
/// a single slice. Returns false, having written nothing, if workspace cannot be had.
template <typename T>
[[nodiscard]] bool gemm(runtime::Queue& queue, const GemmVariant<T>& variant,
                        const Product<T>& product, int slices = 1, int whole = 0);

}  // namespace hyla::kernels
