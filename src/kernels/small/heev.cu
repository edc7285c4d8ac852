// Eigenvalues and vectors of small Hermitian matrices: Householder's reduction to a tridiagonal
// matrix, and then the QR iteration with Wilkinson's shift.
//
// A matrix has a team of up to 32 lanes, one for each row, and the rows lie in shared memory. The
// vectors take the matrix's place there, and the tridiagonal matrix is in registers. The teams of a
// warp keep in step, so an iteration costs what the one that reaches furthest needs.
#include <algorithm>
#include <bit>

#include "core/gain.hpp"
#include "kernels/common/arithmetic.cuh"
#include "kernels/common/flat_grid.cuh"
#include "kernels/common/householder.cuh"
#include "kernels/small/small.hpp"
#include "ptx/shared.cuh"
#include "runtime/launch.cuh"

namespace hyla::kernels::small {
namespace {

// Iterations for each row: after which the test for a negligible entry is eased, and in all.
constexpr int strict_iterations = 5;
constexpr int most_iterations = 30;

constexpr int threads = 64;
using Grid = FlatGrid<threads>;

HYLA_ANYWHERE int pitch_for(int order) {
  return order | 1;
}

template <typename T>
class Eigensolver {
  using R = Real<T>;
  static constexpr R epsilon = std::numeric_limits<R>::epsilon();

 public:
  __device__ Eigensolver(int order, int team)
      : order_(order),
        team_(team),
        row_(static_cast<int>(threadIdx.x) & (team - 1)),
        head_(lane_index() - row_),
        pitch_(pitch_for(order)),
        entries_(ptx::shared_memory<T>() + (static_cast<int>(threadIdx.x) - row_) * pitch_),
        mine_(entries_ + row_ * pitch_) {}

  /// Reads a lower triangle, and scales it to near 1. One that is not finite becomes zeros.
  __device__ void load(Matrix<const T> a) {
    R largest = 0;
    bool finite = true;
    for (int j = 0; j < order_; ++j) {
      T entry = row_ >= order_ ? T{0} : j <= row_ ? a.value(row_, j) : conj(a.value(j, row_));
      entry = j == row_ ? T{real_part(entry)} : entry;
      finite = finite && is_finite(entry);
      largest = fmax(largest, fmax(fabs(real_part(entry)), fabs(imaginary_part(entry))));
      mine_[j] = entry;
    }
    for (int bit = 1; bit < team_; bit *= 2) {
      largest = fmax(largest, shuffle_xor(largest, bit));
    }
    failed_ = votes(!finite) != 0;
    gain_ = unit_gain<R>(largest);
    for (int j = 0; j < order_; ++j) {
      mine_[j] = failed_ ? T{0} : mine_[j] * gain_;
    }
  }

  /// A = Q T Qᴴ. Each reflector takes the place of the column that it clears.
  __device__ void tridiagonalize() {
    for (int k = 0; k + 1 < order_; ++k) {
      const Reflector<T> h = reflector_for(row_ > k ? mine_[k] : T{0}, head_ + k + 1, team_);
      if (row_ == k) {
        d_ = real_part(mine_[k]);
        e_ = h.beta;
        tau_ = h.tau;
      }
      mine_[k] = h.v;
      T p = 0;
      for (int j = k + 1; j < order_; ++j) {
        add_product(p, mine_[j], of(j, h.v));
      }
      const T w = partner_of(h, row_ > k ? p : T{0}, team_);
      for (int j = k + 1; j < order_; ++j) {
        mine_[j] -= h.v * conj(of(j, w)) + w * conj(of(j, h.v));
      }
    }
    if (row_ == order_ - 1) {
      d_ = real_part(mine_[row_]);
    }
  }

  /// Makes each lane's row its column of Q, from the last reflector to the first.
  __device__ void form_q() {
    for (int k = order_ - 2; k >= 0; --k) {
      const T v = mine_[k];
      mine_[k + 1] = row_ == k + 1 ? T{1} : T{0};
      T product = 0;
      for (int i = k + 1; i < order_; ++i) {
        add_product(product, conj(of(i, v)), mine_[i]);
      }
      product *= of(k, tau_);
      for (int i = k + 1; i < order_; ++i) {
        subtract_product(mine_[i], of(i, v), product);
      }
    }
    mine_[0] = row_ == 0 ? T{1} : T{0};
    __syncwarp();
  }

  /// Small eigenvalues keep their own digits where that comes easily. Past twice the usual number
  /// of iterations, an entry need only be small beside the whole matrix.
  __device__ void diagonalize(bool with_vectors) {
    for (int iteration = 0;; ++iteration) {
      const R floor = iteration < strict_iterations * order_ ? epsilon * epsilon : epsilon;
      const R neighbours = fabs(d_) + fabs(of(min(row_ + 1, team_ - 1), d_));
      e_ = fabs(e_) <= fmax(epsilon / 4 * neighbours, floor) ? 0 : e_;
      const unsigned couplings = votes(e_ != 0);
      if (__all_sync(whole_warp, couplings == 0) || iteration == most_iterations * order_) {
        failed_ = failed_ || couplings != 0;
        return;
      }
      const int last = bit_length(couplings);
      iterate(bit_length(~couplings & ((1U << last) - 1)), last, with_vectors);
    }
  }

