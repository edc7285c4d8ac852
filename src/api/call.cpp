#include "api/call.hpp"

#include <cstdio>

#include "api/state.hpp"
#include "offload/policy/obstacles.hpp"
#include "runtime/device.hpp"
#include "runtime/memory.hpp"

namespace hyla::api {
namespace {

using runtime::Residence;

template <typename Enum>
void check_range(const Call& call, const char* type, Enum value, Enum last) {
  const auto number = static_cast<int>(value);
  if (number < 0 || value > last) {
    call.refuse(std::to_string(number) + " is not a value of hyla::" + type);
  }
}

}  // namespace

Call::Call(const Context& ctx, const char* routine)
    : routine_(routine), client_(detail::ContextAccess::client(ctx)) {
  if (client_ == nullptr) {
    refuse("the context has been moved from");
  }
}

void Call::refuse(const std::string& why) const {
  throw Error("hyla::" + (routine_ + (": " + why)));
}

void Call::refuse_shapes(const std::string& rule) const {
  std::string shapes;
  for (const Operand& operand : operands()) {
    shapes += (shapes.empty() ? "" : ", ") + operand.shape();
  }
  refuse(rule + " (" + shapes + ")");
}

void Call::add(const Operand& operand) {
  if (const auto fault = operand.fault()) {
    refuse(*fault);
  }
  for (const Operand& other : operands()) {
    const bool batches = other.kind != Operand::Kind::array && operand.kind != Operand::Kind::array;
    if (batches && other.count != operand.count) {
      refuse(std::string("all batches must have the same count, but ") + other.name + " has " +
             std::to_string(other.count) + " and " + operand.name + " has " +
             std::to_string(operand.count));
    }
  }
  operands_.at(declared_++) = operand;
}

void Call::refuse_sharing(bool (*share)(const Operand&, const Operand&)) const {
  for (const Operand& output : operands()) {
    for (const Operand& other : operands()) {
      if (output.output && &other != &output && share(output, other)) {
        refuse(std::string(output.name) + " is written, so it cannot share its memory with " +
               other.name);
      }
    }
  }
}

void Call::disjoint() const {
  refuse_sharing([](const Operand& a, const Operand& b) { return a.overlaps(b); });
}

void Call::not_in_place(bool reads_inputs) const {
  refuse_sharing([](const Operand& a, const Operand& b) {
    return a.data == b.data && !a.empty() && !b.empty();
  });
  if (reads_inputs) {
    disjoint();
  }
}

void Call::given_pivots(const int* data, Index order, Index count, Memory memory) {
  array("pivots", data, order * count, memory);
  if (memory == Memory::device) {
    return;
  }
  admit_host();
  for (Index i = 0; i < order * count; ++i) {
    if (data[i] < 1 || data[i] > order) {
      refuse("pivots[" + std::to_string(i) + "] is " + std::to_string(data[i]) +
             ", but must name a row from 1 to " + std::to_string(order));
    }
  }
}

void Call::norm(double value) const {
  if (value < 0) {
    std::array<char, 32> text{};
    std::snprintf(text.data(), text.size(), "%g", value);
    refuse(std::string("the norm of A is ") + text.data() + ", but cannot be negative");
  }
}

void Call::check_enum(Uplo value) const {
  check_range(*this, "Uplo", value, Uplo::upper);
}

void Call::check_enum(Side value) const {
  check_range(*this, "Side", value, Side::right);
}

void Call::check_enum(Diag value) const {
  check_range(*this, "Diag", value, Diag::unit);
}

void Call::check_enum(Op value) const {
  check_range(*this, "Op", value, Op::adjoint);
}

void Call::check_enum(Norm value) const {
  check_range(*this, "Norm", value, Norm::infinity);
}

void Call::check_enum(Panel value) const {
  check_range(*this, "Panel", value, Panel::gpu);
}

void Call::check_enum(Math value) const {
  check_range(*this, "Math", value, Math::fast);
}

void Call::check_enum(DoubleMath value) const {
  check_range(*this, "DoubleMath", value, DoubleMath::emulated);
}

void Call::check_enum(Offload value) const {
  check_range(*this, "Offload", value, Offload::never);
}

void Call::check_enum(GemmKernel value) const {
  check_range(*this, "GemmKernel", value, GemmKernel::warp_tiled);
}

Gpu& Call::open_gpu() {
  try {
    return client_->gpu();
  } catch (const runtime::GpuError& error) {
    refuse(std::string("this needs a GPU, but none can be used: ") + error.what());
  }
}

void Call::check_residence() const {
  for (const Operand& operand : operands()) {
    if (operand.empty()) {
      continue;
    }
    const Residence residence = runtime::residence_of(operand.data);
    const bool on_a_gpu = residence == Residence::device || residence == Residence::other_device;
    if (operand.memory == Memory::host && on_a_gpu) {
      refuse(operand.name + std::string(" must be in host memory, but points to GPU memory"));
    }
    if (operand.memory == Memory::device && residence == Residence::pageable) {
      refuse(operand.name + std::string(" must be in device memory, but points to memory that the "
                                        "GPU cannot address"));
    }
    if (residence == Residence::other_device) {
      refuse(operand.name +
             (" is on another GPU than number " + std::to_string(runtime::device().index) +
              ", which hyla is using") +
             "; HYLA_DEVICE chooses it");
    }
  }
}

void Call::refuse_capture(const Gpu& gpu) const {
  if (gpu.queue.stream().capturing()) {
    refuse("this call blocks, so it cannot be made while the context's stream is being captured");
  }
}

void Call::admit(const Gpu& gpu, Waits waits) const {
  if (waits != Waits::no) {
    refuse_capture(gpu);
  }
  check_residence();
  if (logged_) {
    calls::record(*logged_, calls::Place::gpu, "device views");
  }
}

void Call::finish(const Gpu& gpu, Waits waits) {
  if (waits == Waits::yes) {
    gpu.queue.stream().synchronize();
  }
}

void Call::admit_host() const {
  const runtime::Device* const device = runtime::found_device();
  if (device == nullptr || runtime::forked()) {
    return;  // CUDA is not started just to be asked about a pointer
  }
  try {
    const Gpu* const gpu = client_->is_open() ? &client_->gpu() : nullptr;
    if (gpu == nullptr && offload::stack_is_short()) {
      return;
    }
    const runtime::DeviceScope scope(gpu != nullptr ? gpu->context
                                                    : runtime::CudaContext::primary(*device));
    check_residence();
    if (gpu != nullptr) {
      refuse_capture(*gpu);
      gpu->queue.stream().synchronize();
    }
  } catch (const runtime::GpuError&) {
    return;  // work on host memory carries on without a GPU that has failed
  }
}

}  // namespace hyla::api
