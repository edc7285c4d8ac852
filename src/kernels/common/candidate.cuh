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

  /// The first lane that has the best of a whole warp's. The first word nearly always decides.
  [[nodiscard]] __device__ int best_lane() const {
    bool level = true;
    unsigned lanes = whole_warp;
#pragma unroll
    for (int i = 0; i <= size_words && (lanes & (lanes - 1)) != 0; ++i) {
      const std::uint32_t most = ptx::warp_max(level ? words_[i] : 0);
      level = level && words_[i] == most;
      lanes = __ballot_sync(whole_warp, level);
    }
    return __ffs(static_cast<int>(lanes)) - 1;
  }

 private:
  static constexpr int size_words = sizeof(Real<T>) / sizeof(std::uint32_t);
  using SizeBits = Run<std::uint32_t, size_words>;

  std::uint32_t words_[size_words + 1] = {};
};

}  // namespace hyla::kernels
