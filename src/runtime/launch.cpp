#include "runtime/launch.cuh"

#include <atomic>
#include <string>

namespace hyla::runtime::detail {

struct LoadedKernel {
  const void* function;
  cudaFuncAttributes attributes;
  std::atomic<const CudaContext*> last_told{nullptr};
};

namespace {

/// CUDA would refuse the launch too, but without the numbers, and at the cost of a capture.
void require_room_for_all(LoadedKernel& kernel, const Device& device, const Launch& shape) {
  const auto volume = [](dim3 extent) { return static_cast<long>(extent.x) * extent.y * extent.z; };
  const auto threads = static_cast<int>(volume(shape.block));
  const int room = device.multiprocessors * occupancy(kernel, device, threads, shape.shared_bytes);
  if (volume(shape.grid) > room) {
    throw GpuError("launching a kernel: " + std::to_string(volume(shape.grid)) +
                   " blocks must be resident together, but the GPU holds " + std::to_string(room));
  }
}

}  // namespace

LoadedKernel& load(const void* kernel) {
  cudaFuncAttributes attributes{};
  check(cudaFuncGetAttributes(&attributes, kernel), "loading a kernel");
  return *new LoadedKernel{kernel, attributes};  // outlives atexit handlers
}

bool loads(const void* kernel) {
  cudaFuncAttributes attributes{};
  const cudaError_t status = cudaFuncGetAttributes(&attributes, kernel);
  static_cast<void>(cudaGetLastError());
  return status == cudaSuccess;
}

const cudaFuncAttributes& prepare(LoadedKernel& kernel, const Device& device) {
  if (const CudaContext* const context = &CudaContext::current(); kernel.last_told != context) {
    const auto most = static_cast<int>(device.shared_per_block - kernel.attributes.sharedSizeBytes);
    check(cudaFuncSetAttribute(kernel.function, cudaFuncAttributeMaxDynamicSharedMemorySize, most),
          "raising a kernel's shared memory limit");
    kernel.last_told = context;
  }
  return kernel.attributes;
}

int occupancy(LoadedKernel& kernel, const Device& device, int threads, std::size_t shared_bytes) {
  prepare(kernel, device);
  int blocks = 0;
  check(cudaOccupancyMaxActiveBlocksPerMultiprocessor(&blocks, kernel.function, threads,
                                                      shared_bytes),
        "computing a kernel's occupancy");
  return blocks;
}

cudaLaunchConfig_t configure(LoadedKernel& kernel, const Queue& queue, const Launch& shape,
                             LaunchAttributes& attributes) {
  const bool can_wait = prepare(kernel, queue.device).ptxVersion >= 90;
  unsigned used = 0;
  if (shape.together) {
    require_room_for_all(kernel, queue.device, shape);
    attributes[used].id = cudaLaunchAttributeCooperative;
    attributes[used++].val.cooperative = 1;
  } else if (shape.early && can_wait) {
    attributes[used].id = cudaLaunchAttributeProgrammaticStreamSerialization;
    attributes[used++].val.programmaticStreamSerializationAllowed = 1;
  }
  if (shape.cluster > 1) {
    attributes[used].id = cudaLaunchAttributeClusterDimension;
    attributes[used++].val.clusterDim = {shape.cluster, 1, 1};
  }
  return {.gridDim = shape.grid,
          .blockDim = shape.block,
          .dynamicSmemBytes = shape.shared_bytes,
          .stream = queue.stream().handle(),
          .attrs = attributes.data(),
          .numAttrs = used};
}

}  // namespace hyla::runtime::detail
