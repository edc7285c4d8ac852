// One checked call of any routine on host memory, with random layouts and options.
#pragma once

#include <algorithm>
#include <vector>

#include "calls/log.hpp"
#include "offload/routines/cholesky.hpp"
#include "offload/routines/eigen.hpp"
#include "offload/routines/level3.hpp"
#include "offload/routines/lu.hpp"
#include "offload/routines/qr.hpp"
#include "offload/routines/svd.hpp"
#include "offload/transport/staging_area.hpp"
#include "support/lu_oracle.hpp"
#include "support/qr_oracle.hpp"
#include "support/spectral_oracle.hpp"
#include "support/support.hpp"

namespace hyla::test {

using api::native;
using calls::Kind;
using calls::kinds_taken_over;
using calls::Routine;

constexpr Kind dgemm{Routine::gemm, Precision::fp64};

/// Whether a routine finds eigenvalues or singular values, which takes many launches.
inline bool iterates(Kind kind) {
  using enum Routine;
  return calls::EnumSet{heev, heevd, heevr, hegvd, gesvd, gesdd, gelsd}.contains(kind.routine);
}

/// Whether a routine works only on a matrix that fits on the GPU whole.
inline bool needs_room(Kind kind) {
  using enum Routine;
  return iterates(kind) || calls::EnumSet{potri,      posv_mixed, pocon, getrf, getrs, gesv,  getri,
                                          gesv_mixed, gecon,      trtri, geqrf, ungqr, unmqr, gels}
                               .contains(kind.routine);
}

inline offload::Client forced_client() {
  offload::Client client;
  client.offload = Offload::always;
  return client;
}

/// Tiles kept from earlier calls would add to the room, so they go first.
inline MemoryCap room_for(std::size_t bytes) {
  offload::free_staging_memory();
  return MemoryCap(bytes);
}

class Offloading : public testing::Test {
 protected:
  void SetUp() override { SKIP_WITHOUT_GPU(); }

  offload::Client client = forced_client();
};

template <typename T>
class Exercise {
 public:
  /// The result is m×n, or m×m where it is symmetric or Hermitian; k is used where it is free.
  Exercise(offload::Client& client, std::uint64_t seed, Index m, Index n, Index k)
      : client_(client), random_(seed), m_(m), n_(n), k_(k) {}

  void run(Routine routine) {
    SCOPED_TRACE(describe(Kind{routine, precision_of<T>}.name(), "seed", random_.seed(), "shape",
                          m_, n_, k_));
    switch (routine) {
      case Routine::gemm:
      case Routine::symm:
      case Routine::hemm:
        return multiply(routine);
      case Routine::syrk:
      case Routine::syr2k:
      case Routine::herk:
      case Routine::her2k:
        return update(routine);
      case Routine::trmm:
      case Routine::trsm:
      case Routine::trtrs:
        return triangular(routine);
      case Routine::potri:
        return invert_definite();
      case Routine::potrf:
      case Routine::potrs:
      case Routine::posv:
      case Routine::posv_mixed:
        return cholesky(routine);
      case Routine::getrf:
        return factor_general();
      case Routine::gesv:
      case Routine::gesv_mixed:
        return solve_general(routine);
      case Routine::getrs:
      case Routine::getri:
      case Routine::gecon:
        return use_lu(routine);
      case Routine::trtri:
        return invert_triangle();
      case Routine::pocon:
        return estimate_definite();
      case Routine::geqrf:
        return factor_orthogonally();
      case Routine::ungqr:
      case Routine::unmqr:
        return use_q(routine);
      case Routine::gels:
        return fit();
      case Routine::heev:
      case Routine::heevd:
      case Routine::hegvd:
        return diagonalise(routine);
      case Routine::heevr:
        return select_eigenvalues();
      case Routine::gesvd:
      case Routine::gesdd:
        return decompose(routine);
      case Routine::gelsd:
        return fit_any_rank();
      case Routine::gemv:
      case Routine::symv:
      case Routine::hemv:
      case Routine::trsv:
      case Routine::axpy:
      case Routine::dot:
        FAIL() << "this routine is not offloaded on single matrices";
    }
  }

 private:
  Guarded<T> place(const Dense<T>& values) {
    return {idle_, Placement::cpu, values, random_.layout()};
  }
  Guarded<T> place_input(const Dense<T>& values) {
    return {idle_, Placement::cpu, values, random_.input_layout()};
  }
  Guarded<int> place_pivots(const Dense<int>& values) { return {idle_, Placement::cpu, values}; }
  Dense<T> any(Index rows, Index cols) { return random_.template matrix<T>(rows, cols); }

