// Every routine that hyla logs, offloads, takes over or asks of the CPU's library, stated once. The
// log, the cost model, the small-call test, the bridge's names and the tests' lists follow from it.
#pragma once

#include <array>
#include <cstddef>
#include <string_view>

#include "calls/costs.hpp"
#include "calls/enum_set.hpp"
#include "core/scalar.hpp"

namespace hyla::calls {

/// In the order of the log's summary.
enum class Routine {
  gemm,
  symm,
  syrk,
  syr2k,
  hemm,
  herk,
  her2k,
  trmm,
  trsm,
  trtrs,
  potrf,
  potrs,
  posv,
  potri,
  posv_mixed,
  pocon,
  getrf,
  getrs,
  gesv,
  getri,
  gesv_mixed,
  gecon,
  trtri,
  geqrf,
  ungqr,
  unmqr,
  gels,
  heev,
  heevd,
  heevr,
  hegvd,
  gesvd,
  gesdd,
  gelsd,
  gemv,
  symv,
  hemv,
  trsv,
  axpy,
  dot,
};

enum class Part { blas, lapack };

/// A function of a call's dimensions, which are those of a Request.
template <typename Result>
using Formula = Result (*)(double m, double n, double k);

using Precisions = EnumSet<Precision>;
constexpr Precisions real_only{Precision::fp32, Precision::fp64};
constexpr Precisions complex_only{Precision::complex_fp32, Precision::complex_fp64};
constexpr Precisions double_only{Precision::fp64, Precision::complex_fp64};

struct Entry {
  /// Fortran's, without the letter of the precision.
  std::string_view name;
  /// Where complex numbers have another.
  std::string_view complex_name = name;
  Part part = Part::blas;
  Precisions precisions = real_only | complex_only;
  /// Null for a routine that is never offloaded.
  Formula<Cost> cost = nullptr;
  /// For the small-call test: m·n·k of a product that takes at least as long.
  Formula<double> volume = [](double m, double n, double k) { return m * n * k; };
  /// What the CPU needs to finish a call that the GPU has begun. The bridge takes over the routines
  /// that name any. For real numbers, a Hermitian one stands for its symmetric namesake.
  EnumSet<Routine> rescuers = {};
  /// Whether the CPU does a whole call by the rescuers, too. The libraries' own solvers go on with
  /// a NaN pivot, so they get only the calls that can be undone.
  bool in_steps = false;

