// The CPU's BLAS and LAPACK, reached through handles of their own and never by linking, because
// hyla itself may be what their names resolve to.
#pragma once

#include <array>
#include <atomic>
#include <cstddef>
#include <string>

#include "core/matrix.hpp"

namespace hyla::host {

enum class Part { blas, lapack };

class Library {
 public:
  /// How many routines `routine` can remember.
  static constexpr std::size_t slots = 32;

  /// Opens libraries by name or path; `lapack` may be empty, for the default. Throws Error if the
  /// BLAS is missing, is hyla itself or takes 64-bit integers. Libraries are never closed.
  Library(const std::string& blas, const std::string& lapack);
  /// An open library with decorated names, as in Python's wheels: "scipy_" + "dgemm_" + "64_".
  /// The suffix "64_" means 64-bit integers.
  Library(void* handle, std::string prefix, std::string suffix);

  /// What HYLA_HOST_BLAS and HYLA_HOST_LAPACK name, or OpenBLAS. Opened on first use. A setting
  /// that cannot be used gets a warning and the default; if that fails too, this throws Error.
  static const Library& configured();

  /// The address of an undecorated name such as "dgemm_"; null if it is absent or leads to hyla.
  [[nodiscard]] void* find(Part part, const char* name) const;
  /// The Fortran routine `precision` + `name`, remembered in `slot`. Throws Error if it is absent.
  [[nodiscard]] void* routine(std::size_t slot, Part part, char precision, const char* name) const;

  [[nodiscard]] Index largest_integer() const;
  /// The file that serves `part`, or why none does.
  [[nodiscard]] std::string path(Part part) const;
  /// For people to read: version, kernels and threads, or just the file.
  [[nodiscard]] std::string describe() const;
  /// How many threads it computes with now, or 0 if it does not say.
  [[nodiscard]] int threads() const;

 private:
  void* blas_ = nullptr;
  void* lapack_ = nullptr;
  std::string why_no_lapack_;
  std::string prefix_;
  std::string suffix_;
  int (*count_threads_)() = nullptr;
  mutable std::array<std::atomic<void*>, slots> remembered_{};
};

/// The library that this thread's CPU work goes to: the configured one, unless a Using says not.
const Library& library();

/// Sends this thread's CPU work to the caller's own library for a scope, so that a process has one
/// pool of BLAS threads and not two that compete.
class Using {
 public:
  explicit Using(const Library& chosen);
  ~Using();
  Using(const Using&) = delete;
  Using& operator=(const Using&) = delete;

 private:
  const Library* outer_;
};

/// Marks this thread as running hyla's CPU work. Host libraries call BLAS and LAPACK by name, and
/// so may come back to the bridge, which must then pass the call straight on.
class Inside {
 public:
  Inside() : outer_(active_) { active_ = true; }
  ~Inside() { active_ = outer_; }
  Inside(const Inside&) = delete;
  Inside& operator=(const Inside&) = delete;

  [[nodiscard]] static bool active() { return active_; }

 private:
  static inline thread_local bool active_ = false;
  bool outer_;
};

}  // namespace hyla::host
