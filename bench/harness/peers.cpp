#include "harness/peers.hpp"

#include <dlfcn.h>
#include <link.h>

#include "harness/text.hpp"

namespace hyla::bench {
namespace {

/// "13.1.0", from one of NVIDIA's GetProperty functions.
std::string nvidia_version(const Library& library, const std::string& get_property) {
  std::vector<std::string> fields;
  for (const int field : {0, 1, 2}) {
    int value = 0;
    library.function<int(int, int*)>(get_property)(field, &value);
    fields.push_back(std::to_string(value));
  }
  return join(fields, ".");
}

std::string openblas_version() {
  const std::string config = openblas().function<char*()>("openblas_get_config")();
  const std::size_t start = config.find(' ') + 1;
  const std::string core = openblas().function<char*()>("openblas_get_corename")();
  const int threads = openblas().function<int()>("openblas_get_num_threads")();
  return config.substr(start, config.find(' ', start) - start) + ", " + core + " core, " +
         std::to_string(threads) + (threads == 1 ? " thread" : " threads") +
         (core == "Prescott" ? " (a slow fallback for unknown CPUs: do not quote ratios to it)"
                             : "");
}

/// A simulated device's memory means nothing to NVIDIA's libraries, so it goes without them.
std::string nvidia_file([[maybe_unused]] const char* soname) {
#ifdef HYLA_SIMULATED_DEVICE
  return "/dev/null";
#else
  return soname;
#endif
}

}  // namespace

Library::Library(std::string name, const std::string& file)
    : name_(std::move(name)), handle_(dlopen(file.c_str(), RTLD_LAZY | RTLD_LOCAL)) {}

void* Library::find(const std::string& symbol) const {
  void* const address = handle_ != nullptr ? dlsym(handle_, symbol.c_str()) : nullptr;
  if (address == nullptr) {
    throw Error(name_ + " has no " + symbol);
  }
  return address;
}

std::string Library::path() const {
  link_map* loaded = nullptr;
  return handle_ != nullptr && dlinfo(handle_, RTLD_DI_LINKMAP, &loaded) == 0 ? loaded->l_name : "";
}

Vendor::Vendor(std::string name, const std::string& file, Naming naming)
    : Library(std::move(name), file), naming_(std::move(naming)) {}

void* Vendor::resolve(const char* routine, char precision, const char* suffix) {
  for (const Entry& entry : entries_) {
    if (entry.routine == routine && entry.precision == precision) {
      return entry.address;
    }
  }
  if (session_ == nullptr) {
    const auto helper = [this](const char* name) {
      return naming_.prefix + name + naming_.helper_suffix;
    };
    check(function<int(void**)>(helper("Create"))(&session_), "Create");
    check(function<int(void*, CUstream_st*)>(helper("SetStream"))(session_, stream_), "SetStream");
  }
  void* const address = find(naming_.prefix + precision + routine + suffix);
  return entries_.emplace_back(Entry{routine, precision, address}).address;
}

void* Vendor::default_parameters() {
  if (parameters_ == nullptr) {
    check(function<int(void**)>(naming_.prefix + "CreateParams")(&parameters_), "CreateParams");
  }
  return parameters_;
}

void Vendor::check(int status, const char* routine) const {
  if (status != 0) {
    throw Error(naming_.prefix + " " + routine + " returned status " + std::to_string(status));
  }
}

Vendor& cublas() {
  static Vendor library("cuBLAS", nvidia_file("libcublas.so.13"), {"cublas", "_64", "_v2"});
  return library;
}

Vendor& cusolver() {
  static Vendor library("cuSOLVER", nvidia_file("libcusolver.so.12"), {"cusolverDn", "", ""});
  return library;
}

const Library& openblas() {
  static const Library library("OpenBLAS", "libopenblas.so.0");
  return library;
}

std::vector<std::pair<std::string, std::string>> describe_peers(bool has_gpu) {
  const std::string missing = "not installed";
  std::vector<std::pair<std::string, std::string>> peers;
  if (has_gpu) {
    peers = {
        {"cuBLAS", cublas() ? nvidia_version(cublas(), "cublasGetProperty") : missing},
        {"cuSOLVER", cusolver() ? nvidia_version(cusolver(), "cusolverGetProperty") : missing}};
  }
  peers.emplace_back("OpenBLAS", openblas() ? openblas_version() : missing);
  return peers;
}

}  // namespace hyla::bench
