// Random calls of LAPACK's QR routines, and of gels.
#pragma once

#include "trial.hpp"

namespace hyla::test {

class QrTrial : public Trial {
 public:
  using Trial::Trial;

  void geqrf() {
    auto a = general(m_, n_);
    auto tau = general(std::min(m_, n_), 1);
    with_workspace(n_, HYLA_UNLETTERED_LAPACK(precision_, geqrf), &m_, &n_, a.data(), at(a.ld()),
                   tau.data());
    expect_factored(a, tau);
    expect_intact({}, {&a, &tau});
  }

  void ungqr() {
    const int rows = std::max(m_, n_);
    const int cols = std::min(m_, n_);
    auto [a, tau] = reflectors(rows, cols, std::min(cols, k_));
    with_workspace(cols, HYLA_ORTHOGONAL_LAPACK(precision_, gqr), &rows, &cols,
                   at(std::min(cols, k_)), a.data(), at(a.ld()), tau.data());
    const Probe& v = probe(cols);
    expect_close(a.times(v), q_times(a.before, tau, resized(v, rows), false));
    expect_intact({&tau}, {&a});
  }

  /// From the right, the probe goes through Q first.
  void unmqr() {
    const bool left = random_.coin();
    const int order = left ? m_ : n_;
    const int count = std::min(order, k_);
    auto [qr, tau] = reflectors(order, count, count);
    auto c = general(m_, n_);
    with_workspace<2>(left ? n_ : m_, HYLA_ORTHOGONAL_LAPACK(precision_, mqr_base),
                      left ? "l" : "R", adjoint_letter(), &m_, &n_, &count, qr.data(), at(qr.ld()),
                      tau.data(), c.data(), at(c.ld()));
    const Probe& v = probe(n_);
    expect_close(c.times(v), left ? q_times(qr, tau, c.before.times(v), adjoint_)
                                  : c.before.times(q_times(qr, tau, v, adjoint_)));
    expect_intact({&qr, &tau}, {&c});
  }

  /// A is well conditioned. The system is M X = B, for M = A or Aᴴ.
  void gels() {
    const int rank = std::min(m_, n_);
    const int longer = std::max(m_, n_);
    const double diagonal = 2 * (std::sqrt(m_) + std::sqrt(n_));
    auto a = argument(m_, n_, Trans::none, {},
                      [&](Index i, Index j) { return entry() + (i == j ? diagonal : 0); });
    const int equations = adjoint_ ? n_ : m_;
    const int unknowns = adjoint_ ? m_ : n_;
    auto b = argument(longer, k_, Trans::none, {},
                      [&](Index i, Index /*j*/) { return i < equations ? entry() : nan<double>; });
    with_workspace<1>(rank + std::max(rank, k_), HYLA_LAPACK(precision_, gels), adjoint_letter(),
                      &m_, &n_, &k_, a.data(), at(a.ld()), b.data(), at(b.ld()));

    const auto m_times = [&](const Probe& y, bool adjoint) {
      return a.before.times(y, adjoint != adjoint_ ? Trans::adjoint : Trans::none);
    };
    const Probe x = resized(b.times(probe(k_)), unknowns);
    const Probe given = resized(b.before.times(probe_), equations);
    if (equations >= unknowns) {
      expect_close(m_times(m_times(x, false), true), m_times(given, true));
    } else {
      expect_close(m_times(x, false), given);
    }
    expect_intact({}, {&a, &b});
  }

 private:
  struct Reflectors {
    Argument vectors;
    Argument tau;
  };

  /// The hidden length of a letter.
  template <std::size_t>
  static constexpr std::size_t length = 1;

  /// Calls `routine` with the `least` workspace or with the one that it asks for.
  template <std::size_t Letters = 0>
  void with_workspace(int least, auto routine, auto... arguments) {
    const auto call = [&](int size) {
      auto work = general(std::max(size, 1), 1);
      [&]<std::size_t... Each>(std::index_sequence<Each...>) {
        routine(arguments..., work.data(), &size, &info_, length<Each>...);
      }
      (std::make_index_sequence<Letters>());
      expect_intact({}, {&work});
      const double reported = work(0, 0).re;
      faults_ << (reported >= least ? "" : "the workspace that is reported is too small; ");
      return static_cast<int>(reported);
    };
    call(random_.coin() ? least : call(-1));
  }

  [[nodiscard]] const char* adjoint_letter() const {
    return !adjoint_ ? "n" : is_complex(precision_) ? "c" : "T";
  }

  /// `count` unitary reflectors, with NaN wherever they are not stored.
  Reflectors reflectors(int rows, int cols, int count) {
    std::vector<double> squares(count, 1);
    Argument vectors = argument(rows, cols, Trans::none, {}, [&](Index i, Index j) {
      if (i <= j || j >= count) {
        return Number(nan<double>);
      }
      const Number value = entry() / std::sqrt(rows);
      squares[j] += value.re * value.re + value.im * value.im;
      return value;
    });
    const Number phase = is_complex(precision_) ? Number(0.6, 0.8) : 1;
    return {vectors, argument(count, 1, Trans::none, {},
                              [&](Index i, Index /*j*/) { return (1 + phase) / squares[i]; })};
  }

  /// Q x or Qᴴ x.
  static Probe q_times(const Operand& qr, const Operand& tau, Probe x, bool adjoint) {
    const Index count = tau.rows();
    for (Index step = 0; step < count; ++step) {
      const Index j = adjoint ? step : count - 1 - step;
      const auto v = [&](Index i) { return i == j ? 1 : qr(i, j); };
      Number sum = 0;
      for (Index i = j; i < qr.rows(); ++i) {
        sum += conj(v(i)) * x.value[i];
      }
      for (Index i = j; i < qr.rows(); ++i) {
        x.value[i] -= v(i) * conj_if(adjoint, tau(j, 0)) * sum;
      }
    }
    return x;
  }

  void expect_factored(const Argument& a, const Operand& tau) {
    Operand r = a;
    r.structure = {.fill = Fill::upper};
    const Probe& v = probe(n_);
    expect_close(q_times(a, tau, r.times(v), false), a.before.times(v));
    expect_real_diagonal(a);
  }

  /// Reflections mix the entries, so only the norm of the error is bounded.
  void expect_close(const Probe& got, const Probe& expected) {
    Probe whole = expected;
    double squares = 0;
    for (const Number& entry : expected.value) {
      squares += entry.re * entry.re + entry.im * entry.im;
    }
    whole.magnitude.front() += std::sqrt(squares);
    expect_equal(got, whole);
  }

  bool adjoint_ = trans_ != Trans::none;
};

}  // namespace hyla::test
