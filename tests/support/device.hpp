// What tests need of CUDA itself. Test objects are compiled once for both devices, so only the
// source behind this header sees CUDA's.
#pragma once

#include <hyla/context.hpp>

#include <functional>
#include <memory>

namespace hyla::test {

/// A real GPU is present: the place for sizes that the simulated device would take too long over.
bool has_real_gpu();

/// The calls that `record` makes on the context's stream, captured in a CUDA graph.
class Graph {
 public:
  /// Ends the capture and passes on the exception if `record` throws.
  Graph(Context& ctx, const std::function<void()>& record);

  /// Queues a replay on the context's stream.
  void launch() const;

 private:
  Context& ctx_;
  std::shared_ptr<void> executable_;
};

/// Holds up later work on the stream for long enough that work not ordered after it overtakes it.
void delay(CUstream_st* stream);

}  // namespace hyla::test
