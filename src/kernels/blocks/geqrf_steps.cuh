// Householder steps on a panel [X; B M], given the top square X and only the Gram matrix G of B.
//
// A step changes the bottom by column operations, which are gathered in M, and needs of it only
// products of columns, which are entries of Mᴴ (G M). Those have errors in proportion to the
// columns of B that M has mixed. So steps go on only while that is little more than what is left of
// the column in hand, and they are then as accurate as if they had been made on the columns
// themselves.
//
// A few neighbouring lanes own one column of X, of M and of G M. Everything is in double.
#pragma once

#include "kernels/blocks/geqrf_pass.cuh"
#include "kernels/common/substitution.cuh"

namespace hyla::kernels::qr {

template <typename T>
class Steps {
  using Wide = Double<T>;
  static constexpr int width = Owed<T>::width;
  static constexpr int lanes = threads / width;

 public:
  static constexpr int rows = width / lanes;  // of each lane

  struct Shared {
    struct Column {
      Wide x[width];
      Wide m[width];
      Wide gm[width];
      double peak;
    };
    Owed<T> owed;
    Column in_hand[2];
    double squares[width];  // G's diagonal
  };

  __device__ Steps(Shared& shared, Matrix<const T> top) : shared_(shared), cols_(top.cols) {
#pragma unroll
    for (int r = 0; r < rows; ++r) {
      x_[r] = row(r) < cols_ && col() < cols_ ? Wide(top(row(r), col())) : Wide{0};
    }
    forget_mix();
    publish_owed(0);
  }

  [[nodiscard]] __device__ static int col() {
    return static_cast<int>(threadIdx.x / lanes);
  }
  [[nodiscard]] __device__ static int row(int r) {
    return threadIdx.x % lanes + r * lanes;
  }

  /// Makes what steps it safely can from column `done` on, and returns how many are done then. With
  /// squares out of range it makes none, but finds better scales.
  __device__ __forceinline__ int run(const Wide (&gram)[rows], int done) {
    forget_mix();
    double square = 0;
#pragma unroll
    for (int r = 0; r < rows; ++r) {
      gm_[r] = gram[r];
      square += row(r) >= done ? squared(x_[r]) : 0;
      if (row(r) == col()) {
        shared_.squares[col()] = real_part(gram[r]);
        square += real_part(gram[r]);
      }
    }
    if (__syncthreads_and(!rescale(warp_sum(square, lanes), done)) != 0) {
#pragma unroll 1
      for (bool fresh = true; done < cols_ && step(done, fresh); fresh = false) {
        ++done;
      }
    }
    publish_owed(done);
    return done;
  }

  /// Writes the top of the reflectors to `v`, and R to the upper triangle of `r`.
  __device__ void write(Matrix<T> v, Matrix<T> r, Vector<T> tau) const {
#pragma unroll
    for (int i = 0; i < rows; ++i) {
      if (const int at = row(i); at < cols_ && col() < cols_) {
        v(at, col()) = at > col() ? static_cast<T>(x_[i]) : T(at == col());
        if (at <= col()) {
          r(at, col()) = static_cast<T>(x_[i]);
        }
        if (at == col()) {
          tau[at] = static_cast<T>(tau_);
        }
      }
    }
  }

 private:
  /// By how much the square of a column may have cancelled. Floats have a double's extra bits.
  static constexpr double most_cancellation = std::is_same_v<Real<T>, double> ? 4 : 0x1p26;
  /// Below this share of what was mixed, a sum of squares cannot be told from zero.
  static constexpr double noise = 0x1p-40;
  static constexpr double largest_square = 0x1p800;
  static constexpr double scale_step = 0x1p600;
  /// At the highest scale, the square of less than the smallest subnormal number.
  static constexpr double nothing = 0x1p-960;

  __device__ static double squared(Wide z) {
    return real_part(conj(z) * z);
  }

  /// The square of z times a column, which may be in range where |z|² is not.
  __device__ static double squared(Wide z, double square) {
    return real_part(conj(z) * (z * square));
  }

  __device__ void forget_mix() {
    peak_ = 0;
#pragma unroll
    for (int r = 0; r < rows; ++r) {
      m_[r] = Wide(row(r) == col());
    }
  }

  __device__ static bool needs_lifting(double square, double scale) {
    return square < 1 / largest_square && scale < scale_step;
  }

