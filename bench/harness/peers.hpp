// The libraries that hyla is measured against. They are found at run time and called by name, so
// hyla-bench builds and runs without any of them; a wrong argument shows in their verified result.
#pragma once

#include <functional>
#include <string>
#include <type_traits>
#include <utility>
#include <vector>

#include "core/scalar.hpp"
#include "harness/bench.hpp"

namespace hyla::bench {

/// A shared library, which may be missing. It stays loaded until the process ends.
class Library {
 public:
  Library(std::string name, const std::string& file);

  explicit operator bool() const { return handle_ != nullptr; }
  /// Where it was found; empty if it is missing.
  [[nodiscard]] std::string path() const;

  /// Throws if the library lacks the symbol.
  template <typename Signature>
  [[nodiscard]] Signature* function(const std::string& symbol) const {
    return reinterpret_cast<Signature*>(find(symbol));
  }

  /// A peer under this library's name, which is left out if the library is missing.
  [[nodiscard]] Peer peer(std::function<void()> call) const {
    return {name_, handle_ != nullptr ? std::move(call) : nullptr};
  }

 protected:
  [[nodiscard]] void* find(const std::string& symbol) const;

 private:
  std::string name_;
  void* handle_;
};

/// cuBLAS or cuSOLVER, with a handle that works on the bench's stream.
class Vendor : public Library {
 public:
  /// Its symbols are `prefix`, S, D, C or Z, the routine, and `suffix`.
  struct Naming {
    std::string prefix;
    std::string suffix;
    std::string helper_suffix;  // of Create and SetStream
  };

  Vendor(std::string name, const std::string& file, Naming naming);

  /// Calls a routine in T's precision, after the handle. Each argument must have the width that
  /// the routine declares. Op, Uplo, Side and Diag have NVIDIA's values, and pass as they are.
  template <typename T, typename... Arguments>
  void call(const char* routine, Arguments... arguments) {
    call_with_suffix<T>(routine, naming_.suffix.c_str(), arguments...);
  }

  /// The same for a routine that has no 64-bit form, so that its sizes are int.
  template <typename T, typename... Arguments>
  void call_32(const char* routine, Arguments... arguments) {
    call_with_suffix<T>(routine, "", arguments...);
  }

  /// One of cuSOLVER's X routines, after the handle and the default parameters. Its sizes are
  /// Index, and each array follows its `cuda_type`.
  template <typename... Arguments>
  void call_generic(const char* routine, Arguments... arguments) {
    call_entry(routine, 'X', "", default_parameters(), arguments...);
  }

  void set_stream(CUstream_st* stream) { stream_ = stream; }

 private:
  struct Entry {
    const char* routine;
    char precision;
    void* address;
  };

  template <typename T, typename... Arguments>
  void call_with_suffix(const char* routine, const char* suffix, Arguments... arguments) {
    constexpr char capital = letter_of(precision_of<T>) - 'a' + 'A';
    call_entry(routine, capital, suffix, arguments...);
  }

  template <typename... Arguments>
  void call_entry(const char* routine, char capital, const char* suffix, Arguments... arguments) {
    // A string literal's address identifies it, which keeps the look-up out of a short call's time.
    void* const entry = resolve(routine, capital, suffix);
    check(reinterpret_cast<int (*)(void*, Arguments...)>(entry)(session_, arguments...), routine);
  }

  void* resolve(const char* routine, char precision, const char* suffix);
  void* default_parameters();
  void check(int status, const char* routine) const;

  Naming naming_;
  CUstream_st* stream_ = nullptr;
  void* session_ = nullptr;
  void* parameters_ = nullptr;
  std::vector<Entry> entries_;
};

/// T as a cudaDataType.
template <typename T>
constexpr int cuda_type = (ComplexNumber<T> ? 4 : 0) + (is_double(precision_of<T>) ? 1 : 0);

template <typename T, Memory M>
Op op_of(MatrixView<T, M> a) {
  if (a.is_conjugated()) {
    return Op::adjoint;
  }
  return a.is_transposed() ? Op::transpose : Op::none;
}

/// The 64-bit interface, so every size, stride and increment is an Index:
/// `call<float>("gemv_v2", ...)` is cublasSgemv_v2_64.
Vendor& cublas();
/// Sizes are int: `call<double>("potrfBatched", ...)` is cusolverDnDpotrfBatched.
Vendor& cusolver();

const Library& openblas();

/// What the table's header says of each: its version, or that it is missing.
std::vector<std::pair<std::string, std::string>> describe_peers(bool has_gpu);

}  // namespace hyla::bench
