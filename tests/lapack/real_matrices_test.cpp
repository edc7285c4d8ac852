// Cholesky's backward error beside LAPACKE's, and the errors of heev and svd, on each *.mtx in the
// folder that HYLA_TEST_MATRICES names. Measuring an error costs a core far more than the
// factorization costs the GPU, so Cholesky's trials run side by side.
#include <cblas.h>

#include <algorithm>
#include <atomic>
#include <cstdlib>
#include <filesystem>
#include <future>
#include <iostream>
#include <set>
#include <thread>
#include <type_traits>

#include "lapack/spectral_fixture.hpp"
#include "solve_spd/matrix_market.hpp"
#include "solve_spd/text.hpp"

namespace hyla::test {
namespace {

/// Calls `body` with each number below `count`, on several threads.
void in_parallel(std::size_t count, const std::function<void(std::size_t)>& body) {
  constexpr unsigned most_workers = 16;  // each holds three copies of the matrix
  std::atomic<std::size_t> next = 0;
  std::vector<std::future<void>> workers(
      std::clamp(std::thread::hardware_concurrency(), 1U, most_workers));
  for (std::future<void>& worker : workers) {
    worker = std::async(std::launch::async, [&] {
      for (std::size_t index = next++; index < count; index = next++) {
        body(index);
      }
    });
  }
  for (std::future<void>& worker : workers) {
    worker.get();
  }
}

struct Trial {
  Setting setting;
  Uplo uplo;
  Panel panel;
};

/// The CPU has no panel to choose.
std::vector<Trial> every_trial(Precision precision) {
  std::vector<Trial> trials;
  for (const Setting& setting : every_mode()) {
    for (const Panel panel : {Panel::automatic, Panel::cpu, Panel::gpu}) {
      const bool distinct = setting.placement != Placement::cpu || panel == Panel::automatic;
      if (setting.precision == precision && distinct) {
        trials.push_back({setting, Uplo::lower, panel});
        trials.push_back({setting, Uplo::upper, panel});
      }
    }
  }
  return trials;
}

struct Outcome {
  Index info = 0;
  double ratio = 0;
  testing::AssertionResult within_bound = testing::AssertionSuccess();
};

std::ostream& operator<<(std::ostream& out, const Outcome& outcome) {
  return outcome.info == 0 ? out << "error ratio " << outcome.ratio
                           : out << "info " << outcome.info;
}

/// `factorize` works in place on the `uplo` triangle of A, and returns info.
template <typename T, typename Factorize>
Outcome measure(const Dense<T>& a, Uplo uplo, Factorize factorize) {
  const Fill fill = fill_of(uplo);
  Dense<T> factor = a.part(fill, nan<T>);
  if (const Index info = factorize(factor); info != 0) {
    return {.info = info};
  }
  const Expected square = factor_product(uplo, factor);
  return {.ratio = error_ratio(a, square, fill), .within_bound = close(a, square, fill)};
}

template <typename T>
Outcome with_lapacke(const Dense<T>& a, Uplo uplo) {
  return measure(a, uplo, [&](Dense<T>& factor) { return reference_potrf(uplo, factor); });
}

template <typename T>
Outcome with_hyla(const Dense<T>& a, const Trial& trial) {
  return measure(a, trial.uplo, [&](Dense<T>& factor) {
    Context ctx;
    configure(ctx, trial.setting.placement, trial.setting.math);
    const HostView<T> host = factor.view();
    if (trial.setting.placement != Placement::device) {
      return potrf(ctx, trial.uplo, host, {trial.panel}).info;
    }
    DeviceMatrix<T> device(ctx, a.rows(), a.cols());
    copy(ctx, host, device.view());
    const Index info = potrf(ctx, trial.uplo, device.view(), {trial.panel}).info;
    copy(ctx, device.view(), host);
    return info;
  });
}

template <typename T>
Dense<T> read_matrix(const std::filesystem::path& file) {
  SymmetricMatrix a = parse_matrix_market(read_text(file));
  return {a.order(), a.order(), [&](Index i, Index j) { return a(i, j); }};
}

/// Rounding to float may leave a matrix indefinite, so there hyla may fail wherever LAPACKE does.
template <typename T>
void check_file(const std::filesystem::path& file) {
  const Dense<T> a = read_matrix<T>(file);
  const auto start_reference = [&](Uplo uplo) {
    return std::async(std::launch::async, with_lapacke<T>, std::cref(a), uplo).share();
  };
  const auto lower = start_reference(Uplo::lower);
  const auto upper = start_reference(Uplo::upper);
  const std::vector<Trial> trials = every_trial(precision_of<T>);
  std::vector<Outcome> outcomes(trials.size());
  in_parallel(trials.size(), [&](std::size_t i) { outcomes[i] = with_hyla(a, trials[i]); });

  for (std::size_t i = 0; i < trials.size(); ++i) {
    const auto [setting, uplo, panel] = trials[i];
    const Outcome& ours = outcomes[i];
    const Outcome& theirs = (uplo == Uplo::lower ? lower : upper).get();
    const std::string name = describe(file.filename().string(), setting, uplo, panel);
    SCOPED_TRACE(name);
    std::cout << name << "hyla: " << ours << "; LAPACKE: " << theirs << '\n';
    EXPECT_TRUE(ours.within_bound);
    if (std::is_same_v<Real<T>, double> || theirs.info == 0) {
      EXPECT_EQ(theirs.info, 0) << "the matrix must be positive definite";
      EXPECT_EQ(ours.info, 0);
      EXPECT_LE(ours.ratio, bound_beside_lapacke(theirs.ratio));
    }
  }
}

/// Skips or fails the test if there are none.
void find_matrices(std::set<std::filesystem::path>& files) {
  const char* const folder = std::getenv("HYLA_TEST_MATRICES");
  if (folder == nullptr || *folder == '\0') {
    GTEST_SKIP() << "needs HYLA_TEST_MATRICES to name a folder of .mtx files";
  }
  SKIP_WITHOUT_GPU();
  for (const auto& entry : std::filesystem::directory_iterator(folder)) {
    if (entry.path().extension() == ".mtx") {
      files.insert(entry.path());
    }
  }
  ASSERT_FALSE(files.empty()) << folder << " holds no .mtx file";
}

class RealMatrices : public testing::Test {
 protected:
  // The trials fill the cores, and OpenBLAS's own threads would only contend with them.
  RealMatrices() { openblas_set_num_threads(1); }
  ~RealMatrices() override { openblas_set_num_threads(blas_threads_); }

