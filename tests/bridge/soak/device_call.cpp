#include "device_call.hpp"

#include "trials/device.hpp"

namespace hyla::test {
namespace {

using calls::Routine;

struct Row {
  Routine routine;
  void (DeviceTrial::*call)();
  calls::Precisions precisions = calls::entry(routine).precisions;
};

constexpr calls::Precisions all_four = calls::real_only | calls::complex_only;

constexpr std::array rows{
    Row{Routine::gemv, &DeviceTrial::gemv},
    Row{Routine::symv, &DeviceTrial::symv, all_four},
    Row{Routine::hemv, &DeviceTrial::symv},
    Row{Routine::trsv, &DeviceTrial::trsv},
    Row{Routine::axpy, &DeviceTrial::scal_and_axpy},
    Row{Routine::dot, &DeviceTrial::dots_and_nrm2, all_four},
    Row{Routine::gemm, &DeviceTrial::gemm},
    Row{Routine::syrk, &DeviceTrial::syrk},
    Row{Routine::herk, &DeviceTrial::syrk},
    Row{Routine::trsm, &DeviceTrial::trsm},
    Row{Routine::potrs, &DeviceTrial::potrf_and_potrs},
    Row{Routine::posv, &DeviceTrial::posv},
    Row{Routine::getrs, &DeviceTrial::getrf_and_getrs},
    Row{Routine::gesv, &DeviceTrial::gesv},
    Row{Routine::getri, &DeviceTrial::inverse},
    Row{Routine::heev, &DeviceTrial::heev},
};

constexpr const Row* row_of(const calls::Kind& kind) {
  return std::ranges::find_if(rows, [&](const Row& row) {
    return row.routine == kind.routine && row.precisions.contains(kind.precision);
  });
}

static_assert(std::ranges::all_of(calls::every_kind,
                                  [](const calls::Kind& kind) {
                                    return calls::entry(kind.routine).taken_over() ||
                                           row_of(kind) != rows.end();
                                  }),
              "the soak needs a row for each routine that the bridge does not take over");

/// The API has one type for all its errors.
bool is_for_want_of_memory(const Error& error) {
  const std::string_view message = error.what();
  return message.ends_with("out of memory") || message.ends_with("exceed HYLA_GPU_MEMORY");
}

}  // namespace

std::vector<calls::Kind> device_kinds() {
  std::vector<calls::Kind> kinds;
  for (const Row& row : rows) {
    for (const Precision precision : every_precision) {
      if (row.precisions.contains(precision)) {
        kinds.push_back({row.routine, precision});
      }
    }
  }
  return kinds;
}

std::optional<std::string> device_call(const calls::Kind& kind, std::uint64_t seed, Index smallest,
                                       Index largest, Math math) {
  std::string faults;
  try {
    DeviceTrial trial(kind, seed, smallest, largest, math);
    (trial.*row_of(kind)->call)();
    faults = trial.verdict();
  } catch (const Error& error) {
    if (is_for_want_of_memory(error)) {
      return std::nullopt;
    }
    faults = error.what() + ("; seed=" + std::to_string(seed));
  }
  return faults.empty() ? faults : kind.name() + " on GPU memory: " + faults;
}

}  // namespace hyla::test
