#include "support/device.hpp"

#include <cuda_runtime.h>

#include <chrono>
#include <exception>
#include <thread>

#include "runtime/error.hpp"
#include "support/placement.hpp"

namespace hyla::test {

using runtime::check;

bool has_real_gpu() {
#ifdef HYLA_SIMULATED_DEVICE
  return false;
#else
  return has_gpu();
#endif
}

Graph::Graph(Context& ctx, const std::function<void()>& record) : ctx_(ctx) {
  cudaStream_t stream = ctx.stream();
  check(cudaStreamBeginCapture(stream, cudaStreamCaptureModeGlobal), "beginning a capture");
  std::exception_ptr failure;
  try {
    record();
  } catch (const Error&) {
    failure = std::current_exception();
  }
  cudaGraph_t graph = nullptr;
  check(cudaStreamEndCapture(stream, &graph), "ending a capture");
  cudaGraphExec_t executable = nullptr;
  check(cudaGraphInstantiate(&executable, graph, 0), "instantiating a graph");
  executable_.reset(executable, cudaGraphExecDestroy);
  check(cudaGraphDestroy(graph), "destroying a graph");
  if (failure) {
    std::rethrow_exception(failure);
  }
}

void Graph::launch() const {
  check(cudaGraphLaunch(static_cast<cudaGraphExec_t>(executable_.get()), ctx_.stream()),
        "launching a graph");
}

void delay(CUstream_st* stream) {
  const auto sleep = [](void*) { std::this_thread::sleep_for(std::chrono::milliseconds(20)); };
  check(cudaLaunchHostFunc(stream, sleep, nullptr), "delaying a stream");
}

}  // namespace hyla::test
