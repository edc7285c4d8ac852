// hyla-run: starts a program with hyla in front of its BLAS and LAPACK.
#include <dlfcn.h>
#include <unistd.h>

#include <array>
#include <cerrno>
#include <cstdio>
#include <cstdlib>
#include <cstring>
#include <filesystem>
#include <string>
#include <string_view>

#include "host/library.hpp"
#include "runtime/device.hpp"
#include "runtime/error.hpp"
#include "runtime/settings.hpp"

namespace hyla {
namespace {

namespace fs = std::filesystem;

// The statuses of env(1).
constexpr int own_failure = 125;
constexpr int cannot_run = 126;
constexpr int not_found = 127;

constexpr const char* usage = R"(Usage: hyla-run PROGRAM [ARGUMENT...]
       hyla-run --check | --help | --version

Runs PROGRAM, and whatever it starts, with large BLAS and LAPACK calls on the GPU.
--check says which GPU, CPU libraries and settings would be used.

Settings are environment variables:
  HYLA_OFFLOAD      auto (default), always or never
  HYLA_MATH         accurate (default), ieee or fast; for single precision
  HYLA_DEVICE       a GPU index (default: the MPI or Slurm local rank, else 0)
  HYLA_GPU_MEMORY   the most GPU memory to use, such as 512M or 4G
  HYLA_HOST_BLAS    the CPU's BLAS library (default: OpenBLAS)
  HYLA_HOST_LAPACK  the CPU's LAPACK library (default: the BLAS's own, else OpenBLAS)
  HYLA_LOG          summary (counts, at exit) or calls (where each ran, and why)

The exit status is PROGRAM's; or 127 if it is not found, 126 if it cannot be run,
and 125 if hyla-run itself fails.
)";

fs::path find_library() {
  const fs::path prefix = fs::read_symlink("/proc/self/exe").parent_path().parent_path();
  fs::path library = prefix / "lib" / "hyla" / "libblas.so.3";
  if (!fs::exists(library)) {
    throw Error(library.string() + " is missing; bin/ and lib/ must stay side by side");
  }
  if (library.native().find_first_of(":;") != std::string::npos) {
    throw Error("the dynamic loader cannot take a path with ':' or ';' in it: " + library.string());
  }
  return library;
}

std::string describe_gpu() {
  try {
    const runtime::Device& gpu = runtime::device();
    return gpu.name + " (index " + std::to_string(gpu.index) + ", compute capability " +
           std::to_string(gpu.arch / 10) + "." + std::to_string(gpu.arch % 10) + ", " +
           std::to_string(gpu.memory_bytes >> 20) + " MiB)";
  } catch (const runtime::GpuError& error) {
    return std::string("none, so every call runs on the CPU: ") + error.what();
  }
}

template <typename Setting>
const char* name_of(Setting setting, const std::array<const char*, 3>& names) {
  return names.at(static_cast<std::size_t>(setting));
}

void check() {
  const auto line = [](const char* label, const std::string& text) {
    std::printf("%-17s%s\n", label, text.c_str());
  };
  const fs::path library = find_library();
  if (dlopen(library.c_str(), RTLD_NOW | RTLD_LOCAL) == nullptr) {
    throw Error(dlerror());
  }
  const runtime::Settings& settings = runtime::settings();
  line("hyla " HYLA_VERSION, library);
  line("GPU", describe_gpu());
  const host::Library& host = host::Library::configured();
  line("CPU", host.describe());
  line("HYLA_HOST_BLAS", host.path(host::Part::blas));
  line("HYLA_HOST_LAPACK", host.path(host::Part::lapack));
  line("HYLA_OFFLOAD", name_of(settings.offload, {"auto", "always", "never"}));
  line("HYLA_MATH", name_of(settings.math, {"ieee", "accurate", "fast"}));
  line("HYLA_DEVICE", settings.device ? std::to_string(*settings.device)
                                      : "by local rank, " + std::to_string(settings.local_rank));
  line("HYLA_GPU_MEMORY",
       settings.gpu_memory ? std::to_string(*settings.gpu_memory) + " bytes" : "whatever is free");
  line("HYLA_LOG", name_of(settings.log, {"off", "summary", "calls"}));
}

std::string variable(const char* name) {
  const char* value = std::getenv(name);
  return value != nullptr ? value : "";
}

/// An empty item would mean the current directory.
std::string joined(const std::string& first, const std::string& second) {
  return first.empty() || second.empty() ? first + second : first + ":" + second;
}

/// Becomes the program, which therefore gets our signals and gives our exit status.
int run(char** command) {
  const fs::path library = find_library();
  // The search path reaches programs that open "liblapack.so.3" themselves, and preloading those
  // that bring a BLAS of their own. A sanitizer that is preloaded already has to stay first.
  const bool splits = library.native().find(' ') != std::string::npos;
  const std::string preload = splits ? HYLA_PRELOAD_LINK : library.string();
  setenv("LD_LIBRARY_PATH", joined(library.parent_path(), variable("LD_LIBRARY_PATH")).c_str(), 1);
  setenv("LD_PRELOAD", joined(variable("LD_PRELOAD"), preload).c_str(), 1);
  execvp(command[0], command);
  const int reason = errno;
  std::fprintf(stderr, "hyla-run: %s: %s\n", command[0], std::strerror(reason));
  return reason == ENOENT ? not_found : cannot_run;
}

int obey(char** arguments) {
  const std::string_view first = *arguments != nullptr ? *arguments : "--";
  if (first == "--help" || first == "-h") {
    std::fputs(usage, stdout);
  } else if (first == "--version") {
    std::puts("hyla-run " HYLA_VERSION);
  } else if (first == "--check") {
    if (arguments[1] != nullptr) {
      throw Error("--check takes no program or argument");
    }
    check();
  } else if (!first.starts_with('-')) {
    return run(arguments);
  } else if (first != "--") {
    throw Error("unknown option " + std::string(first) + "; see hyla-run --help");
  } else if (arguments[0] != nullptr && arguments[1] != nullptr) {
    return run(arguments + 1);
  } else {
    std::fputs(usage, stderr);
    return own_failure;
  }
  return EXIT_SUCCESS;
}

}  // namespace
}  // namespace hyla

int main(int /*argc*/, char** argv) {
  try {
    return hyla::obey(argv + 1);
  } catch (const std::exception& error) {
    std::fprintf(stderr, "hyla-run: %s\n", error.what());
    return hyla::own_failure;
  }
}
