// Random calls of LAPACK's singular value decompositions, and of gelsd.
#pragma once

#include "spectral.hpp"

namespace hyla::test {

class SvdTrial : public SpectralTrial {
 public:
  using SpectralTrial::SpectralTrial;

  void gesvd() {
    const char jobu = any_job();
    const char jobvt = jobu == 'O' ? random_.pick({'A', 'S', 'N'}) : any_job();
    const int least = is_complex(precision_) ? 2 * shorter_ + longer_
                                             : std::max(3 * shorter_ + longer_, 5 * shorter_);
    decompose(jobu, jobvt, [&](auto... matrices) {
      with_work({least, 5 * shorter_}, HYLA_REAL_LAPACK(precision_, gesvd_base),
                HYLA_COMPLEX_LAPACK(precision_, gesvd_base), [&](auto routine, auto... work) {
                  routine(&jobu, &jobvt, &m_, &n_, matrices..., work..., &info_, 1, 1);
                });
    });
  }

  void gesdd() {
    const char job = any_job();
    const char other = job == 'O' ? 'S' : job;
    const int square = job == 'N' ? 0 : shorter_ * shorter_;
    const int least = is_complex(precision_)
                          ? (job == 'O' ? 2 : 1) * square + 2 * shorter_ + longer_
                      : job == 'N' ? 3 * shorter_ + std::max(longer_, 7 * shorter_)
                      : job == 'O' ? 3 * shorter_ + std::max(longer_, 5 * square + 4 * shorter_)
                                   : 4 * square + 6 * shorter_ + (job == 'A' ? longer_ : shorter_);
    const int rwork = shorter_ * std::max(5 * shorter_ + 7, 2 * (longer_ + shorter_) + 1);
    std::vector<int> iwork(Index{8} * shorter_);
    decompose(m_ >= n_ ? job : other, m_ >= n_ ? other : job, [&](auto... matrices) {
      with_work({least, rwork}, HYLA_REAL_LAPACK(precision_, gesdd_base),
                HYLA_COMPLEX_LAPACK(precision_, gesdd_base), [&](auto routine, auto... work) {
                  routine(&job, &m_, &n_, matrices..., work..., iwork.data(), &info_, 1);
                });
    });
  }

  /// The singular values are 1, ½ and 0, so that 5 AᴴA − 4 (AᴴA)² projects on to the row space,
  /// where the least solution lies.
  void gelsd() {
    const Index rank = random_.coin() ? shorter_ : random_.between(1, shorter_);
    Values values(shorter_);
    std::fill_n(values.begin(), rank, 0.5);
    std::fill_n(values.begin(), ceil_div(rank, 2), 1);
    auto a = with_singular_values(values);
    auto b = argument(longer_, k_, Trans::none, {},
                      [&](Index i, Index /*j*/) { return i < m_ ? entry() : 0; });

    const int ample = (shorter_ + 80) * (k_ + 160) + longer_ * (k_ + 1);
    std::vector<int> iwork(Index{64} * shorter_);
    int found = -1;
    with_work({ample, 2 * ample}, HYLA_REAL_LAPACK(precision_, gelsd),
              HYLA_COMPLEX_LAPACK(precision_, gelsd), [&](auto routine, auto... work) {
                routine(&m_, &n_, &k_, a.data(), at(a.ld()), b.data(), at(b.ld()), s_.data(),
                        scalar(0.1).data(), &found, work..., iwork.data(), &info_);
              });

    faults_ << (found == rank ? "" : "the rank is wrong; ");
    expect_values(s_, values, longer_);
    const auto gram = [&](const Probe& y) {
      return a.before.times(a.before.times(y), Trans::adjoint);
    };
    const Probe v = (1 / std::sqrt(k_)) * probe(k_);
    const Probe x = resized(b.times(v), n_);
    const Probe gram_x = gram(x);
    expect_near(gram_x, a.before.times(resized(b.before.times(v), m_), Trans::adjoint), longer_);
    expect_near(1.25 * gram_x + -1 * gram(gram_x), 0.25 * x, longer_);
    expect_intact({}, {&a, &b, &s_});
  }

