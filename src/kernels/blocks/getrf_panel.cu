// Right-looking LU of a tall panel, a row to a thread, in the registers of many blocks.
//
// There is one exchange a column. Each block offers its best row whole, every block reads every
// offer, a warp to each, and all pick the same winner. Rows never move between threads: each
// remembers its place, and is written there at the end.
//
// A step shifts a row one entry to the left as it updates it, and appends the multiplier. So the
// column in hand is always the first, and the loop over columns needs no unrolling.
#include "kernels/blocks/getrf_panel.hpp"

#include <algorithm>
#include <array>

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

/// A block's best row, as the update would need it.
template <typename T, int Width>
struct Offer {
  alignas(16) T u[Width];  // the pivot and what lies to its right, then zeros
  T inverse;
  Candidate<T> candidate;
};

template <typename T, int Width>
struct Shared {
  Candidate<T> of_warps[warp_size];
  alignas(16) T own[Width];
  Offer<T, Width> offers[1];  // one for each block

  static constexpr std::size_t bytes(int blocks) {
    return sizeof(Shared) + (blocks - 1) * sizeof(offers);
  }
};

template <typename T>
struct Columns {
  Matrix<T> a;
  Vector<int> pivots;
  int* info;
  int offset;
  int blocks;

  [[nodiscard]] __device__ Index member() const { return blocks > 1 ? 0 : blockIdx.x; }
  [[nodiscard]] __device__ int block() const { return blocks > 1 ? blockIdx.x : 0; }

  __device__ void record(int col, int row, T pivot) const {
    pivots.member(member())[col] = offset + row + 1;
    if (pivot == 0 && info[member()] == 0) {
      info[member()] = offset + col + 1;
    }
  }
};

/// A warp enters a row in the list of offers, an entry to a lane. `left` columns are still to be
/// done.
template <typename T, int Width>
__device__ __forceinline__ void accept(Offer<T, Width>& offer, int lane, T entry, int place,
                                       int left) {
  offer.u[lane] = lane < left ? entry : T{0};
  if (lane == 0) {
    offer.candidate = place < 0 ? Candidate<T>{} : Candidate<T>(entry, place);
    offer.inverse = entry == 0 ? T{0} : reciprocal(entry);
  }
}

