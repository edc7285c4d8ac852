#include "checked_call.hpp"

#include "trials/cholesky.hpp"
#include "trials/eigen.hpp"
#include "trials/level3.hpp"
#include "trials/lu.hpp"
#include "trials/qr.hpp"
#include "trials/svd.hpp"

namespace hyla::test {

std::string checked_call(const Kind& kind, std::uint64_t seed, Index smallest, Index largest) {
  const auto run = [&]<typename Family>(void (Family::*call)()) {
    Family trial(kind, seed, smallest, largest);
    (trial.*call)();
    const std::string faults = trial.verdict();
    return faults.empty() ? faults : kind.name() + ": " + faults;
  };
  using calls::Routine;
  switch (kind.routine) {
    case Routine::gemm:
      return run(&Level3Trial::gemm);
    case Routine::symm:
      return run(&Level3Trial::symm);
    case Routine::hemm:
      return run(&Level3Trial::hemm);
    case Routine::syrk:
      return run(&Level3Trial::syrk);
    case Routine::herk:
      return run(&Level3Trial::herk);
    case Routine::syr2k:
      return run(&Level3Trial::syr2k);
    case Routine::her2k:
      return run(&Level3Trial::her2k);
    case Routine::trmm:
      return run(&Level3Trial::trmm);
    case Routine::trsm:
      return run(&Level3Trial::trsm);
    case Routine::trtrs:
      return run(&Level3Trial::trtrs);
    case Routine::potrf:
      return run(&CholeskyTrial::potrf);
    case Routine::potrs:
      return run(&CholeskyTrial::potrs);
    case Routine::posv:
      return run(&CholeskyTrial::posv);
    case Routine::potri:
      return run(&CholeskyTrial::potri);
    case Routine::posv_mixed:
      return run(&CholeskyTrial::posv_mixed);
    case Routine::pocon:
      return run(&CholeskyTrial::pocon);
    case Routine::getrf:
      return run(&LuTrial::getrf);
    case Routine::getrs:
      return run(&LuTrial::getrs);
    case Routine::gesv:
      return run(&LuTrial::gesv);
    case Routine::getri:
      return run(&LuTrial::getri);
    case Routine::gesv_mixed:
      return run(&LuTrial::gesv_mixed);
    case Routine::gecon:
      return run(&LuTrial::gecon);
    case Routine::trtri:
      return run(&LuTrial::trtri);
    case Routine::geqrf:
      return run(&QrTrial::geqrf);
    case Routine::ungqr:
      return run(&QrTrial::ungqr);
    case Routine::unmqr:
      return run(&QrTrial::unmqr);
    case Routine::gels:
      return run(&QrTrial::gels);
    case Routine::heev:
      return run(&EigenTrial::heev);
    case Routine::heevd:
      return run(&EigenTrial::heevd);
    case Routine::heevr:
      return run(&EigenTrial::heevr);
    case Routine::hegvd:
      return run(&EigenTrial::hegvd);
    case Routine::gesvd:
      return run(&SvdTrial::gesvd);
    case Routine::gesdd:
      return run(&SvdTrial::gesdd);
    case Routine::gelsd:
      return run(&SvdTrial::gelsd);
    case Routine::gemv:
    case Routine::symv:
    case Routine::hemv:
    case Routine::trsv:
    case Routine::axpy:
    case Routine::dot:
      break;
  }
  return "the bridge does not take over " + kind.name();
}

}  // namespace hyla::test