 private:
  char any_job() { return random_.pick({'A', 'S', 'O', 'N'}); }

  /// A Hermitian matrix above rows of zeros, all reflected, and transposed if A is wide.
  Argument with_singular_values(const Values& values) {
    Table square = with_eigenvalues(values);
    std::vector<Number> v(longer_);
    std::ranges::generate(v, [&] { return phase() / std::sqrt(longer_); });
    std::vector<Number> along_v(shorter_);
    for (Index j = 0; j < shorter_; ++j) {
      for (Index i = 0; i < shorter_; ++i) {
        along_v[j] += conj(v[i]) * square(i, j);
      }
    }
    const auto tall = [&](Index i, Index j) {
      return (i < shorter_ ? square(i, j) : 0) - 2 * v[i] * along_v[j];
    };
    return argument(m_, n_, Trans::none, {},
                    [&](Index i, Index j) { return m_ >= n_ ? tall(i, j) : tall(j, i); });
  }

  /// `call` takes the arguments from A to `ldvt`.
  void decompose(char jobu, char jobvt, auto call) {
    Values values(shorter_);
    std::ranges::generate(values, [&] { return std::max(random_.uniform(-0.1, 1), 0.0); });
    std::ranges::sort(values, std::greater());
    auto a = with_singular_values(values);
    const auto stored = [](char job) { return job == 'A' || job == 'S'; };
    auto u = stored(jobu) ? general(m_, jobu == 'A' ? m_ : shorter_) : general(1, 1);
    auto vt = stored(jobvt) ? general(jobvt == 'A' ? n_ : shorter_, n_) : general(1, 1);
    call(a.data(), at(a.ld()), s_.data(), u.data(), at(u.ld()), vt.data(), at(vt.ld()));

    expect_values(s_, values, longer_);
    const Side left{jobu == 'O' ? a : u, jobu == 'A' ? m_ : shorter_, false};
    const Side right{jobvt == 'O' ? a : vt, jobvt == 'A' ? n_ : shorter_, true};
    if (jobu != 'N') {
      expect_singular_vectors(a.before, left);
    }
    if (jobvt != 'N') {
      expect_singular_vectors(a.before, right);
    }
    if (jobu != 'N' && jobvt != 'N') {
      const Probe& v = probe(shorter_);
      expect_near(a.before.times(right.times(v)), left.times(weighted(s_, v)), longer_);
    }
    stored(jobu) ? expect_intact({}, {&u}) : expect_intact({&u}, {});
    stored(jobvt) ? expect_intact({}, {&vt}) : expect_intact({&vt}, {});
    expect_intact({}, {&a, &s_});
  }

  /// U, or V, which is stored as its `adjoint`. It may be only the first part of its array.
  struct Side {
    const Operand& array;
    Index count;
    bool adjoint;

    [[nodiscard]] Probe times(const Probe& x) const {
      return array.times(resized(x, adjoint ? array.rows() : array.cols()),
                         adjoint ? Trans::adjoint : Trans::none);
    }
    [[nodiscard]] Probe adjoint_times(const Probe& x) const {
      return resized(array.times(x, adjoint ? Trans::none : Trans::adjoint), count);
    }
  };

  /// UᴴU = I and A Aᴴ U = U S², or the same of V and Aᴴ.
  void expect_singular_vectors(const Operand& a, const Side& side) {
    const Probe all = probe(side.count);
    expect_near(side.adjoint_times(side.times(all)), all, longer_);
    const Probe& v = probe(shorter_);
    const Probe half = a.times(side.times(v), side.adjoint ? Trans::none : Trans::adjoint);
    expect_near(a.times(half, side.adjoint ? Trans::adjoint : Trans::none),
                side.times(weighted(s_, weighted(s_, v))), longer_);
  }

  int shorter_ = std::min(m_, n_);
  int longer_ = std::max(m_, n_);
  Argument s_ = reals(shorter_);
};

}  // namespace hyla::test
