// Host batches when the GPU is short of memory or fails part-way.
#include <vector>

#include "calls/log.hpp"
#include "support/faults.hpp"
#include "support/support.hpp"

namespace hyla::test {
namespace {

/// Forms C = A Aᴴ + C and factors it, with room on the GPU for only some of the members at a time.
/// Doing either twice to a member, or not at all, changes the result.
template <typename T>
void update_and_factor() {
  constexpr Index n = 12;
  constexpr Index count = 40;
  using Members = std::vector<Dense<T>>;
  Context ctx;
  ctx.set_offload(Offload::always);
  Members c(count, Dense<T>::identity(n, 7));
  c.back()(4, 4) = -9;
  Guarded<T> as(ctx, Placement::offloaded,
                Members(count, Dense<T>::identity(n, ComplexNumber<T> ? number<T>(0, 3) : T{3})));
  Guarded<T> cs(ctx, Placement::offloaded, c);
  std::vector<int> info(count, -7);

  const MemoryCap cap(4096 * sizeof(T));
  herk(ctx, Uplo::lower, 1, as.batch(on_host), 1, cs.batch(on_host));
  potrf(ctx, Uplo::lower, cs.batch(on_host), info.data());

  const Members l = cs.read_all();
  for (Index i = 0; i + 1 < count; ++i) {
    ASSERT_TRUE(same(l[i], Dense<T>::identity(n, 4))) << i;
    ASSERT_EQ(info[i], 0) << i;
  }
  EXPECT_EQ(info.back(), 5);
}

TEST(BatchedOnHost, RunsOnTheGpuWhenAskedTo) {
  const auto before = calls::counts({calls::Routine::potrf, Precision::fp64});
  update_and_factor<double>();
  const auto after = calls::counts({calls::Routine::potrf, Precision::fp64});
  EXPECT_EQ(after.gpu, before.gpu + 1);
  EXPECT_EQ(after.calls, before.calls + 1);
}

TEST(BatchedOnHost, TheCpuFinishesAfterAnyFailure) {
  for (const sim::Call call : {sim::Call::allocation, sim::Call::copy, sim::Call::launch}) {
    for (const sim::Failure failure : {sim::Failure::once, sim::Failure::lost_later}) {
      with_each_fault(call, failure, 1, [](long /*nth*/) { update_and_factor<double>(); });
      with_each_fault(call, failure, 2,
                      [](long /*nth*/) { update_and_factor<std::complex<float>>(); });
    }
  }
}

}  // namespace
}  // namespace hyla::test
