// getrf and what stands on it, beside cuSOLVER and OpenBLAS.
#include "fortran.hpp"
#include "lu_problems.hpp"

namespace hyla::bench {
namespace {

constexpr Memory device = Memory::device;

template <typename T>
void getrf_row(Bench& bench) {
  Getrf<T, device> p(bench);
  const int m = narrow(p.m);
  const int n = narrow(p.n);
  T* const a = p.a.first().data();
  SolverSpace<T> space(bench, "getrf_bufferSize", m, n, a, m);
  meter(bench, p.trial, p.m * p.n * sizeof(T), [&](Context& context, const Variant&) {
    expect_success(getrf(context, p.a.next(), p.pivots.data()).info);
  });
  p.trial.peers = {cusolver().peer([&] {
    cusolver().call<T>("getrf", m, n, a, m, space.data(), p.pivots.data(), space.info());
  })};
  bench.compare(p.trial);
}

template <typename T>
void cusolver_getrs(Factored<T, device>& factors, DeviceView<T> b, int* info) {
  const int n = narrow(b.rows());
  cusolver().call<T>("getrs", Op::none, n, narrow(b.cols()), factors.lu.data(), n,
                     factors.pivots.data(), b.data(), n, info);
}

template <typename T>
void getrs_row(Bench& bench) {
  Getrs<T, device> p(bench);
  DeviceMatrix<int> info(bench.context(), 1, 1);
  if (p.k == 1) {
    p.trial.bytes = static_cast<double>(matrix_bytes<T>(p.n));
    p.trial.ceiling = Ceiling::read;
  }
  p.trial.hyla = [&](const Variant&) {
    getrs(bench.context(), Op::none, p.factors.lu.view(), p.factors.pivots.data(), p.b.next());
  };
  p.trial.peers = {cusolver().peer([&] { cusolver_getrs(p.factors, p.b.next(), info.data()); })};
  bench.compare(p.trial);
}

/// cuSOLVER has no getri; its users solve for an identity.
template <typename T>
void getri_row(Bench& bench) {
  Getri<T, device> p(bench);
  DeviceMatrix<int> info(bench.context(), 1, 1);
  p.trial.hyla = [&](const Variant&) {
    expect_success(getri(bench.context(), p.inverse.next(), p.factors.pivots.data()).info);
  };
  p.trial.peers = {cusolver().peer([&] {
    const DeviceView<T> identity = p.inverse.next();
    const DeviceView<T> diagonal(identity.data(), 1, p.n, p.n + 1);
    fill(bench, identity, Pattern::constant(0));
    fill(bench, diagonal, Pattern::constant(1));
    cusolver_getrs(p.factors, identity, info.data());
  })};
  bench.compare(p.trial);
}

/// cusolverDnDSgesv, with its workspace ready.
class MixedSolver {
 public:
  /// The problem's B receives the solution for `right_sides`.
  MixedSolver(Bench& bench, Gesv<double, device>& problem, double* right_sides)
      : problem_(problem), right_sides_(right_sides), info_(bench.context(), 1, 1) {
    if (cusolver()) {
      call("Sgesv_bufferSize", &bytes_);
      workspace_ = runtime::allocate_device(bytes_);
    }
  }

  void operator()() { call("Sgesv", bytes_, &iterations_, info_.data()); }

  [[nodiscard]] int iterations() const { return iterations_; }

 private:
  template <typename... Rest>
  void call(const char* routine, Rest... rest) {
    const int n = narrow(problem_.n);
    cusolver().call<double>(routine, n, narrow(problem_.k), problem_.a.first().data(), n,
                            problem_.pivots.data(), right_sides_, n, problem_.b.first().data(), n,
                            workspace_.get(), rest...);
  }

