#include "exchange_kernels.hpp"

#include "kernels/common/exchange.cuh"
#include "ptx/flags.cuh"
#include "ptx/shared.cuh"
#include "runtime/launch.cuh"

namespace hyla::test {
namespace {

/// Three words, like an entry of a pivot's row and that row's place.
struct Bid {
  std::uint32_t high;
  std::uint32_t low;
  int block;
};

using Bids = kernels::Exchange<Bid>;

/// Enough for the bids of all the blocks that a GPU holds, when each takes this much.
constexpr std::size_t bids_bytes = 32 << 10;

constexpr std::uint64_t stir(std::uint64_t value, std::uint64_t other) {
  const std::uint64_t product = (value + 2 * other + 1) * 0x9e3779b97f4a7c15;
  return product ^ product >> 29;
}

constexpr Bid bid_of(std::uint64_t value, int block) {
  return {static_cast<std::uint32_t>(value >> 32), static_cast<std::uint32_t>(value), block};
}

constexpr std::uint64_t value_of(const Bid& bid) {
  return std::uint64_t{bid.high} << 32 | bid.low;
}

/// Every word of every bid has a say.
constexpr int elect(const Bid* bids, int blocks) {
  std::uint32_t sum = 0;
  for (int i = 0; i < blocks; ++i) {
    sum += bids[i].high ^ bids[i].low * (bids[i].block + i + 1);
  }
  return static_cast<int>(sum % blocks);
}

__global__ void contest_kernel(Contest contest, Bids exchange, std::uint64_t* values) {
  auto* const bids = ptx::shared_memory<Bid>();
  const int me = static_cast<int>(blockIdx.x);
  const int column = static_cast<int>(threadIdx.x);
  std::uint64_t value = values[me * contest.threads + column];
  for (int round = 0; round < contest.rounds; ++round) {
    exchange.next_round();
    exchange.post(column, bid_of(value, me));
    for (int block = column; block < contest.blocks; block += contest.threads) {
      bids[block] = exchange.read(block, 0);
    }
    __syncthreads();
    if (contest.uneven && round % contest.blocks == me && column % 64 >= 32) {
      __nanosleep(5000);
    }
    value = stir(value, value_of(exchange.read(elect(bids, contest.blocks), column)));
    if (contest.reads == Contest::Reads::everyone) {
      for (int block = 0; block < contest.blocks; ++block) {
        value = stir(value, value_of(exchange.read(block, column)));
      }
    }
    __syncthreads();
  }
  values[me * contest.threads + column] = value;
}

__global__ void relay_kernel(Relay relay, std::uint32_t* turns_taken, std::uint64_t* values) {
  for (int lap = 0; lap < relay.laps; ++lap) {
    const std::uint32_t turn = lap * gridDim.x + blockIdx.x;
    while (threadIdx.x == 0 && ptx::load_acquire(turns_taken) != turn) {
      ptx::keep_waiting();
    }
    __syncthreads();
    values[threadIdx.x] = stir(values[threadIdx.x], turn);
    __syncthreads();
    if (threadIdx.x == 0) {
      ptx::store_release(turns_taken, turn + 1);
    }
  }
}

/// Blocks end at different times, so room comes free a little at a time.
__global__ void occupy_kernel() {
  for (unsigned nap = 0; nap < 10 + blockIdx.x % 50; ++nap) {
    __nanosleep(10'000);
  }
}

}  // namespace

int Contest::most_blocks(const runtime::Device& device, int threads) {
  return runtime::resident_blocks<contest_kernel>(device, threads, bids_bytes);
}

// The rounds are shared between two kernels, of which the second meets the words of the first.
void Contest::launch(runtime::Queue& queue, std::uint64_t* values) const {
  const std::size_t bytes = Bids::bytes(blocks, threads);
  const runtime::Scratch scratch(queue, bytes);
  runtime::zero(queue.stream(), scratch.as<void>(), bytes);
  const runtime::Launch shape{.grid = static_cast<unsigned>(blocks),
                              .block = static_cast<unsigned>(threads),
                              .shared_bytes = bids_bytes,
                              .together = true};
  const auto play = [&](int first, int end) {
    Contest part = *this;
    part.rounds = end - first;
    runtime::launch<contest_kernel>(queue, shape, part,
                                    Bids(scratch.as<std::uint64_t>(), threads, first), values);
  };
  play(0, rounds / 2);
  play(rounds / 2, rounds);
}

Values Contest::outcome(Values values) const {
  std::vector<Bid> bids(blocks);
  for (int round = 0; round < rounds; ++round) {
    const Values posted = values;
    for (int block = 0; block < blocks; ++block) {
      bids[block] = bid_of(posted[block * threads], block);
    }
    const int winner = elect(bids.data(), blocks);
    for (int i = 0; i < blocks * threads; ++i) {
      const int column = i % threads;
      values[i] = stir(values[i], posted[winner * threads + column]);
      for (int block = 0; reads == Reads::everyone && block < blocks; ++block) {
        values[i] = stir(values[i], posted[block * threads + column]);
      }
    }
  }
  return values;
}

void Relay::launch(runtime::Queue& queue, std::uint64_t* values) const {
  const runtime::Scratch scratch(queue, sizeof(std::uint32_t));
  runtime::zero(queue.stream(), scratch.as<std::uint32_t>(), sizeof(std::uint32_t));
  runtime::launch<relay_kernel>(
      queue, {.grid = static_cast<unsigned>(blocks), .block = threads, .together = true}, *this,
      scratch.as<std::uint32_t>(), values);
}

Values Relay::outcome(Values values) const {
  for (int turn = 0; turn < laps * blocks; ++turn) {
    for (std::uint64_t& value : values) {
      value = stir(value, turn);
    }
  }
  return values;
}

void occupy_multiprocessors(runtime::Queue& queue) {
  constexpr int waves = 4;
  runtime::launch<occupy_kernel>(
      queue, {.grid = static_cast<unsigned>(waves * queue.device.multiprocessors),
              .block = 32,
              .shared_bytes = queue.device.shared_per_block});
}

}  // namespace hyla::test
