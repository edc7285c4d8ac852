// What an unmodified program sees: calls through lib/hyla/libblas.so.3, beside OpenBLAS alone.
#include <filesystem>

#include "fortran.hpp"

namespace hyla::bench {
namespace {

const Library& bridge() {
  static const std::string file =
      std::filesystem::canonical("/proc/self/exe").parent_path().parent_path() /
      "lib/hyla/libblas.so.3";
  // OpenBLAS is loaded first, so that its calls to itself stay within it when it is the peer.
  static_cast<void>(openblas());
  static const Library library("hyla's libblas.so.3", file);
  if (!library) {
    throw Unavailable("cannot load " + file);
  }
  return library;
}

template <typename Problem>
void drop_in(Bench& bench) {
  Problem p(bench);
  p.trial.hyla = [call = fortran(bridge(), p).call](const Variant&) { call(); };
  // Wrapped as hyla's call is, since the rows resolve nanoseconds.
  Peer peer = fortran(openblas(), p);
  if (peer.call) {
    peer.call = [call = peer.call] { call(); };
  }
  p.trial.peers = {peer};
  bench.compare(p.trial);
}

/// With rows in no precision yet.
Family family(const std::string& routine, const std::string& dimensions,
              const std::vector<Case>& cases) {
  return {.name = "drop_in_" + routine,
          .about = routine + " through hyla's libblas.so.3",
          .dimensions = dimensions,
          .operands = Operands::host,
          .cases = cases};
}

template <template <typename, Memory> class Problem>
Family real_rows(const std::string& routine, const std::string& dimensions, const std::string& form,
                 const std::vector<Shape>& skinny) {
  Family rows =
      family(routine, dimensions,
             squares(dimensions.size(),
                     {2, 4, 8, 16, 32, 64, 128, 256, 384, 512, 768, 1024, 2048, 4096, 8192}, form));
  for (const Shape& shape : skinny) {
    rows.cases.push_back({shape, form});
  }
  rows.in_float = drop_in<Problem<float, Memory::host>>;
  rows.in_double = drop_in<Problem<double, Memory::host>>;
  return rows;
}

template <template <typename, Memory> class Problem>
Family complex_rows(const std::string& routine, const std::string& dimensions,
                    const std::string& form) {
  Family rows = family(routine, dimensions,
                       squares(dimensions.size(), {2, 8, 32, 128, 256, 512, 1024}, form));
  rows.in_cdouble = drop_in<Problem<CDouble, Memory::host>>;
  return rows;
}

/// A row for each power of two.
template <template <typename, Memory> class Problem>
Family double_rows(const std::string& routine, const std::string& dimensions,
                   const std::string& form, Shape (*shape_of)(Index n), Index largest = 8192) {
  Family rows = family(routine, dimensions, {});
  for (Index n = 2; n <= largest; n *= 2) {
    rows.cases.push_back({shape_of(n), form});
  }
  rows.in_double = drop_in<Problem<double, Memory::host>>;
  return rows;
}

constexpr auto order = [](Index n) { return Shape{n}; };
constexpr auto square = [](Index n) { return Shape{n, n}; };
constexpr auto one_column = [](Index n) { return Shape{n, 1}; };
constexpr auto half_as_many_unknowns = [](Index n) { return Shape{n, n / 2, 1}; };

template <typename T, Memory M>
using PageablePotrf = Potrf<T, M>;

const Register gemm_rows(real_rows<Gemm>(
    "gemm", "mnk", "NN",
    {{262144, 32, 32}, {64, 64, 262144}, {4096, 4096, 16}, {4096, 4096, 128}, {4096, 8, 4096}}));
const Register syrk_rows(real_rows<Syrk>("syrk", "nk", "LN",
                                         {{4096, 16}, {4096, 128}, {64, 262144}}));
const Register trsm_rows(real_rows<Triangular>("trsm", "mn", "LLN",
                                               {{4096, 8}, {4096, 128}, {64, 131072}}));
const Register potrf_rows(real_rows<PageablePotrf>("potrf", "n", "lower", {}));
const Register getrf_rows(double_rows<Getrf>("getrf", "mn", pivoted, square));
const Register gesv_rows(double_rows<Gesv>("gesv", "nk", pivoted, one_column));
const Register getrs_rows(double_rows<Getrs>("getrs", "nk", pivoted, one_column));
const Register getri_rows(double_rows<Getri>("getri", "n", pivoted, order));
const Register geqrf_rows(double_rows<Geqrf>("geqrf", "mn", householder, square));
const Register gels_rows(double_rows<Gels>("gels", "mnk", householder, half_as_many_unknowns));
// These stop where OpenBLAS takes seconds.
const Register syev_rows(double_rows<Syev>("syev", "n", spectral, order, 1024));
const Register syevd_rows(double_rows<Heev>("syevd", "n", spectral, order, 4096));
const Register syevr_rows(double_rows<Syevr>("syevr", "n", spectral, order, 4096));
const Register sygvd_rows(double_rows<Hegv>("sygvd", "n", spectral, order, 4096));
const Register gesdd_rows(double_rows<Svd>("gesdd", "mn", spectral, square, 4096));
const Register gesvd_rows(double_rows<Gesvd>("gesvd", "mn", spectral, square, 512));
const Register gelsd_rows(double_rows<Lstsq>("gelsd", "mnk", spectral, half_as_many_unknowns,
                                             4096));
const Register complex_gemm_rows(complex_rows<Gemm>("gemm", "mnk", "NN"));
const Register complex_potrf_rows(complex_rows<PageablePotrf>("potrf", "n", "lower"));

}  // namespace
}  // namespace hyla::bench