  void SetUp() override { find_matrices(files_); }

  template <typename T>
  void check_files() {
    for (const std::filesystem::path& file : files_) {
      EXPECT_NO_THROW(check_file<T>(file)) << file;
    }
  }

 private:
  int blas_threads_ = openblas_get_num_threads();
  std::set<std::filesystem::path> files_;
};

TEST_F(RealMatrices, BackwardErrorInFloat) {
  check_files<float>();
}

TEST_F(RealMatrices, BackwardErrorInDouble) {
  check_files<double>();
}

class RealMatricesSpectra : public SpectralTest {
 protected:
  void SetUp() override { find_matrices(files); }

  std::set<std::filesystem::path> files;
};
INSTANTIATE_SETTINGS(RealMatricesSpectra,
                     std::vector<Setting>({{Precision::fp32, Placement::device},
                                           {Precision::fp64, Placement::device}}));

TEST_P(RealMatricesSpectra, EigenvaluesAndSingularValues) {
  typed([&]<typename T>(T) {
    for (const std::filesystem::path& file : files) {
      SCOPED_TRACE(file);
      const Dense<T> a = read_matrix<T>(file);
      EXPECT_TRUE(match(eigensystem(a, Vectors::none).w, reference_eigenvalues(a), a.rows()));
      EXPECT_TRUE(diagonalises(eigensystem(a), a));
      EXPECT_TRUE(decomposes(decomposed(a), a));
    }
  });
}

}  // namespace
}  // namespace hyla::test
