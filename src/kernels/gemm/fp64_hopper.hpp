#pragma once

#include <vector>

#include "kernels/gemm/gemm.hpp"

namespace hyla::kernels {

/// The warp-specialised FP64 kernels, for sm_90a.
template <typename T>
std::vector<GemmVariant<T>> fp64_hopper_variants();
template <>
std::vector<GemmVariant<double>> fp64_hopper_variants();
template <>
std::vector<GemmVariant<Complex<double>>> fp64_hopper_variants();

/// A table of portable kernels, and then these where they are built.
template <typename T>
std::vector<GemmVariant<T>> with_fp64_hopper(std::vector<GemmVariant<T>> table) {
#ifdef HYLA_HOPPER
  const std::vector<GemmVariant<T>> more = fp64_hopper_variants<T>();
  table.insert(table.end(), more.begin(), more.end());
#endif
  return table;
}

}  // namespace hyla::kernels
