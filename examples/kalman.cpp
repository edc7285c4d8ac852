// kalman [FILTERS]: one measurement update of many small Kalman filters, with the batched routines.
//
// Each filter tracks (x, y, vx, vy) through three sensors, two of which read x. A few filters take
// their sensors to be perfect, which makes the innovation covariance S singular. select_failed
// finds those, and they alone are factored again, with jitter.
#include <array>
#include <cmath>
#include <random>

#include "example.hpp"

namespace {

using example::HostMatrix;
using hyla::Context;
using hyla::Index;
using hyla::Uplo;
using DeviceMatrix = hyla::DeviceMatrix<double>;

constexpr Index states = 4;
constexpr Index sensors = 3;
constexpr std::array<Index, sensors> sensed = {0, 1, 0};
constexpr Index perfect_every = 97;
constexpr double jitter = 1e-6;

/// Every filter's matrices, side by side.
struct Filters {
  explicit Filters(Index count)
      : x(states, count),
        p(states, states * count),
        z(sensors, count),
        r(sensors, sensors * count) {
    std::mt19937 random(count);
    std::uniform_real_distribution<double> uniform(0.1, 0.9);
    for (Index f = 0; f < count; ++f) {
      const bool perfect = f % perfect_every == 0;
      const double correlation = uniform(random);
      for (Index j = 0; j < states; ++j) {
        x(j, f) = uniform(random);
        for (Index i = 0; i < states; ++i) {
          p(i, f * states + j) = std::pow(correlation, std::abs(i - j));
        }
      }
      for (Index s = 0; s < sensors; ++s) {
        z(s, f) = perfect ? 0.5 : uniform(random);
        r(s, f * sensors + s) = perfect ? 0 : uniform(random);
      }
    }
  }

  /// The check: the same update of one filter on the CPU, a sensor at a time.
  void update_in_turn(Index f) {
    const hyla::HostView<double> own = p.view().block(0, f * states, states, states);
    for (Index s = 0; s < sensors; ++s) {
      const Index k = sensed[s];
      const double variance = own(k, k) + std::fmax(r(s, f * sensors + s), jitter);
      const double innovation = z(s, f) - x(k, f);
      const std::array<double, states> link = {own(0, k), own(1, k), own(2, k), own(3, k)};
      for (Index j = 0; j < states; ++j) {
        x(j, f) += link[j] * innovation / variance;
        for (Index i = 0; i < states; ++i) {
          own(i, j) -= link[i] * link[j] / variance;
        }
      }
    }
  }

