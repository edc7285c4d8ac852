// The schedule for a routine that cannot be streamed: upload, compute, and commit all the outputs
// together. Each lands in private memory first, or else replaces what has been saved there.
//
// A commit that fails leaves the caller's memory as it was, so after any failure the CPU starts
// afresh, and the routine needs no way of finishing a part of its result.
#pragma once

#include <array>
#include <cstddef>
#include <functional>
#include <memory>
#include <span>
#include <vector>

#include "offload/transport/footprint.hpp"
#include "offload/transport/pipeline.hpp"

namespace hyla::offload {

class WholeSchedule {
 public:
  /// The GPU memory that these operands take.
  template <typename... T>
  static std::size_t bytes_for(Matrix<T>... operands) {
    return (footprint(operands.rows, operands.cols, sizeof(T)) + ...);
  }

  /// `memory` is reserved already, and has the `bytes_for` all that is uploaded or given room.
  explicit WholeSchedule(Pipeline& pipeline, std::span<char> memory = {})
      : pipeline_(pipeline), memory_(memory) {}
  ~WholeSchedule() { finish_saving(); }
  WholeSchedule(const WholeSchedule&) = delete;
  WholeSchedule& operator=(const WholeSchedule&) = delete;

  /// A matrix on the GPU with the shape and layout of `host`, and no contents.
  template <typename T>
  Matrix<std::remove_const_t<T>> room_for(Matrix<T> host) {
    return carve<std::remove_const_t<T>>(memory_, host.rows, host.cols, host);
  }

  template <typename T>
  Matrix<T> upload(Matrix<T> host, Fill fill = Fill::full) {
    const auto room = room_for(host);
    pipeline_.upload(host, all_of(host, fill), room);
    Matrix<T> device = room;
    device.conjugated = host.conjugated;
    return device;
  }

  /// Fills a part of what `room_for(host)` gave. Computations listed before it do not wait for it.
  template <typename T>
  void upload_part(In<T> host, const Patch& part, Matrix<T> device) {
    pipeline_.upload(host, part, part.of(device));
  }

  void compute(std::function<void(runtime::Gpu&)> computation) {
    pipeline_.compute(std::move(computation));
  }

  /// Returns once the computations are over or the GPU has failed, for a routine whose outcome
  /// decides what it lands.
  void wait() { pipeline_.drain(); }

  /// Makes the `fill` part of `device` an output, to be committed to `host`.
  template <typename T>
  void land(In<T> device, Matrix<T> host, Fill fill = Fill::full) {
    if (host.empty()) {
      return;
    }
    const bool along_columns = by_columns(host);
    const Matrix<T> landing =
        place<T>(private_memory(bytes_for(host)), host.rows, host.cols, along_columns);
    land_in(device, landing, fill, [=, this] {
      copy_out(bytes_of(landing, along_columns), bytes_of(host, along_columns),
               along_columns ? fill : flip(fill));
    });
  }

  /// The same through a `landing` of the routine's own, from which `hand_over`, which must not
  /// fail, takes the results to the caller.
  template <typename T>
  void land_in(In<T> device, Matrix<T> landing, Fill fill, std::function<void()> hand_over) {
    const auto download = [=, this] { pipeline_.download(device, landing, all_of(landing, fill)); };
    outputs_.push_back({download, std::move(hand_over)});
  }

  /// Makes `device` an output that goes straight to `host`, whose contents are saved instead.
  /// Saving runs beside the computations that are listed after this, so it suits the largest output
  /// of a long one. At most one output may be such.
  template <typename T>
  void replace(In<T> device, Matrix<T> host) {
    if (host.empty()) {
      return;
    }
    const bool along_columns = by_columns(host);
    const Matrix<T> room =
        place<T>(private_memory(bytes_for(host)), host.rows, host.cols, along_columns);
    const Bytes original = bytes_of(host, along_columns);
    const Bytes saved = bytes_of(room, along_columns);
    compute([=, this](runtime::Gpu&) { start_saving(original, saved); });
    replace_ = [=, this] { pipeline_.download(device, host, all_of(host), {.overwrites = true}); };
    restore_ = [=, this] { copy_out(saved, original, Fill::full); };
  }

  /// Writes every output, or else returns false and writes none, because the GPU has failed.
  [[nodiscard]] bool commit();

 private:
  struct Output {
    std::function<void()> download;
    std::function<void()> hand_over;
  };

  char* private_memory(std::size_t bytes);
  void copy_out(Bytes from, Bytes to, Fill fill);
  void start_saving(Bytes from, Bytes to);
  void finish_saving();

  Pipeline& pipeline_;
  std::span<char> memory_;
  std::vector<std::unique_ptr<char[]>> landings_;
  std::vector<Output> outputs_;
  std::array<CopyPool::Copy, 16> saving_;  // so many that the threads end together
  std::function<void()> replace_;
  std::function<void()> restore_;
};

}  // namespace hyla::offload
