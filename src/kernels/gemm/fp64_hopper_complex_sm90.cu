#include "kernels/gemm/fp64_hopper.cuh"
#include "kernels/gemm/fp64_hopper.hpp"

namespace hyla::kernels {

template <>
std::vector<GemmVariant<Complex<double>>> fp64_hopper_variants() {
  using T = Complex<double>;
  using fp64::HopperTiling;
  // Rows, columns, trays, staggered; then the share of peak.
  return {fp64::variant<T, HopperTiling{64, 128, 2, true}>(0.955)};
}

}  // namespace hyla::kernels
