#include "cores/fiber.hpp"

#include <sys/mman.h>

#include <new>

// Null unless the program runs under ASan.
extern "C" {
[[gnu::weak]] void __sanitizer_start_switch_fiber(void** frames, const void* stack,
                                                  std::size_t bytes);
[[gnu::weak]] void __sanitizer_finish_switch_fiber(void* frames, const void** stack,
                                                   std::size_t* bytes);
}

namespace hyla::sim {

namespace context = boost::context;

Fiber::Fiber(void (*entry)()) : entry_(entry) {
  constexpr std::size_t usable_bytes = 256 << 10;
  constexpr std::size_t stagger_bytes = 320;  // or the tops of all stacks share a few cache sets
  static std::size_t made = 0;
  constexpr std::size_t guard_bytes = 4096;
  stack_bytes_ = guard_bytes + usable_bytes;
  void* const stack =
      mmap(nullptr, stack_bytes_, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
  if (stack == MAP_FAILED || mprotect(stack, guard_bytes, PROT_NONE) != 0) {
    throw std::bad_alloc();
  }
  stack_ = stack;
  const std::size_t used = stack_bytes_ - made++ % 64 * stagger_bytes;
  context_ = context::detail::make_fcontext(static_cast<char*>(stack) + used, used, start);
}

void Fiber::switch_to(Fiber& next) {
  next_ = &next;
  if (__sanitizer_start_switch_fiber != nullptr) {
    __sanitizer_start_switch_fiber(&asan_frames_, next.stack_, next.stack_bytes_);
  }
  arrive(context::detail::jump_fcontext(next.context_, this));
}

void Fiber::start(context::detail::transfer_t from) {
  Fiber& self = *static_cast<Fiber*>(from.data)->next_;
  self.arrive(from);
  self.entry_();
}

void Fiber::arrive(context::detail::transfer_t from) {
  Fiber& previous = *static_cast<Fiber*>(from.data);
  previous.context_ = from.fctx;
  if (__sanitizer_finish_switch_fiber != nullptr) {
    __sanitizer_finish_switch_fiber(asan_frames_, &previous.stack_, &previous.stack_bytes_);
  }
}

}  // namespace hyla::sim
