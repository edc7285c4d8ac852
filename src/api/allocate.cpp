#include <hyla/memory.hpp>

#include <cstdlib>
#include <string>

#include "api/call.hpp"
#include "runtime/memory.hpp"

namespace hyla::detail {
namespace {

Allocation owning(void* memory) {
  return {memory, [](void* owned) { std::free(owned); }};
}

}  // namespace

Allocation allocate(Context& ctx, Memory memory, Index rows, Index cols, std::size_t element_size) {
  api::Call call(ctx, memory == Memory::device ? "DeviceMatrix" : "PinnedMatrix");
  const auto refuse = [&](const char* why) {
    call.refuse(std::to_string(rows) + " x " + std::to_string(cols) + why);
  };
  if (rows < 0 || cols < 0) {
    refuse(" was asked for, but sizes cannot be negative");
  }
  Index bytes = 0;
  if (__builtin_mul_overflow(rows, cols, &bytes) ||
      __builtin_mul_overflow(bytes, element_size, &bytes)) {
    refuse(" overflows 64-bit offsets");
  }

  if (memory == Memory::host && !ctx.has_gpu()) {
    Allocation plain = owning(bytes > 0 ? std::malloc(bytes) : nullptr);
    if (bytes > 0 && !plain) {
      refuse(" does not fit in the host's memory");
    }
    return plain;
  }
  return call.on_device([&](api::Gpu&) {
    if (bytes == 0) {
      return owning(nullptr);
    }
    return memory == Memory::device ? runtime::allocate_device(bytes)
                                    : runtime::allocate_pinned(bytes);
  });
}

}  // namespace hyla::detail
