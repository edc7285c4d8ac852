// The split pass, which also absorbs transposition, conjugation and alignment, and finds the
// values' reach.
//
// A thread owns one row of a slab's core matrix: eight values along k in, 16 bytes a part out.
#include "kernels/gemm/split/pass.cuh"

#include <algorithm>
#include <bit>

#include "ptx/grid.cuh"
#include "ptx/shared.cuh"
#include "runtime/launch.cuh"

namespace hyla::kernels::split {
namespace {

constexpr int groups = slab_depth / core;
constexpr int threads = slab_rows * groups;
constexpr std::size_t most_workspace = std::size_t{1} << 30;

// Operands are padded to whole bands: the most rows that a block covers, or a cluster of them.
constexpr int block_band_bits = 7;
constexpr int cluster_band_bits = 8;
static_assert(1 << block_band_bits == slab_rows);

// In a scaled format, a row's largest magnitude must have a normal number for its unit, and the
// sums must stay finite when they are multiplied by that.
constexpr int lowest_scaled_reach = reach_bias - 99;
constexpr int highest_scaled_reach = reach_bias + 80;

/// An operand to split. Its rows are padded with zeros to `down` slabs.
template <typename T>
struct Source {
  Matrix<const T> values;
  Index down;
  Operand target;
  bool is_left;
};

/// blockIdx.y picks one, so that a single launch serves both.
template <typename T>
struct Sources {
  Source<T> first;
  Source<T> second;
};

/// This thread's place, when its block takes `Slabs` slabs along k. Lanes, and then blocks, follow
/// the operand's contiguous direction.
template <typename T, int Slabs>
struct Place {
  __device__ Place(const Sources<T>& sources, const Operands& operands)
      : Place(blockIdx.y == 0 ? Source<T>(sources.first) : Source<T>(sources.second), operands) {}

  __device__ Place(const Source<T>& from, const Operands& operands)
      : source(from.values), target(from.target), is_left(from.is_left) {
    const unsigned thread = threadIdx.x;
    const auto down = static_cast<unsigned>(from.down);
    const unsigned deep = ceil_div(operands.slabs_deep, Slabs);
    const bool by_rows = source.row_step == 1;
    idle = blockIdx.x >= down * deep;
    row = Index{by_rows ? blockIdx.x % down : blockIdx.x / deep} * slab_rows +
          (by_rows ? thread % slab_rows : thread / warp_size * core + thread % core);
    group = static_cast<int>(by_rows ? thread / slab_rows : thread / core % groups);
    first_slab = static_cast<int>(by_rows ? blockIdx.x / down : blockIdx.x % deep) * Slabs;
  }

  /// This thread's values in a slab, with zeros outside the operand.
  __device__ __forceinline__ void load(float* x, int slab) const {
    const Index k = Index{slab} * slab_depth + group * core;
    if constexpr (ComplexNumber<T>) {
      T entries[core / 2];
      read(entries, is_left ? row / 2 : row, k / 2);
      const bool second_row = is_left && row % 2 == 1;
#pragma unroll
      for (int i = 0; i < core / 2; ++i) {
        const T z = conj_if(source.conjugated, entries[i]);
        x[2 * i] = second_row ? z.im : z.re;
        x[2 * i + 1] = second_row ? z.re : is_left ? -z.im : z.im;
      }
    } else {
      read(x, row, k);
    }
  }

  /// The entries from (i, k) on that make up a row of a core matrix.
  __device__ __forceinline__ void read(T* entries, Index i, Index k) const {
    constexpr int count = core / components<T>;
    const T* const first = source.data + i * source.row_step + k * source.col_step;
    const int present = i < source.rows ? clamp_to_int(source.cols - k) : 0;
    using Half = Run<T, count / 2>;
    if (source.col_step == 1 && present >= count &&
        reinterpret_cast<std::uintptr_t>(first) % sizeof(Half) == 0) {
      const Half halves[2] = {reinterpret_cast<const Half*>(first)[0],
                              reinterpret_cast<const Half*>(first)[1]};
#pragma unroll
      for (int e = 0; e < count; ++e) {
        entries[e] = halves[e / (count / 2)].values[e % (count / 2)];
      }
      return;
    }
#pragma unroll
    for (int e = 0; e < count; ++e) {
      entries[e] = e < present ? load_whole(first + e * source.col_step) : T{0};
    }
  }

