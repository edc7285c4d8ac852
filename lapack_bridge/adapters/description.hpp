// Each routine that hyla takes over has an adapter, which computes nothing: it describes the call.
// It is written once, over the precision T, with CBLAS's arguments and every number by value;
// conventions.hpp derives from that what Fortran and CBLAS pass.
#pragma once

#include "arguments.hpp"
#include "offload/policy/small_call.hpp"

namespace hyla::bridge {

using calls::Routine;
using offload::is_small_call;

struct Nothing {
  void operator()() const {}
};

struct Always {
  bool operator()() const { return true; }
};

struct Never {
  bool operator()() const { return false; }
};

/// What an adapter makes of a call's arguments.
template <typename Run, typename Amend = Nothing, typename Stands = Always,
          typename Refuses = Never>
struct Description {
  bool valid;
  /// Whether the host library should have the call at once, valid or not.
  bool small;
  /// Carries out a valid call.
  Run run;
  /// Corrects what the host library has made of a valid call.
  Amend amend = {};
  /// Whether that result stands. If not, the inputs are intact and `run` starts afresh.
  Stands stands = {};
  /// Whether it has answered a valid call itself, because the host library must not have it.
  Refuses refuses = {};
};

template <typename... Steps>
Description(bool, bool, Steps...) -> Description<Steps...>;

/// Each routine's adapter. One that the catalogue takes over does not compile without its line.
template <Routine R, typename T>
constexpr auto adapter = nullptr;

}  // namespace hyla::bridge
