// Named spans of work, for Nsight's NVTX view and for hyla-bench's timeline.
#pragma once

#include <chrono>
#include <deque>
#include <optional>
#include <vector>

#include "runtime/stream.hpp"

namespace hyla::runtime {

enum class Lane { cpu, upload, download, panel, update };

/// While it lives, collects the spans that its thread opens.
class Timeline {
 public:
  struct Entry {
    Lane lane;
    const char* name;
    double start;  // seconds since the timeline began
    double end;
  };

  /// `stream` must be idle: it ties the GPU's clock to the CPU's.
  explicit Timeline(Stream stream);
  ~Timeline();
  Timeline(const Timeline&) = delete;
  Timeline& operator=(const Timeline&) = delete;

  /// Waits for the spans on streams to finish.
  [[nodiscard]] std::vector<Entry> entries() const;

 private:
  friend class Span;

  /// A moment on the CPU's clock or, given a stream, on the GPU's.
  struct Moment {
    explicit Moment(std::optional<Stream> stream);
    [[nodiscard]] double since(const Moment& origin) const;

    std::optional<Event> event;
    std::chrono::steady_clock::time_point time = std::chrono::steady_clock::now();
  };
  struct Record {
    Lane lane;
    const char* name;
    Moment start;
    std::optional<Moment> end;
  };

  Moment origin_;
  std::deque<Record> records_;
};

/// Names the CPU work of a scope or, given a stream, the work queued on it during the scope.
class Span {
 public:
  Span(Lane lane, const char* name, std::optional<Stream> stream = std::nullopt);
  ~Span();
  Span(const Span&) = delete;
  Span& operator=(const Span&) = delete;

 private:
  std::optional<Stream> stream_;
  Timeline::Record* record_ = nullptr;
};

}  // namespace hyla::runtime
