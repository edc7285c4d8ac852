#include "blas/gemm_plan.hpp"

#include <algorithm>
#include <cmath>

namespace hyla::blas {
namespace {

using kernels::Arithmetic;
using kernels::GemmVariant;
using kernels::Product;

// Fixed costs, measured on an H100.
constexpr double reduce_seconds = 4e-6;  // adding up slices
constexpr double split_seconds = 6e-6;   // the launches round a split main loop
constexpr double tile_seconds = 1.5e-6;  // filling the pipeline, and the epilogue's latency

template <typename T>
double peak(const runtime::Device& device, Arithmetic arithmetic) {
  switch (arithmetic) {
    case Arithmetic::bf16_split:
      return device.peak_bf16() / 6;
    case Arithmetic::fp16_split:
      return device.peak_bf16() / 3;
    case Arithmetic::fp64_tensor:
      return device.peak_fp64();
    default:
      return device.peak_fp32() / (sizeof(T) == sizeof(float) ? 1 : device.fp32_per_fp64);
  }
}

template <typename T>
bool permitted(const GemmVariant<T>& variant, Math math, const Product<T>& p, Workspace workspace) {
  if (!variant.splits()) {
    return true;
  }
  // A tensor core's truncation is within the bound of k roundings only once k is past a few dozen.
  constexpr Index shallowest = 64;
  const bool mode_allows = math == Math::fast ||
                           (math == Math::accurate && variant.arithmetic == Arithmetic::bf16_split);
  return mode_allows && workspace == Workspace::allowed && p.c.count == 1 &&
         p.depth() >= shallowest;
}

template <typename T>
double tile_count(const GemmVariant<T>& variant, const Product<T>& p) {
  Index tiles = ceil_div(p.c.rows, variant.rows) * ceil_div(p.c.cols, variant.cols);
  if (p.fill != Fill::full) {
    const Index side = std::max(variant.rows, variant.cols);
    const Index steps = ceil_div(std::min(p.c.rows, p.c.cols), side);
    const Index skipped = steps * (steps - 1) / 2 * (side * side / (variant.rows * variant.cols));
    tiles = std::max(tiles - skipped, steps);
  }
  return static_cast<double>(tiles * p.c.count);
}

template <typename T>
double estimate(const runtime::Device& device, const GemmVariant<T>& variant, const Product<T>& p,
                double tiles, int slices) {
  // The busiest multiprocessor sets the time. It needs two warps a scheduler to hide latency.
  const double queued = std::ceil(tiles * slices / device.multiprocessors);
  const double warps = std::min<double>(queued, variant.blocks) * variant.warps;
  const double busy = warps >= 8 ? 1 : 0.9 * std::min(warps / 4, 1.0);
  const double rate = peak<T>(device, variant.arithmetic) * variant.efficiency * busy;
  const auto depth = static_cast<double>(kernels::slice_depth(p.depth(), slices));
  const double tile_flops = 2 * depth * variant.rows * variant.cols;
  double seconds = queued * tile_flops * device.multiprocessors / rate;

  // A tile's start and its epilogue leave the multiprocessor idle, unless other blocks fill in.
  const double value_seconds = sizeof(T) / device.memory_bytes_per_second;
  const double idle =
      tile_seconds + 0.5 * variant.rows * variant.cols * value_seconds * device.multiprocessors;
  seconds += idle * (1 + (queued - 1) / (variant.blocks * variant.blocks));

  if (slices > 1) {
    const double sums = tiles * slices * variant.rows * variant.cols;
    seconds += reduce_seconds + 2 * sums * value_seconds;
  }
  if (variant.splits()) {
    const auto values = static_cast<double>((p.c.rows + p.c.cols) * p.depth());
    seconds += split_seconds + 2.5 * values * value_seconds;
  }
  return seconds;
}

}  // namespace

template <typename T>
GemmPlan<T> plan_gemm(const runtime::Device& device, Math math, const Product<T>& product,
                      Workspace workspace) {
  GemmPlan<T> best;
  for (const GemmVariant<T>& variant : kernels::gemm_variants<T>()) {
    if (!permitted(variant, math, product, workspace) || !variant.runs_on(device)) {
      continue;
    }
    const double tiles = tile_count(variant, product);
    const auto consider = [&](int slices) {
      const double seconds = estimate(device, variant, product, tiles, slices);
      if (best.variant == nullptr || seconds < best.seconds) {
        best = {&variant, slices, seconds};
      }
    };
    consider(1);
    if (workspace == Workspace::none || variant.splits()) {
      continue;
    }
    // Slices are worth trying in the numbers that just fill one, two, ... blocks a multiprocessor.
    for (int blocks = 1; blocks <= std::max(variant.blocks, 4); ++blocks) {
      const int slices = static_cast<int>(std::min(blocks * device.multiprocessors / tiles,
                                                   static_cast<double>(product.depth()) / 64));
      if (slices > 1) {
        consider(slices);
      }
    }
  }
  return best;
}

template GemmPlan<float> plan_gemm(const runtime::Device&, Math, const Product<float>&, Workspace);
template GemmPlan<double> plan_gemm(const runtime::Device&, Math, const Product<double>&,
                                    Workspace);

}  // namespace hyla::blas