  Gesv<double, device>& problem_;
  double* right_sides_;
  DeviceMatrix<int> info_;
  int iterations_ = 0;
  std::size_t bytes_ = 0;
  runtime::Allocation workspace_{nullptr, nullptr};
};

/// The second peer is hyla's own gesv, for the time and the residual of a solve in double.
void gesv_mixed_row(Bench& bench) {
  Gesv<double, device> p(bench);
  DeviceMatrix<double> right_sides(bench.context(), p.n, p.k);
  copy_values(bench, device, p.b.first().data(), p.n * p.k, right_sides.data());
  MixedSolver peer(bench, p, right_sides.data());
  MixedResult result;
  p.trial.hyla = [&](const Variant&) {
    result =
        gesv_mixed(bench.context(), p.a.next(), p.pivots.data(), right_sides.view(), p.b.next());
    expect_success(result.info);
  };
  const auto in_double = [&] {
    expect_success(gesv(bench.context(), p.a.next(), p.pivots.data(), p.b.next()).info);
  };
  p.trial.peers = {cusolver().peer(std::ref(peer)), {"gesv", in_double}};
  // cuSOLVER stops at √n ε ‖A‖∞ ‖x‖∞, which for noise is about the tolerance itself.
  p.trial.tolerance *= 4;
  p.trial.extras = [&](const Variant&) {
    Extras extras{{"refinements", result.iterations}};
    if (cusolver()) {
      extras.emplace_back("cuSOLVER.refinements", peer.iterations());
    }
    return extras;
  };
  bench.compare(p.trial);
}

void host_gesv_row(Bench& bench) {
  Gesv<double, Memory::host> p(bench);
  p.trial.hyla = [&](const Variant&) {
    expect_success(gesv(bench.context(), p.a.next(), p.pivots.data(), p.b.next()).info);
  };
  p.trial.peers = {fortran(openblas(), p)};
  bench.compare(p.trial);
}

/// With rows in no precision yet.
Family getrf_family(const std::vector<Index>& sizes) {
  return {.name = "getrf",
          .about = "P A = L U; the workspace is in percent of the matrix",
          .dimensions = "mn",
          .cases = squares(2, sizes, pivoted),
          .variants = {usual_mode()}};
}

const Register float_rows([] {
  Family rows = getrf_family({4096, 8192, 16384, 32768});
  rows.in_float = getrf_row<float>;
  return rows;
}());

const Register double_rows([] {
  Family rows = getrf_family({256, 512, 1000, 1024, 2048, 4096, 4097, 8192, 16384, 32768});
  rows.quick = squares(2, {16384}, pivoted);
  rows.in_double = getrf_row<double>;
  return rows;
}());

const Register complex_rows([] {
  Family rows = getrf_family({4096, 16384});
  rows.in_cfloat = getrf_row<CFloat>;
  rows.in_cdouble = getrf_row<CDouble>;
  return rows;
}());

const Register emulated_rows({.name = "emulated_getrf",
                              .about = "P A = L U in DoubleMath::emulated",
                              .dimensions = "mn",
                              .cases = squares(2, {8192, 16384, 32768}, ""),
                              .variants = {emulated()},
                              .in_double = getrf_row<double>});

const Register getrs_rows({.name = "getrs",
                           .about = "solve for k right-hand sides, given the LU factors",
                           .dimensions = "nk",
                           .cases = {{{16384, 1}, pivoted}, {{8192, 8192}, pivoted}},
                           .variants = {usual_mode()},
                           .in_float = getrs_row<float>,
                           .in_double = getrs_row<double>});

const Register getri_rows({.name = "getri",
                           .about = "inv(A) from its LU factors, beside getrs on an identity",
                           .dimensions = "n",
                           .cases = squares(1, {2048, 8192}, pivoted),
                           .variants = {usual_mode()},
                           .in_float = getri_row<float>,
                           .in_double = getri_row<double>});

const Register mixed_rows(
    {.name = "gesv_mixed",
     .about = "A X = B by float factors and refinement, beside DSgesv and hyla's gesv in double",
     .dimensions = "nk",
     .cases = {{{16384, 1}, pivoted}, {{32768, 1}, pivoted}},
     .in_double = gesv_mixed_row});

const Register host_rows({.name = "host_gesv",
                          .about = "A X = B in pageable host memory",
                          .dimensions = "nk",
                          .operands = Operands::host,
                          .cases = {{{4096, 1}, pivoted}, {{16384, 1}, pivoted}},
                          .in_double = host_gesv_row});

}  // namespace
}  // namespace hyla::bench
