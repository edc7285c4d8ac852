#include "cores/fiber.hpp"

#include <boost/context/protected_fixedsize_stack.hpp>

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
  const context::stack_context stack = context::protected_fixedsize_stack(usable_bytes).allocate();
  char* const top = static_cast<char*>(stack.sp);
  const std::size_t skipped = made++ % 64 * stagger_bytes;
  stack_ = top - stack.size;
  stack_bytes_ = stack.size;
  context_ = context::detail::make_fcontext(top - skipped, stack.size - skipped, start);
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
