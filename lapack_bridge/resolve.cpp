// Decides, at a symbol's first call, where its stub leads: to an entry of hyla's or to the host.
#include <dlfcn.h>

#include <atomic>
#include <string>
#include <string_view>

#include "boundary.hpp"
#include "entries.hpp"
#include "host/library.hpp"
#include "modules.hpp"
#include "runtime/settings.hpp"

namespace hyla::bridge {

/// As stubs.S lays it out.
struct Slot {
  std::atomic<void*> target;
  const char* name;
  bool is_lapack;
};

namespace {

constexpr const char* marker = "hyla_bridge";

/// Loads OpenBLAS so that its own calls to BLAS, and to `xerbla_`, come back to us. A plain
/// dependency would do that too, but when we are preloaded it would also put OpenBLAS's private
/// kernels and tables in front of those of every other OpenBLAS, such as numpy's and scipy's.
/// The scope library is empty, and depends on us and then on OpenBLAS.
void load_openblas_behind_us() {
  static std::atomic<bool> tried{false};
  if (!tried) {
    if (const auto folder = own_folder(); !folder.empty()) {
      dlopen((folder / HYLA_SCOPE_LIBRARY).c_str(), RTLD_LAZY | RTLD_LOCAL);
    }
    tried = true;
  }
}

bool names_ilp64_library(const std::filesystem::path& path) {
  const std::string name = path.filename();
  return name.find("blas64") != std::string::npos || name.find("lapack64") != std::string::npos ||
         name.find("blis64") != std::string::npos || name.find("ilp64") != std::string::npos;
}

/// Some libraries with 64-bit integers use the ordinary names, so their callers end up here.
void refuse_ilp64_programs() {
  const runtime::Settings& settings = runtime::settings();
  if (names_ilp64_library(settings.host_blas) || names_ilp64_library(settings.host_lapack)) {
    return;  // such a library was loaded only to be turned down as a host
  }
  for (const Module& module : Module::loaded()) {
    if (names_ilp64_library(module.path()) &&
        (module.definition("dgemm_") != nullptr || module.definition("dgetrf_") != nullptr)) {
      throw Error("this program uses " + module.path() +
                  ", whose integers have 64 bits where hyla's have 32; run it without hyla");
    }
  }
}

/// The library of a Python wheel, which is loaded already but out of the global scope. Like the
/// entry that it serves, it lasts as long as the process.
const host::Library& library_defining(const char* symbol, Naming naming) {
  for (const Module& module : Module::loaded()) {
    if (module.definition(symbol) != nullptr && module.definition(marker) == nullptr) {
      return *new host::Library(module.pin(), std::string(naming.prefix()),
                                std::string(naming.suffix()));
    }
  }
  throw Error(std::string(symbol) + " was called, but no library that defines it is loaded");
}

/// Libraries divide the names between BLAS and LAPACK in slightly different ways, and only OpenBLAS
/// is sure to have them all.
void* host_function(const host::Library& library, const std::string& name, bool is_lapack) {
  for (const bool lapack : {is_lapack, !is_lapack}) {
    if (void* found = library.find(lapack ? host::Part::lapack : host::Part::blas, name.c_str())) {
      return found;
    }
  }
  void* const openblas = Module("libopenblas.so.0").pin();
  if (void* found = openblas != nullptr ? dlsym(openblas, name.c_str()) : nullptr) {
    return found;
  }
  throw Error(name + " is missing from " +
              library.path(is_lapack ? host::Part::lapack : host::Part::blas));
}

void* resolve(const Slot& slot) {
  std::string_view name = slot.name;
  const Naming naming{name.starts_with(Naming{true, true}.prefix()),
                      name.ends_with(Naming{true, true}.suffix())};
  name.remove_prefix(naming.prefix().size());
  name.remove_suffix(naming.suffix().size());

  if (naming.plain()) {
    refuse_ilp64_programs();
    load_openblas_behind_us();
  }
  const host::Library& library =
      naming.plain() ? host::Library::configured() : library_defining(slot.name, naming);
  void* const function = host_function(library, std::string(name), slot.is_lapack);
  const Entry entry = find_entry(naming, name);
  if (entry.function == nullptr) {
    return function;
  }
  entry.host->library = &library;
  entry.host->function = function;
  return entry.function;
}

/// The handler that would have had the error without us: that of a library such as numpy, R or
/// Octave, which we may stand in front of, or else the host's.
void* error_handler() {
  void* const global = dlsym(dlopen(nullptr, RTLD_LAZY), "xerbla_");
  for (const Module& module : Module::loaded()) {
    // The global one has had its turn already, if there is one, and has passed the error on.
    void* const handler = module.definition("xerbla_");
    if (handler != nullptr && handler != global && module.definition("dgemm_") == nullptr &&
        module.definition("dgetrf_") == nullptr) {
      return handler;
    }
  }
  load_openblas_behind_us();
  return host_function(host::Library::configured(), "xerbla_", false);
}

}  // namespace

extern "C" {

/// Tells any copy of hyla that this library is no host.
HYLA_API extern const int hyla_bridge = 1;

/// Threads that race here all find the same answer, so there is no lock for a fork to strand.
void* hyla_bridge_resolve(Slot* slot) {
  return slot->target = at_boundary([slot] { return resolve(*slot); });
}

// NOLINTNEXTLINE(readability-identifier-naming)
[[gnu::weak]] HYLA_API void xerbla_(const char* routine, const int* argument, std::size_t length) {
  reinterpret_cast<decltype(&xerbla_)>(at_boundary(error_handler))(routine, argument, length);
}

}  // extern "C"

}  // namespace hyla::bridge
