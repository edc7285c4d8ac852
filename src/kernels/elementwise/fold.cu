// Each of a block's threads joins every 256th term, and leaves that in its own place in shared
// memory, where a tree joins the places. The order thus depends on the length alone.
#include "kernels/elementwise/fold.hpp"

#include <cmath>

#include "ptx/shared.cuh"
#include "runtime/launch.cuh"

namespace hyla::kernels {
namespace {

constexpr int threads = 256;

/// Joins term(0) … term(size - 1) in a fixed order, and writes the outcome to `result`.
template <typename R, typename Term, typename Join>
__device__ void fold(Index size, R identity, Term term, Join join, R* result) {
  R* const partial = ptx::shared_memory<R>();
  const int thread = static_cast<int>(threadIdx.x);
  R mine = identity;
#pragma unroll 16  // a tall column waits for memory otherwise
  for (Index i = thread; i < size; i += threads) {
    mine = join(mine, term(i));
  }
  partial[thread] = mine;
  for (int half = threads / 2; half > 0; half /= 2) {
    __syncthreads();
    if (thread < half) {
      partial[thread] = join(partial[thread], partial[thread + half]);
    }
  }
  if (thread == 0) {
    *result = partial[0];
  }
}

template <typename T>
__global__ void sum_of_logs_kernel(Vector<const T> x, double* result) {
  const auto term = [&](Index i) { return std::log(static_cast<double>(real_part(x[i]))); };
  const auto add = [](double p, double q) { return p + q; };
  fold(x.size, 0.0, term, add, result);
}

template <typename T>
__global__ void find_zero_kernel(Vector<const T> x, Index* result) {
  const auto term = [&](Index i) { return x[i] == 0 ? i : x.size; };
  const auto earlier = [](Index p, Index q) { return p < q ? p : q; };
  fold(x.size, x.size, term, earlier, result);
}

template <typename T>
__global__ void column_maxima_kernel(Matrix<const T> a, double* results) {
  const auto term = [&](Index i) {
    const T entry = a(i, blockIdx.x);
    return double{fabs(real_part(entry))} + fabs(imaginary_part(entry));
  };
  const auto larger = [](double p, double q) { return p > q || std::isnan(p) ? p : q; };
  fold(a.rows, 0.0, term, larger, results + blockIdx.x);
}

runtime::Launch blocks(Index count) {
  return {.grid = static_cast<unsigned>(count),
          .block = threads,
          .shared_bytes = threads * sizeof(double)};
}

}  // namespace

template <typename T>
void sum_of_logs(runtime::Queue& queue, Vector<const T> x, double* result) {
  runtime::launch<sum_of_logs_kernel<T>>(queue, blocks(1), x, result);
}

template <typename T>
void find_zero(runtime::Queue& queue, Vector<const T> x, Index* result) {
  runtime::launch<find_zero_kernel<T>>(queue, blocks(1), x, result);
}

template <typename T>
void column_maxima(runtime::Queue& queue, Matrix<const T> a, double* results) {
  runtime::launch<column_maxima_kernel<T>>(queue, blocks(a.cols), a, results);
}

#define HYLA_INSTANTIATE(T)                                               \
  template void sum_of_logs(runtime::Queue&, Vector<const T>, double*);   \
  template void column_maxima(runtime::Queue&, Matrix<const T>, double*); \
  template void find_zero(runtime::Queue&, Vector<const T>, Index*);
HYLA_FOR_EACH_PRECISION(HYLA_INSTANTIATE)

}  // namespace hyla::kernels
