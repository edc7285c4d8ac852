#include "sim/warp.hpp"

#include <algorithm>
#include <bit>
#include <cmath>
#include <numeric>

#include "sim/half.hpp"

namespace hyla::sim {
namespace {

struct Shuffle {
  std::uint64_t bits;
  int source;
  std::uint64_t result;
};

struct Ballot {
  bool vote;
  unsigned result;
};

struct MatrixLoad {
  std::uint32_t* out;
  const std::uint32_t* row;
};

template <typename Sum, typename Factor>
struct Mma {
  Sum* d;
  const Factor* a;
  const Factor* b;
};

constexpr int mma_rows = 16;
constexpr int mma_cols = 8;

template <typename Visit>
void for_each_lane(const Lanes& lanes, Visit visit) {
  for (unsigned rest = lanes.present; rest != 0; rest &= rest - 1) {
    visit(std::countr_zero(rest));
  }
}

/// Calls visit(operands, g, t) for each lane 4g + t of a warp that must be whole.
template <typename Operands, typename Visit>
void for_each_fragment(const Lanes& lanes, Visit visit) {
  if (lanes.present != whole_warp) {
    fatal("mma and ldmatrix need all 32 lanes");
  }
  for (int lane = 0; lane < warpSize; ++lane) {
    visit(lanes.of<Operands>(lane), lane / 4, lane % 4);
  }
}

/// Calls visit(entry, row, column) for the entries of the accumulator.
template <typename Operands, typename Visit>
void for_each_sum(const Lanes& lanes, Visit visit) {
  for_each_fragment<Operands>(lanes, [&](const Operands& mine, int g, int t) {
    for (int i = 0; i < 4; ++i) {
      visit(mine.d[i], g + 8 * (i / 2), 2 * t + i % 2);
    }
  });
}

void multiply_f64(const Lanes& lanes) {
  using Operands = Mma<double, double>;
  constexpr int depth = 8;
  double a[mma_rows][depth];
  double b[depth][mma_cols];
  for_each_fragment<Operands>(lanes, [&](const Operands& mine, int g, int t) {
    for (int i = 0; i < 4; ++i) {
      a[g + 8 * (i % 2)][t + 4 * (i / 2)] = mine.a[i];
    }
    b[t][g] = mine.b[0];
    b[t + 4][g] = mine.b[1];
  });
  for_each_sum<Operands>(lanes, [&](double& sum, int row, int col) {
    double total = sum;
    for (int k = 0; k < depth; ++k) {
      total = std::fma(a[row][k], b[k][col], total);
    }
    sum = total;
  });
}

float round_toward_zero(double value) {
  const auto nearest = static_cast<float>(value);
  const bool too_far = std::isfinite(nearest) && std::fabs(nearest) > std::fabs(value);
  return std::bit_cast<float>(std::bit_cast<std::uint32_t>(nearest) - (too_far ? 1 : 0));
}

constexpr int depth_16 = 16;

/// sums += a b, as a tensor core does it: the products are exact, every term is cut off 25 bits
/// below the leading bit of the largest, and the total is cut off to fit a float.
void accumulate_row(double (&sums)[mma_cols], const double (&a)[depth_16],
                    const double (&b)[depth_16][mma_cols]) {
  constexpr std::uint64_t exponent_bits = 0x7ffULL << 52;
  double largest[mma_cols];
  double scale[mma_cols];
  for (int j = 0; j < mma_cols; ++j) {
    largest[j] = std::max(0x1p-300, std::fabs(sums[j]));
  }
  for (int k = 0; k < depth_16; ++k) {
#pragma omp simd
    for (int j = 0; j < mma_cols; ++j) {
      const double term = std::fabs(a[k] * b[k][j]);
      largest[j] = term > largest[j] ? term : largest[j];
    }
  }
  for (int j = 0; j < mma_cols; ++j) {
    const double finite = std::min(largest[j], 0x1p300);
    scale[j] = 0x1p25 / std::bit_cast<double>(std::bit_cast<std::uint64_t>(finite) & exponent_bits);
    sums[j] = std::trunc(sums[j] * scale[j]);
  }
  for (int k = 0; k < depth_16; ++k) {
#pragma omp simd
    for (int j = 0; j < mma_cols; ++j) {
      sums[j] += std::trunc(a[k] * b[k][j] * scale[j]);
    }
  }
  for (int j = 0; j < mma_cols; ++j) {
    sums[j] /= scale[j];
  }
}

template <float (*Widen)(std::uint32_t)>
void multiply_16(const Lanes& lanes) {
  using Operands = Mma<float, std::uint32_t>;
  require_sm80();
  double a[mma_rows][depth_16];
  double b[depth_16][mma_cols];
  double d[mma_rows][mma_cols];
  for_each_fragment<Operands>(lanes, [&](const Operands& mine, int g, int t) {
    for (int half = 0; half < 2; ++half) {
      for (int i = 0; i < 4; ++i) {
        a[g + 8 * (i % 2)][2 * t + 8 * (i / 2) + half] = Widen(mine.a[i] >> 16 * half);
      }
      b[2 * t + half][g] = Widen(mine.b[0] >> 16 * half);
      b[2 * t + 8 + half][g] = Widen(mine.b[1] >> 16 * half);
    }
  });
  for_each_sum<Operands>(lanes, [&](float sum, int row, int col) { d[row][col] = sum; });
  for (int row = 0; row < mma_rows; ++row) {
    accumulate_row(d[row], a[row], b);
  }
  for_each_sum<Operands>(
      lanes, [&](float& sum, int row, int col) { sum = round_toward_zero(d[row][col]); });
}

void multiply_bytes(const Lanes& lanes) {
  using Operands = Mma<std::uint32_t, std::uint32_t>;
  constexpr int words = 8;
  require_sm80();
  std::uint32_t a[mma_rows][words];
  std::uint32_t b[mma_cols][words];
  for_each_fragment<Operands>(lanes, [&](const Operands& mine, int g, int t) {
    for (int i = 0; i < 4; ++i) {
      a[g + 8 * (i % 2)][t + 4 * (i / 2)] = mine.a[i];
    }
    b[g][t] = mine.b[0];
    b[g][t + 4] = mine.b[1];
  });
  for_each_sum<Operands>(lanes, [&](std::uint32_t& sum, int row, int col) {
    const auto* const left = reinterpret_cast<const unsigned char*>(a[row]);
    sum = std::inner_product(left, left + sizeof a[row],
                             reinterpret_cast<const unsigned char*>(b[col]), sum);
  });
}

}  // namespace

std::uint64_t shuffle_bits(unsigned mask, std::uint64_t bits, int source) {
  Shuffle operands{bits, source, 0};
  warp_collective(mask, &operands, [](const Lanes& lanes) {
    for_each_lane(lanes, [&](int lane) {
      auto& mine = lanes.of<Shuffle>(lane);
      mine.result = lanes.has(mine.source) ? lanes.of<Shuffle>(mine.source).bits : ~0ULL;
    });
  });
  return operands.result;
}

unsigned ballot(unsigned mask, bool vote) {
  Ballot operands{vote, 0};
  warp_collective(mask, &operands, [](const Lanes& lanes) {
    unsigned votes = 0;
    for_each_lane(lanes, [&](int lane) { votes |= lanes.of<Ballot>(lane).vote ? 1U << lane : 0; });
    for_each_lane(lanes, [&](int lane) { lanes.of<Ballot>(lane).result = votes; });
  });
  return operands.result;
}

void sync_warp(unsigned mask) {
  warp_collective(mask, nullptr, [](const Lanes& /*lanes*/) {});
}

std::uint32_t warp_max(std::uint32_t value) {
  warp_collective(whole_warp, &value, [](const Lanes& lanes) {
    if (lanes.present != whole_warp) {
      fatal("warp_max needs all 32 lanes");
    }
    std::uint32_t most = 0;
    for_each_lane(lanes, [&](int lane) { most = std::max(most, lanes.of<std::uint32_t>(lane)); });
    for_each_lane(lanes, [&](int lane) { lanes.of<std::uint32_t>(lane) = most; });
  });
  return value;
}

void mma_f64(double* d, const double* a, const double* b) {
  Mma<double, double> operands{d, a, b};
  warp_collective(whole_warp, &operands, multiply_f64);
}

void mma_bf16(float* d, const std::uint32_t* a, const std::uint32_t* b) {
  Mma<float, std::uint32_t> operands{d, a, b};
  warp_collective(whole_warp, &operands, multiply_16<from_bf16>);
}

void mma_f16(float* d, const std::uint32_t* a, const std::uint32_t* b) {
  Mma<float, std::uint32_t> operands{d, a, b};
  warp_collective(whole_warp, &operands, multiply_16<from_f16>);
}

void mma_u8(std::uint32_t* d, const std::uint32_t* a, const std::uint32_t* b) {
  Mma<std::uint32_t, std::uint32_t> operands{d, a, b};
  warp_collective(whole_warp, &operands, multiply_bytes);
}

void load_matrices(std::uint32_t* out, const void* shared_row) {
  MatrixLoad operands{out, static_cast<const std::uint32_t*>(shared_row)};
  warp_collective(whole_warp, &operands, [](const Lanes& lanes) {
    for_each_fragment<MatrixLoad>(lanes, [&](const MatrixLoad& mine, int g, int t) {
      for (int i = 0; i < 4; ++i) {
        mine.out[i] = lanes.of<MatrixLoad>(8 * i + g).row[t];
      }
    });
  });
}

}  // namespace hyla::sim
