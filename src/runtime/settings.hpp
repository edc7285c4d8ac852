// The HYLA_* environment variables.
#pragma once

#include <hyla/types.hpp>

#include <cstddef>
#include <functional>
#include <optional>
#include <string>

namespace hyla::runtime {

enum class Log { off, summary, calls };

struct Settings {
  Offload offload = Offload::automatic;
  Math math = Math::accurate;
  DoubleMath double_math = DoubleMath::ieee;
  Log log = Log::off;
  std::optional<int> device;
  int local_rank = 0;  // of MPI or Slurm
  std::optional<std::size_t> gpu_memory;
  std::string host_blas;  // empty: the default
  std::string host_lapack;
};

/// Reads settings through `lookup`, which works like getenv. A bad value is reported to
/// `complain`, with the good ones, and leaves the default.
Settings parse_settings(const std::function<const char*(const char*)>& lookup,
                        const std::function<void(const std::string&)>& complain);

/// This process's settings, read once. They stay valid through `atexit`.
const Settings& settings();

}  // namespace hyla::runtime
