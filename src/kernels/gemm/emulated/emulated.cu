// Cuts an emulated product into panels that fit its workspace. Some rows of the left operand keep
// their residues while those of the right one pass by.
#include "kernels/gemm/emulated/emulated.hpp"

#include <algorithm>
#include <optional>

#include "kernels/gemm/emulated/stages.hpp"

namespace hyla::kernels::emulated {
namespace {

using runtime::Queue;
using runtime::Scratch;

/// The rows and columns of a panel, in whole tiles.
template <typename T>
struct Cut {
  Index rows;
  Index cols;
  Index depth;

  /// The fewest panels of rows that leave room for a fair width, and then the fewest of columns.
  Cut(const Product<T>& p, std::size_t room) : depth(round_up(p.depth(), slab_depth)) {
    constexpr Index fair_width = 8 * tile_side;
    const auto part = [](Index length, Index parts) {
      return round_up(ceil_div(length, parts), tile_side);
    };
    rows = part(p.c.rows, 1);
    cols = std::min(part(p.c.cols, 1), fair_width);
    for (Index parts = 2; bytes() > room && rows > tile_side; ++parts) {
      rows = part(p.c.rows, parts);
      cols = std::min(cols, rows);
    }
    cols = part(p.c.cols, 1);
    for (Index parts = 2; bytes() > room && cols > tile_side; ++parts) {
      cols = part(p.c.cols, parts);
    }
  }

  [[nodiscard]] std::size_t bytes() const {
    return plane_count<T> * ((rows + cols) * depth + rows * cols);
  }
};

void multiply_planes(Queue& queue, [[maybe_unused]] MainLoop main_loop, const Panel& panel,
                     const Moduli& by) {
#ifdef HYLA_HOPPER
  if (main_loop == MainLoop::fastest && has_wgmma(queue.device)) {
    multiply_on_hopper(queue, panel, by);
    return;
  }
#endif
  multiply_portably(queue, panel, by);
}

/// Rows or columns of C, from `first` up to `end`.
struct Interval {
  Index first;
  Index end;

