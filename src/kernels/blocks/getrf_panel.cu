// Right-looking LU of a few tall columns, a row to a thread, in the registers of many blocks.
//
// There is one exchange a column. Each block offers its best row whole, every block reads every
// offer, an entry to a thread, and all pick the same winner. Rows never move between threads: each
// remembers its place, and is written there at the end. Only a block's first warps may hold rows,
// which shortens a step; the others then help with the reading, and with the rest of the strip.
//
// A step shifts a row one entry to the left as it updates it, and appends the multiplier. So the
// column in hand is always the first, and the loop over columns needs no unrolling.
#include "kernels/blocks/getrf_panel.hpp"

#include <algorithm>
#include <array>

#include "kernels/blocks/getrf_strip.cuh"
#include "kernels/common/arithmetic.cuh"
#include "kernels/common/candidate.cuh"
#include "kernels/common/exchange.cuh"
#include "kernels/common/substitution.cuh"
#include "ptx/grid.cuh"
#include "ptx/shared.cuh"
#include "runtime/launch.cuh"

namespace hyla::kernels {
namespace {

constexpr int most_threads = 512;
constexpr int thread_bytes = 256;  // half of its registers
constexpr int levels = 3;
/// With more, the exchange costs more than narrower panels would.
constexpr int most_good_blocks = 32;
/// Up to this many, the exchange costs the same, and so rows are spread over them.
constexpr int free_blocks = 8;
constexpr int fewest_holders = 4 * warp_size;  // a warp to each scheduler
constexpr int leaves_per_strip = 4;

template <typename T>
constexpr int width_at(int level) {
  return std::min<int>(thread_bytes / sizeof(T), warp_size) >> level;
}

template <typename T>
constexpr int rows_at(int level) {
  return thread_bytes / sizeof(T) / width_at<T>(level);
}

/// What a lane posts of its block's offer.
template <typename T>
struct Posted {
  std::uint32_t parts[sizeof(T) / sizeof(std::uint32_t)];  // which need no padding after them
  int place;
};

/// A block's best row.
template <typename T, int Width>
struct Offer {
  alignas(16) T u[Width];  // for the update: the pivot and what lies to its right, then zeros
  T row[Width];
  T inverse;
  Candidate<T> candidate;

  /// `left` columns are still to be done.
  __device__ __forceinline__ void accept(int slot, T entry, int place, int left) {
    u[slot] = slot < left ? entry : T{0};
    row[slot] = entry;
    if (slot == 0) {
      candidate = place < 0 ? Candidate<T>{} : Candidate<T>(entry, place);
      inverse = entry == 0 ? T{0} : reciprocal(entry);
    }
  }
};

template <typename T, int Width>
struct Shared {
  Candidate<T> of_warps[warp_size];
  Factored<T, Width> factored;
  alignas(16) T own[Width];
  Offer<T, Width> offers[1];  // one for each block

  static constexpr std::size_t bytes(int blocks) {
    return sizeof(Shared) + (blocks - 1) * sizeof(offers);
  }
};

template <typename T>
struct Columns {
  Matrix<T> strip;
  int first;
  Vector<int> pivots;  // one for each column
  int* info;
  int offset;
  int blocks;
  int holders;  // a block's threads that have rows

  [[nodiscard]] __device__ Index member() const { return blocks > 1 ? 0 : blockIdx.x; }
  [[nodiscard]] __device__ int block() const { return blocks > 1 ? blockIdx.x : 0; }
  [[nodiscard]] __device__ Matrix<T> own() const {
    return strip.member(member()).col_range(first, pivots.size);
  }

