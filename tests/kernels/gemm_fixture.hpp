// One kernel of the gemm core's tables at a time, on a problem of the test's choice.
#pragma once

#include <algorithm>
#include <cctype>
#include <string>
#include <vector>

#include "kernels/gemm/gemm.hpp"
#include "offload/transport/client.hpp"
#include "support/support.hpp"

namespace hyla::test {

template <typename T>
using Variant = kernels::GemmVariant<Native<T>>;

struct Row {
  Precision precision;
  std::size_t index;
  std::string name;
  bool splits;
};

inline std::ostream& operator<<(std::ostream& out, const Row& row) {
  return out << row.name;
}

/// The rows of every precision's table that `keep` holds for.
inline std::vector<Row> table_rows(bool (*keep)(const Row&) = [](const Row&) { return true; }) {
  std::vector<Row> rows;
  for (const Precision precision : every_precision) {
    with_scalar(precision, [&]<typename T>(T) {
      std::size_t index = 0;
      for (const kernels::GemmVariant<T>& variant : kernels::gemm_variants<T>()) {
        std::string name = describe(precision, index) + variant.name;
        std::ranges::replace_if(
            name, [](unsigned char c) { return std::isalnum(c) == 0; }, '_');
        rows.push_back({precision, index++, name, variant.splits()});
      }
    });
  }
  std::erase_if(rows, std::not_fn(keep));
  return rows;
}

template <typename T>
Math promise_of(const kernels::GemmVariant<T>& variant) {
  return variant.arithmetic == kernels::Arithmetic::fp16_split ? Math::fast : Math::ieee;
}

template <typename T>
struct Problem {
  Dense<T> a;
  Dense<T> b;
  Dense<T> c{a.rows(), b.cols(), nan<T>};
  T alpha = 1;
  T beta = 0;
  Fill fill = Fill::full;
  int slices = 1;
  int whole = 0;
  Layout a_layout = {};
  Layout b_layout = {};
  Layout c_layout = {};
};

template <typename T>
Problem<T> random_problem(Random& random, Index m, Index n, Index k) {
  Problem<T> p{.a = random.matrix<T>(m, k),
               .b = random.matrix<T>(k, n),
               .alpha = random.scalar<T>({1, -0.75}),
               .beta = random.scalar<T>({0, 1, -1.5}),
               .a_layout = random.input_layout(),
               .b_layout = random.input_layout(),
               .c_layout = random.layout()};
  if (p.beta != T{}) {
    p.c = random.matrix<T>(m, n);
  }
  return p;
}

template <typename T>
std::string summary(const Problem<T>& p) {
  return describe("shape", p.c.rows(), p.c.cols(), p.a.cols(), "alpha", p.alpha, "beta", p.beta,
                  "fill", static_cast<int>(p.fill), "slices", p.slices, "layouts", p.a_layout,
                  p.b_layout, p.c_layout);
}

/// Places the operands, and returns what `multiply(queue, product)` makes of C.
template <typename T, typename Multiply>
Dense<T> solve_by(Context& ctx, const Problem<T>& p, const Multiply& multiply) {
  Guarded<T> a(ctx, Placement::device, p.a, p.a_layout);
  Guarded<T> b(ctx, Placement::device, p.b, p.b_layout);
  Guarded<T> c(ctx, Placement::device, p.c, p.c_layout);
  runtime::Gpu& gpu = client_of(ctx).gpu();
  const runtime::DeviceScope scope(gpu.device);
  multiply(gpu.queue, kernels::product(api::native(p.alpha), a.input(), b.input(),
                                       api::native(p.beta), c.matrix(), p.fill));
  return c.read();
}

template <typename T>
Dense<T> solve(const Variant<T>& variant, const Problem<T>& p) {
  return solve_by(context(), p, [&](runtime::Queue& queue, const auto& stated) {
    EXPECT_TRUE(kernels::gemm(queue, variant, stated, p.slices, p.whole));
  });
}

template <typename T>
testing::AssertionResult answers(const Dense<T>& got, const Problem<T>& p, Math math = Math::ieee) {
  if (p.fill != Fill::full) {
    EXPECT_TRUE(same_outside(p.fill == Fill::lower ? Uplo::lower : Uplo::upper, got, p.c));
  }
  return close(got, product(p.alpha, p.a, p.b, p.beta, p.c, math), p.fill);
}

template <typename T>
testing::AssertionResult keeps_promise(const Variant<T>& variant, const Problem<T>& p) {
  return answers(solve(variant, p), p, promise_of(variant));
}

class GemmVariantTest : public testing::TestWithParam<Row> {
 protected:
  template <typename T>
  static const Variant<T>& variant_in() {
    return kernels::gemm_variants<Native<T>>()[GetParam().index];
  }

  /// Calls `body` with a value of the row's type, and its kernel.
  template <typename Body>
  static void with_variant(Body body) {
    with_public_type(GetParam().precision,
                     [&]<typename T>(T zero) { body(zero, variant_in<T>()); });
  }

  void SetUp() override {
    SKIP_WITHOUT_GPU();
    with_variant([](auto /*zero*/, const auto& variant) {
      if (!variant.runs_on(runtime::device())) {
        GTEST_SKIP() << "this GPU cannot run " << variant.name;
      }
    });
  }
};

}  // namespace hyla::test
