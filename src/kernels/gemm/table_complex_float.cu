// The single complex winners of `hyla-bench`'s tile sweep on an H100.
#include <vector>

#include "kernels/gemm/fma_warp.cuh"
#include "kernels/gemm/fp64_warp.cuh"
#include "kernels/gemm/pipelined.cuh"
#include "kernels/gemm/split/variants.hpp"

namespace hyla::kernels {

template <>
std::span<const GemmVariant<Complex<float>>> gemm_variants() {
  using T = Complex<float>;
  // Block tile, warp tile, stages, blocks to a multiprocessor, unroll; then the share of peak. The
  // first also computes the tiles that a split's guard refuses.
  static const auto* const table = new std::vector(split::with_variants<T>({
      pipelined<T, FmaWarp, Tiling{64, 64, 8, 32, 32, 4, 4, 4}>(0.65),
      pipelined<T, FmaWarp, Tiling{32, 16, 16, 16, 8, 3, 6, 8}>(0.5),
      pipelined<T, Fp64Warp, Tiling{32, 32, 16, 16, 16, 3, 4, 16}>(0.89),
  }));
  return *table;
}

}  // namespace hyla::kernels
