// CUDA's contexts, which hyla shares with a program that may switch, reset or destroy them.
#pragma once

#include <optional>
#include <utility>

#include "runtime/driver.hpp"

namespace hyla::runtime {

struct Device;

/// One life of a CUDA context: after cudaDeviceReset, the primary context is another of these. They
/// are never freed, so an address identifies one for good.
class CudaContext {
 public:
  // All three throw GpuError.

  /// The GPU's primary context, started again if it has been reset.
  static const CudaContext& primary(const Device& device);
  /// The context that the program has made current, if that is on this GPU; else the primary one.
  static const CudaContext& callers(const Device& device);
  /// That of this thread's innermost DeviceScope, or the caller's outside any.
  static const CudaContext& current();

  /// If not, its streams, events and memory are gone, and their handles may be someone else's.
  [[nodiscard]] bool alive() const;

 private:
  friend class DeviceScope;

  /// A destroyed context's handle dangles, unless it is a primary one's. So a context of the
  /// program's own is watched through an allocation, which ends with it and whose ID is unique.
  struct Witness {
    void* memory = nullptr;
    unsigned long long id = 0;
  };

  static const CudaContext& remember(CUctx_st* handle, bool is_primary);

  CUctx_st* handle_ = nullptr;
  unsigned long long id_ = 0;
  std::optional<Witness> witness_;
  const CudaContext* older_ = nullptr;
};

/// Makes a living context current on this thread, and relaxes its capture mode, for a scope. Both
/// are then exactly as they were. Throws GpuError in a forked child.
class DeviceScope {
 public:
  explicit DeviceScope(const CudaContext& context);
  explicit DeviceScope(const Device& device) : DeviceScope(CudaContext::callers(device)) {}
  ~DeviceScope();
  DeviceScope(const DeviceScope&) = delete;
  DeviceScope& operator=(const DeviceScope&) = delete;

  /// Runs the program's own code with the thread as it was before this, its innermost scope.
  template <typename Code>
  void step_outside(const Code& code) {
    leave();
    try {
      code();
    } catch (...) {
      enter();
      throw;
    }
    enter();
  }

 private:
  void enter();
  void leave();

  const CudaContext& context_;
  const CudaContext* outer_;
  std::optional<RelaxedCapture> relaxed_;
  bool pushed_ = false;
};

/// Frees an object in the context that made it, unless that has died and taken the object along.
class Release {
 public:
  using Destroy = int (*)(void*);

  Release() = default;
  /// For an object of the current context.
  explicit Release(Destroy destroy) : context_(&CudaContext::current()), destroy_(destroy) {}

  void operator()(void* object) const;

 private:
  const CudaContext* context_ = nullptr;
  Destroy destroy_ = nullptr;
};

/// The Release that calls CUDA's `Destroy(Object*)`.
template <auto Destroy, typename Object = void>
Release release_with() {
  return Release([](void* object) -> int { return Destroy(static_cast<Object*>(object)); });
}

/// A CUDA object and its Release. It is no std::unique_ptr, as <memory> is too heavy for kernels.
template <typename Object>
class Owned {
 public:
  Owned(Object* object, Release release) : object_(object), release_(release) {}
  Owned(Owned&& other) noexcept : object_(other.release()), release_(other.release_) {}
  Owned& operator=(Owned other) noexcept {
    std::swap(object_, other.object_);
    std::swap(release_, other.release_);
    return *this;
  }
  ~Owned() {
    if (object_ != nullptr) {
      release_(object_);
    }
  }

  [[nodiscard]] Object* get() const { return object_; }
  [[nodiscard]] Release get_deleter() const { return release_; }
  /// Leaves it to the caller to free the object.
  Object* release() { return std::exchange(object_, nullptr); }

 private:
  Object* object_;
  Release release_;
};

}  // namespace hyla::runtime
