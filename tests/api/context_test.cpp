// Contexts, and their memory, streams, graphs and threads.
#include <sys/wait.h>
#include <unistd.h>

#include <array>
#include <latch>
#include <mutex>
#include <thread>
#include <utility>

#include "calls/log.hpp"
#include "offload/transport/client.hpp"
#include "runtime/memory.hpp"
#include "runtime/settings.hpp"
#include "support/lu_oracle.hpp"
#include "support/qr_oracle.hpp"
#include "support/support.hpp"

namespace hyla::test {
namespace {

TEST(Context, SettingsBelongToTheContextAndMoveWithIt) {
  Context first;
  first.set_math(Math::fast);
  first.set_double_math(DoubleMath::emulated);
  first.set_offload(Offload::never);
  const Context second = std::move(first);
  EXPECT_EQ(second.math(), Math::fast);
  EXPECT_EQ(second.double_math(), DoubleMath::emulated);
  EXPECT_EQ(second.offload(), Offload::never);
  first = Context();
  EXPECT_EQ(first.math(), runtime::settings().math);
  EXPECT_EQ(first.double_math(), runtime::settings().double_math);
}

TEST(Context, DescribesItsGpuOrWhyItHasNone) {
  const Context ctx;
  EXPECT_EQ(ctx.describe().starts_with("no GPU: "), !ctx.has_gpu()) << ctx.describe();
}

TEST(Context, ChoosingARungLeavesTheMathMode) {
  SKIP_WITHOUT_GPU();
  Context& ctx = context(Placement::device, Math::fast);
  Guarded<float> a(ctx, Placement::device, Dense<float>(3, 3, 1));
  Guarded<float> c(ctx, Placement::device, Dense<float>(3, 3));
  const auto ones = a.view(on_device);
  gemm(ctx, 1, ones, ones, 0, c.view(on_device), {GemmKernel::warp_tiled});
  EXPECT_TRUE(same(c.read(), {3, 3, 3}));
  EXPECT_EQ(client_of(ctx).gpu().queue.math, Math::fast);
}

TEST(Memory, APinnedMatrixNeedsNoGpuAndOutlivesItsContext) {
  PinnedMatrix<double> a = [] {
    Context ctx;
    return PinnedMatrix<double>(ctx, 3, 2);
  }();
  a.view()(2, 1) = 7;
  EXPECT_EQ(a.data()[5], 7);
  EXPECT_EQ(PinnedMatrix<int>(context(), 0, 5).view().cols(), 5);
}

template <typename T>
void check_copies(Placement from, Placement to, Index rows, Index cols) {
  Context& ctx = context();
  Random random(rows);
  const auto values = random.matrix<T>(rows, cols, -1e6, 1e6);
  for (int form = 0; form < 4 * components<T>; ++form) {
    Layout source_layout = random.layout();
    Layout target_layout = random.layout();
    source_layout.transposed = form % 2 == 1;
    target_layout.transposed = form / 2 % 2 == 1;
    source_layout.conjugated = form >= 4;
    Guarded<T> source(ctx, from, values, source_layout);
    Guarded<T> target(ctx, to, Dense<T>(rows, cols), target_layout);
    in_memory(from, [&](auto in) {
      in_memory(to, [&](auto out) { copy(ctx, source.input(in), target.view(out)); });
    });
    EXPECT_TRUE(same(target.read(), values)) << describe(from, source_layout, to, target_layout);
  }
}

TEST(Memory, CopiesBetweenAnyMemoriesAndLayouts) {
  for (const Placement from : {Placement::cpu, Placement::device}) {
    for (const Placement to : {Placement::cpu, Placement::device}) {
      if (from == Placement::device || to == Placement::device) {
        SKIP_WITHOUT_GPU();
      }
      check_copies<float>(from, to, 33, 70);
      check_copies<double>(from, to, 65, 3);
      check_copies<std::complex<float>>(from, to, 33, 70);
      check_copies<std::complex<double>>(from, to, 65, 34);
      for (const auto& [rows, cols] : {std::pair{1, 1}, {1, 9}, {9, 1}, {0, 4}, {4, 0}}) {
        check_copies<int>(from, to, rows, cols);
        check_copies<std::complex<double>>(from, to, rows, cols);
      }
    }
  }
}

TEST(Memory, LargeCopies) {
  SKIP_WITHOUT_REAL_GPU();
  check_copies<float>(Placement::cpu, Placement::device, 1500, 1501);
  check_copies<float>(Placement::device, Placement::cpu, 1500, 1501);
  check_copies<std::complex<double>>(Placement::cpu, Placement::device, 800, 801);
  check_copies<std::complex<double>>(Placement::device, Placement::cpu, 800, 801);
}

/// Caps hyla's GPU memory at what is in use plus `spare`, once the context has given back its own.
MemoryCap tight_memory(Context& ctx, std::size_t spare) {
  client_of(ctx).gpu().queue.trim();
  return MemoryCap(spare);
}

TEST(Workspace, ACopyChangesLayoutInWhatItCanGet) {
  SKIP_WITHOUT_GPU();
  const MemoryCap cap = tight_memory(context(), 300);
  check_copies<float>(Placement::cpu, Placement::device, 100, 3);
  check_copies<float>(Placement::device, Placement::cpu, 100, 3);
  check_copies<std::complex<float>>(Placement::device, Placement::cpu, 100, 3);
}

TEST(Workspace, WhatIsIdleMakesWayForWhatIsNeeded) {
  SKIP_WITHOUT_GPU();
  using runtime::Scratch;
  Context ctx;
  runtime::Gpu& gpu = client_of(ctx).gpu();
  const runtime::DeviceScope scope(gpu.device);
  const MemoryCap cap = tight_memory(ctx, 1000);
  EXPECT_TRUE(Scratch(gpu.urgent, 1000));
  const Scratch needed(gpu.queue, 1000);
  EXPECT_THROW(Scratch(gpu.urgent, 1), Error);
}

/// A float product on device views that wants workspace: for its slices of k if it is narrow, and
/// for its split operands if it is wide.
class Job {
 public:
  Job(Context& ctx, Index n, Index k)
      : ctx_(ctx),
        a_(random_.matrix<float>(n, k)),
        in_(ctx, Placement::device, a_),
        out_(ctx, Placement::device, Dense<float>(n, n)) {}

