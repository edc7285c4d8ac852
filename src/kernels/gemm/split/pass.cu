// The split pass, which also absorbs transposition and alignment and guards the values' range.
//
// A thread owns one row of a slab's core matrix: eight values along k in, 16 bytes a part out.
#include "kernels/gemm/split/pass.cuh"

#include <algorithm>

#include "ptx/grid.cuh"
#include "runtime/launch.cuh"

namespace hyla::kernels::split {
namespace {

constexpr int groups = slab_depth / core;
constexpr int threads = slab_rows * groups;
constexpr std::size_t most_workspace = std::size_t{1} << 30;

// Magnitudes that a split carries, as bits. From 2⁻¹⁰⁰ up every part is a normal number. Up to 2⁴⁸
// no sum of products can overflow, so Inf and NaN only ever come from the IEEE kernel.
constexpr std::uint32_t smallest_carried = (127U - 100) << 23;
constexpr std::uint32_t largest_carried = (127U + 48) << 23;

__device__ std::uint32_t magnitude(float x) {
  return __float_as_uint(x) & 0x7fffffffU;
}

__device__ bool carried(std::uint32_t bits) {
  return bits == 0 || (smallest_carried <= bits && bits <= largest_carried);
}

/// The operands to split: blockIdx.y picks one, so that a single launch serves both.
struct Sources {
  Matrix<const float> left;
  Matrix<const float> right;
};

HYLA_ANYWHERE Index slabs_down(const Matrix<const float>& a) {
  return round_up(a.rows, row_padding) / slab_rows;
}

/// This thread's place, when its block takes `Slabs` slabs along k. Lanes, and then blocks, follow
/// the operand's contiguous direction.
template <int Slabs>
struct Place {
  __device__ Place(const Sources& sources, const Operands& operands)
      : source(blockIdx.y == 0 ? sources.left : sources.right),
        target(blockIdx.y == 0 ? operands.left : operands.right) {
    const unsigned thread = threadIdx.x;
    const auto down = static_cast<unsigned>(slabs_down(source));
    const unsigned deep = ceil_div(operands.slabs_deep, Slabs);
    const bool by_rows = source.row_step == 1;
    idle = blockIdx.x >= down * deep;
    row = Index{by_rows ? blockIdx.x % down : blockIdx.x / deep} * slab_rows +
          (by_rows ? thread % slab_rows : thread / warp_size * core + thread % core);
    group = static_cast<int>(by_rows ? thread / slab_rows : thread / core % groups);
    first_slab = static_cast<int>(by_rows ? blockIdx.x / down : blockIdx.x % deep) * Slabs;
  }

  /// This thread's values in a slab, with zeros outside the operand.
  __device__ __forceinline__ void load(float (&x)[core], int slab) const {
    const Index k = Index{slab} * slab_depth + group * core;
    const float* const first = source.data + row * source.row_step + k * source.col_step;
    const int present = row < source.rows ? clamp_to_int(source.cols - k) : 0;
    using Four = Run<float, 4>;
    if (source.col_step == 1 && present >= core &&
        reinterpret_cast<std::uintptr_t>(first) % sizeof(Four) == 0) {
      const Four halves[2] = {reinterpret_cast<const Four*>(first)[0],
                              reinterpret_cast<const Four*>(first)[1]};
#pragma unroll
      for (int i = 0; i < core; ++i) {
        x[i] = halves[i / 4].values[i % 4];
      }
      return;
    }
#pragma unroll
    for (int i = 0; i < core; ++i) {
      x[i] = i < present ? first[i * source.col_step] : 0;
    }
  }

