// mri [SIDE [IMAGE.pgm]]: reconstructs a phantom from noisy samples along a spiral in k-space.
//
// The samples are d = F m, where F is a Fourier transform at frequencies that lie on no grid. The
// regularised least-squares image solves (Fᴴ F + λ I) m = Fᴴ d.
#include <algorithm>
#include <array>
#include <cmath>
#include <complex>
#include <fstream>
#include <numbers>
#include <random>

#include "example.hpp"

namespace {

using Matrix = example::HostMatrix<std::complex<float>>;
using hyla::Index;
using std::numbers::pi;

struct Ellipse {
  double x, y, half_width, half_height, tilt, density;
};

/// A head: skull, brain, two ventricles and three lesions, in a square from −1 to 1.
constexpr std::array<Ellipse, 7> head = {{{0, 0, 0.74, 0.92, 0, 1},
                                          {0, 0, 0.66, 0.84, 0, -0.6},
                                          {-0.2, -0.05, 0.12, 0.36, 0.3, -0.3},
                                          {0.2, -0.05, 0.12, 0.3, -0.3, -0.3},
                                          {0, -0.55, 0.2, 0.14, 0, 0.3},
                                          {-0.15, 0.6, 0.08, 0.06, 0, 0.4},
                                          {0.15, 0.6, 0.05, 0.05, 0, 0.4}}};

/// The middle of a pixel, as x + iy. Pixels are numbered by rows, from the top.
std::complex<double> position(Index pixel, Index side) {
  const auto coordinate = [&](Index i) { return static_cast<double>(2 * i + 1 - side); };
  return std::complex(coordinate(pixel % side), coordinate(pixel / side)) /
         static_cast<double>(side);
}

float density_at(std::complex<double> point) {
  double sum = 0;
  for (const Ellipse& e : head) {
    const std::complex<double> local = (point - std::complex(e.x, e.y)) * std::polar(1.0, e.tilt);
    sum +=
        std::hypot(local.real() / e.half_width, local.imag() / e.half_height) < 1 ? e.density : 0;
  }
  return static_cast<float>(sum);
}

/// Fᴴ: a plane wave for each point of a sunflower spiral, out to the corners of k-space.
Matrix plane_waves(Index samples, Index side) {
  constexpr double golden_angle = 2 * pi / (std::numbers::phi * std::numbers::phi);
  const double step = pi * static_cast<double>(side) / std::sqrt(2 * samples);
  Matrix waves(side * side, samples);
  for (Index s = 0; s < samples; ++s) {
    const auto frequency = std::polar(step * std::sqrt(s), static_cast<double>(s) * golden_angle);
    for (Index pixel = 0; pixel < side * side; ++pixel) {
      const double phase = (std::conj(frequency) * position(pixel, side)).real();
      waves(pixel, s) = std::polar(1.0F, static_cast<float>(phase));
    }
  }
  return waves;
}

void write_image(const std::string& path, Matrix& image, Index side) {
  std::ofstream file(path, std::ios::binary);
  file << "P5\n" << side << ' ' << side << "\n255\n";
  for (Index pixel = 0; pixel < side * side; ++pixel) {
    file.put(static_cast<char>(std::lround(255 * std::min(std::abs(image(pixel)), 1.0F))));
  }
  if (!file.flush()) {
    throw std::runtime_error("cannot write " + path);
  }
  std::printf("wrote %s\n", path.c_str());
}

int reconstruct(int argc, char** argv) {
  const Index side = example::size_argument(argc, argv, 64, 8, 160);
  const Index pixels = side * side;
  const Index samples = 2 * pixels;
  hyla::Context ctx;

  Matrix phantom(pixels, 1);
  for (Index pixel = 0; pixel < pixels; ++pixel) {
    phantom(pixel) = density_at(position(pixel, side));
  }
  Matrix waves = plane_waves(samples, side);
  const auto f = hyla::adjoint(waves.view());
  Matrix d(samples, 1);
  std::mt19937 random(side);
  std::normal_distribution<float> noise(0, 0.005F * static_cast<float>(side));
  std::generate_n(&d(0), samples, [&] { return std::complex{noise(random), noise(random)}; });
  hyla::gemv(ctx, 1, f, phantom.vector(), 1, d.vector());

  Matrix normal(pixels, pixels);
  Matrix image(pixels, 1);
  for (Index pixel = 0; pixel < pixels; ++pixel) {
    normal(pixel, pixel) = 1e-3F * static_cast<float>(samples);  // λ
  }
  hyla::herk(ctx, hyla::Uplo::lower, 1, hyla::adjoint(f), 1, normal.view());
  hyla::gemv(ctx, 1, hyla::adjoint(f), d.vector(), 0, image.vector());
  if (hyla::posv(ctx, hyla::Uplo::lower, normal.view(), image.view()).info != 0) {
    throw std::runtime_error("the normal equations are not positive definite");
  }
  std::printf("%ld x %ld pixels from %ld samples\n", side, side, samples);
  write_image(argc > 2 ? argv[2] : "mri.pgm", image, side);

  hyla::axpy(ctx, -1, phantom.vector(), image.vector());
  const float error = hyla::nrm2(ctx, image.vector()) / hyla::nrm2(ctx, phantom.vector());
  return example::verdict("relative error", error, 0.03);
}

}  // namespace

int main(int argc, char** argv) {
  return example::run(reconstruct, argc, argv);
}
