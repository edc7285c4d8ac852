#pragma once

#include <vector>

#include "kernels/gemm/gemm.hpp"

namespace hyla::kernels {

/// The warp-specialised FP64 kernels, for sm_90a.
std::vector<GemmVariant<double>> fp64_hopper_variants();

}  // namespace hyla::kernels
