// The main loops over split operands.
#pragma once

#include <vector>

#include "kernels/gemm/gemm.hpp"

namespace hyla::kernels::split {

/// wgmma fed by TMA, for sm_90a.
std::vector<GemmVariant<float>> hopper_variants();
/// mma.sync fed by cp.async, for sm_80 and later.
std::vector<GemmVariant<float>> portable_variants();

}  // namespace hyla::kernels::split
