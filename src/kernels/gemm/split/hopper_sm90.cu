#include "kernels/gemm/split/hopper.cuh"
#include "kernels/gemm/split/streamed.cuh"
#include "kernels/gemm/split/variants.hpp"

namespace hyla::kernels::split {

template <typename T>
std::vector<GemmVariant<T>> hopper_variants() {
  // Slabs of rows, blocks to a cluster, stages; then the share of peak.
  std::vector table{
      hopper<T, Bf16x3, HopperTiling{2, 2, 3}>(0.82),
      hopper<T, Bf16x3, HopperTiling{1, 1, 4}>(0.79),
      hopper<T, Fp16x2, HopperTiling{2, 2, 4}>(0.72),
      hopper<T, Fp16x2, HopperTiling{1, 1, 6}>(0.68),
  };
  if constexpr (!ComplexNumber<T>) {
    // The narrow operand's rows in a tile, and which it is.
    table.push_back(streamed<128, Presplit::right>(0.7));
    table.push_back(streamed<128, Presplit::left>(0.7));
    table.push_back(streamed<64, Presplit::right>(0.51));
    table.push_back(streamed<64, Presplit::left>(0.51));
  }
  return table;
}

template std::vector<GemmVariant<float>> hopper_variants();
template std::vector<GemmVariant<Complex<float>>> hopper_variants();

}  // namespace hyla::kernels::split
