// One pass over the bottom of QR's panel, on the FP64 tensor cores: B = B M, and then Bᴴ B.
//
// A warp takes eight rows at a time, straight from memory into fragments, and computes the
// transpose of their product. Its sums then lie just as the Gram matrix needs its operands.
#pragma once

#include "core/matrix.hpp"
#include "kernels/blocks/geqrf_panel.hpp"
#include "kernels/common/run.cuh"
#include "kernels/common/tensor_step.cuh"
#include "kernels/common/warp.cuh"

namespace hyla::kernels::qr {

constexpr int threads = 256;
constexpr int warps = threads / warp_size;
constexpr int stretch = 16;  // rows that a warp has in flight

/// What is owed to the bottom. Each column is worked on times its scale, a power of two.
template <typename T>
struct Owed {
  static constexpr int width = GeqrfPanel<T>::width;

  Double<T> mix[width][width + 4];  // M, upper triangular, by columns
  double scales[width];
  double inverse_scales[width];
};

/// The columns before `stored` are final in memory, and those before `done` will be.
struct Progress {
  int stored = 0;
  int done = 0;
};

template <typename T>
class Pass {
  using Wide = Double<T>;
  static constexpr int width = Owed<T>::width;
  static constexpr int fours = fours_per_step<T>;
  static constexpr int bands = width / 16;
  using Inputs = T[width / 4];     // of one row: every fourth column
  using Outputs = Wide[bands][4];  // two columns of each band, in two rows

 public:
  __device__ Pass(Matrix<T> bottom, const Owed<T>& owed, Progress progress)
      : b_(bottom), owed_(owed), at_(progress) {}

  /// The grid's warps take stretches in turn, each loading its next before it multiplies.
  __device__ __forceinline__ void run() {
    const Index step = Index{gridDim.x} * warps * stretch;
    Index first = (Index{threadIdx.x / warp_size} * gridDim.x + blockIdx.x) * stretch;
    Inputs next[stretch / 8];
    load(next, first);
#pragma unroll 1
    for (; first < b_.rows; first += step) {
      Outputs products[stretch / 8] = {};
      multiply(products, next);
      load(next, first + step);
#pragma unroll
      for (int group = 0; group < stretch / 8; ++group) {
        store(products[group], first + 8 * group);
        if (at_.done < b_.cols) {
          add_to_gram(products[group]);
        }
      }
    }
  }

  /// Adds up the warps' Gram matrices of the unfinished columns, in order.
  __device__ __forceinline__ void gather(Wide (&gram)[width][width + 1]) const {
#pragma unroll 1
    for (unsigned turn = 0; turn < warps; ++turn) {
      if (threadIdx.x / warp_size == turn) {
#pragma unroll
        for (int i = 0; i < bands * width / 8 * 4; ++i) {
          const int band = i / 4 % bands;
          const int eight = i / 4 / bands;
          Wide& total = gram[8 * eight + 2 * place_ + i % 2][column(band, i % 4)];
          total = gram_[band][eight][i % 4] + (turn == 0 ? Wide{0} : total);
        }
      }
      __syncthreads();
    }
  }

 private:
  /// Of one of a lane's four sums.
  [[nodiscard]] __device__ int column(int band, int sum) const {
    return 16 * band + sum / 2 * 8 + group_;
  }
  [[nodiscard]] __device__ bool is_owed(int col) const {
    return at_.stored <= col && col < b_.cols;
  }

  /// Rows are dealt so that four lanes store neighbours.
  __device__ __forceinline__ void load(Inputs (&inputs)[stretch / 8], Index first) const {
#pragma unroll
    for (int group = 0; group < stretch / 8; ++group) {
      const Index row = first + 8 * group + group_ / 2 + group_ % 2 * 4;
#pragma unroll
      for (int four = 0; four < width / 4; ++four) {
        const int col = 4 * four + place_;
        inputs[group][four] = row < b_.rows && is_owed(col) ? load_whole(&b_(row, col)) : T{0};
      }
    }
  }

  __device__ __forceinline__ void multiply(Outputs (&products)[stretch / 8],
                                           const Inputs (&inputs)[stretch / 8]) const {
#pragma unroll
    for (int four = 0; four < width / 4; four += fours) {
      Wide rows[stretch / 8][fours];
#pragma unroll
      for (int i = 0; i < stretch / 8 * fours; ++i) {
        const int k = four + i % fours;
        rows[i / fours][i % fours] = Wide(inputs[i / fours][k]) * owed_.scales[4 * k + place_];
      }
#pragma unroll
      for (int band = four / 4; band < bands; ++band) {
        Wide mix[2 * fours];
#pragma unroll
        for (int i = 0; i < 2 * fours; ++i) {
          mix[i] = owed_.mix[column(band, i % 2 * 2)][4 * (four + i / 2) + place_];
        }
#pragma unroll
        for (int group = 0; group < stretch / 8; ++group) {
          tensor_step(products[group][band], mix, rows[group]);
        }
      }
    }
  }

  /// Leaves in `products` what the next pass would read back, or zero for a finished column.
  __device__ __forceinline__ void store(Outputs& products, Index first) const {
#pragma unroll
    for (int i = 0; i < bands * 4; ++i) {
      const Index row = first + place_ + i % 2 * 4;
      const int col = column(i / 4, i % 4);
      Wide& product = products[i / 4][i % 4];
      const auto entry = static_cast<T>(product * owed_.inverse_scales[col]);
      if (at_.stored < at_.done && row < b_.rows && is_owed(col)) {
        b_(row, col) = entry;
      }
      product = col < at_.done ? Wide{0} : Wide(entry) * owed_.scales[col];
    }
  }

  __device__ __forceinline__ void add_to_gram(const Outputs& x) {
#pragma unroll
    for (int row = 0; row < 2; row += fours) {
#pragma unroll
      for (int i = 0; i < bands * width / 8; ++i) {
        const int band = i % bands;
        const int eight = i / bands;
        Wide left[2 * fours];
        Wide right[fours];
#pragma unroll
        for (int e = 0; e < fours; ++e) {
          left[2 * e] = conj(x[band][row + e]);
          left[2 * e + 1] = conj(x[band][2 + row + e]);
          right[e] = x[eight / 2][eight % 2 * 2 + row + e];
        }
        tensor_step(gram_[band][eight], left, right);
      }
    }
  }

  Matrix<T> b_;
  const Owed<T>& owed_;
  Progress at_;
  int group_ = static_cast<int>(threadIdx.x % warp_size / 4);
  int place_ = static_cast<int>(threadIdx.x % 4);
  Wide gram_[bands][width / 8][4] = {};
};

}  // namespace hyla::kernels::qr
