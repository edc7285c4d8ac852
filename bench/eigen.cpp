// The Hermitian eigenproblem, of one matrix and of batches, beside cuSOLVER.
#include <bit>

#include "members.hpp"
#include "spectral_problems.hpp"

namespace hyla::bench {
namespace {

constexpr Memory device = Memory::device;
constexpr const char* kernel_matrix = "spectral/gaussian";
constexpr const char* clustered = "spectral/clustered";

enum class Wanted { values, vectors };  // as cusolverEigMode_t

/// Calls syevd, syevBatched or their queries, with the arguments that they all start with.
template <typename T, typename... Rest>
void call_syev(const char* routine, Wanted wanted, Index n, T* a, Real<T>* w, Rest... rest) {
  cusolver().call_generic(routine, wanted, Uplo::lower, n, cuda_type<T>, a, n, cuda_type<Real<T>>,
                          w, cuda_type<T>, rest...);
}

template <typename T>
void compare_heev(Bench& bench, std::optional<DeviceView<const T>> original) {
  Heev<T, device> p(bench, original);
  const Wanted wanted = bench.form() == values_only ? Wanted::values : Wanted::vectors;
  const auto decompose = [&] {
    const DeviceView<T> a = p.a.next();
    expect_success(heev(bench.context(), Uplo::lower, a, p.w.view(), a).info);
  };
  if (wanted == Wanted::vectors) {
    p.trial.hyla = [&](const Variant&) { decompose(); };
  } else {
    verify_values_by(bench, p.trial, p.w.view(), decompose);
    p.trial.hyla = [&](const Variant&) {
      expect_success(heev(bench.context(), Uplo::lower, p.a.next(), p.w.view()).info);
    };
  }
  const auto syevd = [&](const char* routine, auto... rest) {
    call_syev(routine, wanted, p.n, p.a.first().data(), p.w.data(), rest...);
  };
  GenericSpace space(bench, [&](auto... sizes) { syevd("syevd_bufferSize", sizes...); });
  p.trial.peers = {
      cusolver().peer([&] { space.lend([&](auto... memory) { syevd("syevd", memory...); }); })};
  bench.compare(p.trial);
}

template <typename T>
void heev_row(Bench& bench) {
  compare_heev<T>(bench, std::nullopt);
}

/// Round 1 to 8, too close to tell the vectors apart and yet too far apart to count as equal.
std::vector<double> clustered_values(Index n) {
  constexpr Index clusters = 8;
  constexpr double width = 1e-9;
  std::vector<double> values(n);
  for (Index j = 0; j < n; ++j) {
    const double place = static_cast<double>(j) / static_cast<double>(n);
    values[j] = static_cast<double>(1 + j % clusters) + width * place;
  }
  return values;
}

void data_heev_row(Bench& bench) {
  if (bench.form() != clustered) {
    heev_row<double>(bench);
    return;
  }
  const Index n = bench.size(0);
  auto q = random_orthonormal<double, device>(bench, n, n);
  const auto a = composed(bench, q.view(), clustered_values(n), q.view());
  compare_heev<double>(bench, a.view());
}

void hegv_row(Bench& bench) {
  Hegv<double, device> p(bench);
  const int n = narrow(p.n);
  double* const a = p.a.first().data();
  double* const b = p.b.first().data();
  SolverSpace<double> space(bench, "sygvd_bufferSize", a_over_b, Wanted::vectors, Uplo::lower, n, a,
                            n, b, n, p.w.data());
  p.trial.hyla = [&](const Variant&) {
    const DeviceView<double> z = p.a.next();
    expect_success(hegv(bench.context(), Uplo::lower, z, p.b.next(), p.w.view(), z).info);
  };
  p.trial.peers = {cusolver().peer([&] {
    cusolver().call<double>("sygvd", a_over_b, Wanted::vectors, Uplo::lower, n, a, n, b, n,
                            p.w.data(), space.data(), space.size(), space.info());
  })};
  bench.compare(p.trial);
}

/// syevBatched takes a large workspace for each member, and refuses a batch whose workspace is too
/// large for it. This is the largest power of two, up to `count`, that it will take and has room
/// for.
template <typename Query>
Index largest_group(Bench& bench, Index count, const Query& query) {
  constexpr Index within_grid_limit = 1 << 15;
  const auto suits = [&](Index group) {
    std::size_t device_bytes = 0;
    std::size_t host_bytes = 0;
    try {
      query(&device_bytes, &host_bytes, group);
    } catch (const Error&) {
      return false;
    }
    return device_bytes <= bench.queue().device.memory_bytes / 4;
  };
  Index group = std::min(count, within_grid_limit);
  while (group > 1 && !suits(group)) {
    group /= 2;
  }
  return group;
}

/// The vectors replace each matrix, so the bytes count it twice. The groups divide the batch.
template <typename T>
void batched_row(Bench& bench) {
  const Index n = bench.size(0);
  const auto count = static_cast<Index>(std::bit_floor<std::size_t>(count_for<T>(bench, 5)));
  const Members<T> original(bench, n, n, count, Pattern::hermitian());
  const Members<T> a(bench, n, n, count);
  const Members<Real<T>> w(bench, n, 1, count);
  DeviceMatrix<int> info(bench.context(), count, 1);

  const auto syev = [&](const char* routine, Index first, auto... rest) {
    call_syev(routine, Wanted::vectors, n, a[first].data(), w[first].data(), rest...);
  };
  const auto query = [&](auto... rest) { syev("syevBatched_bufferSize", 0, rest...); };
  const Index group = largest_group(bench, count, query);
  GenericSpace space(
      bench, [&](auto... sizes) { query(sizes..., group); }, group);

  const Probe x = probe_for<T>(n);
  const auto error_of = [&](Index i) {
    return eigen_error(bench, {x, symmetric_times(bench, original[i], x)},
                       fetch(bench, w[i].column(0)), a[i]);
  };
  Trial trial;
  trial.bytes = 2 * a.bytes() + w.bytes();
  trial.ceiling = Ceiling::copy;
  trial.prepare = [&] { w.poison(); };
  trial.reset = [&] { a.copy(original); };
  trial.hyla = [&](const Variant&) {
    heev(bench.context(), Uplo::lower, a.matrices(), w.vectors(), a.matrices(), info.data());
  };
  trial.peers = {cusolver().peer([&] {
    for (Index first = 0; first < count; first += group) {
      space.lend([&](auto... memory) { syev("syevBatched", first, memory..., group); });
    }
  })};
  trial.error = [&] { return worst_sampled_error(count, error_of); };
  trial.tolerance = spectral_tolerance<T>(n);
  trial.extras = [&](const Variant&) {
    Extras columns{{"members", count}};
    if (cusolver()) {
      columns.emplace_back("peer_members_per_call", group);
    }
    return columns;
  };
  bench.compare(trial);
}

/// With rows in no precision yet.
Family heev_family(const std::vector<Index>& with_vectors, const std::vector<Index>& without) {
  return {.name = "heev",
          .about = "eigenvalues and vectors, or the values alone, beside Xsyevd",
          .dimensions = "n",
          .cases = squares(1, with_vectors, spectral, squares(1, without, values_only)),
          .variants = {usual_mode()}};
}

const Register double_rows([] {
  Family rows = heev_family({256, 1024, 2048, 4096, 8192, 16384}, {4096, 8192, 16384});
  rows.in_double = heev_row<double>;
  return rows;
}());

const Register float_rows([] {
  Family rows = heev_family({4096, 16384}, {4096});
  rows.in_float = heev_row<float>;
  return rows;
}());

const Register complex_rows([] {
  Family rows = heev_family({8192}, {4096});
  rows.in_cfloat = heev_row<CFloat>;
  rows.in_cdouble = heev_row<CDouble>;
  return rows;
}());

const Register data_rows({.name = "data_heev",
                          .about = "heev of a kernel matrix, and with clustered eigenvalues",
                          .dimensions = "n",
                          .cases = {{{8192}, kernel_matrix}, {{8192}, clustered}},
                          .in_double = data_heev_row});

const Register hegv_rows({.name = "hegv",
                          .about = "A x = lambda B x with vectors, beside sygvd",
                          .dimensions = "n",
                          .cases = squares(1, {4096, 8192}, spectral),
                          .in_double = hegv_row});

const Register batched_rows({.name = "batched_heev",
                             .about = "many eigenproblems with vectors, beside XsyevBatched",
                             .dimensions = "n",
                             .cases = squares(1, {3, 4, 8, 12, 16, 24, 32}, spectral),
                             .in_float = batched_row<float>,
                             .in_double = batched_row<double>});

}  // namespace
}  // namespace hyla::bench
