#include "runtime/stream.hpp"

#include <cuda_runtime.h>

#include "runtime/error.hpp"

namespace hyla::runtime {
namespace {

Owned<CUstream_st> create_stream(OwnedStream::Kind kind) {
  const Release release = release_with<cudaStreamDestroy, CUstream_st>();
  int priority = 0;
  if (kind == OwnedStream::Kind::urgent) {
    check(cudaDeviceGetStreamPriorityRange(nullptr, &priority), "reading stream priorities");
  }
  const unsigned flags =
      kind == OwnedStream::Kind::ordered ? cudaStreamDefault : cudaStreamNonBlocking;
  cudaStream_t stream = nullptr;
  check(cudaStreamCreateWithPriority(&stream, flags, priority), "creating a stream");
  return {stream, release};
}

Owned<CUevent_st> create_event(Event::Kind kind) {
  const Release release = release_with<cudaEventDestroy, CUevent_st>();
  const unsigned flags = kind == Event::Kind::timing ? cudaEventDefault : cudaEventDisableTiming;
  cudaEvent_t event = nullptr;
  check(cudaEventCreateWithFlags(&event, flags), "creating an event");
  return {event, release};
}

}  // namespace

bool Stream::capturing() const {
  cudaStreamCaptureStatus status{};
  check(cudaStreamIsCapturing(handle_, &status), "asking whether the stream is being captured");
  return status != cudaStreamCaptureStatusNone;
}

void Stream::wait(const Event& event) const {
  check(cudaStreamWaitEvent(handle_, event.handle(), 0), "ordering two streams");
}

void Stream::synchronize() const {
  check(cudaStreamSynchronize(handle_), "waiting for the GPU");
}

OwnedStream::OwnedStream(Kind kind) : handle_(create_stream(kind)) {}

Event::Event(Kind kind) : handle_(create_event(kind)) {}

void Event::record(Stream stream) {
  check(cudaEventRecord(handle(), stream.handle()), "recording an event");
}

void Event::synchronize() const {
  check(cudaEventSynchronize(handle()), "waiting for the GPU");
}

bool Event::done() const {
  const cudaError_t status = cudaEventQuery(handle());
  if (status != cudaErrorNotReady) {
    check(status, "polling an event");
  }
  return status == cudaSuccess;
}

double Event::seconds_since(const Event& start) const {
  float milliseconds = 0;
  check(cudaEventElapsedTime(&milliseconds, start.handle(), handle()), "timing two events");
  return 1e-3 * milliseconds;
}

void zero(Stream stream, void* memory, std::size_t bytes) {
  check(cudaMemsetAsync(memory, 0, bytes, stream.handle()), "clearing GPU memory");
}

}  // namespace hyla::runtime
