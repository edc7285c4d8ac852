// Single-precision products on the tensor cores: split, multiply, and fall back where need be.
#pragma once

#include "kernels/gemm/split/format.cuh"

namespace hyla::kernels::split {

/// Queues a main loop over split operands. Its kernel leaves the tiles that the guard refuses.
template <typename T>
using MainLoop = void (*)(runtime::Queue&, const Product<T>&, const Operands&);

/// Splits the `presplit` operands into workspace and runs `main_loop` on them, in panels if they
/// are large. An IEEE kernel then computes the tiles that are left. Returns false, having written
/// nothing, if there is no workspace.
template <typename Format, typename T>
bool multiply(runtime::Queue& queue, const Product<T>& product, MainLoop<T> main_loop,
              Presplit presplit);

/// A GemmVariant's `launch`.
template <typename T, typename Format, MainLoop<T> Loop, Presplit Which>
bool launch(runtime::Queue& queue, const Product<T>& product, const Slices<T>& /*never_any*/) {
  return multiply<Format>(queue, product, Loop, Which);
}

}  // namespace hyla::kernels::split