  Matrix<const T> source;
  Operand target;
  bool is_left;
  bool idle;
  Index row;
  int group;
  int first_slab;
};

constexpr int measured_slabs = 8;
constexpr int split_slabs = 2;

template <typename T>
__global__ void __launch_bounds__(threads) measure_rows(Sources<T> sources, Operands operands) {
  const Place<T, measured_slabs> place(sources, operands);
  if (place.idle) {
    return;
  }
  std::uint32_t largest = 0;
#pragma unroll 2
  for (int s = 0; s < measured_slabs; ++s) {
    float x[core];
    place.load(x, place.first_slab + s);
#pragma unroll
    for (const float value : x) {
      largest = max(largest, magnitude(value));
    }
  }
  atomicMax(place.target.largest + place.row, largest);
}

using Values = float[split_slabs * core];
using WarpReaches = int[threads / warp_size];

__device__ int largest_in_block(int reach) {
  WarpReaches& reaches = *ptx::shared_memory<WarpReaches>();
  const int in_warp = largest_in_group<warp_size>(reach);
  if (threadIdx.x % warp_size == 0) {
    reaches[threadIdx.x / warp_size] = in_warp;
  }
  __syncthreads();
  constexpr int warps = threads / warp_size;
  return largest_in_group<warps>(reaches[threadIdx.x % warps]);
}

/// Divides a thread's values by their row's unit.
__device__ void scale_by_row(Values& x, std::uint32_t largest, const Guard& guard, int* band) {
  const float scale = 1 / row_unit(largest);
#pragma unroll
  for (float& value : x) {
    value *= scale;
  }
  const int own = static_cast<int>(largest >> mantissa_bits);
  const bool fits = largest == 0 || (lowest_scaled_reach <= own && own <= highest_scaled_reach);
  const int reach = largest_in_block(fits ? own : out_of_reach);
  if (threadIdx.x == 0) {
    report(guard, band, reach);
  }
}

/// Lifts all of a block's values alike, and returns their unit.
__device__ float lift_block(Values& x, const Guard& guard, int* band) {
  const int reach = largest_in_block(reach_of(x));
  if (!lift_exactly(x, lift_of(reach))) {
    report(guard, band, out_of_reach);
  } else if (threadIdx.x == 0) {
    report(guard, band, reach);
  }
  return power_of_two(-lift_of(reach));
}

template <typename Format, typename T>
__global__ void __launch_bounds__(threads) split_values(Sources<T> sources, Operands operands) {
  const Place<T, split_slabs> place(sources, operands);
  ptx::wait_for_earlier_kernels();
  if (place.idle) {
    return;
  }
  Values x;
#pragma unroll
  for (int s = 0; s < split_slabs; ++s) {
    place.load(x + s * core, place.first_slab + s);
  }
  int* const band = place.target.reaches + (place.row >> operands.guard.band_bits);
  float unit = 1;
  if constexpr (Format::scaled) {
    scale_by_row(x, place.target.largest[place.row], operands.guard, band);
  } else {
    unit = lift_block(x, operands.guard, band);
  }
  using Row = Run<std::uint32_t, core / 2>;
  const int offset = core_row_offset(static_cast<int>(place.row % slab_rows), place.group);
#pragma unroll
  for (int s = 0; s < split_slabs; ++s) {
    Row parts[Format::parts];
#pragma unroll
    for (int i = 0; i < core / 2; ++i) {
      split_pair<Format>({x[s * core + 2 * i], x[s * core + 2 * i + 1]},
                         [&](int part, std::uint32_t pair) { parts[part].values[i] = pair; });
    }
    if (const int k = place.first_slab + s; k < operands.slabs_deep) {
      unsigned char* const slab = operands.slab<Format>(place.target, place.row, k);
#pragma unroll
      for (int part = 0; part < Format::parts; ++part) {
        *reinterpret_cast<Row*>(slab + part * part_bytes + offset) = parts[part];
      }
      // The whole trailer is written, which spares the cache a read.
      if (!Format::scaled && threadIdx.x < sizeof(Trailer) / sizeof(float)) {
        reinterpret_cast<float*>(slab + Format::parts * part_bytes)[threadIdx.x] = unit;
      }
    }
  }
}

/// A panel's workspace: the guard's flag and reaches, the row maxima, then the slabs. When both
/// operands are real and to be split, and one is the top of the other, as in syrk, the taller
/// serves as both.
template <typename Format, typename T>
class Layout {
 public:
  Layout(const Product<T>& p, Presplit presplit)
      : p_(p),
        band_bits_(presplit == Presplit::both ? cluster_band_bits : block_band_bits),
        deep_(ceil_div(p.depth() * components<T>, slab_depth)),
        shared_(!ComplexNumber<T> && presplit == Presplit::both && p.left.data == p.right.data &&
                p.left.row_step == p.right.row_step && p.left.col_step == p.right.col_step),
        left_(shared_ && p.right.rows > p.left.rows ? p.right : p.left),
        left_down_(presplit == Presplit::right ? 0 : slabs_down(left_rows())),
        right_down_(presplit == Presplit::left || shared_ ? 0 : slabs_down(p.right.rows)) {}