  /// Returns whether this column's scale has had to change.
  __device__ bool rescale(double square, int done) {
    const bool sinks = square > largest_square && scale_ >= 1;
    if (col() < done || col() >= cols_ || !(sinks || needs_lifting(square, scale_))) {
      return false;
    }
    const double change = sinks ? 1 / scale_step : scale_step;
    scale_ *= change;
    inverse_scale_ *= sinks ? scale_step : 1 / scale_step;
#pragma unroll
    for (int r = 0; r < rows; ++r) {
      x_[r] *= row(r) >= done ? change : 1;
    }
    return true;
  }

  /// A reflector has no scale to lose.
  __device__ void publish_owed(int done) {
    __syncthreads();
#pragma unroll
    for (int r = 0; r < rows; ++r) {
      shared_.owed.mix[col()][row(r)] = m_[r];
    }
    if (row(0) == 0) {
      shared_.owed.scales[col()] = scale_;
      shared_.owed.inverse_scales[col()] = col() < done ? 1 : inverse_scale_;
    }
    __syncthreads();
  }

  /// Reflects by column j, unless that would not be safe. It always is if G is `fresh`.
  __device__ __forceinline__ bool step(int j, bool fresh) {
    typename Shared::Column& in_hand = shared_.in_hand[j % 2];
    if (col() == j) {
#pragma unroll
      for (int r = 0; r < rows; ++r) {
        in_hand.x[row(r)] = x_[r];
        in_hand.m[row(r)] = m_[r];
        in_hand.gm[row(r)] = gm_[r];
      }
      if (row(0) == 0) {
        in_hand.peak = peak_;
      }
    }
    __syncthreads();
    Wide x[rows];
    Wide m[rows];
    Wide gm[rows];
    double below = 0;  // the square of column j under the diagonal
    double mixed = 0;  // and the squares that it was made of
    Wide product = 0;  // of that part with this column
    Wide head = 0;     // this column's entry in row j
#pragma unroll
    for (int r = 0; r < rows; ++r) {
      x[r] = row(r) > j ? in_hand.x[row(r)] : Wide{0};
      m[r] = in_hand.m[row(r)];
      gm[r] = in_hand.gm[row(r)];
      below += squared(x[r]) + real_part(conj(m[r]) * gm[r]);
      mixed += squared(m[r], shared_.squares[row(r)]);
      product += conj(x[r]) * x_[r] + conj(m[r]) * gm_[r];
      head = r == j / lanes ? x_[r] : head;
    }
    below = warp_sum(below, lanes);
    mixed = fmax(warp_sum(mixed, lanes), in_hand.peak);
    product = warp_sum(product, lanes);
    head = shuffle(head, static_cast<int>(threadIdx.x % warp_size / lanes * lanes) + j % lanes);

    const Wide alpha = in_hand.x[j];
    const double square = squared(alpha) + below;
    if (!fresh && (mixed > most_cancellation * square || below < noise * mixed ||
                   needs_lifting(square, shared_.owed.scales[j]))) {
      return false;
    }
    // H = I − τ v vᴴ takes the column to β, where v is 1 and then `shrink` times what lies below.
    const bool reflects = !(square < nothing) && (below != 0 || imaginary_part(alpha) != 0);
    const double beta = -copysign(sqrt(square), real_part(alpha));
    const Wide shrink = reflects ? reciprocal(alpha - beta) : Wide{0};
    const Wide tau =
        reflects ? by_parts(beta - alpha, [=](double part) { return part / beta; }) : Wide{0};
    const Wide along = reflects ? conj(tau) * (head + conj(shrink) * product) : Wide{0};
    const Wide factor = along * shrink;
    if (col() > j) {
      peak_ = fmax(peak_, squared(factor, mixed));
#pragma unroll
      for (int r = 0; r < rows; ++r) {
        x_[r] = row(r) == j  ? (head - along) * inverse_scale_
                : row(r) > j ? multiply_add(-factor, x[r], x_[r])
                             : x_[r];
        subtract_product(m_[r], factor, m[r]);
        subtract_product(gm_[r], factor, gm[r]);
      }
    } else if (col() == j) {
      tau_ = tau;
#pragma unroll
      for (int r = 0; r < rows; ++r) {
        x_[r] = row(r) == j  ? (reflects ? Wide{beta} : alpha) * inverse_scale_
                : row(r) > j ? x[r] * shrink
                             : x_[r];
        m_[r] = m[r] * shrink;
      }
    }
    return true;
  }

  Shared& shared_;
  int cols_;
  Wide x_[rows];  // scaled, but for the finished rows
  Wide m_[rows];
  Wide gm_[rows];
  double peak_ = 0;  // the largest square mixed in, whose errors stay even if M cancels it again
  Wide tau_ = 0;
  double scale_ = 1;
  double inverse_scale_ = 1;
};

}  // namespace hyla::kernels::qr