  [[nodiscard]] Index size() const { return end - first; }
};

/// Calls visit(rows, cols, fill) for the parts of a block of C that lie in its `fill`. A part is
/// either whole, or has its corner on the diagonal.
template <typename Visit>
void for_each_part(Interval rows, Interval cols, Fill fill, Visit visit) {
  const auto part = [&](Interval some_rows, Interval some_cols, Fill its_fill) {
    if (some_rows.size() > 0 && some_cols.size() > 0) {
      visit(some_rows, some_cols, its_fill);
    }
  };
  const Index corner = std::max(rows.first, cols.first);
  part({rows.first, fill == Fill::upper ? std::min(corner, rows.end) : rows.end},
       {cols.first, fill == Fill::lower ? std::min(corner, cols.end) : cols.end}, Fill::full);
  if (fill != Fill::full) {
    part({corner, rows.end}, {corner, cols.end}, fill);
  }
}

template <typename T>
void multiply_panels(Queue& queue, const Product<T>& p, MainLoop main_loop, const Cut<T>& cut,
                     const Scratch& room, const double* scales, const int* refused) {
  const int slabs_deep = static_cast<int>(cut.depth / slab_depth);
  const Planes left{room.as<unsigned char>(), cut.rows * cut.depth, slabs_deep};
  const Planes right{left.slab(plane_count<T>, 0, 0), cut.cols * cut.depth, slabs_deep};
  auto* const residues = reinterpret_cast<Piece*>(right.slab(plane_count<T>, 0, 0));
  const double* const col_scales = scales + p.c.rows;
  for (Index top = 0; top < p.c.rows; top += cut.rows) {
    const Interval rows{top, std::min(top + cut.rows, p.c.rows)};
    take_residues(queue, p.left.row_range(top, rows.size()), scales + top, left, refused);
    const Index end = p.fill == Fill::lower ? std::min(rows.end, p.c.cols) : p.c.cols;
    for (Index first = p.fill == Fill::upper ? top : 0; first < end; first += cut.cols) {
      const Interval cols{first, std::min(first + cut.cols, end)};
      take_residues(queue, p.right.row_range(first, cols.size()), col_scales + first, right,
                    refused);
      for_each_part(rows, cols, p.fill, [&](Interval i, Interval j, Fill fill) {
        Product<T> part = p;
        part.c = p.c.block(i.first, j.first, i.size(), j.size());
        part.fill = fill;
        const Panel panel{left.from(i.first - top),
                          right.from(j.first - first),
                          TileMap(i.size(), j.size(), fill, tile_side, tile_side),
                          plane_count<T>,
                          residues,
                          refused};
        multiply_planes(queue, main_loop, panel, moduli<T>());
        recombine(queue, panel, part, scales + i.first, col_scales + j.first);
      });
    }
  }
}

}  // namespace

std::size_t usual_room(const runtime::Device& device) {
  return std::min(device.memory_bytes / 8, std::size_t{6} << 30);
}

template <typename T>
double seconds(const runtime::Device& device, const Product<T>& p) {
  // Fitted to an H100's times.
  constexpr double launch_seconds = 40e-6;
  constexpr double memory_efficiency = 0.75;
  constexpr double epilogue_depth = 256;
  constexpr double mma_efficiency = 0.39;
  double efficiency = mma_efficiency;
#ifdef HYLA_HOPPER
  constexpr double wgmma_efficiency = 0.68;
  efficiency = has_wgmma(device) ? wgmma_efficiency : efficiency;
#endif
  const TileMap map(p.c.rows, p.c.cols, p.fill, tile_side, tile_side);
  const double entries = static_cast<double>(map.size()) * tile_bytes;
  const auto depth = static_cast<double>(round_up(p.depth(), slab_depth));
  const auto jobs =
      static_cast<double>(round_up(Index{map.size()} * plane_count<T>, device.multiprocessors / 2));
  const double operands = static_cast<double>(p.c.rows + p.c.cols) * depth;
  const double bytes = (operands + entries) * (2 * sizeof(T) + plane_count<T>);
  return launch_seconds + bytes / (memory_efficiency * device.memory_bytes_per_second) +
         jobs * tile_bytes * (depth + epilogue_depth) / (efficiency * device.peak_bf16());
}

template <typename T>
bool multiply(Queue& queue, const Product<T>& p, Options options,
              const std::function<void(const Product<T>&)>& otherwise) {
  const Index rows = p.c.rows + p.c.cols;
  const std::size_t scale_bytes = (rows + 1) * sizeof(double);
  const Scratch header(queue, scale_bytes + inspection_bytes(rows), Scratch::IfAvailable{});
  if (!header) {
    return false;
  }
  // Short of memory, smaller panels are nearly as quick, down to a point.
  std::optional<Scratch> room;
  Cut<T> cut(p, options.room);
  while (!room.emplace(queue, cut.bytes(), Scratch::IfAvailable{})) {
    const Cut<T> smaller(p, cut.bytes() / 2);
    if (cut.bytes() < options.room / 8 || smaller.bytes() == cut.bytes()) {
      return false;
    }
    cut = smaller;
  }
  int* const refused = header.as<int>();
  double* const scales = header.as<double>() + 1;
  inspect(queue, p, header.as<void>(scale_bytes), scales, refused);
  multiply_panels(queue, p, options.main_loop, cut, *room, scales, refused);
  Product<T> guarded = p;
  guarded.guard = split::Guard::of_whole(refused);
  otherwise(guarded);
  return true;
}

// NOLINTBEGIN(bugprone-macro-parentheses): T is a type
#define HYLA_INSTANTIATE(T)                                           \
  template double seconds(const runtime::Device&, const Product<T>&); \
  template bool multiply(Queue&, const Product<T>&, Options,          \
                         const std::function<void(const Product<T>&)>&);
// NOLINTEND(bugprone-macro-parentheses)
HYLA_FOR_EACH_WIDE(HYLA_INSTANTIATE)

}  // namespace hyla::kernels::emulated