  static Job narrow(Context& ctx) { return {ctx, 8, 4096}; }
  static Job wide(Context& ctx) {
    return has_real_gpu() ? Job(ctx, 1536, 1024) : Job(ctx, 40, 2048);
  }

  void run() {
    const auto a = in_.view(on_device);
    gemm(ctx_, 1, a, transposed(a), 0, out_.view(on_device));
  }
  /// New data, which the next run must see. `special` keeps the split arithmetic away.
  void renew(float special = 1) {
    a_ = random_.matrix<float>(a_.rows(), a_.cols());
    a_(1, 1) = special;
    in_.write(a_);
  }
  [[nodiscard]] Dense<float> result() { return out_.read(); }
  [[nodiscard]] testing::AssertionResult right() { return close(result(), product(a_, a_.t())); }

 private:
  Context& ctx_;
  Random random_{1};
  Dense<float> a_;
  Guarded<float> in_;
  Guarded<float> out_;
};

TEST(Workspace, GemmDoesWithoutIt) {
  SKIP_WITHOUT_GPU();
  Context ctx;
  const MemoryCap cap = tight_memory(ctx, 0);
  for (const auto make : {Job::narrow, Job::wide}) {
    Job job = make(ctx);
    job.run();
    EXPECT_TRUE(job.right());
  }
  EXPECT_EQ(client_of(ctx).gpu().queue.workspace_bytes(), 0U);
}

TEST(Workspace, IsKeptBetweenCallsAndFreedWithTheContext) {
  SKIP_WITHOUT_GPU();
  const std::size_t before = runtime::memory_in_use();
  {
    Context ctx;
    Job job = Job::narrow(ctx);
    job.run();
    const std::size_t warm = runtime::memory_in_use();
    EXPECT_GT(warm, before);
    job.run();
    EXPECT_EQ(runtime::memory_in_use(), warm);
  }
  EXPECT_EQ(runtime::memory_in_use(), before);
}

TEST(Graphs, GemmIsCapturedColdAndReplayedOnNewData) {
  SKIP_WITHOUT_GPU();
  Context ctx;
  Job job = Job::wide(ctx);
  const Graph graph(ctx, [&] { job.run(); });
  for (const float special : {1.0F, infinity<float>, 1.0F}) {
    job.renew(special);
    graph.launch();
    EXPECT_TRUE(job.right()) << special;
  }
}

TEST(Graphs, MemoryMayBeFreedDuringCapture) {
  SKIP_WITHOUT_GPU();
  Context ctx;
  Job job = Job::narrow(ctx);
  const Graph graph(ctx, [&] {
    static_cast<void>(DeviceMatrix<float>(ctx, 8, 8));
    job.run();
  });
  graph.launch();
  EXPECT_TRUE(job.right());
}

TEST(Graphs, ReplaySurvivesTheWorkspaceGrowing) {
  SKIP_WITHOUT_GPU();
  Context ctx;
  Job small = Job::narrow(ctx);
  small.run();
  const Graph graph(ctx, [&] { small.run(); });
  const std::size_t before = runtime::memory_in_use();
  Job::wide(ctx).run();
  EXPECT_GT(runtime::memory_in_use(), before);

  // Had the old workspace been freed, this might now lie in it.
  Guarded<float> bystander(ctx, Placement::device, Dense<float>(64, 64));
  small.renew();
  graph.launch();
  EXPECT_TRUE(small.right());
  EXPECT_TRUE(bystander.unchanged());
}

TEST(Graphs, PotrfAndPotrsAreCapturedWithInfoOnTheDevice) {
  SKIP_WITHOUT_GPU();
  Context& ctx = context();
  const Index n = has_real_gpu() ? 1100 : 260;
  Random random(2);
  Guarded<float> a(ctx, Placement::device, Dense<float>::identity(n, -1));
  Guarded<float> x(ctx, Placement::device, Dense<float>(n, 1));
  Guarded<int> info(ctx, Placement::device, Dense<int>(1, 1, 99));
  const Graph graph(ctx, [&] {
    potrf(ctx, Uplo::upper, a.view(on_device), info.data());
    potrs(ctx, Uplo::upper, a.view(on_device), x.view(on_device));
  });
  EXPECT_TRUE(a.unchanged() && info.unchanged());
  graph.launch();
  EXPECT_EQ(info.read()(0), 1);

  const auto matrix = random.positive_definite<float>(n);
  const auto b = random.matrix<float>(n, 1);
  a.write(matrix);
  x.write(b);
  graph.launch();
  EXPECT_EQ(info.read()(0), 0);
  EXPECT_TRUE(solves_definite(matrix, x.read(), b));
}

// The orders reach the kernels for small members, and those of a single matrix.
TEST(Graphs, LuIsCapturedColdAndReplayedOnNewData) {
  SKIP_WITHOUT_GPU();
  Random random(3);
  for (const Index n : {5, 40, 130}) {
    Context ctx;
    const auto pair = [&](Index cols) {
      return Guarded<double>(ctx, Placement::device, std::vector(2, Dense<double>(n, cols)));
    };
    Guarded<double> a = pair(n);
    Guarded<double> a_inverse = pair(n);
    Guarded<double> x = pair(1);
    Guarded<double> y(ctx, Placement::device, Dense<double>(n, 1));
    Guarded<int> pivots(ctx, Placement::device, Dense<int>(2 * n, 1));
    Guarded<int> info(ctx, Placement::device, Dense<int>(2, 1, 99));
    const Graph graph(ctx, [&] {
      inverse(ctx, a.batch(on_device), a_inverse.batch(on_device), info.data());
      gesv(ctx, a.batch(on_device), pivots.data(), x.batch(on_device), info.data());
      getrs(ctx, Op::transpose, a.view(on_device), pivots.data(), y.view(on_device));
    });
    EXPECT_TRUE(info.unchanged());
    graph.launch();
    EXPECT_TRUE(same(info.read(), {2, 1, 1}));

    const auto matrix = random.matrix<double>(n, n);
    const auto b = random.matrix<double>(n, 1);
    a.write(matrix);
    x.write(b);
    y.write(b);
    graph.launch();
    EXPECT_TRUE(same(info.read(), {2, 1}));
    EXPECT_TRUE(inverts(a_inverse.read_all().back(), matrix));
    EXPECT_TRUE(solves_general(Op::none, matrix, x.read_all().back(), b));
    EXPECT_TRUE(solves_general(Op::transpose, matrix, y.read(), b));
  }
}

// A batch of one tall member has several blocks, whose exchange must start afresh in each replay.
TEST(Graphs, ATallPanelIsReplayedOnNewData) {
  SKIP_WITHOUT_GPU();
  Context ctx;
  Random random(4);
  Guarded<double> a(ctx, Placement::device, Dense<double>(1100, 2));
  Guarded<int> pivots(ctx, Placement::device, Dense<int>(2, 1));
  Guarded<int> info(ctx, Placement::device, Dense<int>(1, 1, 99));
  const Graph graph(ctx, [&] { getrf(ctx, a.batch(on_device), pivots.data(), info.data()); });
  for (int replay = 0; replay < 3; ++replay) {
    const auto matrix = random.matrix<double>(1100, 2);
    a.write(matrix);
    graph.launch();
    EXPECT_TRUE(factors({a.read(), pivots.read(), info.read()(0)}, matrix));
  }
}

// The panel has several blocks here too, and on a real GPU there is a look-ahead.
TEST(Graphs, QrIsReplayedOnNewData) {
  SKIP_WITHOUT_GPU();
  const Index n = has_real_gpu() ? 300 : 34;
  const Index m = n + 130;
  Context ctx;
  Random random(5);
  Guarded<double> a(ctx, Placement::device, Dense<double>(m, n));
  Guarded<double> q(ctx, Placement::device, Dense<double>(m, n));
  Guarded<double> tau(ctx, Placement::device, Dense<double>(n, 1));
  Guarded<double> y(ctx, Placement::device, Dense<double>(m, 1));
  const Graph graph(ctx, [&] {
    geqrf(ctx, a.view(on_device), tau.vector(on_device));
    unmqr(ctx, Side::left, Op::adjoint, a.view(on_device), tau.vector(on_device),
          y.view(on_device));
    copy(ctx, a.view(on_device), q.view(on_device));
    ungqr(ctx, q.view(on_device), tau.vector(on_device));
  });
  EXPECT_TRUE(q.unchanged());
  for (int replay = 0; replay < 2; ++replay) {
    const auto matrix = random.matrix<double>(m, n);
    const auto b = random.matrix<double>(m, 1);
    a.write(matrix);
    y.write(b);
    graph.launch();
    const Qr<double> qr{a.read(), tau.read()};
    EXPECT_TRUE(factors(qr, matrix));
    EXPECT_TRUE(applies_q(y.read(), Side::left, Op::adjoint, qr, b));
    EXPECT_TRUE(forms_q(q.read(), qr));
  }
}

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
