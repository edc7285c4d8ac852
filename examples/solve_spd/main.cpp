// solve_spd: factors a symmetric positive definite matrix, solves a system and checks the answer.
#include <algorithm>
#include <chrono>
#include <cmath>
#include <limits>
#include <optional>

#include "../example.hpp"
#include "matrix_market.hpp"
#include "text.hpp"

namespace {

using hyla::Context;
using hyla::HostView;
using hyla::Index;
using hyla::Uplo;

constexpr const char* usage =
    R"(usage: solve_spd FILE.mtx       a Matrix Market file, or - for standard input
       solve_spd --demo [SIDE]  the Laplacian of a SIDE x SIDE grid (default 48)

Solves A x = b by Cholesky factorization, on the GPU if there is one, with b = A (1, ..., 1).
)";

struct Outcome {
  std::string place;
  double seconds = 0;
  double log_det = 0;
};

/// Overwrites the lower triangle of A with its factor, and b with x.
template <hyla::Memory M>
Outcome timed_solve(Context& ctx, hyla::MatrixView<double, M> a, hyla::MatrixView<double, M> b,
                    const std::string& place) {
  const auto start = std::chrono::steady_clock::now();
  if (const hyla::Result result = hyla::posv(ctx, Uplo::lower, a, b); result.info != 0) {
    throw std::runtime_error("the matrix is not positive definite: pivot " +
                             std::to_string(result.info) + " of " + std::to_string(a.rows()) +
                             " is not positive");
  }
  if constexpr (M == hyla::Memory::device) {
    ctx.synchronize();
  }
  const std::chrono::duration<double> elapsed = std::chrono::steady_clock::now() - start;
  return {place, elapsed.count(), hyla::log_det(ctx, a)};
}

Outcome solve_in_gpu_memory(Context& ctx, HostView<double> a, HostView<double> b,
                            hyla::DeviceView<double> both) {
  const Index n = a.rows();
  // A first run loads the kernels and sizes the workspace. On a large matrix that is not noticed.
  constexpr Index largest_rehearsed = 16384;
  Outcome outcome;
  for (int run = n <= largest_rehearsed ? 0 : 1; run < 2; ++run) {
    hyla::copy(ctx, a, both.block(0, 0, n, n));
    hyla::copy(ctx, b, both.block(0, n, n, 1));
    outcome = timed_solve(ctx, both.block(0, 0, n, n), both.block(0, n, n, 1),
                          "GPU (" + ctx.describe() + ")");
  }
  hyla::copy(ctx, both.block(0, n, n, 1), b);
  return outcome;
}

/// Overwrites b with x, and may overwrite the lower triangle of A.
Outcome solve(HostView<double> a, HostView<double> b) {
  Context ctx;
  if (ctx.offload() == hyla::Offload::never) {
    return timed_solve(ctx, a, b, "CPU (HYLA_OFFLOAD=never)");
  }
  if (!ctx.has_gpu()) {
    return timed_solve(ctx, a, b, "CPU (" + ctx.describe() + ")");
  }
  std::optional<hyla::DeviceMatrix<double>> both;
  try {
    constexpr Index line = 16;  // columns that start on a cache line load fastest
    both.emplace(ctx, (a.rows() + line - 1) / line * line, a.cols() + 1);
  } catch (const hyla::Error&) {
    return timed_solve(ctx, a, b, "host memory, as it does not fit on the " + ctx.describe());
  }
  return solve_in_gpu_memory(ctx, a, b, both->view());
}

/// The original matrix, from the parts that factoring leaves: its upper triangle and this copy of
/// its diagonal.
class Original {
 public:
  explicit Original(HostView<double> a) : a_(a), diagonal_(a.rows()) {
    for (Index i = 0; i < a.rows(); ++i) {
      diagonal_[i] = a(i, i);
    }
  }

  /// The sum of term(aᵢⱼ, j) along each row i, in extended precision.
  template <typename Term>
  [[nodiscard]] std::vector<long double> row_sums(Term term) const {
    std::vector<long double> sums(a_.rows());
    for (Index j = 0; j < a_.cols(); ++j) {
      sums[j] = term(diagonal_[j], j);
      for (Index i = 0; i < j; ++i) {
        sums[i] += term(a_(i, j), j);
        sums[j] += term(a_(i, j), i);
      }
    }
    return sums;
  }

 private:
  HostView<double> a_;
  std::vector<double> diagonal_;
};

/// LAPACK's measure, ‖b − A x‖₁ / (‖A‖₁ ‖x‖₁ ε), which is about 1 or less for a stable solver.
double scaled_residual(const Original& a, const std::vector<double>& x,
                       const std::vector<double>& b) {
  const auto product = a.row_sums([&](long double entry, Index j) { return entry * x[j]; });
  const auto sizes = a.row_sums([](long double entry, Index) { return std::fabs(entry); });
  long double r_norm = 0;
  long double x_norm = 0;
  for (std::size_t i = 0; i < x.size(); ++i) {
    r_norm += std::fabs(b[i] - product[i]);
    x_norm += std::fabs(x[i]);
  }
  const long double a_norm = *std::max_element(sizes.begin(), sizes.end());
  constexpr double epsilon = std::numeric_limits<double>::epsilon() / 2;
  return static_cast<double>(r_norm / (a_norm * x_norm * epsilon));
}

void solve_and_report(SymmetricMatrix a) {
  const Index n = a.order();
  const Original original(a.view());
  const auto sums = original.row_sums([](long double entry, Index) { return entry; });
  const std::vector<double> b(sums.begin(), sums.end());
  std::vector<double> x = b;
  const Outcome outcome = solve(a.view(), HostView<double>(x.data(), n, 1));

  const double residual = scaled_residual(original, x, b);
  const double flops = std::pow(n, 3) / 3 + 2 * std::pow(n, 2);
  std::printf("n                %ld\n", n);
  std::printf("ran on           %s\n", outcome.place.c_str());
  std::printf("time             %.3f ms\n", 1e3 * outcome.seconds);
  std::printf("Gflop/s          %.1f\n", 1e-9 * flops / outcome.seconds);
  std::printf("scaled residual  %.3g\n", residual);
  std::printf("log det          %.6f\n", outcome.log_det);
  if (std::isnan(residual) || residual > 30 * std::sqrt(n)) {
    throw std::runtime_error("the residual is too large, so the solution cannot be trusted");
  }
}

int dispatch(int argc, char** argv) {
  const std::string argument = argc > 1 ? argv[1] : "";
  if (argument == "--help" || argument == "-h") {
    std::fputs(usage, stdout);
  } else if (argument == "--demo" && argc <= 3) {
    solve_and_report(grid_laplacian(example::size_argument(argc - 1, argv + 1, 48, 1, 1000)));
  } else if (argc != 2 || argument.starts_with("--")) {
    std::fputs(usage, stderr);
    return 2;
  } else {
    try {
      SymmetricMatrix a = parse_matrix_market(read_text(argument));
      solve_and_report(std::move(a));
    } catch (const std::runtime_error& error) {
      throw std::runtime_error(argument + ": " + error.what());
    }
  }
  return example::passed;
}

}  // namespace

int main(int argc, char** argv) {
  return example::run(dispatch, argc, argv);
}
