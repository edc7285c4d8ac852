#include "symmetric_matrix.hpp"

#include <unistd.h>

#include <algorithm>
#include <fstream>
#include <iomanip>
#include <new>
#include <sstream>
#include <stdexcept>

namespace {

/// Linux grants more than it has, and then kills the process that uses it; so ask first.
double memory_limit() {
  const double physical =
      static_cast<double>(sysconf(_SC_PHYS_PAGES)) * static_cast<double>(sysconf(_SC_PAGE_SIZE));
  double container = 0;
  std::ifstream("/sys/fs/cgroup/memory.max") >> container;
  return container > 0 ? std::min(physical, container) : physical;
}

}  // namespace

SymmetricMatrix::SymmetricMatrix(hyla::Index order) : order_(order) {
  constexpr double gibibyte = 1 << 30;
  const double bytes = static_cast<double>(order) * static_cast<double>(order) * sizeof(double);
  const double limit = memory_limit();
  std::ostringstream refusal;
  refusal << std::fixed << std::setprecision(1) << "the matrix is too large: " << order << " x "
          << order << " takes " << bytes / gibibyte << " GiB as a dense matrix, and ";
  if (bytes > limit) {
    refusal << "this machine has " << limit / gibibyte << " GiB";
    throw std::runtime_error(refusal.str());
  }
  try {
    entries_.resize(order * order);
  } catch (const std::bad_alloc&) {
    throw std::runtime_error(refusal.str() + "that much cannot be allocated");
  }
}

SymmetricMatrix grid_laplacian(hyla::Index side) {
  SymmetricMatrix a(side * side);
  for (hyla::Index i = 0; i < a.order(); ++i) {
    a(i, i) = 4;
    if (i % side > 0) {
      a(i, i - 1) = a(i - 1, i) = -1;
    }
    if (i >= side) {
      a(i, i - side) = a(i - side, i) = -1;
    }
  }
  return a;
}
