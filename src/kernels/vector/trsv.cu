// Forward substitution in one launch. Backward substitution is the same on reversed indices,
// and a solve with a conjugated triangle is the same on conjugated sides.
//
// A block owns a strip of 64 rows and up to eight right-hand sides. It walks along the strip in
// 64×64 tiles, multiplying each by the unknowns of an earlier strip as soon as those are published;
// then one warp to a right-hand side solves the diagonal tile and publishes in turn. Blocks take
// their strips in the order in which they start, so a block only ever waits for one that is
// running.
//
// The chain from strip to strip sets the pace, so all else is kept off it: a tile is in registers,
// and the next on its way to shared memory, before the wait begins.
#include "kernels/vector/trsv.hpp"

#include <cstdint>

#include "kernels/common/arithmetic.cuh"
#include "kernels/common/run.cuh"
#include "kernels/common/substitution.cuh"
#include "kernels/common/warp.cuh"
#include "ptx/async_copy.cuh"
#include "ptx/flags.cuh"
#include "ptx/shared.cuh"
#include "runtime/launch.cuh"

namespace hyla::kernels {
namespace {

/// The widest numbers have half the strip, to fit in shared memory.
template <typename T>
constexpr int strip = sizeof(T) <= 8 ? 2 * warp_size : warp_size;
constexpr int quarters = 4;  // a thread multiplies a quarter of one row of each tile
template <typename T>
constexpr int quarter = strip<T> / quarters;
template <typename T>
constexpr int trsv_threads = quarters* strip<T>;
template <typename T>
constexpr int most_sides = trsv_threads<T> / warp_size;

/// One unknown on its way to later strips. Each part is its own flag, which saves a fence and a
/// round trip: it starts as zero, and holds the part's complemented bits.
template <typename T>
class Slot {
 public:
  __device__ void publish(T value) {
    const Parts<Bits> parts = __builtin_bit_cast(Parts<Bits>, value);
#pragma unroll
    for (int i = 0; i < components<T>; ++i) {
      bits_.values[i] = ~parts.values[i] == 0 ? 1 : ~parts.values[i];  // one NaN for another
    }
  }

  [[nodiscard]] __device__ T await() const {
    Parts<Bits> parts;
    while (!fetch(parts)) {
      ptx::keep_waiting();
    }
    return __builtin_bit_cast(T, parts);
  }

 private:
  using Bits = std::conditional_t<std::is_same_v<Real<T>, float>, std::uint32_t, std::uint64_t>;
  template <typename Word>
  using Parts = Run<Word, components<T>>;

  __device__ bool fetch(Parts<Bits>& parts) const {
    bool whole = true;
#pragma unroll
    for (int i = 0; i < components<T>; ++i) {
      parts.values[i] = ~bits_.values[i];
      whole &= ~parts.values[i] != 0;
    }
    return whole;
  }

