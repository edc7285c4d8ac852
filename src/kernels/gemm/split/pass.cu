// The split pass, which also absorbs transposition, conjugation and alignment, and finds the
// values' reach.
//
// A thread owns one row of a slab's core matrix: eight values along k in, 16 bytes a part out.
#include "kernels/gemm/split/pass.cuh"

#include <algorithm>

#include "kernels/gemm/split/panels.cuh"
#include "ptx/grid.cuh"
#include "ptx/shared.cuh"
#include "runtime/launch.cuh"

namespace hyla::kernels::split {
namespace {

constexpr int groups = slab_depth / core;
constexpr int threads = slab_rows * groups;

// In a scaled format, a row's largest magnitude must have a normal number for its unit, and the
// sums must stay finite when they are multiplied by that.
constexpr int lowest_scaled_reach = reach_bias - 99;
constexpr int highest_scaled_reach = reach_bias + 80;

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
      runtime::launch<measure_rows<T>>(
          queue, {.grid = layout.grid(measured_slabs), .block = threads}, sources, operands);
    }
    const runtime::Launch shape{.grid = layout.grid(split_slabs),
                                .block = threads,
                                .shared_bytes = sizeof(WarpReaches),
                                .early = Format::scaled};
    runtime::launch<split_values<Format, T>>(queue, shape, sources, operands);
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
