// gemm on pageable host memory, beside OpenBLAS and NVBLAS.
#include <fcntl.h>
#include <sys/mman.h>
#include <unistd.h>

#include <cstdlib>
#include <fstream>
#include <map>

#include "fortran.hpp"

namespace hyla::bench {
namespace {

/// The path of a new, empty file in memory, which lasts as long as the process.
std::string memory_file() {
  return "/proc/self/fd/" + std::to_string(memfd_create("hyla-bench", MFD_CLOEXEC));
}

/// Discards what is written to standard error during a scope.
class Silence {
 public:
  Silence() {
    const int nowhere = open("/dev/null", O_WRONLY | O_CLOEXEC);
    if (nowhere >= 0) {
      dup2(nowhere, STDERR_FILENO);
      close(nowhere);
    }
  }
  ~Silence() {
    dup2(saved_, STDERR_FILENO);
    close(saved_);
  }
  Silence(const Silence&) = delete;
  Silence& operator=(const Silence&) = delete;

 private:
  int saved_ = dup(STDERR_FILENO);
};

/// NVBLAS reads its tile size once, from a file, so each size gets its own copy of the library.
Library load_nvblas(Index tile) {
  // It is installed beside cuBLAS.
  const std::string cublas_path = cublas().path();
  const std::ifstream original(cublas_path.substr(0, cublas_path.rfind('/')) + "/libnvblas.so.13");
  const std::string copy = memory_file();
  const std::string config = memory_file();
  std::ofstream(copy) << original.rdbuf();
  std::ofstream(config) << "NVBLAS_LOGFILE /dev/null\nNVBLAS_AUTOPIN_MEM_ENABLED\n"
                        << "NVBLAS_CPU_BLAS_LIB " << openblas().path() << '\n'
                        << "NVBLAS_GPU_LIST " << runtime::device().index << '\n'
                        << "NVBLAS_TILE_DIM " << tile << '\n';
  setenv("NVBLAS_CONFIG_FILE", config.c_str(), 1);
  const Silence silence;
  Library library("NVBLAS", copy);
  if (library) {
    float entry = 0;  // the first call reads the file
    FortranCall::bind<float>(library, "gemm", 'N', 'N', 1, 1, 1, 0.0F, &entry, 1, &entry, 1, 0.0F,
                             &entry, 1)
        .call();
  }
  return library;
}

const Library& nvblas(Index tile) {
  static std::map<Index, Library> loaded;
  if (!loaded.contains(tile)) {
    loaded.emplace(tile, load_nvblas(tile));
  }
  return loaded.at(tile);
}

template <typename T>
void add_nvblas(Gemm<T, Memory::host>& p) {
  for (const Index tile : {1024, 2048, 4096, 8192}) {
    if (tile == 1024 || tile / 2 < std::max({p.m, p.n, p.k})) {
      p.trial.peers.push_back(fortran(nvblas(tile), p));
      p.trial.peers.back().needs_warm_up = true;
    }
  }
}

template <typename T>
void gemm(Bench& bench) {
  Gemm<T, Memory::host> p(bench);
  p.trial.hyla = [&](const Variant&) {
    hyla::gemm(bench.context(), 1, p.a.view, p.b.view, 0, p.c.view());
  };
  const bool has_nvblas = bench.has_gpu() && cublas() && openblas();
  if (!ComplexNumber<T> || !has_nvblas) {  // a large complex product takes the CPU many seconds
    p.trial.peers = {fortran(openblas(), p)};
  }
  if (has_nvblas) {
    add_nvblas(p);
  }
  bench.compare(p.trial);
}

const Register gemm_rows({.name = "host_gemm",
                          .about = "C = A B in pageable host memory, transfers included",
                          .dimensions = "mnk",
                          .operands = Operands::host,
                          .cases = squares(3, {512, 1024, 2048, 4096, 8192}, "NN"),
                          .quick = squares(3, {2048}, "NN"),
                          .in_float = gemm<float>,
                          .in_double = gemm<double>});

const Register complex_rows({.name = "host_gemm",
                             .about = "C = A B in pageable host memory, transfers included",
                             .dimensions = "mnk",
                             .operands = Operands::host,
                             .cases = squares(3, {8192}, "NN"),
                             .in_cdouble = gemm<CDouble>});

}  // namespace
}  // namespace hyla::bench
