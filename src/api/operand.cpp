#include "api/operand.hpp"

#include <hyla/views.hpp>

#include <algorithm>
#include <cstdint>
#include <cstdlib>
#include <limits>

namespace hyla {
namespace api {
namespace {

using std::to_string;

/// Adds the distance that `count` items, `step` apart, cover. False if that overflows.
bool extend(Index& span, Index count, Index step) {
  Index distance = 0;
  return step != std::numeric_limits<Index>::min() &&
         !__builtin_mul_overflow(count - 1, std::abs(step), &distance) &&
         !__builtin_add_overflow(span, distance, &span);
}

bool addressable(const Operand& a) {
  Index span = a.line_length;
  return extend(span, a.lines, a.pitch) && extend(span, a.count, a.stride) &&
         !__builtin_mul_overflow(span, a.element_bytes, &span);
}

/// The distance in the batch between two members that share an element, or 0. The test is exact,
/// since members may interleave, as the row blocks of one tall matrix do.
Index overlap_distance(const Operand& a) {
  const Index pitch = std::abs(a.pitch);
  const Index stride = std::abs(a.stride);
  const Index span = (a.lines - 1) * pitch + a.line_length;
  if (a.count == 1 || stride >= span) {
    return 0;
  }
  if (stride < a.line_length) {
    return 1;
  }
  if ((a.count - 1) * stride + a.line_length <= pitch) {
    return 0;
  }
  for (Index distance = 1; distance < a.count && distance * stride < span; ++distance) {
    const Index into_line = distance * stride % pitch;
    if (into_line < a.line_length || pitch - into_line < a.line_length) {
      return distance;
    }
  }
  return 0;
}

/// The addresses from `first` up to `end`.
struct Run {
  std::uintptr_t first;
  std::uintptr_t end;

  [[nodiscard]] bool meets(Run other) const {
    return std::max(first, other.first) < std::min(end, other.end);
  }
};

/// The memory that takes part in an operand's first member, as runs in rising order.
class Runs {
 public:
  explicit Runs(const Operand& a)
      : a_(a), base_(reinterpret_cast<std::uintptr_t>(a.data)), pitch_(std::abs(a.pitch)) {
    if (a.fill == Fill::full && pitch_ <= length_) {
      length_ += (count_ - 1) * pitch_;
      pitch_ = length_;
      count_ = 1;
    }
  }

  /// From the start of the first line to the end of the last.
  [[nodiscard]] Run hull() const { return {base_, address(count_ - 1, length_)}; }

  /// Where pitches are equal, two rectangles or triangles that share anything do so in the first or
  /// the last line of one of them.
  [[nodiscard]] bool starts_or_ends_in(const Runs& other) const {
    const bool unit = a_.diag == Diag::unit;  // then one of the lines is empty
    const Index first = unit && a_.fill == Fill::upper ? 1 : 0;
    const Index last = count_ - (unit && a_.fill == Fill::lower ? 2 : 1);
    return first <= last && (other.meets(line(first)) || other.meets(line(last)));
  }

 private:
  [[nodiscard]] std::uintptr_t address(Index index, Index position) const {
    return base_ + (index * pitch_ + position) * a_.element_bytes;
  }

  [[nodiscard]] Run line(Index index) const {
    const Index diagonal = a_.diag == Diag::unit ? 0 : 1;
    return {address(index, a_.fill == Fill::lower ? index + 1 - diagonal : 0),
            address(index, a_.fill == Fill::upper ? index + diagonal : length_)};
  }

  /// The loop is short: a run that reaches across a whole line meets it.
  [[nodiscard]] bool meets(Run run) const {
    if (!run.meets(hull())) {
      return false;
    }
    const auto offset = static_cast<Index>(std::max(run.first, base_) - base_) / a_.element_bytes;
    for (Index index = offset / pitch_; index < count_ && address(index, 0) < run.end; ++index) {
      if (run.meets(line(index))) {
        return true;
      }
    }
    return false;
  }

  const Operand& a_;
  std::uintptr_t base_;
  Index pitch_;
  Index length_ = a_.line_length;
  Index count_ = a_.lines;
};

std::string spacing(const Operand& a) {
  std::string text = a.shape();
  if (a.kind != Operand::Kind::array) {
    text += (a.kind == Operand::Kind::matrix ? " with ld = " : " with inc = ") + to_string(a.pitch);
  }
  if (a.count != 1) {
    text += ", stride = " + to_string(a.stride) + " and count = " + to_string(a.count);
  }
  return text;
}

}  // namespace

std::string Operand::shape() const {
  if (kind != Kind::matrix) {
    return name + (" has " + to_string(lines)) + (lines == 1 ? " element" : " elements");
  }
  return name + (" is " + to_string(transposed ? lines : line_length)) + " x " +
         to_string(transposed ? line_length : lines);
}

std::optional<std::string> Operand::fault() const {
  if (line_length < 0 || lines < 0) {
    return shape() + ", but sizes cannot be negative";
  }
  if (count < 0) {
    return spacing(*this) + ", but a batch's count cannot be negative";
  }
  if (kind == Kind::matrix && pitch < line_length) {
    return spacing(*this) + ", but ld must be at least " + to_string(line_length) +
           (transposed ? ", the columns of a transposed view" : ", the rows");
  }
  if (empty()) {
    return std::nullopt;
  }
  if (data == nullptr) {
    return shape() + ", but its pointer is null";
  }
  if (const auto excess = reinterpret_cast<std::uintptr_t>(data) % alignment; excess != 0) {
    return name + (" is misaligned: its address is " + to_string(excess)) +
           (alignment == element_bytes ? " past a multiple of its elements' "
                                       : " past a multiple of ") +
           to_string(alignment) + " bytes";
  }
  if (!addressable(*this)) {
    return spacing(*this) + ", which overflows 64-bit offsets";
  }
  if (!output) {
    return std::nullopt;
  }
  if (pitch == 0) {
    return spacing(*this) + ", but an output's increment cannot be zero";
  }
  if (const Index distance = overlap_distance(*this); distance != 0) {
    return spacing(*this) + ", so members 0 and " + to_string(distance) + " of an output overlap";
  }
  return std::nullopt;
}

bool Operand::overlaps(const Operand& other) const {
  if (empty() || other.empty()) {
    return false;
  }
  const Runs ours(*this);
  const Runs theirs(other);
  return ours.hull().meets(theirs.hull()) &&
         (ours.starts_or_ends_in(theirs) || theirs.starts_or_ends_in(ours));
}

}  // namespace api

void detail::check_block(Index all_rows, Index all_cols, Index row, Index col, Index rows,
                         Index cols) {
  const auto inside = [](Index all, Index first, Index length) {
    return first >= 0 && length >= 0 && first <= all && length <= all - first;
  };
  if (!inside(all_rows, row, rows) || !inside(all_cols, col, cols)) {
    using std::to_string;
    throw Error("hyla::MatrixView::block: " + to_string(rows) + " x " + to_string(cols) + " at (" +
                to_string(row) + ", " + to_string(col) + ") does not lie inside " +
                to_string(all_rows) + " x " + to_string(all_cols));
  }
}

void detail::check_member(Index count, Index index) {
  if (index < 0 || index >= count) {
    throw Error("hyla::Batch: there is no member " + std::to_string(index) + " among " +
                std::to_string(count));
  }
}

}  // namespace hyla