  static Symmetry symmetry_of(Routine routine) {
    return symmetric_form(routine) == routine ? Symmetry::symmetric : Symmetry::hermitian;
  }

  void multiply(Routine routine) {
    const bool general = routine == Routine::gemm;
    const Symmetry symmetry = symmetry_of(routine);
    const T beta = random_.template scalar<T>({0, -1.5});
    const Dense<T> a = general ? any(m_, k_) : any(m_, m_).stored(uplo_, symmetry);
    const Dense<T> b = any(a.cols(), n_);
    const Dense<T> c = random_.operand(beta, m_, n_);
    Guarded<T> ga = place_input(a);
    Guarded<T> gb = place_input(b);
    Guarded<T> gc = place(c);
    general
        ? offload::gemm(client_, native(alpha_), ga.input(), gb.input(), native(beta), gc.matrix())
        : offload::symm(client_, symmetry, uplo_, native(alpha_), ga.input(), gb.input(),
                        native(beta), gc.matrix());
    EXPECT_TRUE(
        close(gc.read(), product(alpha_, general ? a : a.whole(uplo_, symmetry), b, beta, c)));
    EXPECT_TRUE(ga.unchanged() && gb.unchanged());
  }

  void update(Routine routine) {
    const bool single = symmetric_form(routine) == Routine::syrk;
    const Symmetry symmetry = symmetry_of(routine);
    const T alpha = routine == Routine::herk ? real_part(alpha_) : alpha_;
    const T beta = random_.template scalar<T>(symmetry, {0, -1.5});
    const Dense<T> a = any(m_, k_);
    const Dense<T> b = any(m_, k_);
    const Dense<T> c = any(m_, m_);
    Guarded<T> ga = place_input(a);
    Guarded<T> gb = place_input(b);
    Guarded<T> gc = place(c);
    single ? offload::syrk(client_, symmetry, uplo_, native(alpha), ga.input(), native(beta),
                           gc.matrix())
           : offload::syr2k(client_, symmetry, uplo_, native(alpha), ga.input(), gb.input(),
                            native(beta), gc.matrix());
    const Dense<T> got = gc.read();
    const Dense<T> old = c.whole(uplo_, symmetry);
    const Expected expected = single ? product(alpha, a, a.mirror(symmetry), beta, old)
                                     : two_products(symmetry, alpha, a, b, beta, old);
    EXPECT_TRUE(close(got, expected, fill_of(uplo_)));
    EXPECT_TRUE(symmetry == Symmetry::symmetric || has_real_diagonal(got));
    EXPECT_TRUE(same_outside(uplo_, got, c));
    EXPECT_TRUE(ga.unchanged() && gb.unchanged());
  }

  void triangular(Routine routine) {
    const Diag diag = random_.pick({Diag::unit, Diag::non_unit});
    const Dense<T> a = random_.template triangular<T>(m_, uplo_, diag);
    const Dense<T> b = any(m_, n_);
    Guarded<T> ga = place_input(a);
    Guarded<T> gb = place(b);
    if (routine == Routine::trmm) {
      offload::trmm(client_, uplo_, diag, native(alpha_), ga.input(), gb.matrix());
      EXPECT_TRUE(close(gb.read(), product(alpha_, a.triangular(uplo_, diag), b, T{0}, b)));
    } else if (routine == Routine::trsm) {
      offload::trsm(client_, uplo_, diag, native(alpha_), ga.input(), gb.matrix());
      EXPECT_TRUE(solves(a.triangular(uplo_, diag), gb.read(), alpha_, b));
    } else {
      EXPECT_EQ(offload::trtrs(client_, uplo_, diag, ga.input(), gb.matrix()), 0);
      EXPECT_TRUE(solves(a.triangular(uplo_, diag), gb.read(), T{1}, b));
    }
  }

