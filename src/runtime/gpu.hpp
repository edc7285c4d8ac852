#pragma once

#include <cstddef>

#include "runtime/memory.hpp"
#include "runtime/queue.hpp"

namespace hyla::runtime {

/// One caller's share of the GPU. It belongs to the CUDA context of the DeviceScope that it is
/// created in, and is used inside a scope of that context.
class Gpu {
 public:
  static constexpr std::size_t mailbox_bytes = 256 << 10;

  explicit Gpu(const Device& gpu, OwnedStream::Kind kind = OwnedStream::Kind::ordered)
      : device(gpu), queue(gpu, kind), urgent(gpu, OwnedStream::Kind::urgent) {
    queue.partner = &urgent;
    urgent.partner = &queue;
  }
  Gpu(const Gpu&) = delete;
  Gpu& operator=(const Gpu&) = delete;

  const Device& device;
  const CudaContext& context = CudaContext::current();
  /// Where calls are queued.
  Queue queue;
  /// For a factorization's critical path. It is idle, or followed by `queue`, between calls.
  Queue urgent;

  void set_math(Math math, DoubleMath double_math) {
    queue.math = urgent.math = math;
    queue.double_math = urgent.double_math = double_math;
  }

  /// Pinned memory through which a blocking call exchanges small things with its kernels.
  template <typename T>
  [[nodiscard]] T* mailbox() const {
    return static_cast<T*>(mailbox_.get());
  }

  /// Waits for a queue and returns a value from device memory.
  template <typename T>
  T fetch(const T* value, const Queue& after) {
    copy_bytes(after.stream(), value, mailbox<T>(), sizeof(T));
    after.stream().synchronize();
    return *mailbox<T>();
  }
  template <typename T>
  T fetch(const T* value) {
    return fetch(value, queue);
  }

 private:
  Allocation mailbox_ = allocate_pinned(mailbox_bytes);
};

}  // namespace hyla::runtime
