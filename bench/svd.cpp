// The SVD beside cuSOLVER, and the least squares that stands on it.
#include <memory>

#include "spectral_problems.hpp"

namespace hyla::bench {
namespace {

constexpr Memory device = Memory::device;
constexpr int fp64 = cuda_type<double>;

using Problem = Svd<double, device>;

/// cuSOLVER's polar method, which returns V where others return Vᵀ. It perturbs a matrix that is
/// nearly singular, and then loses most of its digits.
Peer cusolver_gesvdp(Bench& bench, Problem& p, bool with_vectors) {
  constexpr int thin = 1;
  const DeviceView<double> v(p.vt.data(), p.n, p.k);
  const auto gesvdp = [=, &p](const char* routine, auto... rest) {
    cusolver().call_generic(routine, int{with_vectors}, thin, p.m, p.n, fp64, p.a.first().data(),
                            p.m, fp64, p.s.data(), fp64, p.u.data(), p.m, fp64, v.data(), p.n, fp64,
                            rest...);
  };
  const auto space = std::make_shared<GenericSpace>(
      bench, [&](auto... sizes) { gesvdp("gesvdp_bufferSize", sizes...); });
  return cusolver().peer([=, &p, perturbation = 0.0]() mutable {
    p.right = transposed(v);
    space->lend([&](auto... memory) { gesvdp("gesvdp", memory..., &perturbation); });
  });
}

/// cuSOLVER's bidiagonal method, which takes no wide matrix.
Peer cusolver_gesvd(Bench& bench, Problem& p, bool with_vectors) {
  const auto gesvd = [=, &p](const char* routine, auto... rest) {
    const signed char job = with_vectors ? 'S' : 'N';
    p.right = p.vt.view();
    cusolver().call_generic(routine, job, job, p.m, p.n, fp64, p.a.first().data(), p.m, fp64,
                            p.s.data(), fp64, p.u.data(), p.m, fp64, p.vt.data(), p.k, fp64,
                            rest...);
  };
  const auto space = std::make_shared<GenericSpace>(
      bench, [&](auto... sizes) { gesvd("gesvd_bufferSize", sizes...); });
  return cusolver().peer([=] { space->lend([&](auto... memory) { gesvd("gesvd", memory...); }); });
}

void compare_svd(Bench& bench, std::optional<DeviceView<const double>> original) {
  Problem p(bench, original);
  const bool with_vectors = bench.form() != values_only;
  const auto decompose = [&] {
    p.right = p.vt.view();
    expect_success(svd(bench.context(), p.a.next(), p.s.view(), p.u.view(), p.vt.view()).info);
  };
  if (!original) {
    p.trial.peers = {cusolver_gesvdp(bench, p, with_vectors)};
  }
  if (p.m >= p.n && (original || !with_vectors)) {
    p.trial.peers.push_back(cusolver_gesvd(bench, p, with_vectors));
  }
  if (with_vectors) {
    p.trial.hyla = [&](const Variant&) { decompose(); };
  } else {
    verify_values_by(bench, p.trial, p.s.view(), decompose);
    p.trial.hyla = [&](const Variant&) {
      expect_success(svd(bench.context(), p.a.next(), p.s.view()).info);
    };
  }
  bench.compare(p.trial);
}

void svd_row(Bench& bench) {
  compare_svd(bench, std::nullopt);
}

void data_svd_row(Bench& bench) {
  const Index m = bench.size(0);
  const Index n = bench.size(1);
  const auto a =
      with_singular_values<double, device>(bench, m, n, singular_values(bench.form(), m, n));
  compare_svd(bench, a.view());
}

/// cuSOLVER has nothing for a matrix of unknown rank.
void lstsq_row(Bench& bench) {
  Lstsq<double, device> p(bench);
  p.trial.hyla = [&](const Variant&) {
    expect_success(lstsq(bench.context(), p.a.next(), p.b.next(), p.s.view()).info);
  };
  bench.compare(p.trial);
}

const Register svd_rows(
    {.name = "svd",
     .about = "the thin SVD beside Xgesvdp; the values alone beside the faster of it and Xgesvd",
     .dimensions = "mn",
     .cases = squares(
         2, {256, 1024, 2048, 4096, 8192}, spectral,
         {{{100000, 1000}, spectral}, {{4096, 4096}, values_only}, {{8192, 8192}, values_only}}),
     .in_double = svd_row});

const Register data_rows(
    {.name = "data_svd",
     .about = "the SVD at condition number 1e15, and of half rank, beside Xgesvd",
     .dimensions = "mn",
     .cases = {{{4096, 4096}, "spectral/ill_conditioned"}, {{4096, 4096}, "spectral/half_rank"}},
     .in_double = data_svd_row});

const Register lstsq_rows({.name = "lstsq",
                           .about = "least squares of any rank, for k right-hand sides",
                           .dimensions = "mnk",
                           .cases = {{{100000, 1000, 1}, spectral}},
                           .in_double = lstsq_row});

}  // namespace
}  // namespace hyla::bench