  HostMatrix<double> x, p, z, r;  // state, its covariance, measurement, its covariance
};

/// The batch of `count` matrices that lie side by side in `all`.
auto split(DeviceMatrix& all, Index count) {
  const Index cols = all.cols() / count;
  return hyla::batch(all.view().block(0, 0, all.rows(), cols), all.rows() * cols, count);
}

hyla::DeviceView<double> square(DeviceMatrix& all, Index index) {
  return all.view().block(0, index * sensors, sensors, sensors);
}

/// Factors the batch and returns the positions of the matrices that are not positive definite.
std::vector<int> factor(Context& ctx, DeviceMatrix& matrices, Index count) {
  hyla::DeviceMatrix<int> info(ctx, count, 1);
  hyla::DeviceMatrix<int> positions(ctx, count, 1);
  hyla::DeviceMatrix<int> how_many(ctx, 1, 1);
  hyla::potrf(ctx, Uplo::lower, split(matrices, count), info.data());
  hyla::select_failed(ctx, info.data(), count, positions.data(), how_many.data());
  int found = 0;
  hyla::copy(ctx, how_many.view(), hyla::HostView<int>(&found, 1, 1));
  std::vector<int> failed(found);
  hyla::copy(ctx, positions.view().block(0, 0, found, 1),
             hyla::HostView<int>(failed.data(), found, 1));
  return failed;
}

/// Replaces the failed members of `l` by the factors of S + jitter I.
void retry(Context& ctx, const std::vector<int>& failed, DeviceMatrix& s, DeviceMatrix& l) {
  const Index count = std::ssize(failed);
  HostMatrix<double> identity(sensors, sensors);
  for (Index i = 0; i < sensors; ++i) {
    identity(i, i) = 1;
  }
  const DeviceMatrix one = example::upload(ctx, identity.view());
  DeviceMatrix gathered(ctx, sensors, sensors * count);
  for (Index i = 0; i < count; ++i) {
    hyla::copy(ctx, square(s, failed[i]), square(gathered, i));
  }
  hyla::syrk(ctx, Uplo::lower, jitter, hyla::batch(one.view(), 0, count), 1,
             split(gathered, count));
  if (!factor(ctx, gathered, count).empty()) {
    throw std::runtime_error("jitter did not help");
  }
  for (Index i = 0; i < count; ++i) {
    hyla::copy(ctx, square(gathered, i), square(l, failed[i]));
  }
}

double distance(Context& ctx, DeviceMatrix& found, HostMatrix<double>& expected) {
  const Index size = found.rows() * found.cols();
  DeviceMatrix difference = example::upload(ctx, expected.view());
  const hyla::DeviceVectorView<double> entries(difference.data(), size);
  hyla::axpy(ctx, -1, hyla::DeviceVectorView<double>(found.data(), size), entries);
  return hyla::nrm2(ctx, entries) / std::sqrt(size);
}

int update(int argc, char** argv) {
  const Index count = example::size_argument(argc, argv, 100'000, 1, 10'000'000);
  Context ctx;
  if (!ctx.has_gpu()) {
    return example::skip_without_gpu(ctx);
  }
  Filters filters(count);
  HostMatrix<double> selection(sensors, states);
  for (Index s = 0; s < sensors; ++s) {
    selection(s, sensed[s]) = 1;
  }
  const DeviceMatrix shared_h = example::upload(ctx, selection.view());
  const auto h = hyla::batch(shared_h.view(), 0, count);
  DeviceMatrix x = example::upload(ctx, filters.x.view());
  DeviceMatrix p = example::upload(ctx, filters.p.view());
  DeviceMatrix y = example::upload(ctx, filters.z.view());
  DeviceMatrix s = example::upload(ctx, filters.r.view());
  DeviceMatrix w(ctx, sensors, states * count);
  DeviceMatrix l(ctx, sensors, sensors * count);

  // y = z − H x;  W = H P;  S = W Hᵀ + R = L Lᵀ
  hyla::gemm(ctx, -1, h, split(x, count), 1, split(y, count));
  hyla::gemm(ctx, 1, h, split(p, count), 0, split(w, count));
  hyla::gemm(ctx, 1, split(w, count), hyla::transposed(h), 1, split(s, count));
  hyla::copy(ctx, s.view(), l.view());
  const std::vector<int> failed = factor(ctx, l, count);
  if (!failed.empty()) {
    retry(ctx, failed, s, l);
  }
  // W = L⁻¹ W;  y = L⁻¹ y;  x += Wᵀ y;  P −= Wᵀ W
  for (DeviceMatrix* const whitened : {&w, &y}) {
    hyla::trsm(ctx, hyla::Side::left, Uplo::lower, hyla::Diag::non_unit, 1, split(l, count),
               split(*whitened, count));
  }
  hyla::gemm(ctx, 1, hyla::transposed(split(w, count)), split(y, count), 1, split(x, count));
  hyla::gemm(ctx, -1, hyla::transposed(split(w, count)), split(w, count), 1, split(p, count));
  std::printf("%ld filters, %zu retried with jitter\n", count, failed.size());

  for (Index f = 0; f < count; ++f) {
    filters.update_in_turn(f);
  }
  return example::verdict("RMS error of the states", distance(ctx, x, filters.x), 1e-12) |
         example::verdict("RMS error of the covariances", distance(ctx, p, filters.p), 1e-12);
}

}  // namespace

int main(int argc, char** argv) {
  return example::run(update, argc, argv);
}
