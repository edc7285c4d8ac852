// Products in DoubleMath::emulated, beside cuBLAS and beside hyla's own IEEE arithmetic.
#include "api/call.hpp"
#include "offload/transport/tallying.hpp"
#include "problems.hpp"

namespace hyla::bench {
namespace {

/// Makes one more call, and counts the products in it that the guard takes and refuses.
Extras count_paths(Bench& bench, const std::function<void(Context&)>& multiply) {
  auto counts = upload(bench, std::vector<int>(2));
  auto* const tally = reinterpret_cast<runtime::Tally*>(counts.data());
  const offload::Tallying tallying(api::Call(bench.context(), "hyla-bench").client(),
                                   Memory::device, tally);
  multiply(bench.context());
  const auto [emulated, refused] = download(bench, tally, 1).front();
  return {{"emulated", emulated}, {"refused", refused}};
}

void compare_with_ieee(Bench& bench, Trial& trial, const Peer& cublas,
                       const std::function<void(Context&)>& multiply) {
  Context ieee;
  ieee.set_double_math(DoubleMath::ieee);
  ieee.set_stream(bench.context().stream());
  trial.hyla = [&](const Variant&) { multiply(bench.context()); };
  trial.peers = {cublas, {"ieee", [&] { multiply(ieee); }}};
  trial.extras = [&](const Variant&) { return count_paths(bench, multiply); };
  bench.compare(trial);
}

template <typename T>
void gemm(Bench& bench) {
  Gemm<T, Memory::device> p(bench);
  compare_with_ieee(bench, p.trial, cublas_gemm(p), [&](Context& context) {
    hyla::gemm(context, 1, p.a.view, p.b.view, 0, p.c.view());
  });
}

void syrk(Bench& bench) {
  Syrk<double, Memory::device> p(bench);
  compare_with_ieee(bench, p.trial, cublas_herk(p), [&](Context& context) {
    hyla::syrk(context, p.uplo, 1, p.a.view, 0, p.c.view());
  });
}

std::vector<Case> gemm_cases() {
  std::vector<Case> cases = squares(
      3, {256, 1024, 1536, 2048, 2560, 3072, 4096, 4097, 8192, 16384}, "NN",
      squares(3, {4096, 8192, 16384}, "NN/normal", squares(3, {3072, 4096, 8192}, "NN/wide")));
  for (const char* form : {"NN/gaussian", "NT", "TN"}) {
    cases.push_back({Shape(3, 8192), form});
  }
  for (const Index n : {64, 512, 1024, 2048}) {
    cases.push_back({{16384, n, 16384}, "NN"});
  }
  for (const Index k : {256, 512, 1024, 2048}) {
    cases.push_back({{16384, 16384, k}, "NN"});
  }
  cases.push_back({{1024, 1024, 65536}, "NN"});
  cases.push_back({{2048, 2048, 140000}, "NN"});
  return cases;
}

const Register gemm_rows({.name = "emulated_gemm",
                          .about = "C = A B in DoubleMath::emulated",
                          .dimensions = "mnk",
                          .cases = gemm_cases(),
                          .variants = {emulated()},
                          .in_double = gemm<double>});

const Register complex_gemm_rows({.name = "emulated_gemm",
                                  .about = "C = A B in DoubleMath::emulated",
                                  .dimensions = "mnk",
                                  .cases = squares(3, {1024, 2048, 4096, 8192}, "NN",
                                                   squares(3, {4096}, "NN/wide")),
                                  .variants = {emulated()},
                                  .in_cdouble = gemm<CDouble>});

const Register syrk_rows({.name = "emulated_syrk",
                          .about = "C = A A' in DoubleMath::emulated, one triangle",
                          .dimensions = "nk",
                          .cases = squares(2, {8192}, "LN"),
                          .variants = {emulated()},
                          .in_double = syrk});

}  // namespace
}  // namespace hyla::bench
