// Streams and events.
#pragma once

#include <cstddef>

#include "runtime/cuda_context.hpp"

struct CUstream_st;
struct CUevent_st;

namespace hyla::runtime {

class Event;

/// A CUDA stream that someone else owns.
class Stream {
 public:
  explicit Stream(CUstream_st* handle = nullptr) : handle_(handle) {}

  [[nodiscard]] CUstream_st* handle() const { return handle_; }
  [[nodiscard]] bool capturing() const;
  /// Later work on this stream starts after the event's latest recording.
  void wait(const Event& event) const;
  void synchronize() const;

  friend bool operator==(Stream, Stream) = default;

 private:
  CUstream_st* handle_;
};

class OwnedStream {
 public:
  enum class Kind {
    ordered,      // with CUDA's default stream, as an application expects of its work
    independent,  // of every other stream
    urgent,       // independent, and its blocks are scheduled first
  };

  explicit OwnedStream(Kind kind);
  operator Stream() const { return Stream(handle_.get()); }

 private:
  Owned<CUstream_st> handle_;
};

class Event {
 public:
  enum class Kind { ordering, timing };

  explicit Event(Kind kind = Kind::ordering);

  [[nodiscard]] CUevent_st* handle() const { return handle_.get(); }
  void record(Stream stream);
  void synchronize() const;
  [[nodiscard]] bool done() const;
  /// Both events must be finished, and of the timing kind.
  [[nodiscard]] double seconds_since(const Event& start) const;

 private:
  Owned<CUevent_st> handle_;
};

/// Queues a fill of device memory with zero bytes.
void zero(Stream stream, void* memory, std::size_t bytes);

}  // namespace hyla::runtime
