// Two kernels, an update and a reduction, serve all the vector routines. A block takes tiles of the
// vectors in turn, and each thread loads all its entries of a tile before it uses any. Entries are
// loaded one by one, so that any increment will do and the bits do not depend on alignment.
#include "kernels/vector/level1.hpp"

#include <algorithm>
#include <cstdint>

#include "kernels/common/arithmetic.cuh"
#include "kernels/common/run.cuh"
#include "kernels/common/warp.cuh"
#include "ptx/grid.cuh"
#include "ptx/shared.cuh"
#include "runtime/launch.cuh"

namespace hyla::kernels {
namespace {

constexpr int threads = 256;

/// A tile in which each thread has `Bytes` of a vector.
template <typename T, int Bytes>
struct Tile {
  static constexpr int share = ceil_div(Bytes, sizeof(T));
  static constexpr Index size = threads * share;
};
template <typename T>
using ReductionTile = Tile<T, 32>;
/// An update keeps just enough reads in flight to cover the memory's latency. With more, they get
/// in the way of its writes.
template <typename T, bool Add>
using UpdateTile = Tile<T, Add ? 8 : 16>;

/// Calls use(i, read(i)) for this thread's indices from `start` up to `end`.
template <typename Tile, typename Read, typename Use>
__device__ __forceinline__ void sweep(Index start, Index end, Read read, Use use) {
  ptx::wait_for_earlier_kernels();
  ptx::admit_next_kernel();
  const auto visit = [&](Index first, Index left) {
    using T = decltype(read(first));
    T values[Tile::share];
#pragma unroll
    for (Index k = 0; k < Tile::share; ++k) {
      values[k] = k * threads < left ? read(first + k * threads) : T{0};
    }
#pragma unroll
    for (Index k = 0; k < Tile::share; ++k) {
      if (k * threads < left) {
        use(first + k * threads, values[k]);
      }
    }
  };
  Index first = start + blockIdx.x * Tile::size + threadIdx.x;
  for (; first + (Tile::share - 1) * threads < end; first += gridDim.x * Tile::size) {
    visit(first, Tile::size);
  }
  if (first < end) {
    visit(first, end - first);
  }
}

/// y = alpha x + y if `Add`, and otherwise y = alpha x.
template <typename T, bool Add>
__global__ void __launch_bounds__(threads) update_kernel(T alpha, Vector<const T> x, Vector<T> y) {
  const auto updated = [&](Index i) {
    return Add ? multiply_add(alpha, load_whole(&x[i]), load_whole(&y[i]))
               : alpha * load_whole(&x[i]);
  };
  // The tiles start on a cache line of y, so that no two warps write parts of one.
  constexpr std::uintptr_t line_bytes = 128;
  const auto head =
      static_cast<Index>(-reinterpret_cast<std::uintptr_t>(y.data) % line_bytes / sizeof(T));
  sweep<UpdateTile<T, Add>>(head, y.size, updated, [&](Index i, T value) { y[i] = value; });
  if (blockIdx.x == 0 && threadIdx.x < head && threadIdx.x < y.size) {
    y[threadIdx.x] = updated(threadIdx.x);
  }
}

template <typename T, bool Add>
void update(runtime::Queue& queue, T alpha, Vector<const T> x, Vector<T> y) {
  constexpr Index most_blocks = 1 << 30;
  const auto blocks = static_cast<unsigned>(
      std::clamp<Index>(ceil_div(y.size, UpdateTile<T, Add>::size), 1, most_blocks));
  runtime::launch<update_kernel<T, Add>>(queue, {.grid = blocks, .block = threads, .early = true},
                                         alpha, x, y);
}

// A reduction reads a term for each index, adds it to one of its `bins` sums, and makes its result
// from their totals.

template <typename T>
struct Dot {
  static constexpr int bins = 1;
  Vector<const T> x;
  Vector<const T> y;
  bool conjugates;

  [[nodiscard]] __device__ T term(Index i) const {
    return conj_if(conjugates, load_whole(&x[i])) * load_whole(&y[i]);
  }
  __device__ static void add(T (&sums)[bins], T term) { sums[0] += term; }
  __device__ static T result(const T (&sums)[bins]) { return sums[0]; }
};

/// Blue's algorithm: small, medium and large entries are summed apart, each kind scaled by a power
/// of two that keeps its squares in range.
template <typename Entry>
struct Length {
  using T = Real<Entry>;
  static constexpr int bins = 3;
  static constexpr bool single = std::is_same_v<T, float>;
  static constexpr T small_below = single ? 0x1p-63 : 0x1p-511;
  static constexpr T large_above = single ? 0x1p40 : 0x1p486;
  static constexpr T small_scale = single ? 0x1p86 : 0x1p563;
  static constexpr T large_scale = single ? 0x1p-88 : 0x1p-538;
  Vector<const Entry> x;

  [[nodiscard]] __device__ Entry term(Index i) const { return load_whole(&x[i]); }

  __device__ static void add(T (&sums)[bins], Entry entry) {
    add_square(sums, fabs(real_part(entry)));
    if constexpr (ComplexNumber<Entry>) {
      add_square(sums, fabs(entry.imag()));
    }
  }

