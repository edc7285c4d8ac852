// The tiles that are in GPU memory.
#pragma once

#include <cstddef>
#include <list>
#include <map>
#include <span>
#include <tuple>
#include <utility>

#include "offload/transport/footprint.hpp"
#include "offload/transport/pipeline.hpp"

namespace hyla::offload {

/// Equal slots, of which the least recently used is the next to be filled. What `read` and `write`
/// return is for the next computation that is listed, and no other.
class TileCache {
 public:
  TileCache(Pipeline& pipeline, std::span<char> memory, std::size_t slot_bytes);

  template <typename T>
  Matrix<const T> read(Matrix<const T> host, Fill fill = Fill::full) {
    return write(host, fill, true).conj_if(host.conjugated);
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