template <typename T, int Width>
__device__ __forceinline__ int winning_block(const Offer<T, Width>* offers, int blocks, int lane) {
  Candidate<T> mine;
  int block = 0;
#pragma unroll 1
  for (int other = lane; other < blocks; other += warp_size) {
    block = offers[other].candidate.beats(mine) ? other : block;
    mine.challenge(offers[other].candidate);
  }
  return static_cast<int>(ptx::warp_max(mine.best_in_warp().row() == mine.row() ? block : 0));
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

template <typename T, int Width, int Rows>
__global__ void __launch_bounds__(most_threads, 1)
    panel_kernel(Columns<T> p, Exchange<Posted<T>> exchange) {
  auto& shared = *ptx::shared_memory<Shared<T, Width>>();
  Offer<T, Width>* const offers = shared.offers;
  const Matrix<T> a = p.a.member(p.member());
  const int cols = static_cast<int>(a.cols);
  const int lane = static_cast<int>(threadIdx.x % warp_size);
  const int warp = static_cast<int>(threadIdx.x / warp_size);
  ptx::wait_for_earlier_kernels();

  T x[Rows][Width];
  int places[Rows];  // where each row would be by now, had rows been exchanged; −1 for none
#pragma unroll
  for (int r = 0; r < Rows; ++r) {
    const int row = static_cast<int>((p.block() * Rows + r) * blockDim.x + threadIdx.x);
    places[r] = row < a.rows ? row : -1;
#pragma unroll
    for (int c = 0; c < Width; ++c) {
      x[r][c] = row < a.rows && c < cols ? load_whole(&a(row, c)) : T{0};
    }
  }

#pragma unroll 1
  for (int j = 0; j < cols; ++j) {
    Candidate<T> mine;
#pragma unroll
    for (int r = 0; r < Rows; ++r) {
      mine.challenge(places[r] >= j ? Candidate<T>(x[r][0], places[r]) : Candidate<T>{});
    }
    const int best = mine.best_in_block(shared.of_warps).row();

    // The warp that has the block's best row offers it. If there is none, the first warp says so.
    exchange.next_round();
    const bool offers_row =
        best < 0 ? warp == 0 : __ballot_sync(whole_warp, mine.row() == best) != 0;
    T own_entry = 0;
    if (offers_row) {
#pragma unroll
      for (int r = 0; r < Rows; ++r) {
        if (best >= 0 && places[r] == best) {
#pragma unroll
          for (int c = 0; c < Width; ++c) {
            shared.own[c] = x[r][c];
          }
        }
      }
      __syncwarp();
      if (lane < Width) {
        own_entry = best < 0 ? T{0} : shared.own[lane];
        if (p.blocks > 1) {
          Posted<T> posted{{}, best};
          memcpy(posted.parts, &own_entry, sizeof(T));
          exchange.post(lane, posted);
        }
        accept(offers[p.block()], lane, own_entry, best, Width - j);
      }
    }
#pragma unroll 1
    for (int block = warp; block < p.blocks; block += static_cast<int>(blockDim.x / warp_size)) {
      if (block != p.block() && lane < Width) {
        const Posted<T> posted = exchange.read(block, lane);
        T entry;
        memcpy(&entry, posted.parts, sizeof(T));
        accept(offers[block], lane, entry, posted.place, Width - j);
      }
    }
    __syncthreads();

    const int winner = p.blocks > 1 ? winning_block(offers, p.blocks, lane) : 0;
    const int pivot_row = offers[winner].candidate.row();
    eliminate(x, offers[winner]);
#pragma unroll
    for (int r = 0; r < Rows; ++r) {
      places[r] = places[r] == pivot_row ? j : places[r] == j ? pivot_row : places[r];
    }
    if (const int col = (lane + j) % Width;
        offers_row && winner == p.block() && lane < Width && col < cols) {
      a(j, col) = own_entry;
    }
    if (p.block() == 0 && threadIdx.x == blockDim.x - 1) {
      p.record(j, pivot_row, offers[winner].u[0]);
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
}

/// One column, in one block, for a panel too tall for the registers.
template <typename T>
__global__ void __launch_bounds__(most_threads) column_kernel(Columns<T> p) {
  const Vector<T> x = p.a.member(p.member()).column(0);
  ptx::wait_for_earlier_kernels();
  Candidate<T> mine;
#pragma unroll 4
  for (Index row = threadIdx.x; row < x.size; row += blockDim.x) {
    mine.challenge({x[row], static_cast<int>(row)});
  }
  const int pivot_row = mine.best_in_block(ptx::shared_memory<Candidate<T>>()).row();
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
  if (threadIdx.x == 0) {
    p.record(0, pivot_row, pivot);
  }
}

template <typename T, int Level>
void launch_panel(runtime::Queue& queue, const Columns<T>& p, std::uint64_t* words,
                  std::uint32_t rounds) {
  constexpr int width = width_at<T>(Level);
  constexpr int rows = rows_at<T>(Level);
  const Index threads = round_up(ceil_div(p.a.rows, p.blocks * rows), warp_size);
  const runtime::Launch shape{.grid = static_cast<unsigned>(p.blocks * p.a.count),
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
    const Index blocks = ceil_div(rows, most_threads * rows_at<T>(level));
    if (blocks <= (level < levels - 1 ? std::min(most_blocks, most_good_blocks) : most_blocks)) {
      return {width_at<T>(level), static_cast<int>(blocks), level};
    }
  }
  return {1, 1, levels};
}

template <typename T>
void GetrfPanel<T>::factor(Matrix<T> a, Vector<int> pivots, int* info, Index offset) {
  const Plan chosen = plan(queue_.device, a.rows, a.count);
  const Columns<T> panel{a, pivots, info, static_cast<int>(offset), chosen.blocks};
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
  rounds_ += chosen.blocks > 1 ? a.cols : 0;
}

#define HYLA_INSTANTIATE(T) template class GetrfPanel<T>;
HYLA_FOR_EACH_PRECISION(HYLA_INSTANTIATE)

}  // namespace hyla::kernels
