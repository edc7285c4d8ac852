#include "runtime/timeline.hpp"

#include <nvtx3/nvToolsExt.h>

#include "runtime/error.hpp"

namespace hyla::runtime {
namespace {

thread_local Timeline* recording = nullptr;

}  // namespace

Timeline::Moment::Moment(std::optional<Stream> stream) {
  if (stream) {
    event.emplace(Event::Kind::timing).record(*stream);
  }
}

double Timeline::Moment::since(const Moment& origin) const {
  if (event && origin.event) {
    event->synchronize();
    return event->seconds_since(*origin.event);
  }
  return std::chrono::duration<double>(time - origin.time).count();
}

Timeline::Timeline(Stream stream) : origin_(stream) {
  stream.synchronize();
  origin_.time = std::chrono::steady_clock::now();
  recording = this;
}

Timeline::~Timeline() {
  recording = nullptr;
}

std::vector<Timeline::Entry> Timeline::entries() const {
  std::vector<Entry> finished;
  for (const auto& [lane, name, start, end] : records_) {
    if (end) {
      finished.push_back({lane, name, start.since(origin_), end->since(origin_)});
    }
  }
  return finished;
}

Span::Span(Lane lane, const char* name, std::optional<Stream> stream) : stream_(stream) {
  if (recording != nullptr) {
    recording->records_.push_back({lane, name, Timeline::Moment(stream), std::nullopt});
    record_ = &recording->records_.back();
  }
  nvtxRangePushA(name);
}

Span::~Span() {
  nvtxRangePop();
  if (record_ != nullptr) {
    try {
      record_->end.emplace(stream_);
    } catch (const GpuError&) {
      record_->end.reset();  // the work failed, and its caller hears of that
    }
  }
}

}  // namespace hyla::runtime
