// Level-3 operands as tiles: how large they are, the order in which they are visited, and a cache
// of them in GPU memory. With room for every tile that is used again, each crosses the bus once.
#pragma once

#include <algorithm>
#include <cstddef>
#include <cstdint>
#include <list>
#include <map>
#include <span>
#include <tuple>
#include <utility>
#include <vector>

#include "offload/bytes.hpp"
#include "offload/pipeline.hpp"

namespace hyla::offload {

/// The leading dimension on the GPU. Short lines stay packed, because the bus is slow at lines
/// with gaps between them.
constexpr Index padded(Index length, Index entry_bytes) {
  constexpr Index alignment = 128;
  return length * entry_bytes < 4 * alignment ? length : round_up(length, alignment / entry_bytes);
}

/// The GPU memory that a matrix takes, in whichever layout.
constexpr std::size_t footprint(Index rows, Index cols, Index entry_bytes) {
  constexpr Index alignment = 256;
  const Index entries =
      std::max(padded(rows, entry_bytes) * cols, padded(cols, entry_bytes) * rows);
  return round_up(entries * entry_bytes, alignment);
}

template <typename T>
Matrix<T> place(char* memory, Index rows, Index cols, bool along_columns) {
  T* const data = reinterpret_cast<T*>(memory);
  return along_columns ? column_major(data, rows, cols, padded(rows, sizeof(T)))
                       : column_major(data, cols, rows, padded(cols, sizeof(T))).t();
}

/// Takes room from the front of `memory` for a matrix in the layout of `like`.
template <typename T>
Matrix<T> carve(std::span<char>& memory, Index rows, Index cols, In<T> like) {
  const Matrix<T> carved = place<T>(memory.data(), rows, cols, by_columns(like));
  memory = memory.subspan(footprint(rows, cols, sizeof(T)));
  return carved;
}

/// An m×n result, each tile of which is a sum along k.
struct Problem {
  Index m;
  Index n;
  Index k;
  Index entry_bytes;
  Index terms = 1;             // products in the sum
  bool keep_triangle = false;  // an m×m one, for a second sweep
};

struct Range {
  Index first;
  Index size;
};

class Tiling {
 public:
  /// Tiles of any problem fit in this much.
  static constexpr std::size_t least_bytes = 2048;

  /// The best tiling within `bytes`.
  explicit Tiling(const Problem& problem, std::size_t bytes = SIZE_MAX);

  [[nodiscard]] std::size_t slot_bytes() const { return slot_bytes_; }
  [[nodiscard]] std::size_t bytes() const { return slots_ * slot_bytes_; }

  /// The result's tiles, row by row within each group of columns whose operands stay on the GPU.
  /// `fill` is full or lower.
  [[nodiscard]] std::vector<Patch> sweep(Fill fill, bool upwards = false) const;
  /// A range of k that starts on a tile's edge, in tiles.
  [[nodiscard]] std::vector<Range> slices(Range range) const;

 private:
  void choose_tile(Index area);
  [[nodiscard]] Index slots_for(Index group) const;

  Problem problem_;
  Index rows_ = 0;
  Index cols_ = 0;
  Index depth_ = 0;
  Index group_ = 0;
  Index slots_ = 0;
  std::size_t slot_bytes_ = 0;
};

/// Equal slots, of which the least recently used is the next to be filled. What `read` and `write`
/// return is for the next computation that is listed, and no other.
class TileCache {
 public:
  TileCache(Pipeline& pipeline, std::span<char> memory, std::size_t slot_bytes);

  template <typename T>
  Matrix<const T> read(Matrix<const T> host, Fill fill = Fill::full) {
    return write(host, fill, true);
  }

  /// A tile that will be stored. It must be asked for by each computation until then.
  template <typename T>
  auto write(Matrix<T> host, Fill fill, bool with_contents) {
    const bool along_columns = by_columns(host);
    const auto [slot, found] =
        find(bytes_of(host, along_columns), along_columns ? fill : flip(fill));
    const auto tile =
        place<std::remove_const_t<T>>(slot->memory, host.rows, host.cols, along_columns);
    if (!found && with_contents) {
      pipeline_.upload(host, all_of(host, fill), tile, slot->free_after);
    } else if (!found) {
      pipeline_.await(slot->free_after);
    }
    slot->free_after.computations = pipeline_.mark().computations + 1;
    return tile;
  }

  /// Delivers the tile that holds a patch of `host`. It can still be read afterwards.
  template <typename T>
  void store(Matrix<T> host, const Patch& patch, Delivery delivery) {
    pipeline_.download(write(patch.of(host), patch.fill, false), host, patch, std::move(delivery));
    slots_.back().free_after = pipeline_.mark();
  }

 private:
  using Key = std::tuple<const char*, Index, Index, Index, Fill>;
  struct Slot {
    char* memory;
    Key holds = {};
    Mark free_after = {};
  };

  /// The slot that holds a tile or, failing that, is given to it.
  std::pair<Slot*, bool> find(Bytes host, Fill fill);

  Pipeline& pipeline_;
  std::list<Slot> slots_;  // the most recently used last
  std::map<Key, std::list<Slot>::iterator> index_;
};

}  // namespace hyla::offload