  [[nodiscard]] std::size_t header_bytes() const {
    const Index rows = Format::scaled ? (left_down_ + right_down_) * slab_rows : 0;
    return guard_bytes() + rows * sizeof(std::uint32_t);
  }
  [[nodiscard]] std::size_t bytes() const {
    return header_bytes() + (left_down_ + right_down_) * deep_ * slab_bytes<Format>;
  }

  [[nodiscard]] Operands in(const runtime::Scratch& scratch) const {
    int* const unusual = scratch.as<int>();
    Operand left{scratch.as<unsigned char>(header_bytes()), unusual + 1,
                 scratch.as<std::uint32_t>(guard_bytes())};
    Operand right = left;
    if (!shared_) {
      right.slabs =
          right_down_ > 0 ? left.slabs + left_down_ * deep_ * slab_bytes<Format> : nullptr;
      right.reaches += bands(left_rows());
      right.largest += Format::scaled ? left_down_ * slab_rows : 0;
    }
    left.slabs = left_down_ > 0 ? left.slabs : nullptr;
    const auto depth_bits =
        static_cast<int>(std::bit_width<std::uint64_t>(p_.depth() * components<T> - 1));
    return {left,
            right,
            static_cast<int>(deep_),
            {unusual, left.reaches, right.reaches, band_bits_, depth_bits}};
  }

  [[nodiscard]] Sources<T> sources(const Operands& operands) const {
    const Source<T> right{p_.right, right_down_, operands.right, false};
    return {left_down_ > 0 ? Source<T>{left_, left_down_, operands.left, true} : right, right};
  }

  [[nodiscard]] dim3 grid(int slabs_per_block) const {
    const Index blocks = std::max(left_down_, right_down_) * ceil_div(deep_, slabs_per_block);
    return {static_cast<unsigned>(blocks), left_down_ > 0 && right_down_ > 0 ? 2U : 1U};
  }

 private:
  [[nodiscard]] Index left_rows() const { return left_.rows * components<T>; }
  [[nodiscard]] Index bands(Index rows) const { return ceil_div(rows, 1 << band_bits_); }
  [[nodiscard]] Index slabs_down(Index rows) const {
    return (bands(rows) << band_bits_) / slab_rows;
  }
  [[nodiscard]] std::size_t guard_bytes() const {
    return round_up((1 + bands(left_rows()) + bands(p_.right.rows)) * sizeof(int), 256);
  }

