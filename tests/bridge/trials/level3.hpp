// Random calls of the level 3 BLAS, and of trtrs.
#pragma once

#include "trial.hpp"

namespace hyla::test {

class Level3Trial : public Trial {
 public:
  using Trial::Trial;

  void gemm() {
    const Trans transb = any_trans();
    auto a = general(m_, k_, trans_);
    auto b = general(k_, n_, transb);
    auto c = accumulator(m_, n_, {});
    const auto routine = HYLA_CBLAS(precision_, gemm);
    routine(layout(), option(trans_), option(transb), m_, n_, k_, alpha_, a.data(), a.ld(),
            b.data(), b.ld(), beta_, c.data(), c.ld());
    expect_update(c, alpha_ * a.times(b.times(probe(n_))));
    expect_intact({&a, &b}, {&c});
  }

  void symm() { symmetric_product(Symmetry::symmetric, HYLA_CBLAS(precision_, symm)); }
  void hemm() { symmetric_product(Symmetry::hermitian, HYLA_COMPLEX_CBLAS(precision_, hemm)); }
  void syrk() { rank_update(Symmetry::symmetric, HYLA_CBLAS(precision_, syrk)); }
  void herk() { rank_update(Symmetry::hermitian, HYLA_COMPLEX_CBLAS(precision_, herk)); }
  void syr2k() { double_rank_update(Symmetry::symmetric, HYLA_CBLAS(precision_, syr2k)); }
  void her2k() { double_rank_update(Symmetry::hermitian, HYLA_COMPLEX_CBLAS(precision_, her2k)); }
  void trmm() { triangular_product(HYLA_CBLAS(precision_, trmm)); }
  void trsm() { triangular_product(HYLA_CBLAS(precision_, trsm)); }

  void trtrs() {
    auto a = triangular(n_);
    auto b = general(n_, k_);
    const auto routine = HYLA_LAPACK(precision_, trtrs);
    routine(letter(), trans_letter(), unit_ ? "u" : "n", &n_, &k_, a.data(), at(a.ld()), b.data(),
            at(b.ld()), &info_, 1, 1, 1);
    const Probe& v = probe(k_);
    expect_equal(a.times(b.times(v), trans_), b.before.times(v));
    expect_intact({&a}, {&b});
  }

 private:
  void symmetric_product(Symmetry symmetry, auto routine) {
    auto a = definite(left_ ? m_ : n_, symmetry);
    auto b = general(m_, n_);
    auto c = accumulator(m_, n_, {});
    routine(layout(), side(), uplo(), m_, n_, alpha_, a.data(), a.ld(), b.data(), b.ld(), beta_,
            c.data(), c.ld());
    expect_update(c, alpha_ * from_side(a, b, probe(n_)));
    expect_intact({&a, &b}, {&c});
  }

  void rank_update(Symmetry symmetry, auto routine) {
    suit_rank_update(symmetry);
    make_real_for(symmetry, alpha_);
    auto a = general(n_, k_, trans_);
    auto c = accumulator(n_, n_, {fill(), symmetry});
    routine(layout(), uplo(), option(trans_), n_, k_, alpha_, a.data(), a.ld(), beta_, c.data(),
            c.ld());
    expect_update(c, alpha_ * a.times(a.times(probe(n_), mirror_for(symmetry))));
    expect_intact({&a}, {&c});
  }

  void double_rank_update(Symmetry symmetry, auto routine) {
    suit_rank_update(symmetry);
    auto a = general(n_, k_, trans_);
    auto b = general(n_, k_, trans_);
    auto c = accumulator(n_, n_, {fill(), symmetry});
    routine(layout(), uplo(), option(trans_), n_, k_, alpha_, a.data(), a.ld(), b.data(), b.ld(),
            beta_, c.data(), c.ld());
    const Probe& v = probe(n_);
    const Trans mirror = mirror_for(symmetry);
    const auto other_alpha = conj_if<Number>(symmetry == Symmetry::hermitian, alpha_);
    expect_update(c,
                  alpha_ * a.times(b.times(v, mirror)) + other_alpha * b.times(a.times(v, mirror)));
    expect_intact({&a, &b}, {&c});
  }

  void triangular_product(auto routine) {
    auto a = triangular(left_ ? m_ : n_);
    auto b = general(m_, n_);
    routine(layout(), side(), uplo(), option(trans_), unit_ ? CblasUnit : CblasNonUnit, m_, n_,
            alpha_, a.data(), a.ld(), b.data(), b.ld());
    const Probe& v = probe(n_);
    if (routine_ == calls::Routine::trsm) {
      expect_equal(from_side(a, b, v, trans_), alpha_ * b.before.times(v));
    } else {
      expect_equal(b.times(v), alpha_ * from_side(a, b.before, v, trans_));
    }
    expect_intact({&a}, {&b});
  }

  Scalar scalar(std::initializer_list<double> real_parts) {
    const double re = random_.pick(real_parts);
    return {precision_, {re, is_complex(precision_) ? random_.pick({0.0, 0.0, -0.625}) : 0}};
  }
  void make_real_for(Symmetry symmetry, Scalar& value) const {
    if (symmetry == Symmetry::hermitian) {
      value = {precision_, value.re};
    }
  }
  /// Complex numbers have only one way to transpose, and a Hermitian C has a real beta.
  void suit_rank_update(Symmetry symmetry) {
    if (is_complex(precision_) && trans_ != Trans::none) {
      trans_ = mirror_for(symmetry);
    }
    make_real_for(symmetry, beta_);
  }

  Argument accumulator(Index rows, Index cols, Structure structure) {
    const Number unread(nan<double>, nan<double>);
    const bool is_read = size_of(beta_) != 0;
    return argument(rows, cols, Trans::none, structure,
                    [&](Index, Index) { return is_read ? entry() : unread; });
  }

  static CBLAS_TRANSPOSE option(Trans trans) {
    return trans == Trans::none        ? CblasNoTrans
           : trans == Trans::transpose ? CblasTrans
                                       : CblasConjTrans;
  }
  [[nodiscard]] CBLAS_ORDER layout() const { return row_major_ ? CblasRowMajor : CblasColMajor; }
  [[nodiscard]] CBLAS_SIDE side() const { return left_ ? CblasLeft : CblasRight; }
  [[nodiscard]] CBLAS_UPLO uplo() const { return lower_ ? CblasLower : CblasUpper; }

  [[nodiscard]] Probe from_side(const Operand& a, const Operand& b, const Probe& v,
                                Trans trans = Trans::none) const {
    return left_ ? a.times(b.times(v), trans) : b.times(a.times(v, trans));
  }

  void expect_update(const Argument& c, const Probe& product) {
    expect_equal(c.times(probe_), product + beta_ * c.before.times(probe_));
    if (c.structure.symmetry == Symmetry::hermitian) {
      expect_real_diagonal(c);
    }
  }

  bool left_ = random_.coin();
  Scalar alpha_ = scalar({1, -1, 0.75});
  Scalar beta_ = scalar({0, 1, -1.25});
};

}  // namespace hyla::test
