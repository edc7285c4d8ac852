#include "offload/transport/staging_area.hpp"

#include <algorithm>
#include <atomic>
#include <chrono>

namespace hyla::offload {
namespace {

static_assert(2 * PinnedRing::depth <= CopyPool::most_copies);

struct Shared {
  std::timed_mutex turn;
  std::atomic<bool> called_out{false};  // by the lease that has the turn
  std::weak_ptr<StagingArea> staging;
};

Shared& shared() {
  static auto* const instance = new Shared;  // outlives atexit handlers
  return *instance;
}

thread_local bool has_turn = false;

std::shared_ptr<StagingArea> open_staging_area() {
  // A forked child has none of the threads that a staging area would wait for as it closes.
  return {new StagingArea(runtime::device()), [](StagingArea* staging) {
            if (!runtime::forked()) {
              delete staging;
            }
          }};
}

/// Returns without the turn if its holder is in the program's code, and so may never give it up.
std::unique_lock<std::timed_mutex> wait_for_turn() {
  constexpr std::chrono::milliseconds patience{50};
  std::unique_lock turn(shared().turn, std::defer_lock);
  // The system clock, because TSan does not know the pthread call behind the steady one.
  while (!has_turn && !turn.try_lock_until(std::chrono::system_clock::now() + patience) &&
         !shared().called_out) {
  }
  return turn;
}

std::shared_ptr<StagingArea> shared_staging_area() {
  std::shared_ptr<StagingArea> staging = shared().staging.lock();
  if (staging && staging->gpu.context.alive()) {
    return staging;
  }
  if (staging) {
    staging->free_memory();  // idle clients may keep it, but not its share of the cap
  }
  shared().staging = staging = open_staging_area();
  return staging;
}

}  // namespace

std::span<char> StagingArea::reserve(std::size_t wanted) {
  if (wanted > arena_.size() || runtime::memory_in_use() > runtime::memory_cap()) {
    free_memory();
    arena_ = runtime::DeviceBuffer(std::min(wanted, runtime::memory_available() / 4 * 3));
  }
  return {arena_.as<char>(), std::min(wanted, arena_.size())};
}

void StagingArea::rest() {
  const std::size_t held =
      arena_.size() + gpu.queue.workspace_bytes() + gpu.urgent.workspace_bytes();
  if (held > std::min(gpu.device.memory_bytes / 8, runtime::memory_cap() / 4)) {
    free_memory();
  }
}

void StagingArea::free_memory() {
  arena_ = {};
  gpu.queue.trim();
  gpu.urgent.trim();
}

void free_staging_memory() {
  Client client;
  const Lease lease(client);
  (*lease).free_memory();
}

Lease::Lease(Client& client)
    : scope_(runtime::CudaContext::primary(runtime::device())),
      turn_(wait_for_turn()),
      staging_(turn_ ? shared_staging_area() : open_staging_area()) {
  if (turn_) {
    client.staging_ = staging_;
    has_turn = true;
  }
  staging_->gpu.set_math(client.math, client.double_math);
}

Lease::~Lease() {
  staging_->rest();
  if (turn_) {
    has_turn = false;
    shared().called_out = false;  // the code may have thrown
  }
}

void Lease::call_out(const std::function<void()>& code) {
  if (turn_) {
    shared().called_out = true;
  }
  scope_.step_outside(code);
  if (turn_) {
    shared().called_out = false;
  }
}

}  // namespace hyla::offload
