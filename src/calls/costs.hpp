// The formulas of the catalogue's entries, in the dimensions of a Request.
#pragma once

#include <algorithm>

namespace hyla::calls {

/// What one call takes. Flops are those of real numbers, and amounts of memory are in entries.
struct Cost {
  double flops = 0;
  double inputs = 0;
  double outputs = 0;
  /// Steps that the GPU can take only one after another.
  double pivots = 0;
  /// What every core reads: CPU libraries share out columns, and each needs the whole triangle.
  double inputs_per_core = 0;
  /// Where the CPU has another algorithm: the flops of a product that takes as long as the part
  /// that its cores share, and the time that the rest takes, however many they are.
  double cpu_flops = flops;
  double cpu_serial_seconds = 0;

  constexpr Cost operator+(const Cost& other) const {
    return {flops + other.flops,
            inputs + other.inputs,
            outputs + other.outputs,
            pivots + other.pivots,
            inputs_per_core + other.inputs_per_core,
            cpu_flops + other.cpu_flops,
            cpu_serial_seconds + other.cpu_serial_seconds};
  }
};

namespace costs {

constexpr Cost product(double m, double n, double k) {
  return {2 * m * n * k, (m + n) * k, m * n};
}

constexpr Cost symmetric_product(double m, double n, double k) {
  return {2 * m * n * k, (m / 2 + n) * k, m * n};
}

template <int Terms>
constexpr Cost rank_update(double /*m*/, double n, double k) {
  return {Terms * n * n * k, Terms * n * k, n * n / 2};
}

constexpr Cost one_sweep(double m, double n, double /*k*/) {
  return {m * m * n, m * m / 2, m * n, m / 2, m * m / 2};
}

constexpr Cost two_sweeps(double m, double n, double /*k*/) {
  return {2 * m * m * n, m * m / 2, 1.5 * m * n, m, m * m};
}

constexpr Cost cholesky(double m, double /*n*/, double /*k*/) {
  return {m * m * m / 3, 0, m * m / 2, m};
}

constexpr Cost cholesky_solve(double m, double n, double /*k*/) {
  return {m * m * (m / 3 + 2 * n), 0, m * (m / 2 + 1.5 * n), 2 * m};
}

constexpr Cost cholesky_inverse(double m, double /*n*/, double /*k*/) {
  return {2 * m * m * m / 3, 0, 2 * m * m, 2 * m};
}

/// A pivot of LU takes about as long as three of Cholesky's.
constexpr Cost lu(double m, double n, double k) {
  return {2 * k * (m * n - k * (m + n) / 2 + k * k / 3), 0, 1.5 * m * n, 3 * k};
}

constexpr Cost lu_sweeps(double m, double n, double /*k*/) {
  return {2 * m * m * n, m * m, 1.5 * m * n, m, m * m};
}

constexpr Cost lu_solve(double m, double n, double /*k*/) {
  return {2 * m * m * (m / 3 + n), 0, 1.5 * m * (m + n), 4 * m};
}

constexpr Cost lu_inverse(double m, double /*n*/, double /*k*/) {
  return {4 * m * m * m / 3, 0, 2 * m * m, 2 * m};
}

constexpr Cost triangle_inverse(double m, double /*n*/, double /*k*/) {
  return {m * m * m / 3, 0, m * m, m};
}

/// Five solves with one vector are usual, which a CPU library does on one core.
template <int Triangles>
constexpr Cost condition(double m, double /*n*/, double /*k*/) {
  return {10 * m * m, Triangles * m * m / 2, 0, m + 500, 5 * m * m};
}

/// A CPU library makes or forms reflectors one by one within panels, at the speed of one core's
/// caches. These are the entries that it visits for k of them.
constexpr double panel_visits(double m, double k) {
  constexpr double panel = 32;
  return (k < panel ? k : panel) / 2 * k * (m - k / 2);
}

/// A reflector takes about as long as four of Cholesky's pivots.
constexpr Cost qr(double m, double n, double k) {
  return {2 * lu(m, n, k).flops, 0, 1.5 * m * n, 4 * k, panel_visits(m, k)};
}

constexpr Cost forming_q(double m, double n, double k) {
  return {2 * lu(m, n, k).flops, 0, 1.5 * m * n, k, panel_visits(m, k)};
}

constexpr Cost applying_q(double m, double n, double k) {
  return {2 * n * k * (2 * m - k), m * k, 1.5 * m * n, k, k * (m - k / 2)};
}

/// A is m×n, and there are k right-hand sides.
constexpr Cost least_squares(double m, double n, double k) {
  const double longer = m > n ? m : n;
  const double shorter = m > n ? n : m;
  const Cost factoring = qr(longer, shorter, shorter);
  return {factoring.flops + k * shorter * (4 * longer - shorter), 0, 1.5 * longer * (shorter + k),
          1.5 * factoring.pivots + 200, factoring.inputs_per_core};
}

constexpr double least_squares_volume(double m, double n, double k) {
  return m * n * ((m > n ? n : m) + k);
}

// An eigenproblem has order m, and k vectors are wanted. The GPU always finds all or none, in one
// way, while each of LAPACK's drivers has its own.

constexpr Cost on_cpu(double flops, double serial_seconds) {
  return {.cpu_flops = flops, .cpu_serial_seconds = serial_seconds};
}

/// The GPU's part, with a column as long as twenty of Cholesky's pivots.
constexpr Cost two_stages(double m, bool vectors) {
  return {.flops = (vectors ? 6 : 2.5) * m * m * m, .pivots = 20 * m + 500, .cpu_flops = 0};
}

constexpr Cost moving(double inputs, double outputs) {
  return {0, inputs, outputs};
}

/// All but the CPU's vectors. Half of its reduction waits for memory.
constexpr Cost spectrum(double m, double k) {
  return moving(m * m / 2, m * (k + 1)) + two_stages(m, k > 0) +
         on_cpu(2 * m * m * m, m * m * (30e-9 + 1e-11 * m));
}

constexpr Cost eigen_by_rotations(double m, double /*n*/, double k) {
  return spectrum(m, k) + on_cpu(2 * m * m * k, 0.8e-9 * m * m * k);
}

constexpr Cost eigen_by_halves(double m, double /*n*/, double k) {
  return spectrum(m, k) + on_cpu(4 * m * m * k, 20e-9 * m * k);
}

constexpr Cost eigen_by_representations(double m, double /*n*/, double k) {
  return spectrum(m, k) + on_cpu(2.5 * m * m * k, 90e-9 * m * k);
}

constexpr Cost generalised_eigen(double m, double n, double k) {
  const Cost reducing{m * m * (m + k), 0, 0, 2 * m};
  return cholesky(m, n, k) + reducing + eigen_by_halves(m, n, k);
}

constexpr double eigen_volume(double m, double /*n*/, double /*k*/) {
  return m * m * m;
}

// In an SVD, k is the larger number of left or right vectors that are wanted.

/// All but the CPU's vectors of the square matrix that QR leaves. The GPU takes seven polar steps.
constexpr Cost singular_spectrum(double m, double n, double k) {
  const double longer = std::max(m, n);
  const double order = std::min(m, n);
  const double cube = order * order * order;
  const Cost factoring = qr(longer, order, order);
  const Cost squaring{factoring.flops + applying_q(longer, k, order).flops, 0, 0, factoring.pivots,
                      factoring.inputs_per_core};
  const Cost polar{.flops = 31 * cube, .pivots = 47 * order + 1500, .cpu_flops = 0};
  return moving(m * n, order + k * (longer + order)) + (m == n ? Cost{} : squaring) + polar +
         two_stages(order, k > 0) + on_cpu(5 * cube, 50e-9 * order * order + 4e-11 * cube);
}

constexpr Cost svd_by_rotations(double m, double n, double k) {
  const double order = k > 0 ? std::min(m, n) : 0;
  const double cube = order * order * order;
  return singular_spectrum(m, n, k) + on_cpu(4 * cube, 1.6e-9 * cube);
}

constexpr Cost svd_by_halves(double m, double n, double k) {
  const double order = k > 0 ? std::min(m, n) : 0;
  return singular_spectrum(m, n, k) + on_cpu(8 * order * order * order, 50e-9 * order * order);
}

constexpr double svd_volume(double m, double n, double k) {
  return std::max(m, n) * std::min(m, n) * std::max(std::min(m, n), k);
}

/// There are k right-hand sides. Only the GPU forms the singular vectors.
constexpr Cost least_squares_of_any_rank(double m, double n, double k) {
  const double order = std::min(m, n);
  const Cost solving{4 * m * n * k, 0, 1.5 * std::max(m, n) * k};
  const Cost vectors{.flops = 5 * order * order * order, .cpu_flops = 0};
  return singular_spectrum(m, n, 0) + vectors + solving + on_cpu(0, 30e-9 * order * order);
}

/// The factorization counts, however few the right-hand sides.
constexpr double solver_volume(double m, double n, double k) {
  return m * (n > m ? n : m) * k;
}

}  // namespace costs
}  // namespace hyla::calls
