// gaussian_process [POINTS]: regression on noisy samples of a known function.
//
// Everything lives in ordinary host memory, and hyla decides call by call where to compute.
#include <cmath>
#include <numbers>
#include <random>

#include "example.hpp"

namespace {

using example::HostMatrix;
using hyla::Index;
using hyla::Uplo;

constexpr double noise = 0.1;
constexpr double length_scale = 0.2;
constexpr Index queries = 50;

double truth(double x) {
  return std::sin(6 * x) + x;
}

double covariance(double x, double y) {
  return std::exp(-0.5 * std::pow((x - y) / length_scale, 2));
}

/// The i-th of `count` evenly spread places in (0, 1).
double place(Index i, Index count) {
  return (static_cast<double>(i) + 0.5) / static_cast<double>(count);
}

int regress(int argc, char** argv) {
  const Index n = example::size_argument(argc, argv, 8000, 50, 100'000);
  HostMatrix<double> k(n, n);
  HostMatrix<double> k_star(n, queries);
  HostMatrix<double> y(n, 1);
  std::mt19937 random(n);
  std::normal_distribution<double> error(0, noise);
  for (Index j = 0; j < n; ++j) {
    y(j) = truth(place(j, n)) + error(random);
    for (Index i = j; i < n; ++i) {
      k(i, j) = covariance(place(i, n), place(j, n)) + (i == j ? noise * noise : 0);
    }
    for (Index q = 0; q < queries; ++q) {
      k_star(j, q) = covariance(place(j, n), place(q, queries));
    }
  }

  // K + σ²I = L Lᵀ; then y = L⁻¹ y and K* = L⁻¹ K*, which leaves only dot products.
  hyla::Context ctx;
  if (hyla::potrf(ctx, Uplo::lower, k.view()).info != 0) {
    throw std::runtime_error("the covariance matrix is not positive definite");
  }
  const hyla::HostVectorView<double> whitened = y.view().column(0);
  hyla::trsv(ctx, Uplo::lower, hyla::Diag::non_unit, k.view(), whitened);
  hyla::trsm(ctx, hyla::Side::left, Uplo::lower, hyla::Diag::non_unit, 1, k.view(), k_star.view());
  const double evidence =
      -0.5 * (hyla::dot(ctx, whitened, whitened) + hyla::log_det(ctx, k.view()) +
              static_cast<double>(n) * std::log(2 * std::numbers::pi));
  std::printf("%ld points, log marginal likelihood %.3f\n", n, evidence);

  double squared_errors = 0;
  double squared_scores = 0;
  for (Index q = 0; q < queries; ++q) {
    const hyla::HostVectorView<double> v = k_star.view().column(q);
    const double miss = hyla::dot(ctx, v, whitened) - truth(place(q, queries));
    squared_errors += miss * miss;
    squared_scores += miss * miss / (1 - hyla::dot(ctx, v, v));
  }
  // The error falls as 1/√n, and the predicted variance has to account for it.
  return example::verdict("RMS error of the mean", std::sqrt(squared_errors / queries),
                          6 * noise / std::sqrt(n)) |
         example::verdict("in predicted deviations", std::sqrt(squared_scores / queries), 2);
}

}  // namespace

int main(int argc, char** argv) {
  return example::run(regress, argc, argv);
}
