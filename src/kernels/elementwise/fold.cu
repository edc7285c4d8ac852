// Each of a block's threads joins every 256th term, and leaves that in its own place in shared
// memory, where a tree joins the places. The order thus depends on the length alone.
#include "kernels/elementwise/fold.hpp"

#include <cmath>

#include "ptx/shared.cuh"
#include "runtime/launch.cuh"

namespace hyla::kernels {
namespace {

constexpr int threads = 256;

/// Joins 0 and term(0) … term(size - 1) in a fixed order, and writes the outcome to `result`.
template <typename Term, typename Join>
__device__ void fold(Index size, Term term, Join join, double* result) {
  auto* const partial = ptx::shared_memory<double>();
  const int thread = static_cast<int>(threadIdx.x);
  double mine = 0;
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
  fold(x.size, term, add, result);
}

template <typename T>
__global__ void column_maxima_kernel(Matrix<const T> a, double* results) {
  const auto term = [&](Index i) {
    const T entry = a(i, blockIdx.x);
    return double{fabs(real_part(entry))} + fabs(imaginary_part(entry));
  };
  const auto larger = [](double p, double q) { return p > q || std::isnan(p) ? p : q; };
  fold(a.rows, term, larger, results + blockIdx.x);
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
void column_maxima(runtime::Queue& queue, Matrix<const T> a, double* results) {
  runtime::launch<column_maxima_kernel<T>>(queue, blocks(a.cols), a, results);
}

#define HYLA_INSTANTIATE(T)                                             \
  template void sum_of_logs(runtime::Queue&, Vector<const T>, double*); \
  template void column_maxima(runtime::Queue&, Matrix<const T>, double*);
HYLA_FOR_EACH_PRECISION(HYLA_INSTANTIATE)

}  // namespace hyla::kernels
