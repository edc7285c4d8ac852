// Moves a block's run of consecutive members between global and shared memory.
//
// A member is seen as lines: its columns, or its rows where those are contiguous. Neighbouring
// threads take neighbouring addresses, from one line and member into the next, so the accesses
// coalesce however small the members are. Loads are asynchronous: the whole run is in flight at
// once, and the other blocks of the multiprocessor compute meanwhile.
#pragma once

#include <algorithm>
#include <cstdint>
#include <cstdlib>
#include <type_traits>

#include "core/matrix.hpp"
#include "kernels/common/run.cuh"
#include "kernels/common/warp.cuh"
#include "ptx/async_copy.cuh"
#include "ptx/grid.cuh"
#include "ptx/shared.cuh"
#include "runtime/launch.cuh"

namespace hyla::kernels::small {

constexpr int bank_bytes = 128;  // across all banks of shared memory, and in a cache line

/// Division by a multiplication, exact while dividend × divisor is under 2³¹.
class Divisor {
 public:
  explicit Divisor(Index value = 1)
      : value_(static_cast<int>(value)),
        inverse_(static_cast<std::uint32_t>(ceil_div(Index{1} << 31, value))) {}

  [[nodiscard]] HYLA_ANYWHERE int value() const { return value_; }

  struct Result {
    int quotient;
    int remainder;
  };
  [[nodiscard]] __device__ Result divide(int dividend) const {
    const int quotient = static_cast<int>(__umulhi(2 * dividend, inverse_));
    return {quotient, dividend - quotient * value_};
  }

 private:
  int value_;
  std::uint32_t inverse_;
};

/// The consecutive members that one block works on.
struct MemberRun {
  Index first;
  int members;
};

/// How a batch is dealt to blocks.
struct Runs {
  Index count;
  int members;  // in every run but the last

  /// How many members fit in `wanted_bytes`, or in what lets a few blocks share a multiprocessor.
  static int fitting(const runtime::Device& device, int wanted_bytes, int member_bytes) {
    const int bytes = std::min(wanted_bytes, static_cast<int>(device.shared_per_block / 4));
    return std::max(bytes / std::max(member_bytes, 1), 1);
  }

  /// Runs of `wanted` members, or fewer where that would leave multiprocessors idle.
  static Runs of(const runtime::Device& device, Index count, Index wanted) {
    const Index share = ceil_div(count, device.multiprocessors);
    return {count, static_cast<int>(std::clamp<Index>(wanted, 1, share))};
  }

  template <typename T>
  [[nodiscard]] runtime::Launch launch(int threads, int shared_entries) const {
    return {.grid = static_cast<unsigned>(ceil_div(count, members)),
            .block = static_cast<unsigned>(round_up(threads, warp_size)),
            .shared_bytes = shared_entries * sizeof(T),
            .early = true};
  }

  /// This block's run, once it is safe to read.
  [[nodiscard]] __device__ MemberRun begin() const {
    ptx::wait_for_earlier_kernels();
    const Index first = Index{blockIdx.x} * members;
    return {first, static_cast<int>(std::min<Index>(members, count - first))};
  }
};

/// A run's members in shared memory.
template <typename T>
struct Staged {
  T* data;
  int row_step;
  int col_step;
  int stride;

  __device__ T& operator()(int row, int col) const { return data[row * row_step + col * col_step]; }
  [[nodiscard]] __device__ Staged member(int index) const {
    return {data + index * stride, row_step, col_step, stride};
  }
  [[nodiscard]] __device__ Staged t() const { return {data, col_step, row_step, stride}; }
  /// The first `rows` rows, last one first.
  [[nodiscard]] __device__ Staged upside_down(int rows) const {
    return {&(*this)(rows - 1, 0), -row_step, col_step, stride};
  }
};

/// Makes every load that the block has started visible to all its threads.
__device__ inline void finish_loads() {
  ptx::commit_copies();
  ptx::wait_for_copies<0>();
  __syncthreads();
}

/// One operand's place in shared memory, and the way there and back. Planned on the host.
template <typename T>
class Stage {
  using Value = std::remove_const_t<T>;
  static constexpr int packet_size = 16 / sizeof(T);
  static constexpr int cache_line = bank_bytes / sizeof(T);
  using Packet = Run<Value, packet_size>;