  [[nodiscard]] constexpr bool taken_over() const { return !rescuers.empty(); }
  [[nodiscard]] constexpr std::string_view name_in(Precision precision) const {
    return is_complex(precision) ? complex_name : name;
  }
};

// Each of these is its own rescuer, because the CPU finishes it by the program's own call.

constexpr Entry eigen_driver(Routine self, std::string_view name, std::string_view complex_name,
                             Formula<Cost> cost) {
  return {.name = name,
          .complex_name = complex_name,
          .part = Part::lapack,
          .cost = cost,
          .volume = costs::eigen_volume,
          .rescuers = {self}};
}

constexpr Entry svd_driver(Routine self, std::string_view name, Formula<Cost> cost,
                           Formula<double> volume = costs::svd_volume) {
  return {.name = name, .part = Part::lapack, .cost = cost, .volume = volume, .rescuers = {self}};
}

/// A switch, so that the compiler reports a routine without an entry. Others read `catalogue`.
constexpr Entry make_entry(Routine routine) {
  using enum Routine;
  using enum Part;
  switch (routine) {
    case gemm:
      return {.name = "gemm", .cost = costs::product, .rescuers = {gemm}};
    case symm:
      return {.name = "symm", .cost = costs::symmetric_product, .rescuers = {gemm, symm}};
    case syrk:
      return {.name = "syrk", .cost = costs::rank_update<1>, .rescuers = {gemm, syrk}};
    case syr2k:
      return {.name = "syr2k", .cost = costs::rank_update<2>, .rescuers = {gemm, syr2k}};
    case hemm:
      return {.name = "hemm",
              .precisions = complex_only,
              .cost = costs::symmetric_product,
              .rescuers = {gemm, hemm}};
    case herk:
      return {.name = "herk",
              .precisions = complex_only,
              .cost = costs::rank_update<1>,
              .rescuers = {gemm, herk}};
    case her2k:
      return {.name = "her2k",
              .precisions = complex_only,
              .cost = costs::rank_update<2>,
              .rescuers = {gemm, her2k}};
    case trmm:
      return {.name = "trmm", .cost = costs::one_sweep, .rescuers = {gemm, trmm}};
    case trsm:
      return {.name = "trsm", .cost = costs::one_sweep, .rescuers = {gemm, trsm}};
    case trtrs:
      return {.name = "trtrs", .part = lapack, .cost = costs::one_sweep, .rescuers = {gemm, trsm}};
    case potrf:
      return {.name = "potrf",
              .part = lapack,
              .cost = costs::cholesky,
              .rescuers = {gemm, herk, trsm, potrf}};
    case potrs:
      return {.name = "potrs",
              .part = lapack,
              .cost = costs::two_sweeps,
              .rescuers = {gemm, trsm, potrs}};
    case posv:
      return {.name = "posv",
              .part = lapack,
              .cost = costs::cholesky_solve,
              .volume = costs::solver_volume,
              .rescuers = {gemm, herk, trsm, potrf, potrs},
              .in_steps = true};
    case potri:
      return {
          .name = "potri", .part = lapack, .cost = costs::cholesky_inverse, .rescuers = {potri}};
    case posv_mixed:
      return {.name = "sposv",
              .complex_name = "cposv",
              .part = lapack,
              .precisions = double_only,
              .cost = costs::cholesky_solve,
              .volume = costs::solver_volume,
              .rescuers = {gemm, herk, trsm, potrf, potrs, posv_mixed},
              .in_steps = true};
    case pocon:
      return {.name = "pocon", .part = lapack, .cost = costs::condition<1>, .rescuers = {pocon}};
    case getrf:
      return {.name = "getrf", .part = lapack, .cost = costs::lu, .rescuers = {getrf}};
    case getrs:
      return {.name = "getrs", .part = lapack, .cost = costs::lu_sweeps, .rescuers = {gemm, trsm}};
    case gesv:
      return {.name = "gesv",
              .part = lapack,
              .cost = costs::lu_solve,
              .volume = costs::solver_volume,
              .rescuers = {getrf, trsm}};
    case getri:
      return {.name = "getri", .part = lapack, .cost = costs::lu_inverse, .rescuers = {getri}};
    case gesv_mixed:
      return {.name = "sgesv",
              .complex_name = "cgesv",
              .part = lapack,
              .precisions = double_only,
              .cost = costs::lu_solve,
              .volume = costs::solver_volume,
              .rescuers = {gemm, trsm, getrf, gesv_mixed},
              .in_steps = true};
    case gecon:
      return {.name = "gecon", .part = lapack, .cost = costs::condition<2>, .rescuers = {gecon}};
    case trtri:
      return {
          .name = "trtri", .part = lapack, .cost = costs::triangle_inverse, .rescuers = {trtri}};
    case geqrf:
      return {.name = "geqrf", .part = lapack, .cost = costs::qr, .rescuers = {geqrf}};
    case ungqr:
      return {.name = "orgqr",
              .complex_name = "ungqr",
              .part = lapack,
              .cost = costs::forming_q,
              .rescuers = {ungqr}};
    case unmqr:
      return {.name = "ormqr",
              .complex_name = "unmqr",
              .part = lapack,
              .cost = costs::applying_q,
              .rescuers = {unmqr}};
    case gels:
      return {.name = "gels",
              .part = lapack,
              .cost = costs::least_squares,
              .volume = costs::least_squares_volume,
              .rescuers = {gels}};
    case heev:
      return eigen_driver(heev, "syev", "heev", costs::eigen_by_rotations);
    case heevd:
      return eigen_driver(heevd, "syevd", "heevd", costs::eigen_by_halves);
    case heevr:
      return eigen_driver(heevr, "syevr", "heevr", costs::eigen_by_representations);
    case hegvd:
      return eigen_driver(hegvd, "sygvd", "hegvd", costs::generalised_eigen);
    case gesvd:
      return svd_driver(gesvd, "gesvd", costs::svd_by_rotations);
    case gesdd:
      return svd_driver(gesdd, "gesdd", costs::svd_by_halves);
    case gelsd:
      return svd_driver(gelsd, "gelsd", costs::least_squares_of_any_rank,
                        costs::least_squares_volume);
    case gemv:  // offloaded only in batches
      return {.name = "gemv", .cost = costs::product};
    case symv:
      return {.name = "symv", .precisions = real_only};
    case hemv:
      return {.name = "hemv", .precisions = complex_only};
    case trsv:
      return {.name = "trsv"};
    case axpy:
      return {.name = "axpy"};
    case dot:
      return {.name = "dot", .precisions = real_only};
  }
  return {};
}

/// The symmetric namesake of a Hermitian routine. Any other routine is its own.
constexpr Routine symmetric_form(Routine routine) {
  using enum Routine;
  switch (routine) {
    case hemm:
      return symm;
    case herk:
      return syrk;
    case her2k:
      return syr2k;
    case hemv:
      return symv;
    default:
      return routine;
  }
}

constexpr std::size_t routine_count = [] {
  std::size_t count = 0;
  while (!make_entry(static_cast<Routine>(count)).name.empty()) {
    ++count;
  }
  return count;
}();

inline constexpr auto catalogue = [] {
  std::array<Entry, routine_count> entries{};
  for (std::size_t index = 0; index < routine_count; ++index) {
    entries[index] = make_entry(static_cast<Routine>(index));
  }
  return entries;
}();

constexpr const Entry& entry(Routine routine) {
  return catalogue[static_cast<std::size_t>(routine)];
}

}  // namespace hyla::calls
