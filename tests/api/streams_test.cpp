// Calls on the application's streams, from its threads, and on either side of a fork.
#include <sys/wait.h>
#include <unistd.h>

#include <array>
#include <latch>
#include <mutex>
#include <thread>

#include "api/job.hpp"
#include "api/scanner.hpp"
#include "calls/log.hpp"
#include "runtime/device.hpp"
#include "runtime/stream.hpp"

namespace hyla::test {
namespace {

/// A stream of the application's, which nothing orders with any other.
class Streams : public testing::Test {
 protected:
  void SetUp() override { SKIP_WITHOUT_GPU(); }

  CUstream_st* new_stream() {
    const runtime::DeviceScope scope(runtime::device());
    owned_.emplace_back(runtime::OwnedStream::Kind::independent);
    return runtime::Stream(owned_.back()).handle();
  }

  static constexpr Index n = 130;

  /// Expects `call` to make `scale` I of a matrix that becomes 4I only after a delay on the
  /// caller's stream.
  template <Memory M>
  void check_waits(Offload offload, double scale,
                   const std::function<void(Context&, MatrixView<double, M>)>& call) {
    Context ctx;
    ctx.set_offload(offload);
    ctx.set_stream(new_stream());
    Guarded<double> fours(ctx, Placement::device, Dense<double>::identity(n, 4));
    OwnedMatrix<double, M> a(ctx, n, n);
    Dense<double> result(n, n);
    copy(ctx, result.view(), a.view());

    delay(ctx.stream());
    copy(ctx, fours.view(on_device), DeviceView<double>(a.data(), n, n));
    call(ctx, a.view());
    copy(ctx, a.view(), result.view());
    EXPECT_TRUE(same(result, Dense<double>::identity(n, scale)));
  }

  template <Memory M>
  void check_potrf_waits(Offload offload, Panel panel) {
    check_waits<M>(offload, 2, [&](Context& ctx, auto a) {
      EXPECT_EQ(potrf(ctx, Uplo::lower, a, {panel}).info, 0);
    });
  }

  template <Memory M>
  void check_lu_waits(Offload offload) {
    OwnedMatrix<int, M> integers(context(), n, 1);
    check_waits<M>(offload, 0.25, [&](Context& ctx, auto a) {
      EXPECT_EQ(getrf(ctx, a, integers.data()).info, 0);
      EXPECT_EQ(getri(ctx, a, integers.data()).info, 0);
    });
    check_waits<M>(offload, 0.25, [&](Context& ctx, auto a) {
      inverse(ctx, batch(a, 0, 1), batch(a, 0, 1), integers.data());
    });
  }

  template <Memory M>
  void check_qr_waits(Offload offload) {
    OwnedMatrix<double, M> b(context(), n, n);
    copy(context(), Dense<double>::identity(n).view(), b.view());
    check_waits<M>(offload, 0.25, [&](Context& ctx, auto a) {
      EXPECT_EQ(gels(ctx, a, b.view()).info, 0);
      copy(ctx, b.view(), a);
    });
  }

