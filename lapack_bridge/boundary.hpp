#pragma once

#include <cstdio>
#include <cstdlib>
#include <exception>

namespace hyla::bridge {

/// Runs `work` for a caller that cannot take an exception. GPU failures never get this far. What
/// does, such as a missing host library, ends the process: BLAS has no way to say that an output
/// is wrong.
template <typename Work>
auto at_boundary(Work work) {
  try {
    return work();
  } catch (const std::exception& error) {
    std::fprintf(stderr, "hyla: error: %s\n", error.what());
    std::fflush(nullptr);
    std::_Exit(EXIT_FAILURE);
  }
}

}  // namespace hyla::bridge
