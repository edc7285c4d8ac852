#include "kernels/elementwise/elementwise.hpp"

#include <algorithm>

#include "kernels/common/warp.cuh"
#include "ptx/grid.cuh"
#include "ptx/shared.cuh"
#include "runtime/launch.cuh"

namespace hyla::kernels {
namespace {

// A block takes 32×32 tiles in turn, a warp to a column, so that its writes are contiguous.
constexpr int tile = 32;
constexpr int warps = 8;

template <typename T>
HYLA_ANYWHERE Index tile_count(const Matrix<T>& a) {
  return ceil_div(a.rows, tile) * ceil_div(a.cols, tile) * a.count;
}

/// Calls visit(member, first row, first column) for this block's tiles that meet `fill`.
template <typename T, typename Visit>
__device__ void for_each_tile(const Matrix<T>& a, Fill fill, Visit visit) {
  const Index down = ceil_div(a.rows, tile);
  const Index across = ceil_div(a.cols, tile);
  ptx::wait_for_earlier_kernels();
  for (Index id = blockIdx.x; id < tile_count(a); id += gridDim.x) {
    const Index row = id % down * tile;
    const Index col = id / down % across * tile;
    if (covers(fill, row, col)) {
      visit(id / (down * across), row, col);
    }
  }
}

/// Calls visit(i, j) for this thread's entries of the tile at (row, col) that exist in `fill`.
template <typename T, typename Visit>
__device__ void for_each_entry(const Matrix<T>& a, Fill fill, Index row, Index col,
                               bool lanes_along_rows, Visit visit) {
#pragma unroll
  for (int pass = 0; pass < tile / warps; ++pass) {
    const int lane = static_cast<int>(threadIdx.x);
    const int line = static_cast<int>(threadIdx.y) + pass * warps;
    const int i = lanes_along_rows ? line : lane;
    const int j = lanes_along_rows ? lane : line;
    if (row + i < a.rows && col + j < a.cols && covers(fill, row + i, col + j)) {
      visit(i, j);
    }
  }
}

/// Calls change(entry, row, col) for this thread's entries of the `fill` part of every member.
template <typename T, typename Change>
__device__ void change_entries(const Matrix<T>& c, Fill fill, Change change) {
  for_each_tile(c, fill, [&](Index member, Index row, Index col) {
    for_each_entry(c, fill, row, col, c.row_step != 1, [&](int i, int j) {
      change(c.member(member)(row + i, col + j), row + i, col + j);
    });
  });
}

template <typename T>
__global__ void scale_kernel(T beta, Matrix<T> c, Fill fill) {
  change_entries(c, fill,
                 [&](T& entry, Index, Index) { entry = beta == 0 ? T{0} : scaled(beta, entry); });
}

template <typename T>
__global__ void scale_rows_kernel(Matrix<const T> factors, Matrix<T> c) {
  change_entries(c, Fill::full, [&](T& entry, Index row, Index) {
    const T factor = factors.value(row, 0);
    entry = factor == 0 ? T{0} : scaled(factor, entry);
  });
}

template <typename T>
__global__ void add_kernel(Real<T> alpha, Matrix<const T> a, Real<T> beta, Matrix<T> c) {
  change_entries(c, Fill::full, [&](T& entry, Index row, Index col) {
    entry = alpha * a.value(row, col) + beta * entry;
  });
}

template <typename T>
__global__ void round_kernel(Real<T> unit, Matrix<T> c) {
  change_entries(c, Fill::full, [&](T& entry, Index, Index) {
    entry = by_parts(entry, [=](Real<T> part) { return rint(part / unit) * unit; });
  });
}

template <typename T>
__global__ void shift_kernel(Real<T> shift, Matrix<T> c) {
  change_entries(c, Fill::full, [&](T& entry, Index, Index) { entry += shift; });
}

template <typename T>
__global__ void identity_kernel(Matrix<T> c, Fill fill) {
  change_entries(c, fill, [](T& entry, Index row, Index col) { entry = row == col ? T{1} : T{0}; });
}

/// Each tile passes through shared memory, so both sides are accessed along their own layout.
template <typename From, typename To>
__global__ void copy_kernel(Matrix<const From> from, Matrix<To> to, Fill fill) {
  auto* const staged = ptx::shared_memory<From[tile + 1]>();
  for_each_tile(to, fill, [&](Index member, Index row, Index col) {
    const Matrix<const From> source = from.member(member).from(row, col);
    const Matrix<To> target = to.member(member).from(row, col);
    for_each_entry(to, fill, row, col, from.row_step != 1,
                   [&](int i, int j) { staged[j][i] = source.value(i, j); });
    __syncthreads();
    for_each_entry(to, fill, row, col, to.row_step != 1,
                   [&](int i, int j) { target(i, j) = static_cast<To>(staged[j][i]); });
    __syncthreads();
  });
}

template <typename T>
__global__ void make_real_kernel(Vector<T> x) {
  ptx::wait_for_earlier_kernels();
  const Index id = Index{blockIdx.x} * blockDim.x + threadIdx.x;
  if (id < x.size * x.count) {
    x.member(id / x.size)[id % x.size].im = 0;
  }
}

template <typename T>
runtime::Launch cover(const Matrix<T>& a, std::size_t shared_bytes) {
  constexpr Index most_blocks = 1 << 20;
  return {.grid = static_cast<unsigned>(std::min(tile_count(a), most_blocks)),
          .block = {tile, warps},
          .shared_bytes = shared_bytes,
          .early = true};
}

}  // namespace

template <typename T>
void scale(runtime::Queue& queue, T beta, Matrix<T> c, Fill fill) {
  if (!c.empty() && beta != 1) {
    runtime::launch<scale_kernel<T>>(queue, cover(c, 0), beta, c, fill);
  }
}

template <typename T>
void scale_rows(runtime::Queue& queue, In<T> factors, Matrix<T> c) {
  if (!c.empty()) {
    runtime::launch<scale_rows_kernel<T>>(queue, cover(c, 0), factors, c);
  }
}

template <typename T>
void add(runtime::Queue& queue, Real<T> alpha, In<T> a, Real<T> beta, Matrix<T> c) {
  if (!c.empty()) {
    runtime::launch<add_kernel<T>>(queue, cover(c, 0), alpha, a, beta, c);
  }
}

template <typename T>
void round_to_multiples(runtime::Queue& queue, Real<T> unit, Matrix<T> c) {
  if (!c.empty()) {
    runtime::launch<round_kernel<T>>(queue, cover(c, 0), unit, c);
  }
}

template <typename T>
void shift_diagonal(runtime::Queue& queue, Real<T> shift, Matrix<T> c) {
  if (const Matrix<T> diagonal = as_column(c.diagonal()); !diagonal.empty()) {
    runtime::launch<shift_kernel<T>>(queue, cover(diagonal, 0), shift, diagonal);
  }
}

template <typename T>
void set_identity(runtime::Queue& queue, Matrix<T> c, Fill fill) {
  if (!c.empty()) {
    runtime::launch<identity_kernel<T>>(queue, cover(c, 0), c, fill);
  }
}

template <typename T>
void make_diagonal_real([[maybe_unused]] runtime::Queue& queue, [[maybe_unused]] Matrix<T> c) {
  if constexpr (ComplexNumber<T>) {
    constexpr int threads = tile * warps;
    const auto blocks = static_cast<unsigned>(ceil_div(c.rows * c.count, threads));
    if (blocks > 0) {
      runtime::launch<make_real_kernel<T>>(queue, {.grid = blocks, .block = threads, .early = true},
                                           c.diagonal());
    }
  }
}

template <typename From, typename To>
void copy(runtime::Queue& queue, Matrix<const From> from, Matrix<To> to, Fill fill) {
  if (!to.empty()) {
    runtime::launch<copy_kernel<From, To>>(queue, cover(to, sizeof(From[tile][tile + 1])), from, to,
                                           fill);
  }
}

// NOLINTBEGIN(bugprone-macro-parentheses): T is a type
#define HYLA_INSTANTIATE(T)                                               \
  template void scale(runtime::Queue&, T, Matrix<T>, Fill);               \
  template void scale_rows(runtime::Queue&, In<T>, Matrix<T>);            \
  template void add(runtime::Queue&, Real<T>, In<T>, Real<T>, Matrix<T>); \
  template void round_to_multiples(runtime::Queue&, Real<T>, Matrix<T>);  \
  template void shift_diagonal(runtime::Queue&, Real<T>, Matrix<T>);      \
  template void set_identity(runtime::Queue&, Matrix<T>, Fill);           \
  template void make_diagonal_real(runtime::Queue&, Matrix<T>);           \
  template void copy(runtime::Queue&, Matrix<const T>, Matrix<T>, Fill);
HYLA_FOR_EACH_PRECISION(HYLA_INSTANTIATE)
template void copy(runtime::Queue&, Matrix<const int>, Matrix<int>, Fill);

#define HYLA_INSTANTIATE_FROM_REAL(T) \
  template void copy(runtime::Queue&, Matrix<const Real<T>>, Matrix<T>, Fill);
HYLA_FOR_EACH_COMPLEX(HYLA_INSTANTIATE_FROM_REAL)

#define HYLA_INSTANTIATE_CONVERSIONS(T)                                          \
  template void copy(runtime::Queue&, Matrix<const Single<T>>, Matrix<T>, Fill); \
  template void copy(runtime::Queue&, Matrix<const T>, Matrix<Single<T>>, Fill);
// NOLINTEND(bugprone-macro-parentheses)
HYLA_FOR_EACH_WIDE(HYLA_INSTANTIATE_CONVERSIONS)

}  // namespace hyla::kernels