 public:
  /// Keeps the layout that `a` has, so that it moves in 16-byte packets wherever that is possible.
  /// Padding slows the copy down, so there is some only where a warp's reads would crowd into few
  /// banks: after lines that are a multiple of `crowding_bytes`, and after small members.
  static Stage mirror(Matrix<T> a, Fill fill = Fill::full, int crowding_bytes = bank_bytes) {
    Stage stage = odd(a, fill);
    if (fill != Fill::full || stage.global_.along != 1) {
      return stage;
    }
    const int length = stage.length_.value();
    const int size = stage.size_.value();
    const bool aligned = skew(a.data) % packet_size == 0 && length % packet_size == 0 &&
                         stage.global_.across % packet_size == 0 && a.stride % packet_size == 0;
    const bool dense = stage.global_.across == length && (a.stride == 0 || a.stride == size);
    const auto spread = [&](int step, int bytes) {
      return aligned && step * sizeof(T) % bytes == 0 ? step + packet_size : step;
    };
    if (aligned || dense) {
      constexpr int small_member = 1024 / sizeof(T);
      const int pitch = stage.lines_ > 1 ? spread(length, crowding_bytes) : length;
      const int span = pitch * stage.lines_;
      stage.shared_ = {1, pitch, size <= small_member ? spread(span, bank_bytes / 2) : span};
    }
    stage.in_packets_ = aligned || dense;
    return stage;
  }

  /// Odd steps, with which a warp meets no bank conflict along rows, columns or members.
  static Stage odd(Matrix<T> a, Fill fill = Fill::full) {
    Stage stage(a, fill);
    const int pitch = stage.length_.value() | 1;
    stage.shared_ = {1, pitch, (pitch * stage.lines_) | 1};
    return stage;
  }

  /// Column-major with the given steps, whatever the layout of `a`.
  static Stage by_columns(Matrix<T> a, Fill fill, int ld, int stride) {
    Stage stage(a, fill);
    stage.shared_ = stage.by_rows_ ? Steps<int>{ld, 1, stride} : Steps<int>{1, ld, stride};
    return stage;
  }

  /// What each further member of a run costs. A shared input is staged only once.
  [[nodiscard]] int bytes_per_member() const {
    return global_.stride == 0 ? 0 : shared_.stride * static_cast<int>(sizeof(T));
  }

  /// Takes room from entry `offset` of shared memory on, and returns where that ends.
  int place(int offset, const Runs& runs) {
    most_members_ = global_.stride == 0 ? 1 : runs.members;
    view_ = {offset, by_rows_ ? shared_.across : shared_.along,
             by_rows_ ? shared_.along : shared_.across, most_members_ > 1 ? shared_.stride : 0};
    // Packets are addressed with 32 bits.
    const Index span = std::abs(global_.stride) * (most_members_ - 1) + global_.across * lines_;
    in_packets_ = in_packets_ && span < (Index{1} << 31) / Index{sizeof(T)};
    shared_gaps_ = gaps(shared_);
    global_gaps_ = gaps(global_);
    gapless_ =
        (shared_gaps_.line | shared_gaps_.member | global_gaps_.line | global_gaps_.member) == 0;
    most_skew_ = in_packets_ ? cache_line - 1 : 0;
    return offset + round_up(shared_.stride * most_members_ + most_skew_, cache_line);
  }

  /// A run is skewed alike in both memories, so that their packets and cache lines line up.
  [[nodiscard]] __device__ Staged<Value> staged(const MemberRun& run) const {
    Value* const data =
        ptx::shared_memory<Value>() + view_.offset + (skew(global_start(run)) & most_skew_);
    return {data, view_.row_step, view_.col_step, view_.stride};
  }

  [[nodiscard]] __device__ int staged_members(const MemberRun& run) const {
    return std::min(run.members, most_members_);
  }

  __device__ void start_load(const MemberRun& run) const {
    for_each_piece(run, [](auto* shared, const auto* global) {
      ptx::copy_async<sizeof(*shared)>(shared, global);
    });
  }

  __device__ void store(const MemberRun& run) const {
    for_each_piece(run, [](const auto* shared, auto* global) { *global = *shared; });
  }

 private:
  template <typename I>
  struct Steps {
    I along;   // within a line
    I across;  // between lines
    I stride;
  };
  /// The bytes skipped after each line, and then after each member.
  struct Gaps {
    std::uint32_t line;
    std::uint32_t member;
  };
  struct View {
    int offset;
    int row_step;
    int col_step;
    int stride;
  };

  Stage(Matrix<T> a, Fill fill) : by_rows_(a.cols > 1 && (a.rows == 1 || a.row_step != 1)) {
    const Matrix<T> lines = by_rows_ ? a.t() : a;
    data_ = a.data;
    global_ = {lines.rows > 1 ? lines.row_step : 1, lines.cols > 1 ? lines.col_step : lines.rows,
               a.stride};
    length_ = Divisor(lines.rows);
    size_ = Divisor(lines.rows * lines.cols);
    lines_ = static_cast<int>(lines.cols);
    fill_ = by_rows_ ? flip(fill) : fill;
  }

