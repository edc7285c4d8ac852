// Random calls of LAPACK's LU routines, and of trtri.
#pragma once

#include <numbers>

#include "trial.hpp"

namespace hyla::test {

class LuTrial : public Trial {
 public:
  using Trial::Trial;

  void getrf() {
    auto a = general(m_, n_);
    const auto routine = HYLA_UNLETTERED_LAPACK(precision_, getrf);
    routine(&m_, &n_, a.data(), at(a.ld()), room_for_pivots(std::min(m_, n_)), &info_);
    expect_factored(a, m_);
    expect_intact({}, {&a});
  }

  void getrs() {
    auto lu = factors();
    auto b = general(n_, k_);
    const auto routine = HYLA_LAPACK(precision_, getrs);
    routine(trans_letter(), &n_, &k_, lu.data(), at(lu.ld()), pivots_.data(), b.data(), at(b.ld()),
            &info_, 1);
    expect_solved(lu, b, trans_);
    expect_intact({&lu}, {&b});
  }

  void gesv() {
    auto a = general(n_, n_);
    auto b = general(n_, k_);
    const auto routine = HYLA_UNLETTERED_LAPACK(precision_, gesv);
    routine(&n_, &k_, a.data(), at(a.ld()), room_for_pivots(n_), b.data(), at(b.ld()), &info_);
    if (expect_factored(a, n_)) {
      expect_solved(a, b, Trans::none);
    }
    expect_intact({}, {&a, &b});
  }

  void gesv_mixed() {
    auto a = needing_pivots();
    int* const pivots = room_for_pivots(n_);
    check_mixed_solve(a, [&](Argument& b, Argument& x, auto... rest) {
      mixed_form<decltype(rest)...>(LAPACK_dsgesv, LAPACK_zcgesv)(&n_, &k_, a.data(), at(a.ld()),
                                                                  pivots, b.data(), at(b.ld()),
                                                                  x.data(), at(x.ld()), rest...);
    });
    expect_pivots(n_);
  }

  void getri() {
    auto a = factors();
    const int size = n_ * random_.pick({1, 64});
    auto work = general(size, 1);
    const auto routine = HYLA_UNLETTERED_LAPACK(precision_, getri);
    routine(&n_, a.data(), at(a.ld()), pivots_.data(), work.data(), &size, &info_);
    const Probe& v = probe(n_);
    expect_equal(product(a.before, a.times(v)), permuted(v));
    expect_intact({}, {&a, &work});
  }

  void trtri() {
    auto a = triangular(n_);
    const auto routine = HYLA_LAPACK(precision_, trtri);
    routine(letter(), unit_ ? "u" : "n", &n_, a.data(), at(a.ld()), &info_, 1, 1);
    const Probe& v = probe(n_);
    expect_equal(a.before.times(a.times(v)), v);
    expect_intact({}, {&a});
  }

  void gecon() {
    auto lu = shear(Fill::full, -1);
    const Operand inverses = shear(Fill::full, 1);
    const char* const norm = random_.pick({"1", "o", "I", "i"});
    const Probe sums = *norm == '1' || *norm == 'o'
                           ? lower(inverses).times(upper(inverses).times(ones(), Trans::transpose),
                                                   Trans::transpose)
                           : upper(inverses).times(lower(inverses).times(ones()));
    check_condition(HYLA_LAPACK(precision_, gecon), norm, lu, sums);
  }

 private:
  /// A well-conditioned L and U, with any pivots that getrf could have found.
  Argument factors() {
    pivots_.resize(n_);
    for (int i = 0; i < n_; ++i) {
      pivots_[i] = static_cast<int>(random_.between(i + 1, n_));
    }
    const double scale = 0.5 / std::sqrt(n_);
    return argument(n_, n_, Trans::none, {}, [&](Index i, Index j) {
      return i == j ? 1.5 + 0.5 * entry() : scale * entry();
    });
  }
  int* room_for_pivots(int count) {
    pivots_.assign(count + 1, guard);
    return pivots_.data();
  }

  static Operand lower(Operand lu) {
    lu.structure = {.fill = Fill::lower, .unit = true};
    return lu;
  }
  static Operand upper(Operand lu) {
    lu.structure = {.fill = Fill::upper};
    return lu;
  }
  /// L U v, for factors of any shape.
  static Probe product(const Operand& lu, const Probe& v) {
    Probe x = upper(lu).times(v);
    x.value.resize(std::max(x.value.size(), v.value.size()));
    x.magnitude.resize(x.value.size());
    return lower(lu).times(x);
  }
  /// P x.
  [[nodiscard]] Probe permuted(Probe x) const {
    for (std::size_t i = 0; i < pivots_.size(); ++i) {
      std::swap(x.value[i], x.value[pivots_[i] - 1]);
      std::swap(x.magnitude[i], x.magnitude[pivots_[i] - 1]);
    }
    return x;
  }

  /// Takes the guard off the pivots, and says whether they can be followed.
  bool expect_pivots(int rows) {
    bool right = pivots_.back() == guard;
    pivots_.pop_back();
    for (int i = 0; i < std::ssize(pivots_); ++i) {
      right = right && i < pivots_[i] && pivots_[i] <= rows;
    }
    faults_ << (right ? "" : "a pivot is out of range or out of place; ");
    return right;
  }

  bool expect_factored(const Argument& a, int rows) {
    if (!expect_pivots(rows)) {
      return false;
    }
    const Probe& v = probe(n_);
    expect_equal(product(a, v), permuted(a.before.times(v)));
    // A complex pivot is the largest by |re| + |im|.
    const double largest = (is_complex(precision_) ? std::numbers::sqrt2 : 1) + 1e-6;
    faults_ << (lower(a).largest() <= largest ? "" : "a pivot was not the largest; ");
    return true;
  }

  void expect_solved(const Operand& lu, const Argument& b, Trans trans) {
    const Probe x = b.times(probe(k_));
    const Probe given = b.before.times(probe_);
    if (trans == Trans::none) {
      expect_equal(product(lu, x), permuted(given));
    } else {
      expect_equal(upper(lu).times(lower(lu).times(permuted(x), trans), trans), given);
    }
  }

  static constexpr int guard = -7;

  std::vector<int> pivots_;
};

}  // namespace hyla::test
