#include "checked_call.hpp"

#include <algorithm>
#include <limits>
#include <sstream>

#include "operand.hpp"
#include "prototypes.hpp"

namespace hyla::test {
namespace {

using calls::Routine;

class Trial {
 public:
  Trial(const Kind& kind, std::uint64_t seed, Index smallest, Index largest)
      : routine_(kind.routine),
        precision_(kind.precision),
        random_(seed),
        m_(dimension(smallest, largest)),
        n_(dimension(smallest, largest)),
        k_(dimension(smallest, largest)),
        row_major_(calls::entry(routine_).part == calls::Part::blas && random_.coin()) {}

  std::string run() {
    call();
    if (info_ != 0) {
      faults_ << "info is " << info_ << "; ";
    }
    if (faults_.tellp() > 0) {
      faults_ << "m=" << m_ << " n=" << n_ << " k=" << k_ << " seed=" << random_.seed();
    }
    return faults_.str();
  }

 private:
  /// An argument, and a copy of it from before the call.
  struct Argument : Operand {
    explicit Argument(const Operand& operand) : Operand(operand), before(operand) {}
    Operand before;
  };

  void call() {
    switch (routine_) {
      case Routine::gemm:
        return gemm();
      case Routine::symm:
        return symm(Symmetry::symmetric, HYLA_CBLAS(precision_, symm));
      case Routine::hemm:
        return symm(Symmetry::hermitian, HYLA_COMPLEX_CBLAS(precision_, hemm));
      case Routine::syrk:
        return syrk(Symmetry::symmetric, HYLA_CBLAS(precision_, syrk));
      case Routine::herk:
        return syrk(Symmetry::hermitian, HYLA_COMPLEX_CBLAS(precision_, herk));
      case Routine::syr2k:
        return syr2k(Symmetry::symmetric, HYLA_CBLAS(precision_, syr2k));
      case Routine::her2k:
        return syr2k(Symmetry::hermitian, HYLA_COMPLEX_CBLAS(precision_, her2k));
      case Routine::trmm:
        return triangular_product(HYLA_CBLAS(precision_, trmm));
      case Routine::trsm:
        return triangular_product(HYLA_CBLAS(precision_, trsm));
      case Routine::trtrs:
        return trtrs();
      case Routine::potrf:
        return potrf();
      case Routine::potrs:
        return potrs();
      case Routine::posv:
        return posv();
      case Routine::potri:
        return potri();
      case Routine::posv_mixed:
        return posv_mixed();
      case Routine::gemv:
      case Routine::symv:
      case Routine::hemv:
      case Routine::trsv:
      case Routine::axpy:
      case Routine::dot:
        faults_ << "the bridge does not take this routine over; ";
    }
  }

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

  void symm(Symmetry symmetry, auto routine) {
    auto a = definite(left_ ? m_ : n_, symmetry);
    auto b = general(m_, n_);
    auto c = accumulator(m_, n_, {});
    routine(layout(), side(), uplo(), m_, n_, alpha_, a.data(), a.ld(), b.data(), b.ld(), beta_,
            c.data(), c.ld());
    expect_update(c, alpha_ * from_side(a, b, probe(n_)));
    expect_intact({&a, &b}, {&c});
  }

  void syrk(Symmetry symmetry, auto routine) {
    suit_rank_update(symmetry);
    make_real_for(symmetry, alpha_);
    auto a = general(n_, k_, trans_);
    auto c = accumulator(n_, n_, {fill(), symmetry});
    routine(layout(), uplo(), option(trans_), n_, k_, alpha_, a.data(), a.ld(), beta_, c.data(),
            c.ld());
    expect_update(c, alpha_ * a.times(a.times(probe(n_), mirror_for(symmetry))));
    expect_intact({&a}, {&c});
  }

  void syr2k(Symmetry symmetry, auto routine) {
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
    if (routine_ == Routine::trsm) {
      expect_equal(from_side(a, b, v, trans_), alpha_ * b.before.times(v));
    } else {
      expect_equal(b.times(v), alpha_ * from_side(a, b.before, v, trans_));
    }
    expect_intact({&a}, {&b});
  }

  void trtrs() {
    auto a = triangular(n_);
    auto b = general(n_, k_);
    const char trans = "ntc"[static_cast<int>(trans_)];
    const auto routine = HYLA_LAPACK(precision_, trtrs);
    routine(letter(), &trans, unit_ ? "u" : "n", &n_, &k_, a.data(), at(a.ld()), b.data(),
            at(b.ld()), &info_, 1, 1, 1);
    const Probe& v = probe(k_);
    expect_equal(a.times(b.times(v), trans_), b.before.times(v));
    expect_intact({&a}, {&b});
  }

  void potrf() {
    auto a = definite(n_);
    const auto routine = HYLA_LAPACK(precision_, potrf);
    routine(letter(), &n_, a.data(), at(a.ld()), &info_, 1);
    expect_factored(a);
    expect_intact({}, {&a});
  }

