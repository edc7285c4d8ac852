#pragma once

#include <cstddef>
#include <functional>

#include "sim/control.hpp"
#include "sim/vectors.hpp"

namespace hyla::sim {

constexpr int most_threads = 1024;

struct Grid {
  dim3 blocks;
  dim3 threads;
  std::size_t shared_bytes = 0;
  int arch = 0;
  Order order = Order::alternate;
  std::function<void()> kernel;
};

/// Runs the blocks one after another, in index order. One grid runs at a time.
void run(const Grid& grid);

}  // namespace hyla::sim
