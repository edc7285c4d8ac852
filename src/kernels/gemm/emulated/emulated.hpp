// Double-precision products on the INT8 tensor cores, by residues (Ozaki, Uchino and Imamura's
// scheme II): scale the operands' rows to integers, multiply those exactly by each of some small
// moduli, and recombine.
#pragma once

#include <cstddef>
#include <functional>

#include "kernels/gemm/gemm.hpp"

namespace hyla::kernels::emulated {

/// The depths that one product may have.
constexpr Index shallowest = 64;
constexpr Index deepest = 1 << 15;  // so many products of bytes fit an int

/// The most workspace that a product takes, beside a few hundred bytes for each row.
std::size_t usual_room(const runtime::Device& device);

enum class MainLoop { fastest, portable };

struct Options {
  std::size_t room;
  MainLoop main_loop = MainLoop::fastest;
};

/// As estimated, for a GPU from sm_80 on.
template <typename T>
double seconds(const runtime::Device& device, const Product<T>& p);

/// Queues a single product, unless a guard on the device cannot prove the classical bound for it.
/// `otherwise` is to queue an IEEE kernel on the product that it is given, which does nothing if
/// the guard could. Returns false, having queued nothing, if there is no workspace. The result's
/// bits do not depend on the options.
template <typename T>
bool multiply(runtime::Queue& queue, const Product<T>& p, Options options,
              const std::function<void(const Product<T>&)>& otherwise);

}  // namespace hyla::kernels::emulated
