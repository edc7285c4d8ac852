// One level of divide and conquer. In the basis of its halves' eigenvectors a pair of blocks is
// D + ρ z zᵀ, and these kernels find the eigenvectors U of that, for all pairs at once, in double.
//
// Deflation drops the rows whose z is negligible, and gathers rows with nearly the same d into one
// pole. The rotations that would do so have a closed form, so U is written whole, with them and the
// sorting in it: the product that follows is then of a size that the host knows.
#include "kernels/eigen/merge.hpp"

#include "kernels/common/flat_grid.cuh"
#include "kernels/eigen/secular.cuh"
#include "runtime/launch.cuh"

namespace hyla::kernels {
namespace {

constexpr int threads = 256;
using Grid = FlatGrid<threads>;
constexpr int no_pole = -1;

struct Row {
  double z;
  double weight_before;  // of the rows that joined its pole before it
  int position;          // among the sorted d
  int pole;
};

struct alignas(16) Sorted {
  double d;
  double z;
};

/// Workspace with an entry for each row. A pair's eigenvalues are first the roots, and then those
/// that deflation gave, each of which has a `source` row.
struct Lists {
  Sorted* sorted;
  Pole* poles;
  Root* roots;
  Row* rows;
  double* gains;  // for each pole, what turns its z into Gu and Eisenstat's
  double* values;
  int* order;
  int* sources;
  int* pole_count;

  static constexpr std::size_t row_bytes = sizeof(Sorted) + sizeof(Pole) + sizeof(Root) +
                                           sizeof(Row) + 2 * sizeof(double) + 3 * sizeof(int);

  static Lists in(char* room, Index size) {
    const auto take = [&]<typename U>(U*& list) {
      list = reinterpret_cast<U*>(room);
      room += size * sizeof(U);
    };
    Lists lists{};
    [&](auto&... each) { (take(each), ...); }(lists.sorted, lists.poles, lists.roots, lists.rows,
                                              lists.gains, lists.values, lists.order, lists.sources,
                                              lists.pole_count);
    return lists;
  }

  [[nodiscard]] __device__ Lists from(Index i) const {
    return {sorted + i, poles + i, roots + i,   rows + i,      gains + i,
            values + i, order + i, sources + i, pole_count + i};
  }
};

/// The pair of blocks that holds a given row.
template <typename R>
struct Pair : Lists {
  Index start;
  int size;
  int half;  // the size of the first block
  double coupling;

