#include "runtime/cuda_context.hpp"

#include <cuda_runtime.h>

#include <atomic>
#include <cstdint>
#include <mutex>
#include <utility>

#include "runtime/cores.hpp"
#include "runtime/device.hpp"
#include "runtime/error.hpp"

namespace hyla::runtime {
namespace {

std::mutex remembering;
const CudaContext* newest = nullptr;  // heads the list of all
std::atomic<const CudaContext*> latest_primary{nullptr};
thread_local const CudaContext* innermost = nullptr;

CUctx_st* current_handle() {
  CUctx_st* handle = nullptr;
  return driver().current_context(&handle) == cudaSuccess ? handle : nullptr;
}

int read_buffer_id(const void* memory, unsigned long long* id) {
  constexpr int buffer_id = 7;  // CU_POINTER_ATTRIBUTE_BUFFER_ID
  return driver().pointer_attribute(id, buffer_id, reinterpret_cast<std::uintptr_t>(memory));
}

/// Other errors are those of a GPU that has failed, whose objects are still there.
bool means_gone(int status) {
  return status == cudaErrorContextIsDestroyed || status == cudaErrorDeviceUninitialized ||
         status == cudaErrorInvalidValue || status == cudaErrorCudartUnloading;
}

}  // namespace

const CudaContext& CudaContext::primary(const Device& device) {
  if (const CudaContext* const known = latest_primary; known != nullptr && known->alive()) {
    return *known;
  }
  refuse_forked_child();
  if (!driver_is_loaded()) {
    throw GpuError("CUDA has shut down, as the program is ending");
  }
  const NeutralThread neutral;
  const RelaxedCapture relaxed;
  CUctx_st* handle = nullptr;
  check(driver().retain_primary_context(&handle, device.index), "starting the GPU");
  const CudaContext& started = remember(handle, true);
  latest_primary = &started;
  return started;
}

const CudaContext& CudaContext::callers(const Device& device) {
  const CudaContext& fallback = primary(device);
  CUctx_st* const handle = current_handle();
  int index = -1;
  const bool is_programs_own = handle != nullptr && handle != fallback.handle_ &&
                               driver().current_device(&index) == cudaSuccess &&
                               index == device.index;
  return is_programs_own ? remember(handle, false) : fallback;
}

const CudaContext& CudaContext::current() {
  return innermost != nullptr ? *innermost : callers(device());
}

const CudaContext& CudaContext::remember(CUctx_st* handle, bool is_primary) {
  CudaContext context;
  context.handle_ = handle;
  check(driver().context_id(handle, &context.id_), "identifying a CUDA context");
  const std::lock_guard lock(remembering);
  for (const CudaContext* known = newest; known != nullptr; known = known->older_) {
    if (known->id_ == context.id_) {
      return *known;
    }
  }
  if (!is_primary) {
    const RelaxedCapture relaxed;
    Witness witness;
    check(cudaMalloc(&witness.memory, 1), "allocating in the program's CUDA context");
    check(read_buffer_id(witness.memory, &witness.id), "identifying an allocation");
    context.witness_ = witness;
  }
  context.older_ = newest;
  newest = new CudaContext(context);
  return *newest;
}

bool CudaContext::alive() const {
  if (forked() || !driver_is_loaded()) {
    return false;
  }
  const bool ask_witness = witness_ && current_handle() != handle_;
  unsigned long long id = 0;
  const int status =
      ask_witness ? read_buffer_id(witness_->memory, &id) : driver().context_id(handle_, &id);
  if (status != cudaSuccess) {
    return !means_gone(status);
  }
  return id == (ask_witness ? witness_->id : id_);
}

DeviceScope::DeviceScope(const CudaContext& context) : context_(context), outer_(innermost) {
  enter();
}

DeviceScope::~DeviceScope() {
  leave();
}

void DeviceScope::enter() {
  refuse_forked_child();
  if (current_handle() != context_.handle_) {
    check(driver().push_context(context_.handle_), "selecting the GPU");
    pushed_ = true;
  }
  relaxed_.emplace();
  innermost = &context_;
}

void DeviceScope::leave() {
  innermost = outer_;
  relaxed_.reset();
  if (std::exchange(pushed_, false)) {
    CUctx_st* popped = nullptr;
    driver().pop_context(&popped);
  }
}

void Release::operator()(void* object) const {
  if (!context_->alive()) {
    return;
  }
  try {
    const DeviceScope scope(*context_);
    check(destroy_(object), "freeing a CUDA object");
  } catch (const GpuError&) {
    return;  // the GPU is lost, which leaves nothing to act on
  }
}

}  // namespace hyla::runtime