  void cholesky(Routine routine) {
    const Dense<T> a = random_.template positive_definite<T>(m_);
    const Dense<T> b = any(m_, n_);
    Dense<T> given = a.part(fill_of(uplo_), nan<T>);
    if (routine == Routine::potrs) {
      reference_potrf(uplo_, given);
    }
    Guarded<T> ga = routine == Routine::potrs ? place_input(given) : place(given);
    Guarded<T> gx = place(b);
    bool factored = true;
    if (routine == Routine::potrf) {
      EXPECT_EQ(offload::potrf(client_, as_lower(uplo_, ga.matrix())), 0);
    } else if (routine == Routine::potrs) {
      offload::potrs(client_, lower_of(uplo_, ga.input()), gx.matrix());
    } else if (routine == Routine::posv) {
      EXPECT_EQ(offload::posv(client_, uplo_, ga.matrix(), gx.matrix()), 0);
    } else if constexpr (is_double(precision_of<T>)) {
      Guarded<T> gb = place_input(b);
      gx.write(Dense<T>(m_, n_, nan<T>));
      const MixedResult result =
          offload::posv_mixed(client_, uplo_, ga.matrix(), gb.input(), gx.matrix());
      EXPECT_EQ(result.info, 0);
      factored = result.iterations < 0;
    }
    EXPECT_TRUE(factored ? factors(uplo_, ga.read(), a) : same(ga.read(), given));
    EXPECT_TRUE(same_outside(uplo_, ga.read(), given));
    EXPECT_TRUE(routine == Routine::potrf || solves_definite(a, gx.read(), b));
  }

  void invert_definite() {
    const Dense<T> a = random_.template positive_definite<T>(m_);
    Dense<T> factor = a.part(Fill::lower, nan<T>);
    reference_potrf(Uplo::lower, factor);
    Guarded<T> ga = place(factor);
    EXPECT_EQ(offload::potri(client_, ga.matrix()), 0);
    EXPECT_TRUE(solves_definite(a, ga.read().whole(Uplo::lower), Dense<T>::identity(m_)));
    EXPECT_TRUE(same_outside(Uplo::lower, ga.read(), factor));
  }

  void estimate_definite() {
    const Dense<T> a = random_.template positive_definite<T>(m_);
    Dense<T> factor = a.part(Fill::lower, nan<T>);
    reference_potrf(Uplo::lower, factor);
    Guarded<T> ga = place_input(factor);
    const Real<T> estimate = offload::pocon(client_, ga.input(), norm_of(Norm::one, a));
    EXPECT_TRUE(estimates_definite_condition(estimate, a));
    EXPECT_TRUE(ga.unchanged());
  }

  void factor_general() {
    const Dense<T> a = any(m_, n_);
    Guarded<T> ga = place(a);
    Guarded<int> pivots = place_pivots({std::min(m_, n_), 1});
    const Index info = offload::getrf(client_, ga.matrix(), pivots.data());
    EXPECT_TRUE(factors({ga.read(), pivots.read(), info}, a));
  }

  void solve_general(Routine routine) {
    const Dense<T> a = with_clear_pivots<T>(random_, m_, m_);
    const Dense<T> b = any(m_, n_);
    const Lu<T> expected = reference_getrf(a);
    Guarded<T> ga = place(a);
    Guarded<T> gx = place(b);
    Guarded<int> pivots = place_pivots({m_, 1});
    bool factored = true;
    if (routine == Routine::gesv) {
      EXPECT_EQ(offload::gesv(client_, ga.matrix(), pivots.data(), gx.matrix()), 0);
    } else if constexpr (is_double(precision_of<T>)) {
      Guarded<T> gb = place_input(b);
      gx.write(Dense<T>(m_, n_, nan<T>));
      const MixedResult result =
          offload::gesv_mixed(client_, ga.matrix(), pivots.data(), gb.input(), gx.matrix());
      EXPECT_EQ(result.info, 0);
      factored = result.iterations < 0;
    }
    EXPECT_TRUE(factored ? factors({ga.read(), pivots.read()}, a) : same(ga.read(), a));
    EXPECT_TRUE(same(pivots.read(), expected.pivots));
    EXPECT_TRUE(solves_general(Op::none, a, gx.read(), b));
  }

  void use_lu(Routine routine) {
    const Dense<T> a = with_clear_pivots<T>(random_, m_, m_);
    const Lu<T> lu = reference_getrf(a);
    Guarded<T> ga = routine == Routine::getri ? place(lu.factors) : place_input(lu.factors);
    Guarded<int> pivots = place_pivots(lu.pivots);
    if (routine == Routine::getrs) {
      const Op op = random_.pick({Op::none, Op::transpose, Op::adjoint});
      const Dense<T> b = any(m_, n_);
      Guarded<T> gx = place(b);
      offload::getrs(client_, op, ga.input(), pivots.data(), gx.matrix());
      EXPECT_TRUE(solves_general(op, a, gx.read(), b)) << op;
    } else if (routine == Routine::getri) {
      EXPECT_EQ(offload::getri(client_, ga.matrix(), pivots.data()), 0);
      EXPECT_TRUE(inverts(ga.read(), a));
    } else {
      const Norm norm = random_.pick({Norm::one, Norm::infinity});
      const Real<T> estimate = offload::gecon(client_, norm, ga.input(), norm_of(norm, a));
      EXPECT_TRUE(estimates_condition(estimate, norm, a));
    }
    EXPECT_TRUE(pivots.unchanged() && (routine == Routine::getri || ga.unchanged()));
  }

