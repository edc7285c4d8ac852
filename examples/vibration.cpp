// vibration [FILE.mtx | --demo SIDE]: the natural frequencies and modes of a structure.
//
// With stiffness K and unit masses, a mode z swings at the angular frequency ω where K z = ω² z.
#include <algorithm>
#include <cmath>
#include <limits>
#include <numbers>
#include <random>

#include "example.hpp"
#include "solve_spd/matrix_market.hpp"
#include "solve_spd/text.hpp"

namespace {

using example::HostMatrix;
using hyla::Index;
using Limits = std::numeric_limits<double>;

constexpr const char* usage =
    R"(usage: vibration FILE.mtx         a Matrix Market stiffness matrix, or - for standard input
       vibration [--demo SIDE]    a clamped membrane of SIDE x SIDE points (default 48)
)";

constexpr Index modes_shown = 10;

/// The ω² of the membrane, in order: each is the sum of two of a string's.
std::vector<double> membrane_spectrum(Index side) {
  const auto of_string = [side](Index half_waves) {
    return 2 - 2 * std::cos(std::numbers::pi * static_cast<double>(half_waves) /
                            static_cast<double>(side + 1));
  };
  std::vector<double> squares(side * side);
  for (Index i = 0; i < side * side; ++i) {
    squares[i] = of_string(1 + i / side) + of_string(1 + i % side);
  }
  std::ranges::sort(squares);
  return squares;
}

/// An ω² within `noise` of zero belongs to a motion that strains nothing.
void print_modes(hyla::HostVectorView<double> squares, hyla::HostView<double> modes, double noise) {
  const Index n = modes.rows();
  std::printf("%ld degrees of freedom\nmode         rad/s            Hz  moves most\n", n);
  for (Index j = 0; j < std::min(n, modes_shown); ++j) {
    const double omega = squares[j] > noise ? std::sqrt(squares[j]) : 0;
    const double* const mode = &modes(0, j);
    const double* const peak =
        std::ranges::max_element(mode, mode + n, {}, [](double x) { return std::fabs(x); });
    std::printf("%4ld  %12.6g  %12.6g  %10td\n", j + 1, omega, omega / (2 * std::numbers::pi),
                peak - mode + 1);
  }
}

HostMatrix<double> random_direction(hyla::Context& ctx, Index n) {
  HostMatrix<double> x(n, 1);
  std::mt19937 random(n);
  std::normal_distribution<double> normal;
  std::generate_n(&x(0), n, [&] { return normal(random); });
  hyla::scal(ctx, 1 / hyla::nrm2(ctx, x.vector()), x.vector());
  return x;
}

/// `exact` has every ω², if they are known.
int analyse(SymmetricMatrix k, const std::vector<double>& exact = {}) {
  const Index n = k.order();
  hyla::Context ctx;
  // A displacement x and its force K x will test all the modes at once, when K itself is gone.
  HostMatrix<double> x = random_direction(ctx, n);
  HostMatrix<double> force(n, 1);
  hyla::gemv(ctx, 1, k.view(), x.vector(), 0, force.vector());

  HostMatrix<double> squares(n, 1);
  const hyla::HostView<double> z = k.view();
  if (hyla::heev(ctx, hyla::Uplo::lower, k.view(), squares.vector(), z).info != 0) {
    throw std::runtime_error("the eigenvalues could not be found");
  }
  const double k_norm = std::max({-squares(0), squares(n - 1), Limits::min()});
  const double rounding = (8 + std::sqrt(n)) * Limits::epsilon();
  const double limit = 20 * rounding;
  if (std::isinf(k_norm)) {
    throw std::runtime_error("the stiffest mode overflows; give the matrix in larger units");
  }
  if (squares(0) < -limit * k_norm) {
    throw std::runtime_error("this is no stiffness matrix, since it has a negative eigenvalue");
  }
  print_modes(squares.vector(), z, rounding * k_norm);

  // With y = Zᵀ x, both x − Z y and K x − Z diag(ω²) y must vanish.
  HostMatrix<double> y(n, 1);
  hyla::gemv(ctx, 1, hyla::transposed(z), x.vector(), 0, y.vector());
  hyla::gemv(ctx, -1, z, y.vector(), 1, x.vector());
  for (Index j = 0; j < n; ++j) {
    y(j) *= squares(j);
  }
  hyla::gemv(ctx, -1, z, y.vector(), 1, force.vector());
  int status = example::verdict("loss of orthogonality", hyla::nrm2(ctx, x.vector()), limit);
  status |= example::verdict("residual", hyla::nrm2(ctx, force.vector()) / k_norm, limit);
  if (!exact.empty()) {
    hyla::axpy(ctx, -1, hyla::HostVectorView<const double>(exact), squares.vector());
    const double miss = hyla::nrm2(ctx, squares.vector()) / (k_norm * std::sqrt(n));
    status |= example::verdict("error of the squared frequencies", miss, limit);
  }
  return status;
}

int dispatch(int argc, char** argv) {
  const std::string argument = argc > 1 ? argv[1] : "--demo";
  if (argument == "--demo" && argc <= 3) {
    const Index side = example::size_argument(argc - 1, argv + 1, 48, 1, 1000);
    return analyse(grid_laplacian(side), membrane_spectrum(side));
  }
  if (argc != 2 || (argument.starts_with('-') && argument != "-")) {
    const bool asked = argument == "--help" || argument == "-h";
    std::fputs(usage, asked ? stdout : stderr);
    return asked ? example::passed : 2;
  }
  try {
    SymmetricMatrix k = parse_matrix_market(read_text(argument));
    return analyse(std::move(k));
  } catch (const std::runtime_error& error) {
    throw std::runtime_error(argument + ": " + error.what());
  }
}

}  // namespace

int main(int argc, char** argv) {
  return example::run(dispatch, argc, argv);
}
