// The guard of an emulated product. It reads each operand once, and bounds every entry of |A||B|
// from below by the geometric means of the rows. docs/accuracy.md has the argument.
#include <algorithm>
#include <cmath>

#include "kernels/gemm/emulated/residue.cuh"
#include "ptx/grid.cuh"
#include "ptx/shared.cuh"
#include "runtime/launch.cuh"

namespace hyla::kernels::emulated {
namespace {

constexpr int most_stretches = 8;  // of k, which blocks survey apart
constexpr int judges = 1024;

// A number's level is its high word without the sign. As a fixed-point number, less the exponent's
// bias, that is a little under its logarithm.
constexpr int level_bits = 20;
constexpr int exponent_bias = 1023;
constexpr std::uint32_t least_normal = 1 << level_bits;
/// Within so many binades of 1, no sum of squares or of products leaves the range.
constexpr int binades = 450;

struct Survey {
  double squares;
  std::int64_t levels;  // summed over the normal numbers
  std::uint32_t top;    // the highest level, which is 0 only for zeros
  int normals;

  __device__ void add(double x) {
    const auto words = __builtin_bit_cast(Run<std::uint32_t, 2>, x);
    const std::uint32_t level = words.values[1] & INT32_MAX;
    const bool normal = level >= least_normal;
    add({0, normal ? level : 0, max(level, min(words.values[0], 1U)), normal});
    squares = fma(x, x, squares);
  }

  __device__ void add(const Survey& other) {
    levels += other.levels;
    top = max(top, other.top);
    normals += other.normals;
  }