  void invert_triangle() {
    const Diag diag = random_.pick({Diag::unit, Diag::non_unit});
    const Dense<T> a = random_.template triangular<T>(m_, uplo_, diag);
    Guarded<T> ga = place(a);
    EXPECT_EQ(offload::trtri(client_, uplo_, diag, ga.matrix()), 0);
    EXPECT_TRUE(inverts_triangle(uplo_, diag, ga.read(), a));
  }

  void factor_orthogonally() {
    const Dense<T> a = any(m_, n_);
    Guarded<T> ga = place(a);
    Guarded<T> tau = place({std::min(m_, n_), 1});
    offload::geqrf(client_, ga.matrix(), tau.matrix().column(0));
    EXPECT_TRUE(factors({ga.read(), tau.read()}, a));
  }

  void use_q(Routine routine) {
    const Index cols = std::min(m_, n_);
    const Qr<T> qr = reference_geqrf(any(m_, std::min(cols, k_)));
    Guarded<T> tau = place(qr.tau);
    if (routine == Routine::ungqr) {
      Guarded<T> q = place(resized(qr.factors, m_, cols, nan<T>));
      offload::ungqr(client_, q.matrix(), tau.matrix().column(0));
      EXPECT_TRUE(forms_q(q.read(), qr));
    } else {
      const Side side = random_.pick({Side::left, Side::right});
      const Op op = random_.pick({Op::none, Op::transpose, Op::adjoint});
      const Dense<T> c = side == Side::left ? any(m_, n_) : any(n_, m_);
      Guarded<T> v = place_input(qr.factors);
      Guarded<T> gc = place(c);
      offload::unmqr(client_, side, op, v.input(), tau.matrix().column(0), gc.matrix());
      EXPECT_TRUE(applies_q(gc.read(), side, op, qr, c)) << describe(side, op);
      EXPECT_TRUE(v.unchanged());
    }
    EXPECT_TRUE(tau.unchanged());
  }

  void fit() {
    const Op op = random_.pick({Op::none, Op::adjoint});
    const Dense<T> a = with_clear_pivots<T>(random_, m_, n_);
    const Dense<T> system = op == Op::none ? a : a.h();
    const Dense<T> b = any(system.rows(), k_);
    Guarded<T> ga = place(a);
    Guarded<T> gx = place(resized(b, std::max(m_, n_), k_, nan<T>));
    EXPECT_EQ(offload::gels(client_, op, ga.matrix(), gx.matrix()), 0);
    EXPECT_TRUE(solves_least_squares(system, gx.read(), b)) << op;
    EXPECT_TRUE(m_ < n_ ? like_lapackes(ga.read().t(), a.t()) : like_lapackes(ga.read(), a));
  }

  Guarded<Real<T>> place_values(Index count) {
    return {idle_, Placement::cpu, Dense<Real<T>>(count, 1, 7), random_.layout()};
  }

  void diagonalise(Routine routine) {
    using lapack::Pencil;
    const Pencil pencil = random_.pick({Pencil::a_over_b, Pencil::a_times_b, Pencil::b_times_a});
    const bool general = routine == Routine::hegvd;
    const bool over_a = random_.coin();
    const Dense<T> a = any(m_, m_).whole(uplo_);
    const Dense<T> b = general ? random_.template positive_definite<T>(m_) : Dense<T>::identity(m_);
    Guarded<T> ga = place(a.stored(uplo_));
    Guarded<T> gb = place(b.stored(uplo_));
    Guarded<T> apart = place({m_, random_.coin() ? m_ : 0});
    Guarded<T>& z = over_a ? ga : apart;
    Guarded<Real<T>> w = place_values(m_);
    const auto values = w.matrix().column(0);
    EXPECT_EQ(
        general ? offload::hegv(client_, pencil, uplo_, ga.input(), gb.matrix(), values, z.matrix())
                : offload::heev(client_, routine, uplo_, ga.input(), values, z.matrix()),
        0);
    EXPECT_TRUE(match(w.read(), reference_eigenvalues(pencil, a, b), m_));
    EXPECT_TRUE(z.matrix().empty() || diagonalises({w.read(), z.read()}, pencil, a, b));
    EXPECT_TRUE(over_a || ga.unchanged());
    EXPECT_TRUE(!general || factors(uplo_, gb.read(), b));
    EXPECT_TRUE(same_outside(uplo_, gb.read(), b.stored(uplo_)));
  }