  void potrs() {
    auto factor = cholesky_factor(n_);
    auto b = general(n_, k_);
    const auto routine = HYLA_LAPACK(precision_, potrs);
    routine(letter(), &n_, &k_, factor.data(), at(factor.ld()), b.data(), at(b.ld()), &info_, 1);
    const Probe& v = probe(k_);
    expect_equal(squared(factor, b.times(v)), b.before.times(v));
    expect_intact({&factor}, {&b});
  }

  void posv() {
    auto a = definite(n_);
    auto b = general(n_, k_);
    const auto routine = HYLA_LAPACK(precision_, posv);
    routine(letter(), &n_, &k_, a.data(), at(a.ld()), b.data(), at(b.ld()), &info_, 1);
    expect_factored(a);
    const Probe& v = probe(k_);
    expect_equal(a.before.times(b.times(v)), b.before.times(v));
    expect_intact({}, {&a, &b});
  }

  void potri() {
    auto a = cholesky_factor(n_);
    const auto routine = HYLA_LAPACK(precision_, potri);
    routine(letter(), &n_, a.data(), at(a.ld()), &info_, 1);
    a.structure.symmetry = Symmetry::hermitian;
    const Probe& v = probe(n_);
    expect_equal(squared(a.before, a.times(v)), v);
    expect_real_diagonal(a);
    expect_intact({}, {&a});
  }

  void posv_mixed() {
    auto a = definite(n_);
    auto b = general(n_, k_);
    auto x = general(n_, k_);
    const Index parts = is_complex(precision_) ? 2 : 1;
    std::vector<double> work(parts * n_ * k_);
    std::vector<float> swork(parts * n_ * (n_ + k_));
    std::vector<double> rwork(n_);
    int iterations = 0;
    const auto solve = [&](auto routine, auto... more_work) {
      routine(letter(), &n_, &k_, a.data(), at(a.ld()), b.data(), at(b.ld()), x.data(), at(x.ld()),
              Address{work.data()}, Address{swork.data()}, more_work..., &iterations, &info_, 1);
    };
    is_complex(precision_) ? solve(LAPACK_zcposv_base, rwork.data()) : solve(LAPACK_dsposv_base);
    const Probe& v = probe(k_);
    // Refinement stops once the residual is within √n roundings.
    expect_equal(a.before.times(x.times(v)), b.times(v), threshold + std::sqrt(n_));
    iterations < 0 ? expect_intact({&b}, {&a, &x}) : expect_intact({&a, &b}, {&x});
  }

  // Arguments

  /// Each order of magnitude is as likely as any other.
  int dimension(Index smallest, Index largest) {
    const double exponent = random_.uniform(std::log(smallest), std::log(largest + 1));
    return static_cast<int>(std::clamp(static_cast<Index>(std::exp(exponent)), smallest, largest));
  }

  Trans any_trans() { return random_.pick({Trans::none, Trans::transpose, Trans::adjoint}); }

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

  /// Nothing is near zero, so one bound serves the math mode that is only normwise accurate.
  double part() {
    const double value = random_.uniform(-0.75, 0.75);
    return value + std::copysign(0.25, value);
  }
  /// Its modulus is at most 1.
  Number entry() { return is_complex(precision_) ? 0.7 * Number{part(), part()} : part(); }

  Argument argument(Index rows, Index cols, Trans trans, Structure structure,
                    const Operand::Entries& value) {
    const auto padding = random_.pick<Index>({0, 0, 1, 4});
    const bool by_rows = row_major_ != (trans != Trans::none);
    structure.conjugated = trans == Trans::adjoint;
    const auto spoiled = [&](Index i, Index j) {
      const bool ignored = i == j && structure.symmetry == Symmetry::hermitian;
      return ignored ? Number(value(i, j).re, ignored_part_) : value(i, j);
    };
    return Argument({precision_, rows, cols, by_rows, padding, structure, spoiled});
  }
  /// Stored so that `trans` gives it.
  Argument general(Index rows, Index cols, Trans trans = Trans::none) {
    return argument(rows, cols, trans, {}, [&](Index, Index) { return entry(); });
  }
  Argument accumulator(Index rows, Index cols, Structure structure) {
    const Number unread(nan<double>, nan<double>);
    const bool is_read = size_of(beta_) != 0;
    return argument(rows, cols, Trans::none, structure,
                    [&](Index, Index) { return is_read ? entry() : unread; });
  }
  Argument definite(Index n, Symmetry symmetry = Symmetry::hermitian) {
    const Number diagonal(2 * std::sqrt(n) + 2, 1);
    return argument(n, n, Trans::none, {fill(), symmetry},
                    [&](Index i, Index j) { return i == j ? diagonal : entry(); });
  }
  Argument triangular(Index n, bool unit, bool real_diagonal) {
    const double scale = 0.5 / std::sqrt(n);
    return argument(n, n, Trans::none, {.fill = fill(), .unit = unit}, [&](Index i, Index j) {
      return i == j ? 1.5 + 0.5 * (real_diagonal ? part() : entry()) : scale * entry();
    });
  }
  Argument triangular(Index n) { return triangular(n, unit_, false); }
  Argument cholesky_factor(Index n) { return triangular(n, false, true); }

