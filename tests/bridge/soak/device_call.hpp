// Random calls of the C++ API on GPU memory, checked as those of checked_call.hpp are.
#pragma once

#include <hyla/types.hpp>

#include <cstdint>
#include <optional>
#include <string>
#include <vector>

#include "calls/kind.hpp"

namespace hyla::test {

/// The vector routines, and those that take batches. Together with the kinds that the bridge takes
/// over, they are all of the catalogue's.
std::vector<calls::Kind> device_kinds();

/// Makes one call in a context of its own, and returns what is wrong with the result; or nullopt,
/// if the call is refused for want of GPU memory.
std::optional<std::string> device_call(const calls::Kind& kind, std::uint64_t seed, Index smallest,
                                       Index largest, Math math);

}  // namespace hyla::test
