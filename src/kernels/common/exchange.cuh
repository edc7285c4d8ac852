// An exchange among the blocks of a launch that is `together`, and one-dimensional. In each round
// every block posts a row of entries, and reads those of all the others:
//
//   exchange.next_round();            // in every thread
//   exchange.post(j, mine[j]);
//   theirs[j] = exchange.read(block, j);
//   __syncthreads();
//
// Values travel in 64-bit words, of which half is data and half the number of the round. A word is
// thus its own flag, which saves the writer a fence and the reader a second trip to L2. In return,
// an exchange orders no other memory: for that, see ptx::store_release.
//
// Odd and even rounds have separate words, so round r + 2 overwrites round r. By then the writer
// has read from every block in round r + 1, and a block posts that only after the barrier that ends
// its round r.
#pragma once

#include <cuda_runtime.h>

#include <cstddef>
#include <cstdint>
#include <cstring>
#include <type_traits>

#include "ptx/flags.cuh"

namespace hyla::kernels {

/// The places of `count` values in one round. The first words of all come first, so that a warp
/// that polls neighbouring values touches few sectors.
template <typename T>
class Postings {
 public:
  static_assert(std::is_trivially_copyable_v<T> && sizeof(T) % sizeof(std::uint32_t) == 0);
  static constexpr int words_each = sizeof(T) / sizeof(std::uint32_t);

  /// `words` has room for two rounds.
  __device__ Postings(std::uint64_t* words, unsigned count, std::uint32_t round)
      : words_(words + round % 2 * count * words_each), count_(count), round_(round) {}

  __device__ void post(unsigned place, const T& value) const {
    std::uint32_t parts[words_each];
    memcpy(parts, &value, sizeof(T));
#pragma unroll
    for (int w = 0; w < words_each; ++w) {
      ptx::store_relaxed(words_ + w * count_ + place, std::uint64_t{round_} << 32 | parts[w]);
    }
  }

  [[nodiscard]] __device__ T await(unsigned place) const {
    std::uint32_t parts[words_each];
    while (!fetch(place, parts)) {
      ptx::keep_waiting();
    }
    T value;
    memcpy(&value, parts, sizeof(T));
    return value;
  }

 private:
  /// Loads all the words at once, and returns whether all are of this round.
  __device__ bool fetch(unsigned place, std::uint32_t (&parts)[words_each]) const {
    std::uint32_t stale = 0;
#pragma unroll
    for (int w = 0; w < words_each; ++w) {
      const std::uint64_t word = ptx::load_relaxed(words_ + w * count_ + place);
      parts[w] = static_cast<std::uint32_t>(word);
      stale |= static_cast<std::uint32_t>(word >> 32) ^ round_;
    }
    return stale == 0;
  }

  std::uint64_t* words_;
  unsigned count_;
  std::uint32_t round_;
};

/// A kernel takes this by value, so each thread counts the rounds in its own copy.
template <typename Entry>
class Exchange {
 public:
  /// The workspace for a grid of `blocks` with rows of `width` entries.
  static constexpr std::size_t bytes(std::size_t blocks, std::size_t width) {
    return 2 * blocks * width * Postings<Entry>::words_each * sizeof(std::uint64_t);
  }

  /// The workspace was cleared, on the same queue, and has seen at most `rounds_before` since. The
  /// clearing must be part of any graph, or a replay would meet the words of the one before.
  Exchange(std::uint64_t* workspace, int width, std::uint32_t rounds_before = 0)
      : words_(workspace), width_(width), round_(rounds_before) {}

  __device__ void next_round() { ++round_; }

  /// Any one thread may post an entry, once.
  __device__ void post(int column, const Entry& entry) const {
    postings().post(blockIdx.x * width_ + column, entry);
  }

  /// Waits for an entry. Its words are loaded together, so several numbers are read as quickly as
  /// one.
  [[nodiscard]] __device__ Entry read(int block, int column) const {
    return postings().await(block * width_ + column);
  }

 private:
  [[nodiscard]] __device__ Postings<Entry> postings() const {
    return {words_, gridDim.x * width_, round_};
  }

  std::uint64_t* words_;
  int width_;
  std::uint32_t round_;  // the first is 1, which a cleared word does not pass for
};

}  // namespace hyla::kernels