 private:
  std::vector<runtime::OwnedStream> owned_;
};

TEST_F(Streams, CallsComeAfterWhatIsOnTheCallersStream) {
  check_potrf_waits<Memory::device>(Offload::never, Panel::gpu);
  check_potrf_waits<Memory::device>(Offload::never, Panel::cpu);
  check_potrf_waits<Memory::host>(Offload::never, Panel::automatic);
  check_potrf_waits<Memory::host>(Offload::always, Panel::automatic);
  check_lu_waits<Memory::device>(Offload::never);
  check_lu_waits<Memory::host>(Offload::never);
  check_lu_waits<Memory::host>(Offload::always);
  check_qr_waits<Memory::device>(Offload::never);
  check_qr_waits<Memory::host>(Offload::always);
}

TEST_F(Streams, ScansComeAfterItToo) {
  check_waits<Memory::device>(Offload::never, 4, [](Context& ctx, auto a) {
    unpublished::Scanner scanner(ctx);
    scanner.scan_diagonal_for_zero<double>(batch(a, 0, 1));
    EXPECT_EQ(scanner.findings().first_zero, std::nullopt);
  });
}

TEST_F(Streams, OneContextGivesTheSameBitsOnFourAtOnce) {
  Context ctx;
  std::vector<Job> jobs;
  std::vector<CUstream_st*> streams;
  for (int i = 0; i < 4; ++i) {
    jobs.push_back(Job::narrow(ctx));
    streams.push_back(new_stream());
  }
  jobs[1].renew();  // its sums would show in the others if they shared workspace unordered
  delay(streams[0]);
  for (int i = 0; i < 4; ++i) {
    ctx.set_stream(streams[i]);
    EXPECT_EQ(ctx.stream(), streams[i]);
    jobs[i].run();
  }
  for (int i = 0; i < 4; ++i) {
    ctx.set_stream(streams[i]);
    EXPECT_TRUE(jobs[i].right());
    EXPECT_TRUE(i == 1 || same(jobs[i].result(), jobs[0].result()));
  }
}

/// Whether a 64×64 matrix of `value` times ones is 64 times that.
bool multiplies(Context& ctx, Placement placement, double value) {
  Guarded<double> a(ctx, placement, Dense<double>(64, 64, value));
  Guarded<double> b(ctx, placement, Dense<double>(64, 64, 1));
  Guarded<double> c(ctx, placement, Dense<double>(64, 64));
  in_memory(placement, [&](auto m) { gemm(ctx, 1, a.view(m), b.view(m), 0, c.view(m)); });
  return same(c.read(), {64, 64, 64 * value});
}

TEST(Threads, EachWithItsOwnContext) {
  const int placements = has_gpu() ? 3 : 1;
  std::array<std::jthread, 16> threads;
  for (int t = 0; t < 16; ++t) {
    threads.at(t) = std::jthread([=] {
      const std::array choices{Placement::cpu, Placement::offloaded, Placement::device};
      const Placement placement = choices.at(t % placements);
      Context ctx;
      configure(ctx, placement);
      EXPECT_TRUE(multiplies(ctx, placement, t)) << describe("thread", t, placement);
    });
  }
}

TEST(Threads, AProgressCallbackMayWaitForAThreadThatCallsHyla) {
  SKIP_WITHOUT_GPU();
  std::mutex programs_lock;
  std::latch locked(1);
  std::latch in_callback(1);
  const std::jthread holder([&] {
    const std::lock_guard lock(programs_lock);
    locked.count_down();
    in_callback.wait();
    Context ctx;
    configure(ctx, Placement::offloaded);
    EXPECT_TRUE(multiplies(ctx, Placement::offloaded, 2));
  });
  locked.wait();
  const auto progress = [&](Index, Index) {
    in_callback.count_down();
    const std::lock_guard lock(programs_lock);
  };
  double value = 9;
  const HostView<double> a(&value, 1, 1);
  EXPECT_EQ(potrf(context(Placement::offloaded), Uplo::lower, a, {.progress = progress}).info, 0);
  EXPECT_EQ(value, 3);
}

TEST(Fork, TheChildUsesTheCpuAndTheParentItsGpu) {
  SKIP_WITHOUT_GPU();
  Context& ctx = context(Placement::offloaded);
  const auto gpu_calls = [] { return calls::counts({calls::Routine::gemm, Precision::fp64}).gpu; };
  ASSERT_TRUE(multiplies(ctx, Placement::offloaded, 1));
  const pid_t child = fork();
  if (child == 0) {
    const bool right = multiplies(ctx, Placement::offloaded, 2) && gpu_calls() == 0;
    const bool refused = refuses([&] { DeviceMatrix<int>(ctx, 1, 1); }, {"forked"});
    _exit(right && refused && !ctx.has_gpu() ? 0 : 1);
  }
  const std::uint64_t before = gpu_calls();
  EXPECT_TRUE(multiplies(ctx, Placement::offloaded, 3));
  EXPECT_EQ(gpu_calls(), before + 1);
  int status = -1;
  ASSERT_EQ(waitpid(child, &status, 0), child);
  EXPECT_EQ(status, 0);
}

}  // namespace
}  // namespace hyla::test
