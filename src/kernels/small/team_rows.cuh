// Rows in the registers of a team of neighbouring lanes, and elimination with partial pivoting on
// them. A row never leaves its lane: it only remembers the place that the exchanges have given it.
//
// All the teams of a warp take each step together, whether they have rows or not.
#pragma once

#include <array>
#include <cstdint>

#include "kernels/common/arithmetic.cuh"
#include "kernels/common/candidate.cuh"
#include "kernels/common/substitution.cuh"
#include "kernels/small/small.hpp"
#include "kernels/small/stage.cuh"

namespace hyla::kernels::small {

/// Each of `Lanes` lanes has `Rows` rows, of `Width` slots.
template <typename T, int Lanes, int Rows, int Width>
class TeamRows {
 public:
  static constexpr int lanes = Lanes;
  static constexpr int height = Lanes * Rows;
  static constexpr int width = Width;

  /// Takes `rows` by `cols` entries of `a`. The first column goes to `first_slot`. Absent rows are
  /// copies of the first, which must be readable even if there are no rows.
  __device__ TeamRows(Staged<T> a, int rows, int cols, int first_slot) {
#pragma unroll
    for (int r = 0; r < Rows; ++r) {
      places_[r] = origin(r) < rows ? origin(r) : absent;
      const T* entry = &a(max(places_[r], 0), 0);
#pragma unroll
      for (int slot = 0; slot < Width; ++slot) {
        x_[r][slot] = load_whole(entry);
        entry += slot >= first_slot && slot + 1 < first_slot + cols ? a.col_step : 0;
      }
    }
  }

  /// Factors a matrix that ends in the last slot, so that a narrow one skips the longest steps.
  /// Writes L and U to `out`, and the pivots counted from 0, and returns LAPACK's info.
  __device__ int factor(Staged<T> out, int cols, int steps, int* pivots) {
    const int first_slot = Width - cols;
    Places exchanged{};
    int info = 0;
#pragma unroll
    for (int slot = 0; slot < Width; ++slot) {
      if (const int step = slot - first_slot; step >= 0 && step < steps) {
        const Pivot pivot = choose_pivot(slot, step);
        eliminate_below(slot, step, pivot);
        note(exchanged, step, pivot.place);
        info = info == 0 && pivot.value == 0 ? step + 1 : info;
      }
    }
#pragma unroll
    for (int r = 0; r < Rows; ++r) {
      if (const int place = places_[r]; place != absent) {
        T* entry = &out(place, 0);
#pragma unroll
        for (int slot = 0; slot < Width; ++slot) {
          *entry = x_[r][slot];  // an unused slot goes to the first column, for the moment
          entry += slot >= first_slot ? out.col_step : 0;
        }
        if (place < steps) {
          pivots[place] = exchanged[r];
        }
      }
    }
    return info;
  }

  /// Gauss–Jordan elimination of a square matrix that starts in slot 0. Writes the inverse to
  /// `out`, or NaN if there is none, and returns LAPACK's info. `origins` is shared scratch.
  ///
  /// Each step shifts the rows one slot to the left, and appends a column of the inverse. So the
  /// column in hand is always the first, and the loop needs no unrolling.
  __device__ int invert(int order, bool conjugated, Staged<T> out, int* origins) {
    Column diagonal{};
    int info = 0;
#pragma unroll 1
    for (int step = 0; step < order; ++step) {
      const Pivot pivot = choose_pivot(0, step);
      eliminate_and_shift(step, pivot);
      note(diagonal, step, pivot.value);
      info = info == 0 && pivot.value == 0 ? step + 1 : info;
    }
#pragma unroll
    for (int r = 0; r < Rows; ++r) {
      if (places_[r] != absent) {
        origins[places_[r]] = origin(r);
      }
    }
    __syncwarp();
#pragma unroll
    for (int r = 0; r < Rows; ++r) {
      if (places_[r] != absent) {
        const T scale = info == 0 ? reciprocal(diagonal[r]) : not_a_number<T>();
#pragma unroll
        for (int slot = 0; slot < Width; ++slot) {
          const int col = origins[max(slot - (Width - order), 0)];  // unused slots as in `factor`
          out(places_[r], col) = conjugate_if(conjugated, x_[r][slot] * scale);
        }
      }
    }
    return info;
  }

