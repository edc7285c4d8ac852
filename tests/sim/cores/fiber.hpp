// A stack to run on. Boost's own fiber class tells ASan about switches only on top of ucontext,
// which is many times slower, so this uses the bare switch underneath it.
#pragma once

#include <boost/context/detail/fcontext.hpp>

#include <cstddef>

namespace hyla::sim {

class Fiber {
 public:
  /// Stands for the stack of the thread that switches away from it.
  Fiber() = default;
  /// Runs `entry`, which never returns, when first switched to. Its stack is never freed.
  explicit Fiber(void (*entry)());

  /// Suspends this fiber, which must be the running one.
  void switch_to(Fiber& next);

 private:
  static void start(boost::context::detail::transfer_t from);
  void arrive(boost::context::detail::transfer_t from);

  boost::context::detail::fcontext_t context_ = nullptr;
  void (*entry_)() = nullptr;
  Fiber* next_ = nullptr;
  const void* stack_ = nullptr;
  std::size_t stack_bytes_ = 0;
  void* asan_frames_ = nullptr;
};

}  // namespace hyla::sim
