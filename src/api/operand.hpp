// One argument's place in memory, whatever its element type, and what makes that place legal.
#pragma once

#include <hyla/types.hpp>

#include <optional>
#include <string>

#include "core/matrix.hpp"

namespace hyla::api {

/// `count` members, `stride` apart, each of `lines` contiguous runs that are `pitch` apart. A
/// vector's runs are single elements.
struct Operand {
  enum class Kind { matrix, vector, array };

  Kind kind = Kind::matrix;
  const char* name = "";
  Memory memory = Memory::host;
  const void* data = nullptr;
  Index line_length = 1;
  Index lines = 0;
  Index pitch = 1;
  bool transposed = false;
  Index stride = 0;
  Index count = 1;
  Index element_bytes = 1;
  /// The GPU moves a complex number in one access, and so asks more than C++ does.
  Index alignment = 1;
  bool output = false;
  /// The entries that take part, with the lines as columns.
  Fill fill = Fill::full;
  Diag diag = Diag::non_unit;

  [[nodiscard]] bool empty() const { return line_length == 0 || lines == 0 || count == 0; }

  /// As in "A is 3 x 4" or "x has 5 elements".
  [[nodiscard]] std::string shape() const;

  /// What is wrong with it, if anything that can be told from the numbers alone.
  [[nodiscard]] std::optional<std::string> fault() const;

  /// Whether the first members of two faultless operands are found to share an entry. This takes
  /// constant time. It is exact for equal pitches, as the blocks of one matrix have, and if either
  /// is a single run; otherwise it may miss an overlap, but never invents one.
  [[nodiscard]] bool overlaps(const Operand& other) const;
};

}  // namespace hyla::api
