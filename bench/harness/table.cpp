#include "harness/table.hpp"

#include <unistd.h>

#include <algorithm>
#include <array>
#include <cmath>
#include <map>

#include "harness/text.hpp"

namespace hyla::bench {
namespace {

constexpr const char* hyla_columns = " %9s %9s %6s %6s %8s";
constexpr const char* peer_columns = "  %-9s %9s %8s %6s";

void replace_status_line(const std::string& text) {
  if (isatty(STDERR_FILENO) != 0) {
    static_cast<void>(std::fprintf(stderr, "\r\033[K%s", text.c_str()));
  }
}

/// Three significant digits or more, and no exponent.
std::string digits(double value) {
  const int decimals = value > 0 ? 2 - static_cast<int>(std::floor(std::log10(value))) : 0;
  return format("%.*f", std::clamp(decimals, 0, 4), value);
}

std::string duration(double seconds) {
  for (const char* unit : {" s ", " ms", " us"}) {
    if (seconds >= 1) {
      return digits(seconds) + unit;
    }
    seconds *= 1e3;
  }
  return digits(seconds) + " ns";
}

std::string percent(const Row& row, std::optional<double> limit) {
  return limit ? format("%.1f", row.percent_of(*limit)) : "-";
}

std::string peer_cells(const Row& row, const Measurement& peer) {
  return format(peer_columns, peer.name.c_str(), digits(row.rate(peer)).c_str(),
                format("%.1e", peer.error).c_str(), format("%.2f", row.ratio_to(peer)).c_str());
}

}  // namespace

const char* name_of(runtime::Lane lane) {
  constexpr std::array names = {"cpu", "upload", "download", "panel", "update"};
  return names.at(static_cast<std::size_t>(lane));
}

void Table::print(const std::string& line) const {
  replace_status_line("");
  static_cast<void>(std::fprintf(out_, "%s\n", line.c_str()));
  static_cast<void>(std::fflush(out_));
}

void Table::print(const Facts& facts) const {
  for (const auto& [name, value] : facts) {
    print(format("%-9s %s", name.c_str(), value.c_str()));
  }
}

void Table::show_progress(const Job& job) const {
  replace_status_line(
      format("[%td/%zu] %s", &job - jobs_.data() + 1, jobs_.size(), job.row_name({}).c_str()));
}

std::string Table::identify(const std::string& precision, const std::string& shape,
                            const std::string& tags) const {
  return format("%-7s %*s %-*s", precision.c_str(), shape_width_, shape.c_str(), tags_width_,
                tags.c_str());
}

void Table::start_family(const Family& family, bool in_bytes) {
  if (family_ != &family) {
    print("\n" + family.name + ": " + family.about);
  }
  family_ = &family;
  in_bytes_ = in_bytes;
  shape_width_ = static_cast<int>(shape_legend(family).size());
  tags_width_ = 0;
  for (const Job& job : jobs_) {
    for (const Variant& variant : job.problem.variants) {
      if (job.family == &family) {
        shape_width_ = std::max(shape_width_, static_cast<int>(name_of(job.problem.shape).size()));
        tags_width_ = std::max(tags_width_, static_cast<int>(job.tags(variant, " ").size()));
      }
    }
  }
  const char* const unit = in_bytes ? "GB/s" : "Gflop/s";
  print(identify("", shape_legend(family), "") +
        format(hyla_columns, "time", unit, "%peak", "%ceil", "error") +
        format(peer_columns, "peer", unit, "error", "ratio"));
}

void Table::print(const Job& job, const Variant& variant, const Row& row) {
  const bool measured = row.status == Row::Status::right;
  if (family_ != job.family || (measured && in_bytes_ != row.in_bytes)) {
    start_family(*job.family, row.in_bytes);
  }
  std::string line =
      identify(name_of(job.precision), name_of(job.problem.shape), job.tags(variant, " "));
  if (!measured) {
    print(line + "  " + row.message);
    return;
  }
  line += format(hyla_columns, duration(row.hyla.seconds).c_str(),
                 digits(row.rate(row.hyla)).c_str(), percent(row, row.peak).c_str(),
                 percent(row, row.ceiling).c_str(), format("%.1e", row.hyla.error).c_str());
  const std::string indent(line.size(), ' ');
  if (!row.peers.empty()) {
    line += peer_cells(row, row.peers.front());
  }
  for (const auto& [name, value] : row.extras) {
    line += format("  %s=%.4g", name.c_str(), value);
  }
  print(line);
  for (std::size_t further = 1; further < row.peers.size(); ++further) {
    print(indent + peer_cells(row, row.peers[further]));
  }
  draw(row.spans);
}

/// A line for each lane, whose cells are darker the more of their time the lane is busy.
void Table::draw(const std::vector<runtime::Timeline::Entry>& spans) const {
  if (spans.empty()) {
    return;
  }
  constexpr int cells = 80;
  const double total = std::ranges::max(spans, {}, &runtime::Timeline::Entry::end).end;
  std::map<runtime::Lane, std::array<double, cells>> lanes;
  for (const auto& span : spans) {
    for (int cell = 0; cell < cells; ++cell) {
      const auto part_before = [&](double time) {
        return std::clamp(time / total * cells - cell, 0.0, 1.0);
      };
      lanes[span.lane].at(cell) += part_before(span.end) - part_before(span.start);
    }
  }
  for (const auto& [lane, loads] : lanes) {
    constexpr std::array shades = {" ", "░", "▒", "▓", "█"};
    std::string bar;
    double busy = 0;
    for (const double load : loads) {
      const double share = std::clamp(load, 0.0, 1.0);
      bar += shades.at(static_cast<std::size_t>(std::ceil(share * (shades.size() - 1))));
      busy += share;
    }
    print(format("  %-8s |%s| %3.0f%% busy", name_of(lane), bar.c_str(), 100 * busy / cells));
  }
  print(format("  %-8s 0%*s", "", cells + 1, duration(total).c_str()));
}

}  // namespace hyla::bench