  __device__ void join(const Survey& other) {
    add(other);
    squares += other.squares;
  }
};

/// What the bound needs of a scaled row, in logarithms to base 2.
struct Profile {
  double top;
  double shortfall;  // of its normal numbers from the top, in all
  int gaps;          // the other entries
};

/// The right operand's rows follow the left one's, in the grid and in `surveys`.
template <typename T>
__global__ void __launch_bounds__(Reader::threads)
    survey_kernel(Matrix<const T> left, Matrix<const T> right, Survey* surveys) {
  ptx::wait_for_earlier_kernels();
  ptx::admit_next_kernel();
  auto* const shared = ptx::shared_memory<Survey[Reader::rows]>();
  const Reader reader;
  Matrix<const T> a = left;
  Index first_row = Index{blockIdx.x} * Reader::rows;
  if (first_row >= left.rows) {
    a = right;
    first_row -= round_up(left.rows, Reader::rows);
    surveys += left.rows * most_stretches;
  }
  Survey mine{};
  for (int slab = blockIdx.y; slab * slab_depth < a.cols; slab += gridDim.y) {
    T entries[core_depth];
    reader.read(a, first_row, slab, entries);
#pragma unroll
    for (int i = 0; i < core_depth * components<T>; ++i) {
      mine.add(part_of(entries[i / components<T>], i % components<T>));
    }
  }
  shared[reader.core][reader.row] = mine;
  __syncthreads();
  if (reader.core == 0 && first_row + reader.row < a.rows) {
    for (int core = 1; core < Reader::cores; ++core) {
      mine.join(shared[core][reader.row]);
    }
    surveys[(first_row + reader.row) * most_stretches + blockIdx.y] = mine;
  }
}

/// A row of zeros has exact products, and so constrains nothing. One out of range is all gaps.
__global__ void profile_kernel(const Survey* surveys, Index rows, int stretches, int length,
                               double* scales, Profile* profiles) {
  ptx::wait_for_earlier_kernels();
  ptx::admit_next_kernel();
  const Index row = Index{blockIdx.x} * blockDim.x + threadIdx.x;
  if (row >= rows) {
    return;
  }
  Survey all{};
  for (int stretch = 0; stretch < stretches; ++stretch) {
    all.join(surveys[row * most_stretches + stretch]);
  }
  const double top = ldexp(static_cast<double>(all.top), -level_bits) - exponent_bias;
  if (fabs(top) > binades) {
    scales[row] = 1;
    profiles[row] = {square_bits, 0, all.top == 0 ? 0 : length};
    return;
  }
  const int exponent = (square_bits - 1 - ilogb(all.squares)) >> 1;
  const auto shortfall = static_cast<double>(std::int64_t{all.top} * all.normals - all.levels);
  scales[row] = ldexp(1.0, exponent);
  profiles[row] = {top + exponent, ldexp(shortfall, -level_bits), length - all.normals};
}

/// Gives every thread the least term(profile) of some rows.
template <typename Term>
__device__ double least(const Profile* profiles, Index rows, Term term) {
  double* const shared = ptx::shared_memory<double>();
  const auto over_warp = [](double mine) {
    for (int bit = 1; bit < warp_size; bit *= 2) {
      mine = fmin(mine, shuffle_xor(mine, bit));
    }
    return mine;
  };
  double mine = INFINITY;
#pragma unroll 4
  for (Index row = threadIdx.x; row < rows; row += judges) {
    mine = fmin(mine, term(profiles[row]));
  }
  mine = over_warp(mine);
  __syncthreads();
  if (threadIdx.x % warp_size == 0) {
    shared[threadIdx.x / warp_size] = mine;
  }
  __syncthreads();
  return over_warp(shared[threadIdx.x % warp_size]);
}

/// `needed` is the logarithm of what each entry of the scaled |A||B| must reach.
__global__ void __launch_bounds__(judges)
    judge_kernel(const Profile* profiles, Index left_rows, Index right_rows, int length,
                 double needed, int* refused, runtime::Tally* tally) {
  ptx::wait_for_earlier_kernels();
  ptx::admit_next_kernel();
  const auto of_both = [&](auto term) {
    return least(profiles, left_rows, term) + least(profiles + left_rows, right_rows, term);
  };
  const double terms = length + of_both([](Profile row) { return -row.gaps; });
  const double mean = of_both([=](Profile row) { return row.top - row.shortfall / terms; });
  if (threadIdx.x == 0) {
    const bool proved = terms > 0 && log2(terms) + mean >= needed;
    *refused = proved ? 0 : split::out_of_reach;
    if (tally != nullptr) {
      atomicAdd(proved ? &tally->emulated : &tally->refused, 1);
    }
  }
}

}  // namespace

std::size_t inspection_bytes(Index rows) {
  return rows * (most_stretches * sizeof(Survey) + sizeof(Profile));
}

template <typename T>
void inspect(runtime::Queue& queue, const Product<T>& p, void* room, double* scales, int* refused) {
  const Index rows = p.left.rows + p.right.rows;
  const int length = static_cast<int>(p.depth()) * components<T>;
  const int stretches =
      static_cast<int>(std::min<Index>(ceil_div(p.depth(), 2 * slab_depth), most_stretches));
  auto* const surveys = static_cast<Survey*>(room);
  auto* const profiles = reinterpret_cast<Profile*>(surveys + rows * most_stretches);
  const dim3 grid(ceil_div(p.left.rows, Reader::rows) + ceil_div(p.right.rows, Reader::rows),
                  stretches);
  runtime::launch<survey_kernel<T>>(queue,
                                    {.grid = grid,
                                     .block = Reader::threads,
                                     .shared_bytes = Reader::threads * sizeof(Survey),
                                     .early = true},
                                    p.left, p.right, surveys);
  constexpr int threads = 128;
  runtime::launch<profile_kernel>(
      queue, {.grid = dim3(ceil_div(rows, threads)), .block = threads, .early = true}, surveys,
      rows, stretches, length, scales, profiles);

  // Rounding to integers changes a sum by at most `error`. It may take all but a few of the k
  // roundings that a classical sum is allowed: the rest cover the result's, and slack in this test.
  constexpr double kept_back = 4;
  const double error = std::sqrt(std::ldexp(length, square_bits));
  const double allowed =
      std::ldexp((static_cast<double>(p.depth()) - kept_back) / components<T>, -53);
  runtime::launch<judge_kernel>(
      queue,
      {.grid = 1, .block = judges, .shared_bytes = warp_size * sizeof(double), .early = true},
      profiles, p.left.rows, p.right.rows, length, std::log2(error / allowed), refused,
      queue.tally);
}

#define HYLA_INSTANTIATE(T) \
  template void inspect(runtime::Queue&, const Product<T>&, void*, double*, int*);
HYLA_FOR_EACH_WIDE(HYLA_INSTANTIATE)

}  // namespace hyla::kernels::emulated
