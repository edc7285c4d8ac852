// What tests of DoubleMath::emulated need: a count of the paths taken, a wider oracle, and data.
#pragma once

#include "offload/transport/tallying.hpp"
#include "runtime/queue.hpp"
#include "support/slow_fp64.hpp"
#include "support/support.hpp"

#define SKIP_WITHOUT_EMULATION()                                       \
  if (!::hyla::test::has_gpu() || ::hyla::runtime::device().arch < 80) \
  GTEST_SKIP() << "needs a GPU from sm_80 on"

namespace hyla::test {

/// How many products the guard took, and how many it refused.
struct Paths {
  int emulated = 0;
  int refused = 0;

  friend bool operator==(Paths, Paths) = default;
};
std::ostream& operator<<(std::ostream& out, Paths paths);

constexpr Paths one_emulated{.emulated = 1};
constexpr Paths one_refused{.refused = 1};

/// A context in DoubleMath::emulated that counts its paths.
class Emulating {
 public:
  explicit Emulating(Placement placement = Placement::device);

  /// Waits for the context, and starts the count afresh.
  [[nodiscard]] Paths take_paths();

  Context ctx;

 private:
  Guarded<int> tally_;
  offload::Tallying tallying_;
};

/// Runs a test in double and in complex double, on a GPU that can emulate them.
class EmulationTest : public SettingTest {
 protected:
  void SetUp() override { SKIP_WITHOUT_EMULATION(); }
};
std::vector<Setting> in_double_precision(std::vector<Setting> settings);

/// The largest error of a real or imaginary part of `got`, as a share of k·2⁻⁵³·|A||B|. Products
/// are summed in long double, and so of a large result only some entries are.
template <typename T>
double share_of_bound(const Dense<T>& got, const Dense<T>& a, const Dense<T>& b);

/// Each part is x exp(spread y), for standard normal x and y.
template <typename T>
Dense<T> normal_matrix(Random& random, Index rows, Index cols, double spread = 0);

}  // namespace hyla::test
