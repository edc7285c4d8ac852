// Single-precision products on the tensor cores: split, multiply, and fall back if need be.
#pragma once

#include "kernels/gemm/split/format.cuh"

namespace hyla::kernels::split {

/// Queues a main loop over split operands. Its kernel does nothing if they were rejected.
using MainLoop = void (*)(runtime::Queue&, const Product<float>&, const Operands&);

/// Splits both operands into workspace and runs `main_loop` on them, in panels if they are large.
/// Where a value cannot be split an IEEE kernel computes the panel instead, decided on the device.
/// Returns false, having written nothing, if there is no workspace.
template <typename Format>
bool multiply(runtime::Queue& queue, const Product<float>& product, MainLoop main_loop);

/// A GemmVariant's `launch`.
template <typename Format, MainLoop Loop>
bool launch(runtime::Queue& queue, const Product<float>& product,
            const Slices<float>& /*never_any*/) {
  return multiply<Format>(queue, product, Loop);
}

}  // namespace hyla::kernels::split