  /// Writes the results in ascending order.
  __device__ void store(bool wanted, Vector<R> w, Matrix<T> z, int* info) const {
    int rank = 0;
    for (int j = 0; j < order_; ++j) {
      const R other = of(j, d_);
      rank += other < d_ || (other == d_ && j < row_);
    }
    wanted = wanted && row_ < order_;
    if (wanted) {
      w[failed_ ? row_ : rank] = failed_ ? not_a_number<R>() : d_ / gain_;
    }
    if (wanted && row_ == 0) {
      *info = failed_;
    }
    for (int j = 0; j < z.cols; ++j) {
      const int place = of(j, rank);
      if (wanted) {
        z(row_, failed_ ? j : place) = failed_ ? not_a_number<T>() : entries_[j * pitch_ + row_];
      }
    }
  }

 private:
  template <typename U>
  [[nodiscard]] __device__ U of(int row, U value) const {
    return shuffle(value, head_ + row);
  }

  /// A bit for each of the team's rows.
  [[nodiscard]] __device__ unsigned votes(bool yes) const {
    return __ballot_sync(whole_warp, yes) >> head_ & whole_warp >> (warp_size - team_);
  }

  __device__ static int bit_length(unsigned bits) { return warp_size - __clz(bits); }

  /// The eigenvalue of the 2×2 block that ends in row `last` that is nearer to its last entry.
  [[nodiscard]] __device__ R shift_at(int last) const {
    const R corner = of(last, d_);
    const R half_gap = (of(max(last - 1, 0), d_) - corner) / 2;
    const R e = of(max(last - 1, 0), e_);
    const R radius = copysign(sqrt(half_gap * half_gap + e * e), half_gap);
    return e == 0 ? corner : corner - e * e / (half_gap + radius);
  }

  /// One implicit QR step on rows `first` to `last`. A rotation turns (x, y) into (r, 0).
  __device__ void iterate(int first, int last, bool with_vectors) {
    R d = of(first, d_);
    R e = of(first, e_);
    R x = d - shift_at(last);
    R y = e;
    unsigned rows = __ballot_sync(whole_warp, first <= row_ && row_ < last);
    for (int width = warp_size / 2; width >= team_; width /= 2) {
      rows = (rows | rows >> width) & ((1U << width) - 1);
    }
    for (int i = __ffs(static_cast<int>(rows)) - 1; i < bit_length(rows); ++i) {
      const R next_d = of(i + 1, d_);
      const R next_e = of(i + 1, e_);
      if (i < first || i >= last) {
        continue;
      }
      const R square = x * x + y * y;
      const bool vanishes = square < least_square<R>;
      const R inverse = std::is_same_v<R, double> ? rsqrt(square) : 1 / sqrt(square);
      const R c = vanishes ? 1 : x * inverse;
      const R s = vanishes ? 0 : y * inverse;
      const R t = s * (next_d - d) + 2 * c * e;
      e_ = row_ == i - 1 && i > first ? c * x + s * y : e_;
      d_ = row_ == i ? d + s * t : d_;
      d = next_d - s * t;
      x = c * t - e;
      y = s * next_e;
      e = c * next_e;
      if (with_vectors && row_ < order_) {
        T* const pair = entries_ + i * pitch_ + row_;
        const T left = pair[0];
        const T right = pair[pitch_];
        pair[0] = c * left + s * right;
        pair[pitch_] = c * right - s * left;
      }
    }
    e_ = row_ == last - 1 ? x : e_;
    d_ = row_ == last ? d : d_;
  }

  int order_;
  int team_;
  int row_;
  int head_;  // the team's first lane
  int pitch_;
  T* entries_;
  T* mine_;
  R gain_ = 1;
  bool failed_ = false;
  R d_ = 0;
  R e_ = 0;  // between this row and the next
  T tau_ = 0;
};

template <typename T>
__global__ void __launch_bounds__(threads)
    heev_kernel(Matrix<const T> a, Vector<Real<T>> w, Matrix<T> z, int* info, int team) {
  // Teams past the end repeat the last member, which is in their warp, and write nothing.
  const Index own = Grid::thread() / team;
  const Index member = min(own, a.count - 1);
  if (__all_sync(whole_warp, own != member)) {
    return;
  }
  Eigensolver<T> solver(static_cast<int>(a.rows), team);
  solver.load(a.member(member));
  solver.tridiagonalize();
  if (z.cols > 0) {
    solver.form_q();
  }
  solver.diagonalize(z.cols > 0);
  solver.store(own == member, w.member(member), z.member(member), info + member);
}

}  // namespace

template <typename T>
void heev(runtime::Queue& queue, In<T> a, Vector<Real<T>> w, Matrix<T> z, int* info) {
  const int order = static_cast<int>(a.rows);
  const int team = static_cast<int>(std::bit_ceil(static_cast<unsigned>(order)));
  runtime::Launch shape = Grid::of(a.count * team);
  shape.shared_bytes = sizeof(T) * threads * pitch_for(order);
  runtime::launch<heev_kernel<T>>(queue, shape, a, w, z.empty() ? Matrix<T>{} : z, info, team);
}

// NOLINTBEGIN(bugprone-macro-parentheses): T is a type
#define HYLA_INSTANTIATE(T) \
  template void heev(runtime::Queue&, In<T>, Vector<Real<T>>, Matrix<T>, int*);
// NOLINTEND(bugprone-macro-parentheses)
HYLA_FOR_EACH_PRECISION(HYLA_INSTANTIATE)

}  // namespace hyla::kernels::small