  /// A warp records the pivots, one to a lane.
  __device__ void record(int row, T pivot) const {
    const int col = static_cast<int>(threadIdx.x % warp_size);
    const unsigned zeros = __ballot_sync(whole_warp, col < pivots.size && pivot == 0);
    if (col < pivots.size) {
      pivots.member(member())[col] = offset + row + 1;
    }
    if (col == 0 && zeros != 0 && info[member()] == 0) {
      info[member()] = offset + __ffs(static_cast<int>(zeros));
    }
  }
};

template <typename T, int Width>
__device__ __forceinline__ int winning_block(const Offer<T, Width>* offers, int blocks, int lane) {
  if (blocks <= warp_size) {
    return blocks == 1 ? 0 : (lane < blocks ? offers[lane].candidate : Candidate<T>{}).best_lane();
  }
  Candidate<T> mine;
  int block = 0;
#pragma unroll 1
  for (int other = lane; other < blocks; other += warp_size) {
    block = offers[other].candidate.beats(mine) ? other : block;
    mine.challenge(offers[other].candidate);
  }
  return shuffle(block, mine.best_lane());
}

/// Takes the pivot's row out of `x`, which moves one to the left.
template <typename T, int Width, int Rows>
__device__ __forceinline__ void eliminate(T (&x)[Rows][Width], const Offer<T, Width>& offer) {
  const T pivot = offer.u[0];
  T multipliers[Rows];
#pragma unroll
  for (int r = 0; r < Rows; ++r) {
    multipliers[r] =
        has_reciprocal(pivot) || pivot == 0 ? x[r][0] * offer.inverse : x[r][0] / pivot;
  }
#pragma unroll
  for (int c = 1; c < Width; ++c) {
#pragma unroll
    for (int r = 0; r < Rows; ++r) {
      x[r][c - 1] = multiply_add(-multipliers[r], offer.u[c], x[r][c]);
    }
  }
#pragma unroll
  for (int r = 0; r < Rows; ++r) {
    x[r][Width - 1] = multipliers[r];
  }
}

/// A warp offers the row that is at `place`, or says that its block has none.
template <typename T, int Width, int Rows>
__device__ __forceinline__ void make_offer(Shared<T, Width>& shared, const Columns<T>& p,
                                           const Exchange<Posted<T>>& exchange,
                                           const T (&x)[Rows][Width], const int (&places)[Rows],
                                           int place, int left) {
#pragma unroll
  for (int r = 0; r < Rows; ++r) {
    if (place >= 0 && places[r] == place) {
#pragma unroll
      for (int c = 0; c < Width; ++c) {
        shared.own[c] = x[r][c];
      }
    }
  }
  __syncwarp();
  if (const int slot = static_cast<int>(threadIdx.x % warp_size); slot < Width) {
    const T entry = place < 0 ? T{0} : shared.own[slot];
    if (p.blocks > 1) {
      Posted<T> posted{{}, place};
      memcpy(posted.parts, &entry, sizeof(T));
      exchange.post(slot, posted);
    }
    shared.offers[p.block()].accept(slot, entry, place, left);
  }
}

/// The last threads read first, since they are the least likely to have an offer to make.
template <typename T, int Width>
__device__ __forceinline__ void read_offers(Offer<T, Width>* offers, const Columns<T>& p,
                                            const Exchange<Posted<T>>& exchange, int left) {
  const int slot = static_cast<int>(threadIdx.x % Width);
#pragma unroll 1
  for (int block = static_cast<int>((blockDim.x - 1 - threadIdx.x) / Width); block < p.blocks;
       block += static_cast<int>(blockDim.x / Width)) {
    if (block != p.block()) {
      const Posted<T> posted = exchange.read(block, slot);
      T entry;
      memcpy(&entry, posted.parts, sizeof(T));
      offers[block].accept(slot, entry, posted.place, left);
    }
  }
}

template <typename T, int Width, int Rows>
__global__ void __launch_bounds__(most_threads, 1)
    panel_kernel(Columns<T> p, Exchange<Posted<T>> exchange) {
  auto& shared = *ptx::shared_memory<Shared<T, Width>>();
  const Matrix<T> a = p.own();
  const int cols = static_cast<int>(a.cols);
  const int thread = static_cast<int>(threadIdx.x);
  const int lane = thread % warp_size;
  const int warp = uniform(thread / warp_size);
  const int warps = static_cast<int>(blockDim.x / warp_size);
  const bool holds = warp * warp_size < p.holders;
  const bool keeps_notes = warp == warps - 1;
  ptx::wait_for_earlier_kernels();

  T x[Rows][Width];
  int places[Rows];  // where each row would be by now, had rows been exchanged; −1 for none
#pragma unroll
  for (int r = 0; r < Rows; ++r) {
    const int row = (p.block() * Rows + r) * p.holders + thread;
    places[r] = holds && row < a.rows ? row : -1;
#pragma unroll
    for (int c = 0; c < Width; ++c) {
      x[r][c] = places[r] >= 0 && c < cols ? load_whole(&a(row, c)) : T{0};
    }
  }

#pragma unroll 1
  for (int j = 0; j < cols; ++j) {
    if (holds) {
      Candidate<T> mine;
#pragma unroll
      for (int r = 0; r < Rows; ++r) {
        mine.challenge(places[r] >= j ? Candidate<T>(x[r][0], places[r]) : Candidate<T>{});
      }
      if (mine.best_lane() == lane) {
        shared.of_warps[warp] = mine;
      }
    }
    __syncthreads();

    exchange.next_round();
    if (holds) {
      const Candidate<T> ours = shared.of_warps[warp];
      const bool beaten = lane * warp_size < p.holders && shared.of_warps[lane].beats(ours);
      if (__ballot_sync(whole_warp, beaten) == 0 && (ours.row() >= 0 || warp == 0)) {
        make_offer(shared, p, exchange, x, places, ours.row(), Width - j);
      }
    }
    read_offers(shared.offers, p, exchange, Width - j);
    __syncthreads();

    if (holds || keeps_notes) {
      const Offer<T, Width>& winner = shared.offers[winning_block(shared.offers, p.blocks, lane)];
      const int pivot_row = winner.candidate.row();
      if (holds) {
        eliminate(x, winner);
      }
#pragma unroll
      for (int r = 0; r < Rows; ++r) {
        places[r] = places[r] == pivot_row ? j : places[r] == j ? pivot_row : places[r];
      }
      if (keeps_notes && lane < Width) {
        shared.factored.top[j][(lane + j) % Width] = winner.row[lane];
        if (lane == 0) {
          shared.factored.swaps[j] = {j, pivot_row};
        }
      }
    }
  }

  ptx::admit_next_kernel();
#pragma unroll
  for (int r = 0; r < Rows; ++r) {
#pragma unroll
    for (int c = 0; c < Width; ++c) {
      if (const int col = (c + cols) % Width; places[r] >= cols && col < cols) {
        a(places[r], col) = x[r][c];
      }
    }
  }
  __syncthreads();
  if (const int row = min(lane, cols - 1); p.block() == 0) {
    for (int col = warp; col < cols && lane < cols; col += warps) {
      a(row, col) = shared.factored.top[row][col];
    }
    if (warp == 0) {
      p.record(shared.factored.swaps[row].other, shared.factored.top[row][row]);
    }
  }
  shared.factored.apply(p.strip.member(p.member()), p.first, cols,
                        (warps - 1 - warp) * p.blocks + p.block(), warps * p.blocks);
}

/// One column, in one block, for a panel too tall for the registers.
template <typename T>
__global__ void __launch_bounds__(most_threads) column_kernel(Columns<T> p) {
  Candidate<T>* const of_warps = ptx::shared_memory<Candidate<T>>();
  const Vector<T> x = p.own().column(0);
  const int lane = static_cast<int>(threadIdx.x % warp_size);
  ptx::wait_for_earlier_kernels();
  Candidate<T> mine;
#pragma unroll 4
  for (Index row = threadIdx.x; row < x.size; row += blockDim.x) {
    mine.challenge({x[row], static_cast<int>(row)});
  }
  if (mine.best_lane() == lane) {
    of_warps[threadIdx.x / warp_size] = mine;
  }
  __syncthreads();
  mine = lane < most_threads / warp_size ? of_warps[lane] : Candidate<T>{};
  const int pivot_row = of_warps[mine.best_lane()].row();
  const T pivot = x[pivot_row];
  const T top = x[0];
  const T inverse = pivot == 0 ? T{0} : reciprocal(pivot);
  __syncthreads();
#pragma unroll 4
  for (Index row = threadIdx.x; row < x.size; row += blockDim.x) {
    const T entry = row == pivot_row ? top : x[row];
    x[row] = row == 0                              ? pivot
             : has_reciprocal(pivot) || pivot == 0 ? entry * inverse
                                                   : entry / pivot;
  }
  if (threadIdx.x < warp_size) {
    p.record(pivot_row, pivot);
  }
}

template <typename T, int Level>
void launch_panel(runtime::Queue& queue, Columns<T> p, std::uint64_t* words, std::uint32_t rounds) {
  constexpr int width = width_at<T>(Level);
  constexpr int rows = rows_at<T>(Level);
  p.holders = static_cast<int>(round_up(ceil_div(p.strip.rows, p.blocks * rows), warp_size));
  // The members of a batch share multiprocessors.
  const int threads = p.strip.count > 1 ? p.holders : most_threads;
  const runtime::Launch shape{.grid = static_cast<unsigned>(p.blocks * p.strip.count),
                              .block = static_cast<unsigned>(threads),
                              .shared_bytes = Shared<T, width>::bytes(p.blocks),
                              .early = true,
                              .together = p.blocks > 1};
  runtime::launch<panel_kernel<T, width, rows>>(queue, shape, p,
                                                Exchange<Posted<T>>(words, width, rounds));
}

template <typename T>
std::size_t exchange_bytes(const runtime::Device& device) {
  return Exchange<Posted<T>>::bytes(device.multiprocessors, width_at<T>(0));
}

}  // namespace

template <typename T>
GetrfPanel<T>::GetrfPanel(runtime::Queue& queue)
    : queue_(queue), words_(queue, exchange_bytes<T>(queue.device)) {}

template <typename T>
auto GetrfPanel<T>::plan(const runtime::Device& device, Index rows, Index count) -> Plan {
  const int most_blocks = count > 1 ? 1 : device.multiprocessors;
  for (int level = 0; level < levels; ++level) {
    const int rows_each = rows_at<T>(level);
    const Index needed = ceil_div(rows, most_threads * rows_each);
    if (needed <= (level < levels - 1 ? std::min(most_blocks, most_good_blocks) : most_blocks)) {
      const auto spread =
          std::min<Index>({ceil_div(rows, fewest_holders * rows_each), most_blocks, free_blocks});
      const Index blocks = needed == 1 ? 1 : std::max(needed, spread);
      const int width = width_at<T>(level);
      return {width, leaves_per_strip * width, static_cast<int>(blocks), level};
    }
  }
  return {1, 1, 1, levels};
}

template <typename T>
void GetrfPanel<T>::factor(Matrix<T> a, Index first, Vector<int> pivots, int* info, Index offset) {
  const Plan chosen = plan(queue_.device, a.rows, a.count);
  const Columns<T> panel{
      a, static_cast<int>(first), pivots, info, static_cast<int>(offset), chosen.blocks, 0};
  if (chosen.level == levels) {
    const runtime::Launch shape{.grid = static_cast<unsigned>(a.count),
                                .block = most_threads,
                                .shared_bytes = sizeof(Candidate<T>[warp_size]),
                                .early = true};
    runtime::launch<column_kernel<T>>(queue_, shape, panel);
    return;
  }
  if (chosen.blocks > 1 && rounds_ == 0) {
    runtime::zero(queue_.stream(), words_.as<void>(), exchange_bytes<T>(queue_.device));
  }
  constexpr std::array launchers{launch_panel<T, 0>, launch_panel<T, 1>, launch_panel<T, 2>};
  launchers.at(chosen.level)(queue_, panel, words_.as<std::uint64_t>(), rounds_);
  rounds_ += chosen.blocks > 1 ? pivots.size : 0;
}

#define HYLA_INSTANTIATE(T) template class GetrfPanel<T>;
HYLA_FOR_EACH_PRECISION(HYLA_INSTANTIATE)

}  // namespace hyla::kernels
