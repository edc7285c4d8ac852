// Rows with planted faults, each of which must fail a run of hyla-bench.
#include "problems.hpp"

namespace hyla::bench {
namespace {

template <typename T, Memory M>
void broken_gemm(Bench& bench) {
  Gemm<T, M> p(bench);
  const auto right = [&] { hyla::gemm(bench.context(), 1, p.a.view, p.b.view, 0, p.c.view()); };
  const auto one_entry_wrong = [&] {
    right();
    fill(bench, p.c.view().block(p.m - 1, p.n - 1, 1, 1), Pattern::constant(0));
  };
  const std::string& fault = bench.variants().front().label;
  p.trial.hyla = [&](const Variant&) {
    if (fault == "one-entry") {
      one_entry_wrong();
    } else if (fault == "imprecise") {
      hyla::gemm(bench.context(), 1 + 1000 * std::numeric_limits<T>::epsilon(), p.a.view, p.b.view,
                 0, p.c.view());
    } else if (fault == "throws") {
      throw Error("a planted failure");
    } else if (fault != "writes-nothing") {
      right();
    }
  };
  p.trial.peers = {{"other", [&] { fault == "wrong-peer" ? one_entry_wrong() : right(); }}};
  bench.compare(p.trial);
}

template <Memory M>
Family broken(const char* name, Operands operands) {
  std::vector<Case> cases;
  for (const char* fault : {"one-entry", "imprecise", "throws", "writes-nothing", "wrong-peer"}) {
    cases.push_back({{33, 17, 9}, "NT", {{fault}}});
  }
  return {.name = name,
          .about = "gemm with a planted fault",
          .dimensions = "mnk",
          .operands = operands,
          .cases = cases,
          .in_float = broken_gemm<float, M>,
          .in_double = broken_gemm<double, M>};
}

const Register device_rows(broken<Memory::device>("broken_device", Operands::device));
const Register host_rows(broken<Memory::host>("broken_host", Operands::host));

}  // namespace
}  // namespace hyla::bench
