// The search for a pivot of LU, as LAPACK makes it: the first entry with the largest |re| + |im|.
#pragma once

#include <cstdint>

#include "kernels/common/run.cuh"
#include "kernels/common/warp.cuh"
#include "ptx/reduce.cuh"

namespace hyla::kernels {

/// An entry's size and row, as words that order from the first to the last. A NaN beats any number,
/// and any entry beats the default, which stands for none.
template <typename T>
class Candidate {
 public:
  Candidate() = default;
  __device__ Candidate(T entry, int row) {
    Real<T> size = fabs(real_part(entry));
    if constexpr (ComplexNumber<T>) {
      size += fabs(entry.imag());
    }
    const auto bits = __builtin_bit_cast(SizeBits, size);
#pragma unroll
    for (int i = 0; i < size_words; ++i) {
      words_[i] = bits.values[size_words - 1 - i];
    }
    words_[size_words] = ~static_cast<std::uint32_t>(row);
  }

  /// −1 for none.
  [[nodiscard]] __device__ int row() const {
    return static_cast<int>(~words_[size_words]);
  }

  [[nodiscard]] __device__ bool beats(const Candidate& other) const {
    bool better = false;
#pragma unroll
    for (int i = size_words; i >= 0; --i) {
      better = words_[i] == other.words_[i] ? better : words_[i] > other.words_[i];
    }
    return better;
  }

  __device__ void challenge(const Candidate& other) {
    *this = other.beats(*this) ? other : *this;
  }

  /// The best of a whole warp's, for every lane.
  [[nodiscard]] __device__ Candidate best_in_warp() const {
    Candidate best;
    bool level = true;
#pragma unroll
    for (int i = 0; i <= size_words; ++i) {
      best.words_[i] = ptx::warp_max(level ? words_[i] : 0);
      level = level && words_[i] == best.words_[i];
    }
    return best;
  }

  /// The best of a block's, for every thread. `of_warps` is shared, and free again after the next
  /// barrier.
  [[nodiscard]] __device__ Candidate best_in_block(Candidate* of_warps) const {
    const unsigned lane = threadIdx.x % warp_size;
    const Candidate in_warp = best_in_warp();
    if (lane == 0) {
      of_warps[threadIdx.x / warp_size] = in_warp;
    }
    __syncthreads();
    return (lane < blockDim.x / warp_size ? of_warps[lane] : Candidate{}).best_in_warp();
  }

 private:
  static constexpr int size_words = sizeof(Real<T>) / sizeof(std::uint32_t);
  using SizeBits = Run<std::uint32_t, size_words>;

  std::uint32_t words_[size_words + 1] = {};
};

}  // namespace hyla::kernels
