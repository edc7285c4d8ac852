#include "offload/transport/client.hpp"

#include "runtime/error.hpp"

namespace hyla::offload {

runtime::Gpu& Client::gpu() {
  const runtime::Device& device = runtime::device();
  if (!is_open()) {
    gpu_.reset();
    const runtime::DeviceScope scope(device);
    gpu_ = std::make_unique<runtime::Gpu>(device);
  }
  gpu_->set_math(math, double_math);
  return *gpu_;
}

std::string why_no_gpu() {
  try {
    runtime::device();
    return {};
  } catch (const runtime::GpuError& error) {
    return error.what();
  }
}

}  // namespace hyla::offload