  __device__ static void add_square(T (&sums)[bins], T term) {
    const T small = term < small_below ? term * small_scale : T{0};
    const T large = term > large_above ? term * large_scale : T{0};
    const T medium = term < small_below || term > large_above ? T{0} : term;  // NaN too
    sums[0] += small * small;
    sums[1] += medium * medium;
    sums[2] += large * large;
  }

  __device__ static T result(const T (&sums)[bins]) {
    if (sums[2] > 0) {
      return sqrt(sums[2] + sums[1] * large_scale * large_scale) / large_scale;
    }
    const T medium = sqrt(sums[1]);
    return sums[0] > 0 ? hypot(sqrt(sums[0]) / small_scale, medium) : medium;
  }
};

/// Leaves the block's totals with its first thread.
template <typename T, int Bins>
__device__ void block_sum(T (&sums)[Bins]) {
  constexpr int warps = threads / warp_size;
  auto* const of_warps = ptx::shared_memory<T[Bins]>();
  for (int bin = 0; bin < Bins; ++bin) {
    sums[bin] = warp_sum(sums[bin]);
    if (threadIdx.x % warp_size == 0) {
      of_warps[threadIdx.x / warp_size][bin] = sums[bin];
    }
  }
  __syncthreads();
  for (int warp = 1; warp < warps && threadIdx.x == 0; ++warp) {
    for (int bin = 0; bin < Bins; ++bin) {
      sums[bin] += of_warps[warp][bin];
    }
  }
}

/// A lone block writes the result to `out`; several write their sums there.
template <typename T, typename Reduction>
__global__ void __launch_bounds__(threads) reduce_kernel(Reduction reduction, T* out) {
  T sums[Reduction::bins] = {};
  using Term = decltype(reduction.term(0));
  sweep<ReductionTile<Term>>(
      0, reduction.x.size, [&](Index i) { return reduction.term(i); },
      [&](Index /*i*/, Term term) { Reduction::add(sums, term); });
  block_sum(sums);
  if (threadIdx.x != 0) {
    return;
  }
  if (gridDim.x == 1) {
    *out = Reduction::result(sums);
    return;
  }
  for (int bin = 0; bin < Reduction::bins; ++bin) {
    out[blockIdx.x * Reduction::bins + bin] = sums[bin];
  }
}

template <typename T, typename Reduction>
__global__ void __launch_bounds__(threads)
    finish_kernel(const T* partial, unsigned count, T* result) {
  T sums[Reduction::bins] = {};
  ptx::wait_for_earlier_kernels();
  for (unsigned block = threadIdx.x; block < count; block += threads) {
    for (int bin = 0; bin < Reduction::bins; ++bin) {
      sums[bin] += partial[block * Reduction::bins + bin];
    }
  }
  block_sum(sums);
  if (threadIdx.x == 0) {
    *result = Reduction::result(sums);
  }
}

template <typename T, typename Reduction>
void reduce(runtime::Queue& queue, const Reduction& reduction, T* result) {
  constexpr Index blocks_per_multiprocessor = 32;
  constexpr std::size_t sums_bytes = sizeof(T) * Reduction::bins;
  const runtime::Launch lone{
      .grid = 1, .block = threads, .shared_bytes = sums_bytes * threads / warp_size, .early = true};
  const auto blocks = static_cast<unsigned>(
      std::min(reduction.x.size / ReductionTile<decltype(*reduction.x.data)>::size,
               queue.device.multiprocessors * blocks_per_multiprocessor));
  if (blocks <= 1) {
    runtime::launch<reduce_kernel<T, Reduction>>(queue, lone, reduction, result);
    return;
  }
  const runtime::Scratch partial(queue, sums_bytes * blocks);
  runtime::Launch many = lone;
  many.grid = blocks;
  runtime::launch<reduce_kernel<T, Reduction>>(queue, many, reduction, partial.as<T>());
  runtime::launch<finish_kernel<T, Reduction>>(queue, lone, partial.as<const T>(), blocks, result);
}

}  // namespace

template <typename T>
void axpy(runtime::Queue& queue, T alpha, VectorIn<T> x, Vector<T> y) {
  if (alpha != 0) {
    update<T, true>(queue, alpha, x, y);
  }
}

template <typename T>
void scal(runtime::Queue& queue, T alpha, Vector<T> x) {
  if (alpha != 1) {
    update<T, false>(queue, alpha, x, x);
  }
}

template <typename T>
void dot(runtime::Queue& queue, VectorIn<T> x, VectorIn<T> y, bool conjugates, T* result) {
  reduce(queue, Dot<T>{x, y, conjugates}, result);
}

template <typename T>
void nrm2(runtime::Queue& queue, Vector<const T> x, Real<T>* result) {
  reduce(queue, Length<T>{x}, result);
}

// NOLINTBEGIN(bugprone-macro-parentheses): T is a type
#define HYLA_INSTANTIATE(T)                                               \
  template void axpy(runtime::Queue&, T, VectorIn<T>, Vector<T>);         \
  template void scal(runtime::Queue&, T, Vector<T>);                      \
  template void dot(runtime::Queue&, VectorIn<T>, VectorIn<T>, bool, T*); \
  template void nrm2(runtime::Queue&, Vector<const T>, Real<T>*);
// NOLINTEND(bugprone-macro-parentheses)
HYLA_FOR_EACH_PRECISION(HYLA_INSTANTIATE)

}  // namespace hyla::kernels
