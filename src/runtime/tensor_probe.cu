#include "runtime/tensor_probe.hpp"

#include <bit>
#include <cstdint>

#include "ptx/mma.cuh"
#include "runtime/launch.cuh"
#include "runtime/memory.hpp"

namespace hyla::runtime {
namespace {

constexpr int warps = 16;
constexpr int chains = 4;  // of dependent instructions, in each warp
constexpr int links = 32;
constexpr int rounds = 4;

struct Readings {
  long long bf16_cycles;
  long long fp64_cycles;
  double sums;  // which keep the products from being optimised away
};

/// The best round is the one that no other work has interrupted.
template <typename Sum, typename Multiply>
__device__ long long fewest_cycles(Readings& readings, Multiply multiply) {
  Sum sums[chains][4];
#pragma unroll
  for (int i = 0; i < chains * 4; ++i) {
    sums[i / 4][i % 4] = static_cast<Sum>(i);
  }
  long long fewest = 0;
  for (int round = 0; round < rounds; ++round) {
    __syncthreads();
    const long long start = clock64();
#pragma unroll 1
    for (int link = 0; link < links; ++link) {
#pragma unroll
      for (auto& chain : sums) {
        multiply(chain);
      }
    }
    __syncthreads();
    fewest = round == 0 ? clock64() - start : min(fewest, clock64() - start);
  }
  if (threadIdx.x == 0) {
#pragma unroll
    for (const auto& chain : sums) {
      readings.sums += chain[0] + chain[1] + chain[2] + chain[3];
    }
  }
  return fewest;
}

__global__ void __launch_bounds__(warps * 32) probe_kernel(Readings* readings) {
  const std::uint32_t bits = threadIdx.x;
  const double value = threadIdx.x;
  const long long bf16 = fewest_cycles<float>(*readings, [&](float(&chain)[4]) {
    ptx::mma_bf16(chain, {bits, bits, bits, bits}, {bits, bits});
  });
  const long long fp64 = fewest_cycles<double>(*readings, [&](double(&chain)[4]) {
    const double a[4] = {value, value, value, value};
    const double b[2] = {value, value};
    ptx::mma_f64(chain, a, b);
  });
  if (threadIdx.x == 0) {
    readings->bf16_cycles = bf16;
    readings->fp64_cycles = fp64;
  }
}

/// The clock stops before the last products end, so a rate can read a little high.
int lanes(int depth, long long cycles) {
  const double rate = 16.0 * 8 * depth * warps * chains * links / static_cast<double>(cycles);
  return static_cast<int>(std::bit_ceil(static_cast<unsigned>(0.9 * rate)));
}

}  // namespace

TensorLanes probe_tensor_cores(const Device& device) {
  const DeviceScope scope(CudaContext::primary(device));
  const Queue queue(device, OwnedStream::Kind::independent);
  const Allocation memory = allocate_pinned(sizeof(Readings));
  auto* const readings = new (memory.get()) Readings{};
  launch<probe_kernel>(queue, {1, warps * 32}, readings);
  queue.stream().synchronize();
  const int bf16 = lanes(16, readings->bf16_cycles);
  // On a Hopper that is not held back, mma.sync reaches only about half of what wgmma does.
  constexpr int whole_hopper = 2048;
  const bool is_whole_hopper = device.arch == 90 && 2 * bf16 >= whole_hopper;
  return {is_whole_hopper ? whole_hopper : bf16, lanes(8, readings->fp64_cycles)};
}

}  // namespace hyla::runtime