  void select_eigenvalues() {
    const auto position = [](Index i, Index = 0) { return static_cast<double>(i); };
    const Dense<double> spectrum(m_, 1, position);
    const Dense<T> a = with_eigenvalues<T>(random_, spectrum);
    const Index first = random_.between(0, m_ - 1);
    const Index count = random_.between(0, m_ - first);
    const bool by_index = random_.coin();
    const offload::Selection selection =
        by_index ? offload::Selection(offload::IndexRange{first, count})
                 : offload::ValueRange{position(first) - 0.5, position(first + count) - 0.5};
    const Index room = random_.coin() ? 0 : by_index ? count : m_;
    Guarded<T> ga = place(a.stored(uplo_));
    Guarded<T> z = place({m_, room, 7});
    Guarded<Real<T>> w = place_values(m_);
    const offload::Selected selected =
        offload::heevr(client_, uplo_, ga.input(), selection, w.matrix().column(0), z.matrix());
    const Eigensystem<T> found{resized(w.read(), count, 1), resized(z.read(), m_, count)};
    EXPECT_EQ(selected.info, 0);
    EXPECT_EQ(selected.count, count);
    EXPECT_TRUE(match(found.w, spectrum, m_, first));
    EXPECT_TRUE(room == 0 || diagonalises(found, a));
    EXPECT_TRUE(same(w.read(), resized<Real<T>>(found.w, m_, 1, 7)));
    EXPECT_TRUE(same(z.read(), resized<T>(found.z, m_, room, 7)));
    EXPECT_TRUE(ga.unchanged());
  }

  void decompose(Routine routine) {
    const Index order = std::min(m_, n_);
    const Index left = random_.template pick<Index>({0, order, m_});
    const Index right = random_.template pick<Index>({0, order, n_});
    const bool u_over_a = left == order && random_.coin();
    const bool vt_over_a = right == order && !u_over_a && random_.coin();
    const Dense<T> a = any(m_, n_);
    Guarded<T> ga = place(a);
    Guarded<T> gu = place({m_, left});
    Guarded<T> gvt = place({right, n_});
    Guarded<T>& u = u_over_a ? ga : gu;
    Guarded<T>& vt = vt_over_a ? ga : gvt;
    Guarded<Real<T>> s = place_values(order);
    EXPECT_EQ(offload::svd(client_, routine, ga.input(), s.matrix().column(0),
                           u.matrix().col_range(0, left), vt.matrix().row_range(0, right)),
              0);
    const Svd<T> found{s.read(), resized(u.read(), m_, left), resized(vt.read(), right, n_)};
    EXPECT_TRUE(match(found.s, reference_singular_values(a), std::max(m_, n_)));
    EXPECT_TRUE(left + right == 0 || decomposes(found, a)) << describe(left, right);
    EXPECT_TRUE(u_over_a || vt_over_a || ga.unchanged());
  }

  void fit_any_rank() {
    constexpr double rcond = 1e-3;
    const Index order = std::min(m_, n_);
    const Dense<double> values =
        random_.template matrix<double>(random_.between(1, order), 1, 1, 2);
    const Dense<T> a = with_singular_values<T>(random_, m_, n_, values);
    const Dense<T> b = any(m_, k_);
    Guarded<T> ga = place(a);
    Guarded<T> gx = place(resized(b, std::max(m_, n_), k_, nan<T>));
    Guarded<Real<T>> s = place_values(order);
    const LstsqResult result =
        offload::lstsq(client_, ga.input(), gx.matrix(), s.matrix().column(0), rcond);
    EXPECT_TRUE(fits({gx.read(), s.read(), result}, a, b, rcond));
  }

  offload::Client& client_;
  Context idle_;
  Random random_;
  Index m_;
  Index n_;
  Index k_;
  Uplo uplo_ = random_.uplo();
  T alpha_ = random_.template scalar<T>({0.75});
};

/// Returns where the call ran. The kinds that the bridge takes over are all that are offloaded on
/// single matrices.
inline calls::Place exercise(offload::Client& client, Kind kind, std::uint64_t seed, Index m,
                             Index n, Index k) {
  const calls::Counts before = counts(kind);
  with_public_type(kind.precision,
                   [&]<typename T>(T) { Exercise<T>(client, seed, m, n, k).run(kind.routine); });
  const calls::Counts after = counts(kind);
  return after.gpu > before.gpu           ? calls::Place::gpu
         : after.rescued > before.rescued ? calls::Place::rescued
                                          : calls::Place::cpu;
}

}  // namespace hyla::test
