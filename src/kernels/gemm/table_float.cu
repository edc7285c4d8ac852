// The single-precision winners of `hyla-bench`'s tile sweep on an H100.
#include <vector>

#include "kernels/gemm/fma_warp.cuh"
#include "kernels/gemm/pipelined.cuh"

namespace hyla::kernels {

template <>
std::span<const GemmVariant<float>> gemm_variants() {
  // Block tile, warp tile, stages, blocks to a multiprocessor; then the share of peak.
  static const auto* const table = new std::vector{
      pipelined<float, FmaWarp, Tiling{128, 128, 16, 64, 64, 3, 2}>(0.8),
      pipelined<float, FmaWarp, Tiling{64, 64, 16, 32, 32, 3, 4}>(0.6),
      pipelined<float, FmaWarp, Tiling{32, 32, 16, 32, 16, 3, 8}>(0.4),
  };
  return *table;
}

}  // namespace hyla::kernels
