#include <hyla/context.hpp>

#include "api/call.hpp"
#include "api/state.hpp"

namespace hyla {

using api::Call;
using api::Gpu;

Context::Context() : state_(std::make_unique<State>()) {}
Context::~Context() = default;
Context::Context(Context&& other) noexcept = default;
Context& Context::operator=(Context&& other) noexcept = default;

bool Context::has_gpu() const {
  const Call call(*this, "Context::has_gpu");
  return offload::why_no_gpu().empty();
}

std::string Context::describe() const {
  const Call call(*this, "Context::describe");
  const std::string why_not = offload::why_no_gpu();
  return why_not.empty() ? runtime::device().name : "no GPU: " + why_not;
}

void Context::set_stream(CUstream_st* stream) {
  Call(*this, "Context::set_stream").on_device([stream](Gpu& gpu) {
    gpu.queue.set_stream(runtime::Stream(stream));
  });
}

CUstream_st* Context::stream() const {
  return Call(*this, "Context::stream").on_device([](Gpu& gpu) {
    return gpu.queue.stream().handle();
  });
}

void Context::synchronize() {
  Call call(*this, "Context::synchronize");
  if (call.client().is_open()) {
    call.on_device([](Gpu&) {}, api::Waits::yes);
  }
}

void Context::set_math(Math math) {
  const Call call(*this, "Context::set_math");
  call.enums(math);
  call.client().math = math;
}

Math Context::math() const {
  return Call(*this, "Context::math").client().math;
}

void Context::set_double_math(DoubleMath math) {
  const Call call(*this, "Context::set_double_math");
  call.enums(math);
  call.client().double_math = math;
}

DoubleMath Context::double_math() const {
  return Call(*this, "Context::double_math").client().double_math;
}

void Context::set_offload(Offload offload) {
  const Call call(*this, "Context::set_offload");
  call.enums(offload);
  call.client().offload = offload;
}

Offload Context::offload() const {
  return Call(*this, "Context::offload").client().offload;
}

}  // namespace hyla
