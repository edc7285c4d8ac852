// The main loops over split operands.
#pragma once

#include <vector>

#include "kernels/gemm/gemm.hpp"

namespace hyla::kernels::split {

/// wgmma fed by TMA, for sm_90a.
template <typename T>
std::vector<GemmVariant<T>> hopper_variants();
/// mma.sync fed by cp.async, for sm_80 and later.
template <typename T>
std::vector<GemmVariant<T>> portable_variants();

/// A table of IEEE kernels, and then these.
template <typename T>
std::vector<GemmVariant<T>> with_variants(std::vector<GemmVariant<T>> table) {
  const auto append = [&](const std::vector<GemmVariant<T>>& more) {
    table.insert(table.end(), more.begin(), more.end());
  };
  append(portable_variants<T>());
#ifdef HYLA_HOPPER
  append(hopper_variants<T>());
#endif
  return table;
}

}  // namespace hyla::kernels::split
