#include "kernels/gemm/fp64_hopper.cuh"
#include "kernels/gemm/fp64_hopper.hpp"

namespace hyla::kernels {

template <>
std::vector<GemmVariant<double>> fp64_hopper_variants() {
  using T = double;
  using fp64::HopperTiling;
  // Rows, columns, trays, staggered; then the share of peak.
  return {
      fp64::variant<T, HopperTiling{128, 128, 2, true}>(0.975),
      fp64::variant<T, HopperTiling{96, 96, 3, false}>(0.92),
      fp64::variant<T, HopperTiling{128, 96, 1, true}>(0.955),
      fp64::variant<T, HopperTiling{128, 64, 2, false}>(0.84),
  };
}

}  // namespace hyla::kernels
