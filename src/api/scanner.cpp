#include "api/scanner.hpp"

#include <array>

#include "api/call.hpp"
#include "kernels/elementwise/scan.hpp"

namespace hyla::unpublished {

using api::Call;
using api::Gpu;
using api::Waits;
using kernels::Finding;
using kernels::Flaw;

class Scanner::State {
 public:
  explicit State(const Gpu& gpu) : queue_(gpu.device, runtime::OwnedStream::Kind::independent) {
    clear();
  }

  template <typename T>
  void scan(Gpu& gpu, Flaw flaw, Vector<const T> x) {
    queue_.follow(gpu.queue);
    kernels::scan(queue_, flaw, x, static_cast<Finding*>(memory_.get()) + static_cast<int>(flaw));
  }

  Findings take(Gpu& gpu) {
    const auto [not_finite, zero] = gpu.fetch(static_cast<ByFlaw*>(memory_.get()), queue_);
    if (not_finite != 0 || zero != 0) {
      clear();
    }
    return {not_finite != 0, kernels::position_of(zero)};
  }

 private:
  using ByFlaw = std::array<Finding, 2>;

  void clear() { runtime::zero(queue_.stream(), memory_.get(), sizeof(ByFlaw)); }

  runtime::Queue queue_;
  runtime::Allocation memory_ = runtime::allocate_device(sizeof(ByFlaw));
};

Scanner::Scanner(Context& ctx) : ctx_(ctx) {
  Call(ctx, "Scanner")
      .on_device([&](Gpu& gpu) { state_ = std::make_unique<State>(gpu); }, Waits::later);
}

Scanner::~Scanner() = default;

template <typename T>
void Scanner::scan_for_non_finite(DeviceVectorView<const T> x_view) {
  Call call(ctx_, "scan_for_non_finite");
  const auto x = call.vector("x", x_view);
  call.on_device([&](Gpu& gpu) { state_->scan(gpu, Flaw::not_finite, x); }, Waits::later);
}

template <typename T>
void Scanner::scan_diagonal_for_zero(Batch<DeviceView<const T>> a_views) {
  Call call(ctx_, "scan_diagonal_for_zero");
  const auto a = call.matrix("A", a_views);
  call.on_device([&](Gpu& gpu) { state_->scan(gpu, Flaw::zero, a.diagonal()); }, Waits::later);
}

Findings Scanner::findings() {
  return Call(ctx_, "findings").on_device([&](Gpu& gpu) { return state_->take(gpu); });
}

// NOLINTBEGIN(bugprone-macro-parentheses): T is a type
#define HYLA_INSTANTIATE(T)                                              \
  template void Scanner::scan_for_non_finite(DeviceVectorView<const T>); \
  template void Scanner::scan_diagonal_for_zero(Batch<DeviceView<const T>>);
// NOLINTEND(bugprone-macro-parentheses)
HYLA_FOR_EACH_PUBLIC_TYPE(HYLA_INSTANTIATE)

}  // namespace hyla::unpublished
