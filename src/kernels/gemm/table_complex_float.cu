// The single complex winners of `hyla-bench`'s tile sweep on an H100.
#include <vector>

#include "kernels/gemm/fma_warp.cuh"
#include "kernels/gemm/pipelined.cuh"
#include "kernels/gemm/split/variants.hpp"

namespace hyla::kernels {

template <>
std::span<const GemmVariant<Complex<float>>> gemm_variants() {
  using T = Complex<float>;
  // Block tile, warp tile, stages, blocks to a multiprocessor, unroll; then the share of peak. The
  // first also computes the tiles that a split's guard refuses.
  static const auto* const table = new std::vector(split::after<T>({
      pipelined<T, FmaWarp, Tiling{64, 32, 16, 32, 16, 3, 4, 8}>(0.7),
      pipelined<T, FmaWarp, Tiling{32, 16, 16, 16, 8, 3, 6, 8}>(0.55),
  }));
  return *table;
}

}  // namespace hyla::kernels
