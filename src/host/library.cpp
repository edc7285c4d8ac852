#include "host/library.hpp"

#include <dlfcn.h>

#include <cstdint>
#include <limits>
#include <memory>
#include <utility>

#include "runtime/error.hpp"
#include "runtime/settings.hpp"

namespace hyla::host {
namespace {

constexpr const char* default_library = "libopenblas.so.0";

thread_local const Library* chosen_library = nullptr;

Dl_info module_of(const void* address) {
  Dl_info info{};
  return address != nullptr && dladdr(address, &info) != 0 ? info : Dl_info{};
}

/// Null unless `name` is found outside this copy of hyla and outside any bridge under `handle`.
void* foreign_symbol(void* handle, const std::string& name) {
  void* const address = handle != nullptr ? dlsym(handle, name.c_str()) : nullptr;
  if (address == nullptr) {
    return nullptr;
  }
  const void* const module = module_of(address).dli_fbase;
  const bool ours = module == module_of(default_library).dli_fbase ||
                    module == module_of(dlsym(handle, "hyla_bridge")).dli_fbase;
  return ours ? nullptr : address;
}

/// The length passed is 2 in its low half, and negative as a whole.
bool blas_takes_wide_integers(void* isamax) {
  const std::int64_t length = std::numeric_limits<std::int64_t>::min() + 2;
  const std::int64_t step = 1;
  const std::array<float, 2> values{1, 2};
  using Isamax = int (*)(const std::int64_t*, const float*, const std::int64_t*);
  return reinterpret_cast<Isamax>(isamax)(&length, values.data(), &step) != 2;
}

/// Only a library with wide integers writes the high half of its version number.
bool lapack_takes_wide_integers(void* ilaver) {
  std::int64_t major = -1;
  std::int64_t other = 0;
  using Ilaver = void (*)(std::int64_t*, std::int64_t*, std::int64_t*);
  reinterpret_cast<Ilaver>(ilaver)(&major, &other, &other);
  return major >= 0;
}

void* open(Part part, const std::string& name) {
  void* const handle = dlopen(name.c_str(), RTLD_LAZY | RTLD_LOCAL);
  if (handle == nullptr) {
    throw Error(dlerror());
  }
  const bool blas = part == Part::blas;
  void* const probe = foreign_symbol(handle, blas ? "isamax_" : "ilaver_");
  if (probe == nullptr) {
    throw Error(name + (dlsym(handle, "hyla_bridge") != nullptr ? " leads back to hyla"
                        : blas                                  ? " is not a BLAS"
                                                                : " is not a LAPACK"));
  }
  const Inside inside;
  if (blas ? blas_takes_wide_integers(probe) : lapack_takes_wide_integers(probe)) {
    throw Error(name + " takes 64-bit integers (ILP64), and hyla needs 32-bit ones");
  }
  return handle;
}

/// `name` if it can serve as `part`; otherwise nothing, and a complaint.
std::string usable(Part part, const std::string& name, std::string& complaint) {
  try {
    if (!name.empty()) {
      open(part, name);
    }
    return name;
  } catch (const Error& error) {
    complaint = std::string(part == Part::blas ? "HYLA_HOST_BLAS" : "HYLA_HOST_LAPACK") +
                " is ignored: " + error.what();
    return {};
  }
}

std::string text_from(void* function) {
  return function != nullptr ? reinterpret_cast<const char* (*)()>(function)() : "";
}

}  // namespace

Library::Library(const std::string& blas, const std::string& lapack)
    : Library(open(Part::blas, blas), "", "") {
  try {
    if (!lapack.empty() || find(Part::lapack, "ilaver_") == nullptr) {
      lapack_ = open(Part::lapack, lapack.empty() ? default_library : lapack);
    }
  } catch (const Error& error) {
    lapack_ = nullptr;
    why_no_lapack_ = error.what();
  }
}

Library::Library(void* handle, std::string prefix, std::string suffix)
    : blas_(handle), lapack_(handle), prefix_(std::move(prefix)), suffix_(std::move(suffix)) {
  count_threads_ = reinterpret_cast<int (*)()>(find(Part::blas, "openblas_get_num_threads"));
}

const Library& Library::configured() {
  // No lock: a caller may be a constructor that already holds the loader's, which dlopen needs.
  static std::atomic<const Library*> instance{nullptr};
  const Library* first = instance.load(std::memory_order_acquire);
  if (first != nullptr) {
    return *first;
  }
  std::array<std::string, 2> complaints;
  const std::string blas = usable(Part::blas, runtime::settings().host_blas, complaints[0]);
  const std::string lapack = usable(Part::lapack, runtime::settings().host_lapack, complaints[1]);
  std::unique_ptr<Library> opened;
  try {
    opened = std::make_unique<Library>(blas.empty() ? default_library : blas, lapack);
  } catch (const Error& error) {
    throw Error(std::string("no CPU BLAS (") + error.what() +
                "); install OpenBLAS or set HYLA_HOST_BLAS. " + complaints[0]);
  }
  if (!instance.compare_exchange_strong(first, opened.get())) {
    return *first;
  }
  for (const std::string& complaint : complaints) {
    if (!complaint.empty()) {
      runtime::warn(complaint);
    }
  }
  return *opened.release();
}

void* Library::find(Part part, const char* name) const {
  return foreign_symbol(part == Part::blas ? blas_ : lapack_, prefix_ + name + suffix_);
}

void* Library::routine(std::size_t slot, Part part, char precision, const char* name) const {
  void* address = remembered_.at(slot).load(std::memory_order_acquire);
  if (address == nullptr) {
    const std::string symbol = precision + std::string(name) + '_';
    address = find(part, symbol.c_str());
    if (address == nullptr) {
      throw Error("the CPU library has no " + symbol + " (" + path(part) + ")");
    }
    remembered_.at(slot).store(address, std::memory_order_release);
  }
  return address;
}

Index Library::largest_integer() const {
  return suffix_ == "64_" ? std::numeric_limits<Index>::max() : std::numeric_limits<int>::max();
}

std::string Library::path(Part part) const {
  const char* const file =
      module_of(find(part, part == Part::blas ? "dgemm_" : "dpotrf_")).dli_fname;
  return file != nullptr ? file : why_no_lapack_;
}

std::string Library::describe() const {
  const std::string config = text_from(find(Part::blas, "openblas_get_config"));
  if (config.empty()) {
    return path(Part::blas);
  }
  const std::string version = config.substr(0, config.find(' ', config.find(' ') + 1));
  const std::string core = text_from(find(Part::blas, "openblas_get_corename"));
  return version + " (" + core + " kernels, " + std::to_string(threads()) +
         (threads() == 1 ? " thread)" : " threads)");
}

int Library::threads() const {
  return count_threads_ != nullptr ? count_threads_() : 0;
}

const Library& library() {
  return chosen_library != nullptr ? *chosen_library : Library::configured();
}

Using::Using(const Library& chosen) : outer_(std::exchange(chosen_library, &chosen)) {}

Using::~Using() {
  chosen_library = outer_;
}

}  // namespace hyla::host