  template <typename I>
  [[nodiscard]] Gaps gaps(const Steps<I>& steps) const {
    return {static_cast<std::uint32_t>((steps.across - length_.value()) * sizeof(T)),
            static_cast<std::uint32_t>((steps.stride - steps.across * lines_) * sizeof(T))};
  }

  /// How many entries into its cache line `address` lies.
  HYLA_ANYWHERE static int skew(const T* address) {
    return static_cast<int>(reinterpret_cast<std::uintptr_t>(address) / sizeof(T) % cache_line);
  }

  /// The packet `bytes` after `entry`.
  template <typename U>
  __device__ static auto* packet_at(U* entry, std::uint32_t bytes) {
    constexpr bool read_only = std::is_const_v<U>;
    return reinterpret_cast<std::conditional_t<read_only, const Packet, Packet>*>(
        reinterpret_cast<std::conditional_t<read_only, const char, char>*>(entry) +
        static_cast<int>(bytes));
  }

  [[nodiscard]] __device__ T* global_start(const MemberRun& run) const {
    return data_ + run.first * global_.stride;
  }

  /// Calls move(shared, global) on this thread's entries and packets of the run.
  template <typename Move>
  __device__ void for_each_piece(const MemberRun& run, Move move) const {
    const int members = staged_members(run);
    if (in_packets_) {
      walk_packets(staged(run).data, global_start(run), members, move);
    } else {
      walk_entries(staged(run).data, global_start(run), members, move);
    }
  }

  /// Either every line is made of whole packets, or there are no gaps; only then can entries be
  /// left over at the ends.
  template <typename Move>
  __device__ void walk_packets(Value* shared, T* global, int members, Move move) const {
    const int thread = static_cast<int>(threadIdx.x);
    const int size = members * size_.value();
    const int head = std::min(size, -skew(global) & (packet_size - 1));
    const int tail = size - ((size - head) & (packet_size - 1));
    const int step = static_cast<int>(blockDim.x) * packet_size;
    // Each quarter of a warp keeps to one cache line.
    int first = thread * packet_size - skew(global);
    first += first < 0 ? step : 0;
    if (gapless_) {
#pragma unroll 1
      for (int i = first; i < tail; i += step) {
        move(packet_at(shared + i, 0), packet_at(global + i, 0));
      }
    } else {
#pragma unroll 1
      for (int i = first; i < tail; i += step) {
        const std::uint32_t line = length_.divide(i).quotient;
        const std::uint32_t member = size_.divide(i).quotient;
        const auto offset = [&](const Gaps& skipped) {
          return i * std::uint32_t{sizeof(T)} + line * skipped.line + member * skipped.member;
        };
        move(packet_at(shared, offset(shared_gaps_)), packet_at(global, offset(global_gaps_)));
      }
    }
    if (const int loose = thread < head ? thread : tail + thread - head; loose < size) {
      move(shared + loose, global + loose);
    }
  }

  /// A thread takes one position of one member, in every line that has it in `fill`.
  template <typename Move>
  __device__ void walk_entries(Value* shared, T* global, int members, Move move) const {
    const int step = static_cast<int>(blockDim.x);
#pragma unroll 1
    for (int i = static_cast<int>(threadIdx.x); i < members * length_.value(); i += step) {
      const auto [member, position] = length_.divide(i);
      const int first = fill_ == Fill::upper ? std::min(position, lines_) : 0;
      const int end = fill_ == Fill::lower ? std::min(position + 1, lines_) : lines_;
      Value* in_shared = shared + member * shared_.stride + position * shared_.along;
      T* in_global = global + member * global_.stride + position * global_.along;
      // All lanes count from line 0, to stay in the same line.
      constexpr int unrolled = 4;
#pragma unroll 1
      for (int line = 0; line < end; line += unrolled) {
#pragma unroll
        for (int next = 0; next < unrolled; ++next) {
          if (static_cast<unsigned>(line - first + next) < static_cast<unsigned>(end - first)) {
            move(in_shared, in_global);
          }
          in_shared += shared_.across;
          in_global += global_.across;
        }
      }
    }
  }

  T* data_ = nullptr;
  Steps<Index> global_{};
  Gaps global_gaps_{};
  Steps<int> shared_{};
  Gaps shared_gaps_{};
  View view_{};
  Divisor length_;  // of a line
  Divisor size_;    // of a member
  int lines_ = 0;
  int most_members_ = 0;
  int most_skew_ = 0;
  Fill fill_ = Fill::full;  // with lines as columns
  bool by_rows_;
  bool in_packets_ = false;
  bool gapless_ = false;
};

}  // namespace hyla::kernels::small
