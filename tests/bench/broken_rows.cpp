// Rows with planted faults, each of which must fail a run of hyla-bench.
#include <algorithm>
#include <numeric>

#include "lu_problems.hpp"
#include "qr_problems.hpp"
#include "spectral_problems.hpp"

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

/// The peer is right, and goes first.
void broken_getrf(Bench& bench) {
  Getrf<double, Memory::device> p(bench);
  Pivots<Memory::device> elsewhere(bench, p.n);
  const auto factor = [&](int* pivots) {
    expect_success(getrf(bench.context(), p.a.next(), pivots).info);
  };
  p.trial.hyla = [&](const Variant& fault) {
    factor(fault.label == "no-pivots" ? elsewhere.data() : p.pivots.data());
    if (fault.label == "one-entry") {
      fill(bench, p.a.first().block(p.m - 1, 0, 1, 1), Pattern::constant(0));
    } else if (fault.label == "one-pivot") {
      const int no_exchange = 1;
      copy_values(bench, Memory::device, &no_exchange, 1, p.pivots.data());
    }
  };
  p.trial.peers = {{"other", [&] { factor(p.pivots.data()); }}};
  bench.compare(p.trial);
}

void broken_getrs(Bench& bench) {
  Getrs<double, Memory::host> p(bench);
  p.trial.hyla = [&](const Variant&) {
    getrs(bench.context(), Op::transpose, p.factors.lu.view(), p.factors.pivots.data(), p.b.next());
  };
  bench.compare(p.trial);
}

void broken_gesv(Bench& bench) {
  Gesv<double, Memory::host> p(bench);
  p.trial.hyla = [&](const Variant&) {
    expect_success(getrf(bench.context(), p.a.next(), p.pivots.data()).info);
  };
  bench.compare(p.trial);
}

void broken_getri(Bench& bench) {
  Getri<double, Memory::host> p(bench);
  std::vector<int> no_exchanges(p.n);
  std::iota(no_exchanges.begin(), no_exchanges.end(), 1);
  p.trial.hyla = [&](const Variant&) {
    expect_success(getri(bench.context(), p.inverse.next(), no_exchanges.data()).info);
  };
  bench.compare(p.trial);
}

void broken_geqrf(Bench& bench) {
  Geqrf<double, Memory::host> p(bench);
  Tau<double, Memory::host> elsewhere(bench, p.m, p.n);
  p.trial.hyla = [&](const Variant& fault) {
    geqrf(bench.context(), p.a.next(), (fault.label == "no-tau" ? elsewhere : p.tau).view());
    if (fault.label == "one-entry-of-v") {
      p.a.first()(p.m - 1, p.n - 1) = 0;
    } else if (fault.label == "one-entry-of-r") {
      p.a.first()(0, p.n - 1) = 0;
    }
  };
  bench.compare(p.trial);
}

void broken_ungqr(Bench& bench) {
  Ungqr<double, Memory::host> p(bench);
  p.trial.hyla = [&](const Variant&) {
    ungqr(bench.context(), p.q.next(), HostVectorView<double>(p.factors.tau.data(), p.k - 1));
  };
  bench.compare(p.trial);
}

void broken_unmqr(Bench& bench) {
  Unmqr<double, Memory::host> p(bench);
  p.trial.hyla = [&](const Variant&) {
    unmqr(bench.context(), Side::left, Op::none, p.factors.qr.view(), p.factors.tau.view(),
          p.c.next());
  };
  bench.compare(p.trial);
}

void broken_gels(Bench& bench) {
  Gels<double, Memory::host> p(bench);
  p.trial.hyla = [&](const Variant&) {
    const auto but_last_row = [](auto a) { return a.block(0, 0, a.rows() - 1, a.cols()); };
    expect_success(gels(bench.context(), but_last_row(p.a.next()), but_last_row(p.b.next())).info);
  };
  bench.compare(p.trial);
}

