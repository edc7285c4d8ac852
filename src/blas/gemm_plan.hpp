// Which kernel solves a product, and in how many slices of k.
#pragma once

#include "kernels/gemm/gemm.hpp"

namespace hyla::blas {

template <typename T>
struct GemmPlan {
  const kernels::GemmVariant<T>* variant = nullptr;
  int slices = 1;
  int whole = 0;       // tiles that come before the sliced ones
  double seconds = 0;  // as estimated
};

/// Whether a plan may count on workspace, which split arithmetic and several slices need.
enum class Workspace { allowed, none };

/// The plan with the lowest estimate among those that the math mode permits.
template <typename T>
GemmPlan<T> plan_gemm(const runtime::Device& device, Math math, const kernels::Product<T>& product,
                      Workspace workspace);

/// Whether the queue's mode allows a product to be emulated, and that should be quicker.
template <typename T>
bool pays_to_emulate(const runtime::Queue& queue, const kernels::Product<T>& product);

}  // namespace hyla::blas