  const Probe& probe(Index size) {
    probe_ = Probe(size);
    for (Index i = 0; i < size; ++i) {
      probe_.value[i] = entry();
      probe_.magnitude[i] = size_of(probe_.value[i]);
    }
    return probe_;
  }

  /// The address of a temporary, for the length of a Fortran call.
  static const int* at(const int& value) { return &value; }
  static CBLAS_TRANSPOSE option(Trans trans) {
    return trans == Trans::none        ? CblasNoTrans
           : trans == Trans::transpose ? CblasTrans
                                       : CblasConjTrans;
  }
  [[nodiscard]] CBLAS_ORDER layout() const { return row_major_ ? CblasRowMajor : CblasColMajor; }
  [[nodiscard]] CBLAS_SIDE side() const { return left_ ? CblasLeft : CblasRight; }
  [[nodiscard]] CBLAS_UPLO uplo() const { return lower_ ? CblasLower : CblasUpper; }
  [[nodiscard]] const char* letter() const { return lower_ ? "Lower" : "upper"; }
  [[nodiscard]] Fill fill() const { return lower_ ? Fill::lower : Fill::upper; }

  // Equations

  [[nodiscard]] Probe from_side(const Operand& a, const Operand& b, const Probe& v,
                                Trans trans = Trans::none) const {
    return left_ ? a.times(b.times(v), trans) : b.times(a.times(v, trans));
  }
  /// L Lᴴ v, or Uᴴ U v.
  [[nodiscard]] Probe squared(const Operand& factor, const Probe& v) const {
    return lower_ ? factor.times(factor.times(v, Trans::adjoint))
                  : factor.times(factor.times(v), Trans::adjoint);
  }

  void expect_update(const Argument& c, const Probe& product) {
    expect_equal(c.times(probe_), product + beta_ * c.before.times(probe_));
    if (c.structure.symmetry == Symmetry::hermitian) {
      expect_real_diagonal(c);
    }
  }

  void expect_factored(Argument& a) {
    a.structure.symmetry.reset();
    const Probe& v = probe(n_);
    expect_equal(squared(a, v), a.before.times(v));
    expect_real_diagonal(a);
  }

  void expect_real_diagonal(const Operand& a) {
    faults_ << (a.has_real_diagonal() ? "" : "the diagonal is not real; ");
  }

  void expect_equal(const Probe& got, const Probe& expected, double roundings = threshold) {
    const Probe difference = got + -1 * expected;
    const double epsilon = is_double(precision_) ? std::numeric_limits<double>::epsilon()
                                                 : std::numeric_limits<float>::epsilon();
    const double bound = roundings * epsilon * std::ranges::max(difference.magnitude);
    for (std::size_t i = 0; i < got.value.size(); ++i) {
      if (const double error = size_of(difference.value[i]);
          !std::isfinite(bound + error) || error > bound) {
        faults_ << "row " << i << " is off by " << error << ", over " << bound << "; ";
        return;
      }
    }
  }

  void expect_intact(std::initializer_list<const Argument*> inputs,
                     std::initializer_list<const Argument*> outputs) {
    for (const Argument* input : inputs) {
      faults_ << (input->intact(input->before, false) ? "" : "an input changed; ");
    }
    for (const Argument* output : outputs) {
      faults_ << (output->intact(output->before, true) ? "" : "a guard changed; ");
    }
  }

  static constexpr double threshold = 8;

  Routine routine_;
  Precision precision_;
  Random random_;
  int m_;
  int n_;
  int k_;
  bool row_major_;
  Trans trans_ = any_trans();
  bool left_ = random_.coin();
  bool lower_ = random_.coin();
  bool unit_ = random_.coin();
  Scalar alpha_ = scalar({1, -1, 0.75});
  Scalar beta_ = scalar({0, 1, -1.25});
  /// The imaginary part of a Hermitian diagonal, as it is passed.
  double ignored_part_ = random_.pick({7.0, nan<double>});
  int info_ = 0;
  Probe probe_{0};
  std::ostringstream faults_;
};

}  // namespace

std::string checked_call(const Kind& kind, std::uint64_t seed, Index smallest, Index largest) {
  const std::string faults = Trial(kind, seed, smallest, largest).run();
  return faults.empty() ? faults : kind.name() + ": " + faults;
}

}  // namespace hyla::test