void broken_heev(Bench& bench) {
  Heev<double, Memory::host> p(bench);
  const HostView<double> z = p.a.first();
  const HostVectorView<double> w = p.w.view();
  const auto decompose = [&] { expect_success(heev(bench.context(), Uplo::lower, z, w, z).info); };
  if (bench.variants().front().label == "one-value-alone") {
    verify_values_by(bench, p.trial, w, decompose);
  }
  p.trial.hyla = [&](const Variant& fault) {
    decompose();
    if (fault.label == "unsorted") {
      std::swap(w[0], w[1]);
      std::swap_ranges(&z(0, 0), &z(0, 1), &z(0, 1));
    } else if (fault.label == "unnormalised") {
      scal(bench.context(), 1 + 1e-9, z.column(1));
    } else {
      w[1] += 1e-9;
    }
  };
  bench.compare(p.trial);
}

void broken_hegv(Bench& bench) {
  Hegv<double, Memory::host> p(bench);
  p.trial.hyla = [&](const Variant&) {
    expect_success(heev(bench.context(), Uplo::lower, p.a.first(), p.w.view(), p.a.first()).info);
  };
  bench.compare(p.trial);
}

void broken_svd(Bench& bench) {
  Svd<double, Memory::host> p(bench);
  const HostVectorView<double> s = p.s.view();
  p.trial.hyla = [&](const Variant& fault) {
    expect_success(svd(bench.context(), p.a.next(), s, p.u.view(), p.vt.view()).info);
    // Each leaves U S Vᵀ as it was, but for "one-sign".
    const double factor = fault.label == "unnormalised" ? 2 : -1;
    scal(bench.context(), factor, p.u.view().column(p.k - 1));
    s[p.k - 1] /= fault.label == "one-sign" ? 1 : factor;
  };
  bench.compare(p.trial);
}

void broken_lstsq(Bench& bench) {
  Lstsq<double, Memory::host> p(bench);
  p.trial.hyla = [&](const Variant&) {
    expect_success(lstsq(bench.context(), p.a.next(), p.b.next(), p.s.view(), 0.5).info);
  };
  bench.compare(p.trial);
}

Family broken_lapack(const std::string& routine, Operands operands, void (*row)(Bench&),
                     const std::vector<std::string>& faults) {
  Family family{.name = "broken_" + routine,
                .about = routine + " with a planted fault",
                .dimensions = "mnk",
                .operands = operands,
                .cases = {},
                .in_double = row};
  for (const std::string& fault : faults) {
    family.cases.push_back({{33, 17, 2}, "", {{fault}}});
  }
  return family;
}

const Register getrf_rows(broken_lapack("getrf", Operands::device, broken_getrf,
                                        {"one-entry", "one-pivot", "no-pivots"}));
const Register getrs_rows(broken_lapack("getrs", Operands::host, broken_getrs, {"transposed"}));
const Register gesv_rows(broken_lapack("gesv", Operands::host, broken_gesv, {"unsolved"}));
const Register getri_rows(broken_lapack("getri", Operands::host, broken_getri, {"unpivoted"}));
const Register geqrf_rows(broken_lapack("geqrf", Operands::host, broken_geqrf,
                                        {"one-entry-of-v", "one-entry-of-r", "no-tau"}));
const Register ungqr_rows(broken_lapack("ungqr", Operands::host, broken_ungqr, {"one-short"}));
const Register unmqr_rows(broken_lapack("unmqr", Operands::host, broken_unmqr, {"untransposed"}));
const Register gels_rows(broken_lapack("gels", Operands::host, broken_gels, {"one-row-short"}));
const Register heev_rows(broken_lapack("heev", Operands::host, broken_heev,
                                       {"one-value", "one-value-alone", "unsorted",
                                        "unnormalised"}));
const Register hegv_rows(broken_lapack("hegv", Operands::host, broken_hegv, {"without-b"}));
const Register svd_rows(broken_lapack("svd", Operands::host, broken_svd,
                                      {"one-sign", "negative", "unnormalised"}));
const Register lstsq_rows(broken_lapack("lstsq", Operands::host, broken_lstsq, {"truncated"}));
const Register float_device_rows(broken<float, Memory::device>());
const Register double_device_rows(broken<double, Memory::device>());
const Register float_host_rows(broken<float, Memory::host>());
const Register double_host_rows(broken<double, Memory::host>());
const Register complex_host_rows(broken<CDouble, Memory::host>());

}  // namespace
}  // namespace hyla::bench