  [[nodiscard]] __device__ static int rank() {
    return static_cast<int>(threadIdx.x % Lanes);
  }

 private:
  using Column = std::array<T, Rows>;
  using Places = std::array<int, Rows>;

  static constexpr int absent = -2;  // which no search returns
  static constexpr std::uint32_t place_mask = 255;
  static_assert(height <= place_mask);

  struct Pivot {
    int place;  // before the exchange
    int lane;
    T value;
  };

  [[nodiscard]] __device__ static int origin(int r) {
    return rank() + r * Lanes;
  }

  [[nodiscard]] __device__ Column column(int slot) const {
    Column entries;
#pragma unroll
    for (int r = 0; r < Rows; ++r) {
      entries[r] = x_[r][slot];
    }
    return entries;
  }

  /// Sets the note of the row that is a step's pivot.
  template <typename Note>
  __device__ void note(std::array<Note, Rows>& notes, int step, Note value) const {
#pragma unroll
    for (int r = 0; r < Rows; ++r) {
      notes[r] = places_[r] == step ? value : notes[r];
    }
  }

  /// One word that orders entries by the leading bits of their size, and then by place.
  [[nodiscard]] __device__ static std::uint32_t rough_key(T entry, int place) {
    using Words = std::array<std::uint32_t, sizeof(Real<T>) / sizeof(std::uint32_t)>;
    const Real<T> size =
        ComplexNumber<T> ? fabs(real_part(entry)) + fabs(imaginary_part(entry)) : real_part(entry);
    const std::uint32_t unsigned_bits = __builtin_bit_cast(Words, size).back() << 1U;
    return (unsigned_bits | place_mask) ^ static_cast<std::uint32_t>(place);
  }

  [[nodiscard]] __device__ static std::uint32_t team_max(std::uint32_t key) {
    if constexpr (Lanes == warp_size) {
      return ptx::warp_max(key);
    } else {
#pragma unroll
      for (int bit = 1; bit < Lanes; bit *= 2) {
        key = max(key, shuffle_xor(key, bit));
      }
      return key;
    }
  }

  /// The place of the pivot, by every bit of the sizes.
  __device__ __attribute__((noinline)) static int exact_search(Column entries, Places places,
                                                               int step) {
    Candidate<T> best;
#pragma unroll
    for (int r = 0; r < Rows; ++r) {
      best.challenge(places[r] >= step ? Candidate<T>(entries[r], places[r]) : Candidate<T>{});
    }
#pragma unroll 1
    for (int bit = 1; bit < Lanes; bit *= 2) {
      auto words = __builtin_bit_cast(std::array<std::uint32_t, sizeof best / 4>, best);
#pragma unroll
      for (std::uint32_t& word : words) {
        word = shuffle_xor(word, bit);
      }
      best.challenge(__builtin_bit_cast(Candidate<T>, words));
    }
    return best.row();
  }

  /// Finds the pivot of a step, and gives its row the step's place.
  __device__ Pivot choose_pivot(int slot, int step) {
    std::uint32_t keys[Rows];
    std::uint32_t best = 0;
#pragma unroll
    for (int r = 0; r < Rows; ++r) {
      keys[r] = places_[r] >= step ? rough_key(x_[r][slot], places_[r]) : 0;
      best = max(best, keys[r]);
    }
    best = team_max(best);
    bool close_call = false;
#pragma unroll
    for (const std::uint32_t key : keys) {
      close_call |= (key ^ best) - 1 < place_mask;
    }
    Pivot pivot{};
    pivot.place = __all_sync(whole_warp, !close_call) != 0
                      ? static_cast<int>(~best & place_mask)
                      : exact_search(column(slot), places_, step);

    bool mine = false;
#pragma unroll
    for (int& place : places_) {
      const bool chosen = place == pivot.place;
      mine |= chosen;
      place = chosen ? step : place == step ? pivot.place : place;
    }
    if constexpr (Lanes > 1) {
      const unsigned team = whole_warp >> (warp_size - Lanes) << (threadIdx.x % warp_size - rank());
      pivot.lane = __popc((__ballot_sync(whole_warp, mine) & team) - 1);
    }
    pivot.value = in_pivot_row(slot, step, pivot);
    return pivot;
  }

