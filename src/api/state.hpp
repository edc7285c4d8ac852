#pragma once

#include <hyla/context.hpp>

#include "offload/engine.hpp"

namespace hyla {

struct Context::State {
  offload::Engine engine;
};

struct detail::ContextAccess {
  /// Null for a context that has been moved from.
  static offload::Engine* engine(const Context& ctx) {
    return ctx.state_ ? &ctx.state_->engine : nullptr;
  }
};

}  // namespace hyla