  const Product<T>& p_;
  int band_bits_;
  Index deep_;
  bool shared_;
  Matrix<const T> left_;
  Index left_down_;  // slabs, or 0 for an operand that has none of its own
  Index right_down_;
};

/// Halves the product until its split fits the bound: along k while that leaves deep panels, and
/// always for a triangle, whose other halves would not be triangles.
template <typename Format, typename T, typename Visit>
void for_each_panel(const Product<T>& p, Presplit presplit, const Visit& visit) {
  const Index rows = presplit == Presplit::right ? 0 : p.c.rows;
  const Index longest = std::max(rows, presplit == Presplit::left ? 0 : p.c.cols);
  const bool along_k = p.fill != Fill::full || p.depth() >= std::min<Index>(longest, 4096);
  if (Layout<Format, T>(p, presplit).bytes() <= most_workspace ||
      (along_k && p.depth() <= slab_depth)) {
    visit(p);
    return;
  }
  Product<T> first = p;
  Product<T> second = p;
  if (along_k) {
    const Index half = round_up(ceil_div(p.depth(), 2), slab_depth);
    first.left.cols = first.right.cols = half;
    second.left = p.left.from(0, half);
    second.right = p.right.from(0, half);
    second.beta = 1;
  } else if (const Index half = round_up(ceil_div(longest, 2), 1 << cluster_band_bits);
             rows == longest) {
    first.left.rows = first.c.rows = half;
    second.left = p.left.from(half, 0);
    second.c = p.c.from(half, 0);
  } else {
    first.right.rows = first.c.cols = half;
    second.right = p.right.from(half, 0);
    second.c = p.c.from(0, half);
  }
  for_each_panel<Format>(first, presplit, visit);
  for_each_panel<Format>(second, presplit, visit);
}

template <typename T>
const GemmVariant<T>& ieee_variant(const runtime::Device& device) {
  const auto variants = gemm_variants<T>();
  return *std::find_if(variants.begin(), variants.end(), [&](const GemmVariant<T>& variant) {
    return !variant.splits() && variant.runs_on(device);
  });
}

}  // namespace

template <typename Format, typename T>
bool multiply(runtime::Queue& queue, const Product<T>& product, MainLoop<T> main_loop,
              Presplit presplit) {
  std::size_t bytes = 0;
  for_each_panel<Format>(product, presplit, [&](const Product<T>& panel) {
    bytes = std::max(bytes, Layout<Format, T>(panel, presplit).bytes());
  });
  if (bytes > most_workspace) {
    return false;
  }
  const runtime::Scratch scratch(queue, bytes, runtime::Scratch::IfAvailable{});
  if (!scratch) {
    return false;
  }
  for_each_panel<Format>(product, presplit, [&](Product<T> panel) {
    const Layout<Format, T> layout(panel, presplit);
    const Operands operands = layout.in(scratch);
    const Sources<T> sources = layout.sources(operands);
    runtime::zero(queue.stream(), scratch.as<void>(), layout.header_bytes());
    if constexpr (Format::scaled) {
      runtime::launch<measure_rows<T>>(queue, {layout.grid(measured_slabs), threads}, sources,
                                       operands);
    }
    runtime::launch<split_values<Format, T>>(
        queue, {layout.grid(split_slabs), threads, sizeof(WarpReaches), /*early=*/Format::scaled},
        sources, operands);
    main_loop(queue, panel, operands);
    panel.guard = operands.guard;
    ieee_variant<T>(queue.device).launch(queue, panel, {});
  });
  return true;
}

#define HYLA_INSTANTIATE(T)                                                                  \
  template bool multiply<Bf16x3>(runtime::Queue&, const Product<T>&, MainLoop<T>, Presplit); \
  template bool multiply<Fp16x2>(runtime::Queue&, const Product<T>&, MainLoop<T>, Presplit);
HYLA_INSTANTIATE(float)
HYLA_INSTANTIATE(Complex<float>)

}  // namespace hyla::kernels::split
