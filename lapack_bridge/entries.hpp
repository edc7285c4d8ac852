// The functions that stand behind the names of the routines that hyla takes over.
#pragma once

#include <atomic>
#include <string_view>

#include "host/library.hpp"
#include "offload/engine.hpp"

namespace hyla::bridge {

/// How a library decorates its names. The suffix "64_" also means 64-bit integers.
struct Naming {
  bool scipy_prefix = false;
  bool wide_suffix = false;

  [[nodiscard]] constexpr std::string_view prefix() const { return scipy_prefix ? "scipy_" : ""; }
  [[nodiscard]] constexpr std::string_view suffix() const { return wide_suffix ? "64_" : ""; }
  [[nodiscard]] constexpr bool plain() const { return !scipy_prefix && !wide_suffix; }
};

/// What an entry hands its calls to. It is filled in before the entry is first called.
struct Host {
  std::atomic<const host::Library*> library{nullptr};
  std::atomic<void*> function{nullptr};
};

struct Entry {
  void* function = nullptr;
  Host* host = nullptr;
};

/// What every thread's calls go through.
offload::Engine& engine();

/// The entry for an undecorated name such as "dgemm_" or "cblas_dgemm", if there is one.
Entry find_entry(Naming naming, std::string_view name);

}  // namespace hyla::bridge
