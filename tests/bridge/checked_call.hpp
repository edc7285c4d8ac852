// Random calls through the CBLAS and LAPACK names, checked without the help of any BLAS.
#pragma once

#include <cstdint>
#include <string>

#include "calls/log.hpp"

namespace hyla::test {

using calls::Kind;

/// Makes one call whose options, layout and data follow from `seed`, with each dimension between
/// `smallest` and `largest`, or in the hundreds at most for eigenvalues and the SVD. Returns what
/// is wrong with the result, or nothing. The check multiplies both sides of the routine's equation
/// by a random vector, and so costs only O(n²).
std::string checked_call(const Kind& kind, std::uint64_t seed, Index smallest, Index largest);

}  // namespace hyla::test
