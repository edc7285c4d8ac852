#pragma once

#include <algorithm>
#include <utility>

#include "support/lu_oracle.hpp"
#include "support/qr_oracle.hpp"
#include "support/support.hpp"

namespace hyla::test {

/// Each routine on values, which it gives a random layout.
class QrTest : public SettingTest {
 protected:
  using Shape = std::pair<Index, Index>;

  Random random{61 + static_cast<unsigned>(precision())};

  template <typename T>
  static Qr<T> factored(const Dense<T>& a, Layout layout, Layout of_tau = {}) {
    auto placed = place(a, layout);
    auto tau = place(Dense<T>(std::min(a.rows(), a.cols()), 1, nan<T>), of_tau);
    in_memory(placement(), [&](auto m) { geqrf(ctx(), placed.view(m), tau.vector(m)); });
    return {placed.read(), tau.read()};
  }

  template <typename T>
  Qr<T> factored(const Dense<T>& a) {
    const Layout layout = random.layout();
    return factored(a, layout, random.layout());
  }

  template <typename T>
  Dense<T> formed(const Qr<T>& qr, Index cols) {
    auto q = place(resized(reflectors(qr), qr.factors.rows(), cols, nan<T>), random.layout());
    auto tau = place(qr.tau, random.layout());
    in_memory(placement(), [&](auto m) { ungqr(ctx(), q.view(m), tau.vector(m)); });
    EXPECT_TRUE(tau.unchanged());
    return q.read();
  }

  template <typename T>
  Dense<T> multiplied(Side side, Op op, const Qr<T>& qr, const Dense<T>& c) {
    auto v = place(resized(reflectors(qr), qr.factors.rows(), qr.factors.cols(), nan<T>),
                   random.input_layout());
    auto tau = place(qr.tau, random.layout());
    auto product = place(c, random.layout());
    in_memory(placement(),
              [&](auto m) { unmqr(ctx(), side, op, v.input(m), tau.vector(m), product.view(m)); });
    EXPECT_TRUE(v.unchanged() && tau.unchanged());
    return product.read();
  }

  template <typename T>
  struct Solution {
    Dense<T> factors;
    Dense<T> x;
    Index info;
  };

  /// Rows that B lacks are NaN.
  template <typename T>
  Solution<T> solved(const Dense<T>& a, const Dense<T>& b) {
    auto placed = place(a, random.layout());
    auto x = place(resized(b, std::max(a.rows(), a.cols()), b.cols(), nan<T>), random.layout());
    const Result result = in_memory(placement(), [&](auto m) {
      return b.cols() == 1 ? gels(ctx(), placed.view(m), x.vector(m))
                           : gels(ctx(), placed.view(m), x.view(m));
    });
    return {placed.read(), x.read(), result.info};
  }

  template <typename T>
  Dense<T> of_rank(Index rank, Index rows, Index cols) {
    const Dense<T> left = random.matrix<T>(rows, rank);
    return reference_gemm(left, random.matrix<T>(rank, cols));
  }

  /// No wider than it is tall.
  template <typename T>
  Dense<T> with_condition(double condition, Index rows, Index cols) {
    const auto square = resized(conditioned<Wide<T>>(random, cols, condition), rows, cols);
    const auto a = reference_geqrf(random.matrix<T>(rows, cols)).q_times(Op::none, square);
    return {rows, cols, a};
  }

 private:
  /// With NaN in the place of R.
  template <typename T>
  static Dense<T> reflectors(const Qr<T>& qr) {
    return {qr.factors.rows(), qr.tau.rows(),
            [&](Index i, Index j) { return i > j ? qr.factors(i, j) : nan<T>; }};
  }
};

template <typename T>
testing::AssertionResult same(const Qr<T>& got, const Qr<T>& expected) {
  testing::AssertionResult tau = same(got.tau, expected.tau);
  return tau ? same(got.factors, expected.factors) : tau << ", in tau";
}

}  // namespace hyla::test