  Parts<volatile Bits> bits_;
};

template <typename T>
struct StripMemory {
  alignas(16) T known[most_sides<T>][strip<T>];  // the unknowns that the current tile multiplies
  T sums[most_sides<T>][quarters][strip<T>];
  T tile[strip<T>][strip<T> + 1];  // [column][row]
  unsigned ticket;
};

/// Starts copying the tile at column `col` of a strip, whose diagonal starts at column `diagonal`.
template <typename T>
__device__ void fetch_tile(const Matrix<const T>& rows, Index col, Index diagonal,
                           StripMemory<T>& shared) {
  const bool lanes_down = runs_down(rows);
  const int along = static_cast<int>(threadIdx.x % strip<T>);
  const int across = static_cast<int>(threadIdx.x / strip<T>);
  int i = lanes_down ? along : across;
  int j = lanes_down ? across : along;
  const int down = lanes_down ? 0 : quarters;
  const int right = quarters - down;
  const Index step = down * rows.row_step + right * rows.col_step;
  const int height = static_cast<int>(rows.rows);
  const int above = col == diagonal ? 0 : strip<T>;
  Index offset = i * rows.row_step + (col + j) * rows.col_step;
#pragma unroll 4  // any more, and the addresses crowd the tile out of the registers
  for (int pass = 0; pass < quarter<T>; ++pass, i += down, j += right, offset += step) {
    if (i < height && j < i + above) {
      ptx::copy_async<sizeof(T)>(&shared.tile[j][i], rows.data + offset);
    }
  }
  ptx::commit_copies();
}

/// Solves the diagonal tile for the values `x` of rows 2 lane and 2 lane + 1, where divide(v, r)
/// is v over the diagonal entry of the r-th of those. Two rows to a lane halve the chain's
/// shuffles.
template <int Unroll, typename T, typename Divide>
__device__ __forceinline__ void substitute(const T (&tile)[strip<T>][strip<T> + 1], T (&x)[2],
                                           Divide divide) {
  const int row = 2 * static_cast<int>(threadIdx.x % warp_size) % strip<T>;
  const T link = tile[row][row + 1];
  const auto solve_pair = [&](T& first, T& second) {
    first = divide(x[0], 0);
    second = divide(multiply_add(-link, first, x[1]), 1);
  };
#pragma unroll Unroll
  for (int j = 0; j < strip<T> - 2; j += 2) {
    const T l[2][2] = {{tile[j][row], tile[j][row + 1]}, {tile[j + 1][row], tile[j + 1][row + 1]}};
    T first;
    T second;
    solve_pair(first, second);
    first = shuffle(first, j / 2);
    second = shuffle(second, j / 2);
    if (row > j) {
      x[0] = multiply_add(-l[1][0], second, multiply_add(-l[0][0], first, x[0]));
      x[1] = multiply_add(-l[1][1], second, multiply_add(-l[0][1], first, x[1]));
    }
  }
  solve_pair(x[0], x[1]);
}

/// `slots` has one entry for each of B's, column by column; they and `tickets` start as zeros.
template <typename T>
__global__ void __launch_bounds__(trsv_threads<T>, 2)
    trsv_kernel(Matrix<const T> a, Diag diag, Matrix<T> b, unsigned* tickets, Slot<T>* slots) {
  auto& shared = *ptx::shared_memory<StripMemory<T>>();
  const int thread = static_cast<int>(threadIdx.x);
  if (thread == 0) {
    shared.ticket = atomicAdd(tickets, 1U);
  }
  __syncthreads();
  const Index n = b.rows;
  const Index groups = ceil_div(b.cols, most_sides<T>);
  const Index first_side = shared.ticket % groups * most_sides<T>;
  const Index member = shared.ticket / groups % b.count;
  const Index top = shared.ticket / groups / b.count * strip<T>;
  const int sides =
      static_cast<int>(b.cols - first_side < most_sides<T> ? b.cols - first_side : most_sides<T>);
  const int height = static_cast<int>(n - top < strip<T> ? n - top : strip<T>);
  slots += (member * b.cols + first_side) * n;
  a = a.member(member).row_range(top, height);
  b = b.member(member).block(top, first_side, height, sides);
  fetch_tile(a, 0, top, shared);

  // What this thread needs for the diagonal tile.
  const int side = thread / warp_size;
  const int row = 2 * (thread % warp_size);  // past the end of a short strip
  T x[2];
  T pivots[2];
  T inverses[2];
  bool invertible = true;
#pragma unroll
  for (int r = 0; r < 2; ++r) {
    const bool exists = side < sides && row + r < height;
    x[r] = exists ? conj_if(a.conjugated, b(row + r, side)) : T{0};
    pivots[r] = exists && diag == Diag::non_unit ? a(row + r, top + row + r) : T{1};
    inverses[r] = reciprocal(pivots[r]);
    invertible = invertible && has_reciprocal(pivots[r]);
  }
  invertible = __all_sync(whole_warp, invertible) != 0;

  const int i = thread % strip<T>;
  const int first_col = thread / strip<T> * quarter<T>;
  T sums[most_sides<T>] = {};
  for (Index col = 0; col < top; col += strip<T>) {
    ptx::wait_for_copies<0>();
    __syncthreads();
    T entries[quarter<T>];
#pragma unroll
    for (int j = 0; j < quarter<T>; ++j) {
      entries[j] = shared.tile[first_col + j][i];
    }
    __syncthreads();
    fetch_tile(a, col + strip<T>, top, shared);
    for (int s = thread / strip<T>; s < sides; s += quarters) {
      shared.known[s][i] = slots[s * n + col + i].await();
    }
    __syncthreads();
#pragma unroll
    for (int s = 0; s < most_sides<T>; ++s) {
      if (s == sides) {
        break;
      }
      T halves[2] = {};
#pragma unroll
      for (int j = 0; j < quarter<T>; ++j) {
        add_product(halves[j % 2], entries[j], shared.known[s][first_col + j]);
      }
      sums[s] += halves[0] + halves[1];
    }
  }
#pragma unroll
  for (int s = 0; s < most_sides<T>; ++s) {
    if (s < sides) {
      shared.sums[s][thread / strip<T>][i] = sums[s];
    }
  }
  ptx::wait_for_copies<0>();
  __syncthreads();
  if (side >= sides) {
    return;
  }

#pragma unroll
  for (int r = 0; r < 2; ++r) {
    const auto& parts = shared.sums[side];
    const int at = (row + r) % strip<T>;
    x[r] -= (parts[0][at] + parts[1][at]) + (parts[2][at] + parts[3][at]);
  }
  if (invertible) {
    substitute<warp_size>(shared.tile, x, [&](T value, int r) { return value * inverses[r]; });
  } else {
    substitute<1>(shared.tile, x, [&](T value, int r) { return value / pivots[r]; });
  }
#pragma unroll
  for (int r = 0; r < 2; ++r) {
    if (row + r < height) {
      slots[side * n + top + row + r].publish(x[r]);
      b(row + r, side) = conj_if(a.conjugated, x[r]);
    }
  }
}

}  // namespace

template <typename T>
void trsv(runtime::Queue& queue, Uplo uplo, Diag diag, In<T> a, Matrix<T> b) {
  make_lower(uplo, a, b);
  constexpr std::size_t ticket_bytes = 256;
  const Index chains = ceil_div(b.cols, most_sides<T>) * b.count;
  const std::size_t bytes = ticket_bytes + sizeof(T) * b.rows * b.cols * b.count;
  const runtime::Scratch scratch(queue, bytes);
  runtime::zero(queue.stream(), scratch.as<char>(), bytes);
  runtime::launch<trsv_kernel<T>>(
      queue,
      {.grid = static_cast<unsigned>(chains * ceil_div(b.rows, strip<T>)),
       .block = trsv_threads<T>,
       .shared_bytes = sizeof(StripMemory<T>)},
      a, diag, b, scratch.as<unsigned>(), scratch.as<Slot<T>>(ticket_bytes));
}

#define HYLA_INSTANTIATE(T) template void trsv(runtime::Queue&, Uplo, Diag, In<T>, Matrix<T>);
HYLA_FOR_EACH_PRECISION(HYLA_INSTANTIATE)

}  // namespace hyla::kernels
