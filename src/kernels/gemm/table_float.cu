// The single-precision winners of `hyla-bench`'s tile sweep on an H100.
#include <vector>

#include "kernels/gemm/fma_warp.cuh"
#include "kernels/gemm/fp64_warp.cuh"
#include "kernels/gemm/pipelined.cuh"
#include "kernels/gemm/split/variants.hpp"

namespace hyla::kernels {

template <>
std::span<const GemmVariant<float>> gemm_variants() {
  using T = float;
  // Block tile, warp tile, stages, blocks to a multiprocessor, unroll; then the share of peak. The
  // first also computes the tiles that a split's guard refuses.
  static const auto* const table = new std::vector(split::with_variants<T>({
      pipelined<T, FmaWarp, Tiling{128, 128, 16, 64, 32, 4, 2, 16}>(0.76),
      pipelined<T, FmaWarp, Tiling{64, 64, 16, 32, 32, 3, 4, 16}>(0.64),
      pipelined<T, FmaWarp, Tiling{128, 32, 16, 64, 16, 3, 4, 16}>(0.65),
      pipelined<T, FmaWarp, Tiling{32, 32, 32, 32, 16, 3, 8, 16}>(0.45),
      pipelined<T, FmaWarp, Tiling{128, 16, 32, 32, 16, 3, 3, 16}>(0.5),
      pipelined<T, Fp64Warp, Tiling{64, 64, 32, 32, 32, 3, 3, 32}>(0.86),
      pipelined<T, Fp64Warp, Tiling{32, 32, 32, 16, 16, 3, 4, 32}>(0.66),
  }));
  return *table;
}

}  // namespace hyla::kernels
