// The choice between CPU and GPU, on made-up machines and timings.
#include "offload/policy/cost_model.hpp"

#include <gtest/gtest.h>

#include <memory>

#include "runtime/device.hpp"

namespace hyla::test {
namespace {

using calls::Routine;

class Costs : public testing::Test {
 protected:
  static calls::Request dgemm(Index m, Index n, Index k) {
    return {{Routine::gemm, Precision::fp64}, m, n, k};
  }
  bool offloads(const calls::Request& call, const runtime::Device* gpu) {
    return model.estimate(call, {16, gpu}).use_gpu;
  }
  static runtime::Device card(int fp32_per_fp64) {
    return {.name = "card",
            .arch = 90,
            .multiprocessors = 60,
            .clock_hz = 1.8e9,
            .fp32_per_fp64 = fp32_per_fp64};
  }

  offload::CostModel model;
  runtime::Device server = card(2);
  runtime::Device consumer = card(64);
};

TEST_F(Costs, SmallThinAndSlowPrecisionCallsStayOnTheCpu) {
  EXPECT_TRUE(offloads(dgemm(4096, 4096, 4096), &server));
  EXPECT_TRUE(offloads({{Routine::potrs, Precision::fp64}, 16384, 1, 16384}, &server));
  EXPECT_FALSE(offloads(dgemm(160, 160, 160), &server));
  EXPECT_FALSE(offloads(dgemm(8192, 8192, 2), &server));
  EXPECT_FALSE(offloads(dgemm(8192, 1, 8192), &server));
  EXPECT_FALSE(offloads(dgemm(4096, 4096, 4096), &consumer));
  EXPECT_TRUE(offloads({{Routine::gemm, Precision::fp32}, 4096, 4096, 4096}, &consumer));
}

TEST_F(Costs, StartUpIsEarnedByOneLargeCallOrManyMediumOnes) {
  EXPECT_TRUE(offloads(dgemm(16384, 16384, 16384), nullptr));
  const calls::Request medium = dgemm(2048, 2048, 2048);
  for (int call = 0; call < 100'000; ++call) {
    model.learn(dgemm(160, 160, 160), {16, nullptr}, false, 30e-6);
  }
  int calls = 0;
  for (; calls < 1000 && !offloads(medium, nullptr); ++calls) {
    model.learn(medium, {16, nullptr}, false, 0.033);
  }
  EXPECT_GT(calls, 15);
  EXPECT_LT(calls, 100);
}

TEST_F(Costs, AFactorizationThatFailsEarlyTeachesNothing) {
  for (int attempt = 0; attempt < 10; ++attempt) {
    model.learn({{Routine::potrf, Precision::fp64}, 8192, 8192, 8192}, {16, nullptr}, false, 1e-4);
  }
  EXPECT_TRUE(offloads({{Routine::potrf, Precision::fp64}, 16384, 16384, 16384}, nullptr));
}

TEST_F(Costs, ABriefCloseCallIsTimedOnTheCpuFirst) {
  const calls::Request call = dgemm(480, 480, 480);
  for (const double cpu_seconds : {0.6e-3, 0.2e-3}) {
    const auto fresh = std::make_unique<offload::CostModel>();
    for (int trial = 0; trial < 3; ++trial) {
      EXPECT_FALSE(fresh->estimate(call, {16, &server}).use_gpu);
      fresh->learn(call, {16, &server}, false, cpu_seconds);
    }
    EXPECT_EQ(fresh->estimate(call, {16, &server}).use_gpu, cpu_seconds > 0.5e-3);
  }
}

TEST_F(Costs, MeasurementsOverruleTheFormula) {
  const auto seconds_for_calls = [&](const calls::Request& call, double cpu, double gpu) {
    double total = 0;
    for (int i = 0; i < 1000; ++i) {
      const bool on_gpu = offloads(call, &server);
      model.learn(call, {16, &server}, on_gpu, on_gpu ? gpu : cpu);
      total += on_gpu ? gpu : cpu;
    }
    return total / 1000;
  };
  EXPECT_LT(seconds_for_calls(dgemm(2048, 2048, 2048), 0.03, 0.1), 0.033);  // a busy GPU
  const calls::Request thin{{Routine::syrk, Precision::fp64}, 64, 64, 1 << 21};
  EXPECT_LT(seconds_for_calls(thin, 2, 0.035), 0.045);  // a CPU library that is poor at a shape
}

TEST_F(Costs, EachDriverHasItsOwnTimeOnTheCpuOnly) {
  const auto estimate = [&](Routine driver, Index vectors) {
    return model.estimate({{driver, Precision::fp64}, 3000, 3000, vectors}, {16, &server});
  };
  const auto on_cpu = [&](Routine driver, Index vectors) {
    return estimate(driver, vectors).cpu_seconds;
  };
  EXPECT_GT(on_cpu(Routine::heev, 3000), 5 * on_cpu(Routine::heevd, 3000));
  EXPECT_GT(on_cpu(Routine::gesvd, 3000), 5 * on_cpu(Routine::gesdd, 3000));
  EXPECT_GT(on_cpu(Routine::heevr, 3000), 2 * on_cpu(Routine::heevr, 10));
  EXPECT_EQ(on_cpu(Routine::heev, 0), on_cpu(Routine::heevd, 0));
  EXPECT_EQ(estimate(Routine::heev, 3000).gpu_seconds, estimate(Routine::heevd, 3000).gpu_seconds);
  EXPECT_GT(estimate(Routine::heevr, 10).gpu_seconds, estimate(Routine::heevr, 0).gpu_seconds);
}

TEST_F(Costs, DecompositionsEarnTheGpuFromSomeHundredsOfColumns) {
  for (const Routine driver : {Routine::heevd, Routine::heevr, Routine::hegvd, Routine::gesdd}) {
    const auto of_order = [&](Index n) {
      return calls::Request{{driver, Precision::fp64}, n, n, n};
    };
    EXPECT_FALSE(offloads(of_order(150), &server));
    EXPECT_TRUE(offloads(of_order(1000), &server));
    EXPECT_FALSE(offloads(of_order(1000), nullptr));
    EXPECT_TRUE(offloads(of_order(4000), nullptr));
  }
  EXPECT_TRUE(offloads({{Routine::gelsd, Precision::fp64}, 100'000, 1000, 1}, nullptr));
  EXPECT_TRUE(offloads({{Routine::heevd, Precision::fp64}, 3, 3, 3, 1'000'000}, &server));
}

TEST_F(Costs, WhatIsLearntOfBatchedGemvSaysNothingOfGemm) {
  const calls::Request gemv{{Routine::gemv, Precision::fp64}, 64, 1, 64, 1000};
  const calls::Request gemm{{Routine::gemm, Precision::fp64}, 64, 1, 64, 1000};
  const auto cpu_seconds = [&](const calls::Request& call) {
    return model.estimate(call, {16, &server}).cpu_seconds;
  };
  const double before = cpu_seconds(gemm);
  ASSERT_EQ(cpu_seconds(gemv), before);
  model.learn(gemv, {16, &server}, false, 10 * before);
  EXPECT_GT(cpu_seconds(gemv), before);
  EXPECT_EQ(cpu_seconds(gemm), before);
}

}  // namespace
}  // namespace hyla::test
