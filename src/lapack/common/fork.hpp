// Look-ahead: a factorization's next panel goes ahead while the rest of the matrix is updated.
#pragma once

#include <exception>

#include "runtime/error.hpp"
#include "runtime/gpu.hpp"

namespace hyla::lapack {

/// Runs the urgent queue beside the main one for a scope. An exception joins them. Otherwise the
/// driver must, because joining can fail and a destructor cannot say so.
class Fork {
 public:
  explicit Fork(runtime::Gpu& gpu) : gpu_(gpu) {
    gpu.urgent.follow(gpu.queue);
    gpu.set_math(gpu.queue.math, gpu.queue.double_math);
    gpu.queue.yielding = true;
  }
  Fork(const Fork&) = delete;
  Fork& operator=(const Fork&) = delete;

  /// Each queue waits for what the other has been given so far.
  void meet() const {
    gpu_.queue.follow(gpu_.urgent);
    gpu_.urgent.follow(gpu_.queue);
  }

  ~Fork() {
    gpu_.queue.yielding = false;
    gpu_.queue.spared = 0;
    if (std::uncaught_exceptions() > 0) {
      try {
        gpu_.queue.follow(gpu_.urgent);
      } catch (const runtime::GpuError&) {
        return;  // the first error is already on its way to the caller
      }
    }
  }

 private:
  runtime::Gpu& gpu_;
};

}  // namespace hyla::lapack
