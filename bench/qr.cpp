// geqrf and what stands on it, beside cuSOLVER.
#include <iterator>
#include <memory>

#include "qr_problems.hpp"

namespace hyla::bench {
namespace {

constexpr Memory device = Memory::device;

/// cuSOLVER's geqrf of a dense matrix, with its workspace ready.
template <typename T>
auto cusolver_geqrf(Bench& bench, DeviceView<T> a, T* tau) {
  const int m = narrow(a.rows());
  const int n = narrow(a.cols());
  const auto space = std::make_shared<SolverSpace<T>>(bench, "geqrf_bufferSize", m, n, a.data(), m);
  return [=] {
    cusolver().call<T>("geqrf", m, n, a.data(), m, tau, space->data(), space->size(),
                       space->info());
  };
}

/// The same for C = Qᵀ C.
auto cusolver_ormqr(Bench& bench, DeviceView<double> qr, double* tau, DeviceView<double> c) {
  const int m = narrow(c.rows());
  const int n = narrow(c.cols());
  const int k = narrow(qr.cols());
  const auto space =
      std::make_shared<SolverSpace<double>>(bench, "ormqr_bufferSize", Side::left, Op::transpose, m,
                                            n, k, qr.data(), m, tau, c.data(), m);
  return [=] {
    cusolver().call<double>("ormqr", Side::left, Op::transpose, m, n, k, qr.data(), m, tau,
                            c.data(), m, space->data(), space->size(), space->info());
  };
}

template <typename T>
void compare_geqrf(Bench& bench, std::optional<DeviceView<const T>> original) {
  Geqrf<T, device> p(bench, original);
  p.trial.hyla = [&](const Variant&) { geqrf(bench.context(), p.a.next(), p.tau.view()); };
  p.trial.peers = {cusolver().peer(cusolver_geqrf(bench, p.a.first(), p.tau.data()))};
  bench.compare(p.trial);
}

template <typename T>
void geqrf_row(Bench& bench) {
  compare_geqrf<T>(bench, std::nullopt);
}

template <typename T>
void hard_geqrf_row(Bench& bench) {
  const Index m = bench.size(0);
  const Index n = bench.size(1);
  const auto a = with_singular_values<T, device>(bench, m, n, singular_values(bench.form(), m, n));
  compare_geqrf<T>(bench, a.view());
}

void ungqr_row(Bench& bench) {
  Ungqr<double, device> p(bench);
  const int m = narrow(p.m);
  const int k = narrow(p.k);
  double* const q = p.q.first().data();
  double* const tau = p.factors.tau.data();
  SolverSpace<double> space(bench, "orgqr_bufferSize", m, k, k, q, m, tau);
  p.trial.hyla = [&](const Variant&) { ungqr(bench.context(), p.q.next(), p.factors.tau.view()); };
  p.trial.peers = {cusolver().peer([&] {
    cusolver().call<double>("orgqr", m, k, k, q, m, tau, space.data(), space.size(), space.info());
  })};
  bench.compare(p.trial);
}

void unmqr_row(Bench& bench) {
  Unmqr<double, device> p(bench);
  const DeviceView<double> qr = p.factors.qr.view();
  p.trial.hyla = [&](const Variant&) {
    unmqr(bench.context(), Side::left, Op::adjoint, qr, p.factors.tau.view(), p.c.next());
  };
  p.trial.peers = {cusolver().peer(cusolver_ormqr(bench, qr, p.factors.tau.data(), p.c.first()))};
  bench.compare(p.trial);
}

/// cuSOLVER's users call geqrf, ormqr and cuBLAS's trsm, which serve only a tall system.
void gels_row(Bench& bench) {
  Gels<double, device> p(bench);
  Tau<double, device> tau(bench, p.m, p.n);
  const DeviceView<double> a = p.a.first();
  const DeviceView<double> b = p.b.first();
  p.trial.hyla = [&](const Variant&) {
    expect_success(gels(bench.context(), p.a.next(), p.b.next()).info);
  };
  if (p.m >= p.n) {
    p.trial.peers = {cusolver().peer([&, factor = cusolver_geqrf(bench, a, tau.data()),
                                      reflect = cusolver_ormqr(bench, a, tau.data(), b)] {
      factor();
      reflect();
      cublas().call<double>("trsm_v2", Side::left, Uplo::upper, Op::none, Diag::non_unit, p.n, p.k,
                            &one<double>, a.data(), p.m, b.data(), p.m);
    })};
  }
  bench.compare(p.trial);
}

std::vector<Case> squares_and_tall(const std::vector<Index>& sizes, const std::string& form) {
  return squares(2, sizes, form,
                 {{{1048576, 64}, form}, {{1048576, 256}, form}, {{131072, 2048}, form}});
}

/// With rows in no precision yet.
Family geqrf_family(const std::vector<Case>& cases) {
  return {.name = "geqrf",
          .about = "A = Q R",
          .dimensions = "mn",
          .cases = cases,
          .variants = {usual_mode()}};
}

const Register double_rows([] {
  Family rows =
      geqrf_family(squares_and_tall({512, 1024, 2048, 4096, 8192, 16384, 32768}, householder));
  rows.in_double = geqrf_row<double>;
  return rows;
}());

const Register other_rows([] {
  Family rows = geqrf_family(squares(2, {16384}, householder));
  rows.in_float = geqrf_row<float>;
  rows.in_cdouble = geqrf_row<CDouble>;
  return rows;
}());

const Register cfloat_rows([] {
  Family rows = geqrf_family(squares(2, {4096}, householder));
  rows.in_cfloat = geqrf_row<CFloat>;
  return rows;
}());

/// With rows in no precision yet, for the cases that `cases_in(form)` gives.
template <typename Cases>
Family hard_family(Cases cases_in) {
  Family rows = geqrf_family(cases_in(ill_conditioned));
  std::ranges::copy(cases_in(half_rank), std::back_inserter(rows.cases));
  rows.name = "data_geqrf";
  rows.about = "A = Q R at condition number 1e15, and of half rank";
  return rows;
}

const Register hard_rows([] {
  Family rows = hard_family([](const char* form) { return squares_and_tall({2048, 8192}, form); });
  rows.in_double = hard_geqrf_row<double>;
  return rows;
}());

const Register other_hard_rows([] {
  Family rows = hard_family([](const char* form) { return squares(2, {16384}, form); });
  rows.in_float = hard_geqrf_row<float>;
  rows.in_cdouble = hard_geqrf_row<CDouble>;
  return rows;
}());

const Register ungqr_rows({.name = "ungqr",
                           .about = "the thin Q, from the factors",
                           .dimensions = "mn",
                           .cases = squares(2, {8192, 16384}, householder),
                           .in_double = ungqr_row});

const Register unmqr_rows({.name = "unmqr",
                           .about = "apply the adjoint of a square Q to k columns",
                           .dimensions = "nk",
                           .cases = squares(2, {8192}, householder),
                           .in_double = unmqr_row});

const Register gels_rows(
    {.name = "gels",
     .about = "least squares for k right-hand sides, beside geqrf, ormqr and trsm",
     .dimensions = "mnk",
     .cases = {{{1048576, 256, 1}, householder}},
     .in_double = gels_row});

}  // namespace
}  // namespace hyla::bench
