#include "runtime/queue.hpp"

#include <algorithm>
#include <deque>
#include <utility>
#include <vector>

#include "runtime/error.hpp"
#include "runtime/memory.hpp"

namespace hyla::runtime {

/// Nested borrowers each have their own level, so that one can grow while another is in use.
struct Queue::Level {
  DeviceBuffer buffer;
  bool captured = false;
  Event released;
};

struct Queue::Workspace {
  std::deque<Level> levels;
  std::size_t depth = 0;
  std::vector<DeviceBuffer> in_graphs;  // outgrown, but a captured graph may still be replayed
};

Queue::Queue(const Device& gpu, OwnedStream::Kind kind)
    : device(gpu), own_(kind), stream_(own_), workspace_(new Workspace) {}

Queue::~Queue() {
  delete workspace_;
}

void Queue::follow(Queue& other) {
  other.reached_.record(other.stream_);
  stream_.wait(other.reached_);
}

std::size_t Queue::workspace_bytes() const {
  std::size_t bytes = 0;
  for (const Level& level : workspace_->levels) {
    bytes += level.buffer.size();
  }
  return bytes;
}

void Queue::trim() {
  std::deque<Level>& levels = workspace_->levels;
  for (std::size_t depth = workspace_->depth; depth < levels.size(); ++depth) {
    if (!levels[depth].captured) {
      levels[depth].buffer = {};  // freeing waits for the GPU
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
  const Queue::Workspace& workspace = *queue.workspace_;
  const bool has_level = workspace.depth < workspace.levels.size();
  const std::size_t held = has_level ? workspace.levels[workspace.depth].buffer.size() : 0;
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
  Queue::Workspace& workspace = *queue_.workspace_;
  if (workspace.depth == workspace.levels.size()) {
    workspace.levels.emplace_back();
  }
  Queue::Level& level = workspace.levels[workspace.depth];
  const Stream stream = queue_.stream();
  capturing_ = stream.capturing();
  if (level.buffer.size() < bytes) {
    if (level.captured || capturing_) {
      workspace.in_graphs.push_back(std::move(level.buffer));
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
  memory_ = level.buffer.as<char>();
  ++workspace.depth;
}

Scratch::~Scratch() {
  if (level_ == nullptr) {
    return;
  }
  --queue_.workspace_->depth;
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
