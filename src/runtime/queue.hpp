// A stream together with what kernels queued on it need: the device, the math mode and workspace.
//
// Every kernel includes this, and nvcc parses each header several times, so it keeps containers and
// <memory> out of sight.
#pragma once

#include <hyla/types.hpp>

#include <cstddef>

#include "runtime/device.hpp"
#include "runtime/stream.hpp"

namespace hyla::runtime {

struct Tally {
  int emulated;
  int refused;
};

class Queue {
 public:
  Queue(const Device& gpu, OwnedStream::Kind kind);
  ~Queue();
  Queue(const Queue&) = delete;
  Queue& operator=(const Queue&) = delete;

  const Device& device;
  Math math = Math::accurate;
  DoubleMath double_math = DoubleMath::ieee;
  /// If set, counts in device memory what the guard of emulated products decides.
  Tally* tally = nullptr;
  /// Set while urgent work runs beside this queue: kernels then give their multiprocessors back
  /// after each tile, where they would otherwise keep them to the end.
  bool yielding = false;
  /// Multiprocessors that such work is to have to itself instead, where a kernel can leave them.
  int spared = 0;
  /// A queue that gives up its idle workspace when this one runs out.
  Queue* partner = nullptr;

  /// The grid of a kernel whose blocks have a multiprocessor each, and can take its `tiles` in
  /// turn.
  [[nodiscard]] int blocks_for(int tiles) const {
    const int staying = device.multiprocessors - spared;
    return (yielding && spared == 0) || tiles < staying ? tiles : staying;
  }

  [[nodiscard]] Stream stream() const { return stream_; }
  void set_stream(Stream stream) { stream_ = stream; }

  /// Later work on this queue starts after everything now on `other`.
  void follow(Queue& other);

  [[nodiscard]] std::size_t workspace_bytes() const;
  /// Frees the workspace that is neither borrowed nor part of a graph.
  void trim();

 private:
  friend class Scratch;

  struct Level;
  struct Workspace;

  OwnedStream own_;
  Stream stream_;
  Event reached_;
  Workspace* workspace_;  // owned
};

/// Uninitialised, 256-byte aligned workspace, for the work that is queued during this object's
/// life. A queue keeps its workspace, so a repeated call allocates nothing.
class Scratch {
 public:
  /// Tag for callers that have another way: they test the result, where others get OutOfMemory.
  struct IfAvailable {};

  Scratch(Queue& queue, std::size_t bytes);
  Scratch(Queue& queue, std::size_t bytes, IfAvailable);
  ~Scratch();
  Scratch(const Scratch&) = delete;
  Scratch& operator=(const Scratch&) = delete;

  explicit operator bool() const { return level_ != nullptr; }

  template <typename T>
  [[nodiscard]] T* as(std::size_t byte_offset = 0) const {
    return reinterpret_cast<T*>(memory_ + byte_offset);
  }

 private:
  void borrow(std::size_t bytes);

  Queue& queue_;
  Queue::Level* level_ = nullptr;
  char* memory_ = nullptr;
  bool capturing_ = false;
};

}  // namespace hyla::runtime
