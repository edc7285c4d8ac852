// From the registered families and the command line to the problems that run.
#pragma once

#include <string>
#include <vector>

#include "harness/bench.hpp"
#include "harness/options.hpp"

namespace hyla::bench {

/// Device rows first; otherwise in the order of registration.
const std::vector<Family>& families();

/// A case in one precision, with just the variants that were asked for.
struct Job {
  const Family* family;
  Precision precision;
  Case problem;

  /// As in "NT accurate".
  [[nodiscard]] std::string tags(const Variant& variant, const std::string& separator) const;
  /// As in "gemm/float/4096x4096x4096/NT/accurate".
  [[nodiscard]] std::string row_name(const Variant& variant) const;
};

/// Throws UsageError if the options choose nothing.
std::vector<Job> plan(const Options& options);

}  // namespace hyla::bench
