#pragma once

#include <hyla/types.hpp>

#include <memory>
#include <string>

struct CUstream_st;  // cudaStream_t points to one

namespace hyla {
namespace detail {
struct ContextAccess;
}

/// Owns the streams, workspace and staging buffers that calls use. It serves one thread at a time,
/// and starts CUDA only when something needs the GPU.
class HYLA_API Context {
 public:
  Context();
  ~Context();
  Context(Context&& other) noexcept;
  Context& operator=(Context&& other) noexcept;
  Context(const Context&) = delete;
  Context& operator=(const Context&) = delete;

  [[nodiscard]] bool has_gpu() const;
  /// For people to read: the GPU's name, or why there is none.
  [[nodiscard]] std::string describe() const;

  /// Calls on device views are queued on `stream` from now on. The caller keeps owning it.
  void set_stream(CUstream_st* stream);
  /// The stream in use: the caller's, or the context's own, which is ordered with CUDA's default.
  [[nodiscard]] CUstream_st* stream() const;
  /// Waits for everything queued on the stream.
  void synchronize();

  /// Overrides HYLA_MATH.
  void set_math(Math math);
  [[nodiscard]] Math math() const;

  /// Overrides HYLA_DOUBLE_MATH.
  void set_double_math(DoubleMath math);
  [[nodiscard]] DoubleMath double_math() const;

  /// Overrides HYLA_OFFLOAD.
  void set_offload(Offload offload);
  [[nodiscard]] Offload offload() const;

 private:
  friend struct detail::ContextAccess;
  struct State;
  std::unique_ptr<State> state_;
};

}  // namespace hyla
