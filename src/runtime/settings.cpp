#include "runtime/settings.hpp"

#include <algorithm>
#include <atomic>
#include <cctype>
#include <charconv>
#include <cmath>
#include <cstdlib>
#include <initializer_list>
#include <memory>
#include <string_view>
#include <utility>
#include <vector>

#include "runtime/error.hpp"

namespace hyla::runtime {
namespace {

std::string trimmed(std::string_view text) {
  constexpr std::string_view blanks = " \t\r\n";
  const std::size_t first = text.find_first_not_of(blanks);
  if (first == std::string_view::npos) {
    return {};
  }
  return std::string(text.substr(first, text.find_last_not_of(blanks) - first + 1));
}

std::string lowered(std::string text) {
  std::transform(text.begin(), text.end(), text.begin(),
                 [](unsigned char c) { return static_cast<char>(std::tolower(c)); });
  return text;
}

std::optional<int> parse_index(std::string_view text) {
  int value = 0;
  const auto [end, error] = std::from_chars(text.begin(), text.end(), value);
  if (error != std::errc{} || end != text.end() || value < 0) {
    return std::nullopt;
  }
  return value;
}

/// "512m", "1.5 gib", "4gb" or plain bytes; every unit is a power of 1024.
std::optional<std::size_t> parse_bytes(std::string_view text) {
  double value = 0;
  const auto [end, error] = std::from_chars(text.begin(), text.end(), value);
  std::string unit = trimmed({end, text.end()});
  const std::size_t power = unit.empty() ? std::string::npos : std::string("kmgt").find(unit[0]);
  if (power != std::string::npos) {
    value = std::ldexp(value, 10 * static_cast<int>(power + 1));
    unit.erase(0, unit.substr(1) == "ib" ? 2 : 1);
  }
  const bool in_range = value >= 0 && value < 0x1p63;
  if (error != std::errc{} || !in_range || !(unit.empty() || unit == "b")) {
    return std::nullopt;
  }
  return static_cast<std::size_t>(value);
}

template <typename Value>
auto one_of(std::initializer_list<std::pair<std::string_view, Value>> choices) {
  return [table = std::vector(choices)](std::string_view text) -> std::optional<Value> {
    for (const auto& [name, value] : table) {
      if (name == text) {
        return value;
      }
    }
    return std::nullopt;
  };
}

}  // namespace

Settings parse_settings(const std::function<const char*(const char*)>& lookup,
                        const std::function<void(const std::string&)>& complain) {
  const auto text_of = [&](const char* name) {
    const char* text = lookup(name);
    return trimmed(text != nullptr ? text : "");
  };
  const auto read = [&](const char* name, auto& setting, const auto& parse, const char* good) {
    const std::string text = text_of(name);
    if (const auto value = parse(lowered(text))) {
      const auto parsed = *value;  // some settings are optional themselves, and some are not
      setting = parsed;
    } else if (!text.empty()) {
      complain(std::string(name) + "=" + text + " is ignored; use " + good);
    }
  };

  Settings s;
  read("HYLA_OFFLOAD", s.offload,
       one_of<Offload>(
           {{"auto", Offload::automatic}, {"always", Offload::always}, {"never", Offload::never}}),
       "auto, always or never");
  read("HYLA_MATH", s.math,
       one_of<Math>({{"ieee", Math::ieee}, {"accurate", Math::accurate}, {"fast", Math::fast}}),
       "ieee, accurate or fast");
  read("HYLA_DOUBLE_MATH", s.double_math,
       one_of<DoubleMath>({{"ieee", DoubleMath::ieee}, {"emulated", DoubleMath::emulated}}),
       "ieee or emulated");
  read("HYLA_LOG", s.log,
       one_of<Log>({{"off", Log::off}, {"summary", Log::summary}, {"calls", Log::calls}}),
       "off, summary or calls");
  read("HYLA_DEVICE", s.device, parse_index, "a GPU index such as 0 or 1");
  read("HYLA_GPU_MEMORY", s.gpu_memory, parse_bytes, "a size such as 512M or 4G");
  s.host_blas = text_of("HYLA_HOST_BLAS");
  s.host_lapack = text_of("HYLA_HOST_LAPACK");

  for (const char* name :
       {"OMPI_COMM_WORLD_LOCAL_RANK", "MVP_COMM_WORLD_LOCAL_RANK", "MV2_COMM_WORLD_LOCAL_RANK",
        "MPI_LOCALRANKID", "PALS_LOCAL_RANKID", "SLURM_LOCALID"}) {
    if (const auto rank = parse_index(text_of(name))) {
      s.local_rank = *rank;
      break;
    }
  }
  return s;
}

const Settings& settings() {
  // Threads race to be first, since a lock that one of them held at a fork would stay held.
  static std::atomic<const Settings*> published{nullptr};
  const Settings* known = published;
  if (known != nullptr) {
    return *known;
  }
  std::vector<std::string> complaints;
  auto parsed = std::make_unique<const Settings>(
      parse_settings(std::getenv, [&](const std::string& text) { complaints.push_back(text); }));
  if (!published.compare_exchange_strong(known, parsed.get())) {
    return *known;
  }
  std::for_each(complaints.begin(), complaints.end(), warn);
  return *parsed.release();
}

}  // namespace hyla::runtime