  Matrix<const float> source;
  Operand target;
  bool idle;
  Index row;
  int group;
  int first_slab;
};

constexpr int measured_slabs = 8;
constexpr int split_slabs = 2;

__global__ void __launch_bounds__(threads) measure_rows(Sources sources, Operands operands) {
  const Place<measured_slabs> place(sources, operands);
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

template <typename Format>
__global__ void __launch_bounds__(threads) split_values(Sources sources, Operands operands) {
  const Place<split_slabs> place(sources, operands);
  ptx::wait_for_earlier_kernels();
  if (place.idle) {
    return;
  }
  float x[split_slabs][core];
#pragma unroll
  for (int s = 0; s < split_slabs; ++s) {
    place.load(x[s], place.first_slab + s);
  }
  bool fits = true;
  float scale = 1;
  if constexpr (Format::scaled) {
    const std::uint32_t largest = place.target.largest[place.row];
    fits = carried(largest);
    scale = 1 / row_unit(largest);
  }
  const int offset = core_row_offset(static_cast<int>(place.row % slab_rows), place.group);
#pragma unroll
  for (int s = 0; s < split_slabs; ++s) {
    Run<std::uint32_t, core / 2> parts[Format::parts];
#pragma unroll
    for (int i = 0; i < core / 2; ++i) {
      float2 rest{x[s][2 * i] * scale, x[s][2 * i + 1] * scale};
      fits &= Format::scaled || (carried(magnitude(rest.x)) && carried(magnitude(rest.y)));
#pragma unroll
      for (auto& part : parts) {
        part.values[i] = Format::pack(rest.x, rest.y);
        const float2 taken = Format::unpack(part.values[i]);
        rest = {rest.x - taken.x, rest.y - taken.y};
      }
    }
    if (const int k = place.first_slab + s; k < operands.slabs_deep) {
      unsigned char* const slab = operands.slab<Format>(place.target, place.row, k);
#pragma unroll
      for (int part = 0; part < Format::parts; ++part) {
        *reinterpret_cast<Run<std::uint32_t, core / 2>*>(slab + part * part_bytes + offset) =
            parts[part];
      }
    }
  }
  if (!fits) {
    *operands.rejected = 1;
  }
}

/// A panel's workspace: the flag, the row maxima, then the slabs. When one operand is the top of
/// the other, as in syrk, only the taller is split.
template <typename Format>
struct Layout {
  explicit Layout(const Product<float>& p)
      : shared(p.left.data == p.right.data && p.left.row_step == p.right.row_step &&
               p.left.col_step == p.right.col_step),
        sources{shared && p.right.rows > p.left.rows ? p.right : p.left, p.right},
        down(slabs_down(sources.left) + (shared ? 0 : slabs_down(sources.right))),
        deep(ceil_div(p.depth(), slab_depth)) {}

  static constexpr std::size_t flag_bytes = 256;
  [[nodiscard]] std::size_t header_bytes() const {
    return flag_bytes + (Format::scaled ? down * slab_rows * sizeof(std::uint32_t) : 0);
  }
  [[nodiscard]] std::size_t bytes() const {
    return header_bytes() + down * deep * slab_bytes<Format>;
  }

  [[nodiscard]] Operands in(const runtime::Scratch& scratch) const {
    const Operand left{scratch.as<unsigned char>(header_bytes()),
                       scratch.as<std::uint32_t>(flag_bytes)};
    const Index skipped = shared ? 0 : slabs_down(sources.left);
    const Operand right{left.slabs + skipped * deep * slab_bytes<Format>,
                        left.largest + (Format::scaled ? skipped * slab_rows : 0)};
    return {left, right, static_cast<int>(deep), scratch.as<int>()};
  }

  [[nodiscard]] dim3 grid(int slabs_per_block) const {
    const Index tallest = std::max(slabs_down(sources.left), slabs_down(sources.right));
    return {static_cast<unsigned>(tallest * ceil_div(deep, slabs_per_block)), shared ? 1U : 2U};
  }

  bool shared;
  Sources sources;
  Index down;
  Index deep;
};

/// Halves the product until its split fits the bound: along k while that leaves deep panels, and
/// always for a triangle, whose other halves would not be triangles.
template <typename Format, typename Visit>
void for_each_panel(const Product<float>& p, const Visit& visit) {
  const Index longest = std::max(p.c.rows, p.c.cols);
  const bool along_k = p.fill != Fill::full || p.depth() >= std::min<Index>(longest, 4096);
  if (Layout<Format>(p).bytes() <= most_workspace || (along_k && p.depth() <= slab_depth)) {
    visit(p);
    return;
  }
  Product<float> first = p;
  Product<float> second = p;
  if (along_k) {
    const Index half = round_up(ceil_div(p.depth(), 2), slab_depth);
    first.left.cols = first.right.cols = half;
    second.left = p.left.from(0, half);
    second.right = p.right.from(0, half);
    second.beta = 1;
  } else if (const Index half = round_up(ceil_div(longest, 2), row_padding); p.c.rows == longest) {
    first.left.rows = first.c.rows = half;
    second.left = p.left.from(half, 0);
    second.c = p.c.from(half, 0);
  } else {
    first.right.rows = first.c.cols = half;
    second.right = p.right.from(half, 0);
    second.c = p.c.from(0, half);
  }
  for_each_panel<Format>(first, visit);
  for_each_panel<Format>(second, visit);
}

const GemmVariant<float>& ieee_variant(const runtime::Device& device) {
  const auto variants = gemm_variants<float>();
  return *std::find_if(variants.begin(), variants.end(), [&](const GemmVariant<float>& variant) {
    return !variant.splits() && variant.runs_on(device);
  });
}

}  // namespace

template <typename Format>
bool multiply(runtime::Queue& queue, const Product<float>& product, MainLoop main_loop) {
  std::size_t bytes = 0;
  for_each_panel<Format>(product, [&](const Product<float>& panel) {
    bytes = std::max(bytes, Layout<Format>(panel).bytes());
  });
  if (bytes > most_workspace) {
    return false;
  }
  const runtime::Scratch scratch(queue, bytes, runtime::Scratch::IfAvailable{});
  if (!scratch) {
    return false;
  }
  for_each_panel<Format>(product, [&](Product<float> panel) {
    const Layout<Format> layout(panel);
    const Operands operands = layout.in(scratch);
    runtime::zero(queue.stream(), scratch.as<void>(), layout.header_bytes());
    if constexpr (Format::scaled) {
      runtime::launch<measure_rows>(queue, {layout.grid(measured_slabs), threads}, layout.sources,
                                    operands);
    }
    runtime::launch<split_values<Format>>(
        queue, {layout.grid(split_slabs), threads, 0, /*early=*/Format::scaled}, layout.sources,
        operands);
    main_loop(queue, panel, operands);
    panel.only_if = operands.rejected;
    ieee_variant(queue.device).launch(queue, panel, {});
  });
  return true;
}

template bool multiply<Bf16x3>(runtime::Queue&, const Product<float>&, MainLoop);
template bool multiply<Fp16x2>(runtime::Queue&, const Product<float>&, MainLoop);

}  // namespace hyla::kernels::split
