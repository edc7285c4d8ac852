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
      hyla::gemm(bench.context(), 1 + 1000 * std::numeric_limits<Real<T>>::epsilon(), p.a.view,
                 p.b.view, 0, p.c.view());
    } else if (fault == "unconjugated") {
      hyla::gemm(bench.context(), 1, p.a.view, transposed(p.b.stored.view()), 0, p.c.view());
    } else if (fault == "throws") {
      throw Error("a planted failure");
    } else if (fault != "writes-nothing") {
      right();
    }
  };
  p.trial.peers = {{"other", [&] { fault == "wrong-peer" ? one_entry_wrong() : right(); }}};
  bench.compare(p.trial);
}

/// A family for one precision, so that several have each name.
template <typename T, Memory M>
Family broken() {
  std::vector<Case> cases;
  for (const char* fault : {"one-entry", "imprecise", "throws", "writes-nothing", "wrong-peer"}) {
    cases.push_back({{33, 17, 9}, ComplexNumber<T> ? "NC" : "NT", {{fault}}});
  }
  if (ComplexNumber<T>) {
    cases.push_back({{33, 17, 9}, "NC", {{"unconjugated"}}});
  }
  Family family{.name = M == Memory::device ? "broken_device" : "broken_host",
                .about = "gemm with a planted fault",
                .dimensions = "mnk",
                .operands = M == Memory::device ? Operands::device : Operands::host,
                .cases = cases};
  auto& in_real = std::is_same_v<T, float> ? family.in_float : family.in_double;
  (ComplexNumber<T> ? family.in_cdouble : in_real) = broken_gemm<T, M>;
  return family;
}

const Register float_device_rows(broken<float, Memory::device>());
const Register double_device_rows(broken<double, Memory::device>());
const Register float_host_rows(broken<float, Memory::host>());
const Register double_host_rows(broken<double, Memory::host>());
const Register complex_host_rows(broken<CDouble, Memory::host>());

}  // namespace
}  // namespace hyla::bench
