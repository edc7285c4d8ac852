// Searches for entries that a caller refuses.
#pragma once

#include <optional>

#include "core/matrix.hpp"
#include "runtime/queue.hpp"

namespace hyla::kernels {

enum class Flaw { not_finite, zero };

/// The complement of a position, so that the earliest is the greatest, and zero is none.
using Finding = unsigned long long;

inline std::optional<Index> position_of(Finding finding) {
  return finding != 0 ? std::optional(static_cast<Index>(~finding)) : std::nullopt;
}

/// Raises `*finding`, in device memory, to that of the first entry with the flaw. Positions run on
/// from one member into the next.
template <typename T>
void scan(runtime::Queue& queue, Flaw flaw, Vector<const T> x, Finding* finding);

}  // namespace hyla::kernels
