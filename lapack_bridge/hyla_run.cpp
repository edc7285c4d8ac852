// hyla-run: starts a program with hyla wrapped round its BLAS and LAPACK.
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
  HYLA_DOUBLE_MATH  ieee (default) or emulated; for double precision
  HYLA_DEVICE       a GPU index (default: the MPI or Slurm local rank, else 0)
  HYLA_GPU_MEMORY   the most GPU memory to use, such as 512M or 4G
  HYLA_HOST_BLAS    the CPU's BLAS library (default: the program's own)
  HYLA_HOST_LAPACK  the CPU's LAPACK library (default: that of the BLAS)
  HYLA_ACCELERATE   1 (default), or 0 to leave numpy's and scipy's functions as they are
  HYLA_LOG          summary (counts, at exit) or calls (where each ran, and why)

The exit status is PROGRAM's; or 127 if it is not found, 126 if it cannot be run,
and 125 if hyla-run itself fails.
)";

/// The folder lib/hyla.
fs::path find_libraries() {
  const fs::path prefix = fs::read_symlink("/proc/self/exe").parent_path().parent_path();
  fs::path folder = prefix / "lib" / "hyla";
  for (const char* file : {HYLA_PRELOAD_LIBRARY, HYLA_BRIDGE_LIBRARY}) {
    if (!fs::exists(folder / file)) {
      throw Error((folder / file).string() + " is missing; bin/ and lib/ must stay side by side");
    }
  }
  if (folder.native().find_first_of(":;") != std::string::npos) {
    throw Error("the dynamic loader cannot take a path with ':' or ';' in it: " + folder.string());
  }
  return folder;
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

void line(const char* label, const std::string& text) {
  std::printf("%-18s%s\n", label, text.c_str());
}

/// The replacement always uses the configured library, and the launcher only where it is named.
void check_cpu(const runtime::Settings& settings, bool has_replacement) {
  const bool blas_is_named = !settings.host_blas.empty();
  const bool lapack_is_named = blas_is_named || !settings.host_lapack.empty();
  if (!has_replacement && !lapack_is_named) {
    line("CPU", "the program's own libraries");
    return;
  }
  const auto where = [](const std::string& configured, bool is_named) {
    return is_named ? configured
                    : configured + " behind libblas.so.3; the program's own under hyla-run";
  };
  try {
    const host::Library& host = host::Library::configured();
    line("CPU", where(host.describe(), blas_is_named));
    line("HYLA_HOST_BLAS", where(host.path(host::Part::blas), blas_is_named));
    line("HYLA_HOST_LAPACK", where(host.path(host::Part::lapack), lapack_is_named));
  } catch (const Error& error) {
    if (lapack_is_named) {
      throw;
    }
    runtime::warn(error.what());
    for (const char* label : {"CPU", "HYLA_HOST_BLAS", "HYLA_HOST_LAPACK"}) {
      line(label, where("none", false));
    }
  }
}

void check() {
  const fs::path folder = find_libraries();
  if (dlopen((folder / HYLA_BRIDGE_LIBRARY).c_str(), RTLD_NOW | RTLD_LOCAL) == nullptr) {
    throw Error(dlerror());
  }
  const runtime::Settings& settings = runtime::settings();
  const fs::path replacement = folder / "libblas.so.3";
  const bool has_replacement = fs::exists(replacement);  // a wheel has none
  line("hyla " HYLA_VERSION, has_replacement ? replacement : folder);
  line("GPU", describe_gpu());
  check_cpu(settings, has_replacement);
  line("HYLA_OFFLOAD", name_of(settings.offload, {"auto", "always", "never"}));
  line("HYLA_MATH", name_of(settings.math, {"ieee", "accurate", "fast"}));
  line("HYLA_DOUBLE_MATH", name_of(settings.double_math, {"ieee", "emulated"}));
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

void prepend(const char* name, const std::string& item) {
  setenv(name, joined(item, variable(name)).c_str(), 1);
}

void prepare_environment(const fs::path& folder) {
  std::string preload = folder / HYLA_PRELOAD_LIBRARY;
  if (preload.find(' ') != std::string::npos) {
    // LD_PRELOAD is split at blanks, and the search path is not. The preload's own folder keeps the
    // replacement off that path; a wheel has neither.
    preload = HYLA_PRELOAD_LIBRARY;
    const fs::path own_folder = folder / HYLA_PRELOAD_FOLDER;
    prepend("LD_LIBRARY_PATH", fs::exists(own_folder) ? own_folder : folder);
  }
  setenv("LD_PRELOAD", joined(variable("LD_PRELOAD"), preload).c_str(), 1);
  // ASan wants to be first lest its functions be displaced, and the preload has none of them.
  prepend("ASAN_OPTIONS", "verify_asan_link_order=0");
  // The Python package's hyla.pth looks for this.
  setenv("HYLA_ACCELERATE", "1", /*overwrite=*/0);
  // Only the replacement can give a named library the routines that hyla does not accelerate.
  if (const auto named = host::HostSettings::now(); !named.blas.empty() || !named.lapack.empty()) {
    prepend("LD_LIBRARY_PATH", folder);
  }
}

/// Becomes the program, which therefore gets our signals and gives our exit status.
int run(char** command) {
  prepare_environment(find_libraries());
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
