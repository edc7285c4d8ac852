// Host batches when the GPU is short of memory or fails part-way.
#include <vector>

#include "calls/log.hpp"
#include "offload/transport/staging_area.hpp"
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

/// Solves, solves again and inverts in place, with room for only some of the members at a time.
void solve_and_invert() {
  constexpr Index count = 9;
  using Members = std::vector<Dense<double>>;
  Context ctx;
  ctx.set_offload(Offload::always);
  Members a(count, Dense<double>::of({{0, 2}, {4, 0}}));
  a.back()(0, 1) = 0;
  Guarded<double> as(ctx, Placement::offloaded, a);
  Guarded<double> bs(ctx, Placement::offloaded, Members(count, {2, 30, 16}));
  std::vector<int> pivots(2 * count);
  std::vector<int> info(count, -7);

  const MemoryCap cap(4096);
  const auto regular = [](auto all) { return batch(all.first(), all.stride(), count - 1); };
  gesv(ctx, as.batch(on_host), pivots.data(), bs.batch(on_host), info.data());
  getrs(ctx, Op::none, regular(as.batch(on_host)), pivots.data(), regular(bs.batch(on_host)));
  inverse(ctx, regular(as.batch(on_host)), regular(as.batch(on_host)), info.data());

  const Members inverses = as.read_all();
  const Members x = bs.read_all();
  for (Index i = 0; i + 1 < count; ++i) {
    ASSERT_TRUE(same(inverses[i], Dense<double>::of({{0.25, 0}, {0, 0.5}}))) << i;
    ASSERT_TRUE(same(x[i], {2, 30, 2})) << i;
    ASSERT_EQ(info[i], 0) << i;
  }
  EXPECT_TRUE(same(x.back(), {2, 30, 16}));
  EXPECT_EQ(info.back(), 2);
}

TEST(BatchedOnHost, RunsOnTheGpuWhenAskedTo) {
  using enum calls::Routine;
  for (const calls::Routine routine : {potrf, gesv, getrs, getri}) {
    const calls::Kind kind{routine, Precision::fp64};
    const auto before = calls::counts(kind);
    update_and_factor<double>();
    solve_and_invert();
    EXPECT_EQ(calls::counts(kind).gpu, before.gpu + 1) << kind.name();
    EXPECT_EQ(calls::counts(kind).calls, before.calls + 1) << kind.name();
  }
}

TEST(BatchedOnHost, TheCpuFinishesAfterAnyFailure) {
  for (const sim::Call call : {sim::Call::allocation, sim::Call::copy, sim::Call::launch}) {
    for (const sim::Failure failure : {sim::Failure::once, sim::Failure::lost_later}) {
      with_each_fault(call, failure, 1, [](long /*nth*/) { update_and_factor<double>(); });
      offload::free_staging_memory();  // or what earlier calls have kept would be room enough
      EXPECT_GT(with_each_fault(call, failure, 1, [](long /*nth*/) { solve_and_invert(); }), 0);
      with_each_fault(call, failure, 2,
                      [](long /*nth*/) { update_and_factor<std::complex<float>>(); });
    }
  }
}

}  // namespace
}  // namespace hyla::test
