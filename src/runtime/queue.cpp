#include "runtime/queue.hpp"

#include <algorithm>
#include <utility>

#include "runtime/error.hpp"

namespace hyla::runtime {

void Queue::follow(Queue& other) {
  other.reached_.record(other.stream_);
  stream_.wait(other.reached_);
}

std::size_t Queue::workspace_bytes() const {
  std::size_t bytes = 0;
  for (const Level& level : levels_) {
    bytes += level.buffer.size();
  }
  return bytes;
}

void Queue::trim() {
  for (std::size_t depth = depth_; depth < levels_.size(); ++depth) {
    if (!levels_[depth].captured) {
      levels_[depth].buffer = {};  // freeing waits for the GPU
    }
  }
}

Scratch::Scratch(Queue& queue, std::size_t bytes) : queue_(queue) {
  try {
    borrow(bytes);
  } catch (const OutOfMemory&) {
    if (capturing_) {
      throw;  // freeing memory would end the capture
    }
    // Idle workspace, which its borrowers could have done without, may be what is in the way.
    queue.trim();
    if (queue.partner != nullptr) {
      queue.partner->trim();
    }
    borrow(bytes);
  }
}

Scratch::Scratch(Queue& queue, std::size_t bytes, IfAvailable /*tag*/) : queue_(queue) {
  // Workspace stays with its queue, so what is optional must not fill the cap: the next borrower
  // may have no other way.
  const bool has_level = queue.depth_ < queue.levels_.size();
  const std::size_t held = has_level ? queue.levels_[queue.depth_].buffer.size() : 0;
  const std::size_t headroom = std::min<std::size_t>(memory_cap() / 8, 1 << 20);
  if (bytes > held && memory_in_use() + bytes - held > memory_cap() - headroom) {
    return;
  }
  try {
    borrow(bytes);
  } catch (const OutOfMemory&) {
    level_ = nullptr;
  }
}

void Scratch::borrow(std::size_t bytes) {
  if (queue_.depth_ == queue_.levels_.size()) {
    queue_.levels_.emplace_back();
  }
  Queue::Level& level = queue_.levels_[queue_.depth_];
  const Stream stream = queue_.stream();
  capturing_ = stream.capturing();
  if (level.buffer.size() < bytes) {
    if (level.captured || capturing_) {
      queue_.in_graphs_.push_back(std::move(level.buffer));
    }
    level.buffer = {};
    level.captured = false;
    level.buffer = DeviceBuffer(bytes);
  }
  if (capturing_) {
    level.captured = true;
  } else {
    // Even an equal handle may be another stream: a per-thread one, or a destroyed one's successor.
    stream.wait(level.released);
  }
  level_ = &level;
  ++queue_.depth_;
}

Scratch::~Scratch() {
  if (level_ == nullptr) {
    return;
  }
  --queue_.depth_;
  if (capturing_) {
    return;
  }
  // The caller may switch streams, and destroy this one, before the workspace is next borrowed.
  try {
    level_->released.record(queue_.stream());
  } catch (const GpuError&) {
    return;  // the stream is broken, and its next use says so
  }
}

}  // namespace hyla::runtime