  __device__ Pair(const Tridiagonal<R>& t, Index width, const Lists& lists, Index row)
      : Lists(lists.from(row - row % (2 * width))),
        start(row - row % (2 * width)),
        size(static_cast<int>(min(2 * width, t.order - start))),
        half(static_cast<int>(min(width, t.order - start))),
        coupling(size > half ? t.e[start + half - 1] : 0) {}
};

template <typename R>
__global__ void tear_kernel(Tridiagonal<R> t, Matrix<R> blocks) {
  const Index i = Grid::thread();
  if (i >= t.order) {
    return;
  }
  const Index own = i % blocks.cols;
  const R above = i > 0 ? t.e[i - 1] : 0;
  const R d = t.d[i] - (own == 0 ? fabs(above) : 0) - (own == blocks.cols - 1 ? fabs(t.e[i]) : 0);
  for (Index j = 0; j <= own; ++j) {
    blocks(i, j) = j == own ? d : j == own - 1 ? above : 0;
  }
}

/// A thread finds one row's place among both halves, of which the first wins ties.
template <typename R>
__global__ void sort_kernel(Tridiagonal<R> t, Matrix<const R> q, Lists lists) {
  const Index row = Grid::thread();
  if (row >= t.order) {
    return;
  }
  const Pair<R> pair(t, q.cols, lists, row);
  const R* const d = t.d + pair.start;
  const int i = static_cast<int>(row - pair.start);
  const bool first = i < pair.half;
  int low = first ? pair.half : 0;
  for (int high = first ? pair.size : pair.half; low < high;) {
    const int middle = (low + high) / 2;
    const bool earlier = first ? d[middle] < d[i] : d[middle] <= d[i];
    low = earlier ? middle + 1 : low;
    high = earlier ? high : middle;
  }
  const int position = i + low - pair.half;
  const Index seam = pair.start + pair.half;
  const double z = first ? q(seam - 1, i) : copysign(1.0, pair.coupling) * q(seam, i - pair.half);
  pair.sorted[position] = {d[i], z};
  pair.order[position] = i;
}

/// A warp goes through one pair's rows in order. All its lanes keep the same account, and each
/// fetches one row in 32 and writes what became of it.
template <typename R>
__global__ void deflate_kernel(Tridiagonal<R> t, Index width, Lists lists) {
  constexpr double least_scale = 0x1p-100;  // of a matrix near 1; it keeps all squares in range
  const Pair<R> pair(t, width, lists, blockIdx.x * 2 * width);
  const double rho = fabs(pair.coupling);
  const double scale = fmax(fmax(-pair.sorted[0].d, pair.sorted[pair.size - 1].d), rho);
  const double tolerance = 2 * std::numeric_limits<double>::epsilon() * fmax(scale, least_scale);
  Pole open{};
  int poles = 0;
  int free_slot = pair.size;
  for (int base = 0; base < pair.size; base += warp_size) {
    const int fetched = min(base + lane_index(), pair.size - 1);
    const Sorted mine = pair.sorted[fetched];
    const int row = pair.order[fetched];
    for (int turn = 0; turn < min(warp_size, pair.size - base); ++turn) {
      const double d = shuffle(mine.d, turn);
      const double z = shuffle(mine.z, turn);
      const bool negligible = rho * fabs(z) <= tolerance;
      const double weight = open.weight + z * z;
      const double leak = (d - open.at) * z;
      const double allowed = tolerance * weight;
      const bool joins = !negligible && poles > 0 && leak * leak * open.weight <= allowed * allowed;
      const Row fate{z, joins ? open.weight : 0, base + turn, negligible ? no_pole : poles - joins};
      double value = d;
      if (joins) {
        const double pull = leak * z / weight;
        open = {open.at + pull, weight};
        value -= pull;
      } else if (!negligible) {
        open = {d, z * z};
        ++poles;
      }
      free_slot -= negligible || joins;
      if (lane_index() == turn) {
        pair.rows[row] = fate;
        if (negligible || joins) {
          pair.values[free_slot] = value;
          pair.sources[free_slot] = row;
        }
      }
      if (lane_index() == 0 && !negligible) {
        pair.poles[poles - 1] = open;
      }
    }
  }
  *pair.pole_count = poles;
}

/// Calls visit(pair, j) if this warp's row is the j-th of a pair.
template <typename R, typename Visit>
__device__ void with_warps_row(const Tridiagonal<R>& t, Index width, const Lists& lists,
                               Visit visit) {
  if (const Index row = Grid::thread() / warp_size; row < t.order) {
    const Pair<R> pair(t, width, lists, row);
    visit(pair, static_cast<int>(row - pair.start));
  }
}

template <typename R>
__global__ void __launch_bounds__(threads) root_kernel(Tridiagonal<R> t, Index width, Lists lists) {
  with_warps_row(t, width, lists, [](const Pair<R>& pair, int j) {
    if (j < *pair.pole_count) {
      const Root root = SecularEquation(pair.poles, *pair.pole_count, fabs(pair.coupling)).root(j);
      if (lane_index() == 0) {
        pair.roots[j] = root;
        pair.values[j] = root.origin + root.offset;
      }
    }
  });
}

/// The roots are exact for a slightly different z, and only vectors made from that are orthogonal.
template <typename R>
__global__ void __launch_bounds__(threads) gain_kernel(Tridiagonal<R> t, Index width, Lists lists) {
  with_warps_row(t, width, lists, [](const Pair<R>& pair, int i) {
    const int count = *pair.pole_count;
    if (i >= count) {
      return;
    }
    // Each root goes with the pole just beyond it, so that no factor exceeds 1.
    const Pole pole = pair.poles[i];
    double product = 1;
#pragma unroll 4
    for (int j = lane_index(); j < count; j += warp_size) {
      const double beyond = j + 1 < count ? pair.poles[j + (j >= i)].at - pole.at : 1;
      product *= pair.roots[j].to(pole.at) / beyond;
    }
    for (int bit = 1; bit < warp_size; bit *= 2) {
      product *= shuffle_xor(product, bit);
    }
    if (lane_index() == 0) {
      pair.gains[i] = sqrt(fabs(product) / pole.weight);
    }
  });
}

/// Writes the unit vector along entry(row).
template <typename R, typename Entry>
__device__ void write_unit(const Pair<R>& pair, R* column, Entry entry) {
  double square = 0;
#pragma unroll 4
  for (int i = lane_index(); i < pair.size; i += warp_size) {
    const double value = entry(pair.rows[i]);
    square += value * value;
  }
  const double length = sqrt(warp_sum(square));
#pragma unroll 4
  for (int i = lane_index(); i < pair.size; i += warp_size) {
    column[i] = static_cast<R>(entry(pair.rows[i]) / length);
  }
}

template <typename R>
__global__ void __launch_bounds__(threads)
    vector_kernel(Tridiagonal<R> t, Index width, Lists lists, Matrix<R> u) {
  with_warps_row(t, width, lists, [&](const Pair<R>& pair, int j) {
    const double value = pair.values[j];
    int rank = 0;
    for (int i = lane_index(); i < pair.size; i += warp_size) {
      rank += pair.values[i] < value || (pair.values[i] == value && i < j);
    }
    rank = warp_sum(rank);
    if (lane_index() == 0) {
      t.d[pair.start + rank] = static_cast<R>(value);
    }
    R* const column = &u(pair.start, rank);
    if (j < *pair.pole_count) {
      const Root root = pair.roots[j];
      write_unit(pair, column, [&](const Row& row) {
        return row.pole == no_pole
                   ? 0
                   : row.z * pair.gains[row.pole] / root.to(pair.poles[row.pole].at);
      });
      return;
    }
    // A row that joined a pole leaves what is orthogonal to z, among itself and those before it.
    const Row own = pair.rows[pair.sources[j]];
    write_unit(pair, column, [&](const Row& row) {
      if (own.pole == no_pole) {
        return row.position == own.position ? 1.0 : 0.0;
      }
      const bool before = row.pole == own.pole && row.position < own.position;
      return row.position == own.position ? own.weight_before : before ? -row.z * own.z : 0.0;
    });
  });
}

}  // namespace

template <typename R>
void tear(runtime::Queue& queue, Tridiagonal<R> t, Matrix<R> blocks) {
  runtime::launch<tear_kernel<R>>(queue, Grid::of(t.order), t, blocks);
}

template <typename R>
void merge(runtime::Queue& queue, Tridiagonal<R> t, In<R> q, Matrix<R> u) {
  const runtime::Scratch room(queue, t.order * Lists::row_bytes);
  const Lists lists = Lists::in(room.as<char>(), t.order);
  const Index width = q.cols;
  const auto pairs = static_cast<unsigned>(ceil_div(t.order, 2 * width));
  const runtime::Launch warp_for_each = Grid::of(t.order * warp_size);
  runtime::launch<sort_kernel<R>>(queue, Grid::of(t.order), t, q, lists);
  runtime::launch<deflate_kernel<R>>(queue, {.grid = pairs, .block = warp_size}, t, width, lists);
  runtime::launch<root_kernel<R>>(queue, warp_for_each, t, width, lists);
  runtime::launch<gain_kernel<R>>(queue, warp_for_each, t, width, lists);
  runtime::launch<vector_kernel<R>>(queue, warp_for_each, t, width, lists, u);
}

#define HYLA_INSTANTIATE(R)                                       \
  template void tear(runtime::Queue&, Tridiagonal<R>, Matrix<R>); \
  template void merge(runtime::Queue&, Tridiagonal<R>, In<R>, Matrix<R>);
HYLA_FOR_EACH_REAL(HYLA_INSTANTIATE)

}  // namespace hyla::kernels
