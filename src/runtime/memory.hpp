// GPU and pinned memory, the cap on the former, and copies between them.
#pragma once

#include <cstddef>
#include <memory>
#include <optional>

#include "core/matrix.hpp"
#include "runtime/stream.hpp"

namespace hyla::runtime {

using Allocation = std::unique_ptr<void, void (*)(void*)>;

/// GPU memory that belongs to the application, and so is outside the cap. Throws OutOfMemory.
Allocation allocate_device(std::size_t bytes);
/// Page-locked host memory, which kernels can also address. Throws OutOfMemory.
Allocation allocate_pinned(std::size_t bytes);

/// hyla's own GPU memory: counted, process-wide, against the cap. Throws OutOfMemory.
class DeviceBuffer {
 public:
  DeviceBuffer() = default;
  explicit DeviceBuffer(std::size_t bytes);

  [[nodiscard]] std::size_t size() const { return memory_ ? memory_.get_deleter().bytes : 0; }
  template <typename T>
  [[nodiscard]] T* as() const {
    return static_cast<T*>(memory_.get());
  }

 private:
  struct Refund {
    std::size_t bytes;
    Release release;
    void operator()(void* memory) const;
  };
  std::unique_ptr<void, Refund> memory_{nullptr, Refund{0, {}}};
};

/// Replaces the cap that HYLA_GPU_MEMORY set.
void set_memory_cap(std::optional<std::size_t> bytes);
/// The cap in force; the largest size_t if there is none.
std::size_t memory_cap();
/// What more a DeviceBuffer could take now: the GPU's free memory, within the cap.
std::size_t memory_available();
/// The bytes in all DeviceBuffers.
std::size_t memory_in_use();
/// The most that `memory_in_use` has been since the previous call.
std::size_t take_memory_peak();

enum class Residence { pageable, pinned, device, managed, other_device };
Residence residence_of(const void* pointer);

/// Queues a copy of `lines` runs of `line_bytes`, in any direction.
void copy_lines(Stream stream, const void* from, std::size_t from_pitch, void* to,
                std::size_t to_pitch, std::size_t line_bytes, std::size_t lines);

inline void copy_bytes(Stream stream, const void* from, void* to, std::size_t bytes) {
  copy_lines(stream, from, bytes, to, bytes, bytes, 1);
}

/// Queues a copy between two matrices of the same shape and layout, in any direction.
template <typename T>
void copy(Stream stream, In<T> from, Matrix<T> to) {
  if (from.row_step != 1 || to.row_step != 1) {
    from = from.t();
    to = to.t();
  }
  copy_lines(stream, from.data, from.col_step * sizeof(T), to.data, to.col_step * sizeof(T),
             to.rows * sizeof(T), to.cols);
}

}  // namespace hyla::runtime
