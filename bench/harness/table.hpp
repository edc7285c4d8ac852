// The report for people.
#pragma once

#include <cstdio>
#include <string>
#include <utility>
#include <vector>

#include "harness/measure.hpp"

namespace hyla::bench {

using Facts = std::vector<std::pair<std::string, std::string>>;

const char* name_of(runtime::Lane lane);

/// Prints rows as they come, in one table for each family.
class Table {
 public:
  Table(std::FILE* out, const std::vector<Job>& jobs) : out_(out), jobs_(jobs) {}

  void print(const std::string& line) const;
  void print(const Facts& facts) const;
  void print(const Job& job, const Variant& variant, const Row& row);

  /// On a terminal, says what is being measured until the next line is printed.
  void show_progress(const Job& job) const;

 private:
  [[nodiscard]] std::string identify(const std::string& precision, const std::string& shape,
                                     const std::string& tags) const;
  void start_family(const Family& family, bool in_bytes);
  void draw(const std::vector<runtime::Timeline::Entry>& spans) const;

  std::FILE* out_;
  const std::vector<Job>& jobs_;
  const Family* family_ = nullptr;
  bool in_bytes_ = false;
  int shape_width_ = 0;
  int tags_width_ = 0;
};

}  // namespace hyla::bench
