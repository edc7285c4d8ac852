// The double-precision winners of `hyla-bench`'s tile sweep on an H100.
#include <vector>

#include "kernels/gemm/fma_warp.cuh"
#include "kernels/gemm/fp64_warp.cuh"
#include "kernels/gemm/pipelined.cuh"

namespace hyla::kernels {

template <>
std::span<const GemmVariant<double>> gemm_variants() {
  // Block tile, warp tile, stages, blocks to a multiprocessor; then the share of peak.
  static const auto* const table = new std::vector{
      pipelined<double, Fp64Warp, Tiling{128, 128, 16, 64, 32, 4, 1}>(0.85),
      pipelined<double, Fp64Warp, Tiling{64, 64, 16, 32, 32, 3, 3}>(0.7),
      pipelined<double, Fp64Warp, Tiling{32, 32, 16, 16, 16, 3, 6}>(0.4),
      pipelined<double, FmaWarp, Tiling{64, 64, 8, 32, 32, 3, 3}>(0.7),
  };
  return *table;
}

}  // namespace hyla::kernels