  [[nodiscard]] __device__ T in_pivot_row(int slot, int step, const Pivot& pivot) const {
    T entry = x_[0][slot];
#pragma unroll
    for (int r = 1; r < Rows; ++r) {
      entry = places_[r] == step ? x_[r][slot] : entry;
    }
    if constexpr (Lanes > 1) {
      return shuffle(entry, pivot.lane);
    } else {
      return entry;
    }
  }

  [[nodiscard]] __device__ static Column times(Column entries, T factor) {
#pragma unroll
    for (T& entry : entries) {
      entry *= factor;
    }
    return entries;
  }

  __device__ __attribute__((noinline)) static Column divide_by_any(Column entries, T pivot) {
    if (has_reciprocal(pivot)) {
      return times(entries, reciprocal(pivot));
    }
#pragma unroll
    for (T& entry : entries) {
      entry = pivot == 0 ? entry : entry / pivot;
    }
    return entries;
  }

  /// Only the shortest case is inline, since there is a copy of it in every unrolled step.
  [[nodiscard]] __device__ Column multipliers(int slot, T pivot) const {
    return !ComplexNumber<T> && has_reciprocal(pivot) ? times(column(slot), reciprocal(pivot))
                                                      : divide_by_any(column(slot), pivot);
  }

  __device__ void eliminate_below(int slot, int step, const Pivot& pivot) {
    const Column l = multipliers(slot, pivot.value);
    T u[Width];
#pragma unroll
    for (int right = slot + 1; right < Width; ++right) {
      u[right] = in_pivot_row(right, step, pivot);
    }
#pragma unroll
    for (int r = 0; r < Rows; ++r) {
      if (places_[r] > step) {
        x_[r][slot] = l[r];
#pragma unroll
        for (int right = slot + 1; right < Width; ++right) {
          subtract_product(x_[r][right], l[r], u[right]);
        }
      }
    }
  }

  /// The pivot's own row is left undivided.
  __device__ void eliminate_and_shift(int step, const Pivot& pivot) {
    Column l = multipliers(0, pivot.value);
#pragma unroll
    for (int r = 0; r < Rows; ++r) {
      l[r] = places_[r] == step ? T{0} : l[r];
    }
#pragma unroll
    for (int slot = 1; slot < Width; ++slot) {
      const T u = in_pivot_row(slot, step, pivot);
#pragma unroll
      for (int r = 0; r < Rows; ++r) {
        x_[r][slot - 1] = multiply_add(-l[r], u, x_[r][slot]);
      }
    }
#pragma unroll
    for (int r = 0; r < Rows; ++r) {
      x_[r][Width - 1] = places_[r] == step ? T{1} : -l[r];
    }
  }

  T x_[Rows][Width];
  Places places_;
};

/// The team for a whole matrix of up to this order. A second row in a lane halves the shuffles that
/// a matrix takes, for as long as there are registers for it.
template <typename T, int Order,
          int Rows = (Order <= 4       ? Order
                      : Order % 3 == 0 ? 3
                      : Order <= 16    ? 2
                                       : 1)>
using TeamFor = TeamRows<T, Order / Rows, Rows, Order>;

/// The threads of a block of such teams. The GPU cannot start blocks as fast as it would finish
/// shorter runs.
template <typename Team>
constexpr int team_threads = Team::width <= 8 ? 128 : 64;

/// How many entries of T hold `count` ints.
template <typename T>
int entries_for_ints(int count) {
  return ceil_div(count * int{sizeof(int)}, int{sizeof(T)});
}

}  // namespace hyla::kernels::small
