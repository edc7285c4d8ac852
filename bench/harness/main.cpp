// hyla-bench: each row is a Google Benchmark with a manual time, and its JSON is Google
// Benchmark's.
#include <benchmark/benchmark.h>

#include <cerrno>
#include <fstream>
#include <iostream>
#include <system_error>
#include <thread>

#include "harness/measure.hpp"
#include "harness/peers.hpp"
#include "harness/table.hpp"
#include "harness/text.hpp"

namespace hyla::bench {
namespace {

constexpr int exit_failure = 1;
constexpr int exit_usage = 2;

std::string describe_cpu() {
  std::ifstream info("/proc/cpuinfo");
  std::string model = "unknown model";
  for (std::string line; std::getline(info, line);) {
    if (const auto colon = line.find(": "); line.starts_with("model name") && colon < line.size()) {
      model = line.substr(colon + 2);
      break;
    }
  }
  return format("%s, %u threads", model.c_str(), std::thread::hardware_concurrency());
}

Facts describe_machine(const Context& context) {
  Facts facts = {{"hyla", HYLA_VERSION}};
  if (context.has_gpu()) {
    const runtime::Device& gpu = runtime::device();
    facts.emplace_back("GPU", gpu.name);
    facts.emplace_back("peaks", format("FP32 %.1f, FP64 %.1f, BF16 %.0f Tflop/s; memory %.0f GB/s",
                                       gpu.peak_fp32() / 1e12, gpu.peak_fp64() / 1e12,
                                       gpu.peak_bf16() / 1e12, gpu.memory_bytes_per_second / 1e9));
  } else {
    facts.emplace_back("GPU", context.describe());
  }
  facts.emplace_back("CPU", describe_cpu());
  std::ranges::copy(describe_peers(context.has_gpu()), std::back_inserter(facts));
  return facts;
}

void report(const Row& row, benchmark::State& state) {
  if (row.status != Row::Status::right) {
    state.SkipWithError(row.message.c_str());
    return;
  }
  while (state.KeepRunning()) {
    state.SetIterationTime(row.hyla.seconds);
  }
  const std::string rate = row.in_bytes ? "gbytes_per_second" : "gflops";
  auto& counters = state.counters;
  counters[rate] = row.rate(row.hyla);
  counters["error"] = row.hyla.error;
  if (row.peak) {
    counters["percent_of_peak"] = row.percent_of(*row.peak);
  }
  if (row.ceiling) {
    counters["percent_of_ceiling"] = row.percent_of(*row.ceiling);
  }
  for (const Measurement& peer : row.peers) {
    counters[peer.name + "." + rate] = row.rate(peer);
    counters[peer.name + ".error"] = peer.error;
    counters[peer.name + ".ratio"] = row.ratio_to(peer);
  }
  counters.insert(row.extras.begin(), row.extras.end());
  std::vector<std::string> spans;
  spans.reserve(row.spans.size());
  for (const auto& [lane, name, start, end] : row.spans) {
    spans.push_back(format("%s,%s,%.4f,%.4f", name_of(lane), name, 1e3 * start, 1e3 * end));
  }
  state.SetLabel(join(spans, ";"));
}

/// Runs the jobs and returns how many rows ended in each way.
std::map<Row::Status, int> run_jobs(const std::vector<Job>& jobs, Runner& runner, Table& table,
                                    std::ostream& json) {
  std::map<Row::Status, int> tally;
  std::vector<Row> rows;
  for (const Job& job : jobs) {
    for (std::size_t i = 0; i < job.problem.variants.size(); ++i) {
      // A job's rows share their operands and peers, so the first one measures them all.
      const auto body = [&, i](benchmark::State& state) {
        if (i == 0) {
          table.show_progress(job);
          rows = runner.run(job);
        }
        table.print(job, job.problem.variants[i], rows.at(i));
        report(rows[i], state);
        ++tally[rows[i].status];
      };
      benchmark::RegisterBenchmark(job.row_name(job.problem.variants[i]).c_str(), body)
          ->Iterations(1)
          ->Repetitions(1)
          ->UseManualTime()
          ->Unit(benchmark::kMillisecond);
    }
  }
  benchmark::JSONReporter reporter;
  reporter.SetOutputStream(&json);
  benchmark::RunSpecifiedBenchmarks(&reporter, ".");
  benchmark::Shutdown();
  return tally;
}

int run(const Options& options, std::vector<Job> jobs) {
  Runner runner(options.repetitions);
  const bool has_gpu = runner.context().has_gpu();
  if (!has_gpu) {
    std::erase_if(jobs, [](const Job& job) { return job.family->operands != Operands::host; });
  }
  if (jobs.empty()) {
    throw Error("these rows need a GPU (" + runner.context().describe() +
                "); --routines host,drop_in runs without one");
  }
  const bool json_is_output = options.json == "-";
  std::ofstream file;  // discards what it gets, unless it is opened
  if (options.json && !json_is_output && (file.open(*options.json), !file)) {
    throw UsageError("cannot write " + *options.json + ": " +
                     std::generic_category().message(errno));
  }

  Table table(json_is_output ? stderr : stdout, jobs);
  const Facts facts = describe_machine(runner.context());
  table.print(facts);
  for (const auto& [name, value] : facts) {
    benchmark::AddCustomContext(name, value);
  }
  if (!has_gpu) {
    table.print("\nThere is no GPU: only the host rows run, and hyla runs them on the CPU.");
  }
  std::ostream& json = json_is_output ? std::cout : file;
  auto tally = run_jobs(jobs, runner, table, json);

  table.print(
      format("\nRows verified: %d, wrong: %d, failed: %d, skipped: %d. A ratio over 1 means "
             "hyla is faster.",
             tally[Row::Status::right], tally[Row::Status::wrong], tally[Row::Status::failed],
             tally[Row::Status::skipped]));
  if (options.json && !json.flush()) {
    throw Error("could not finish writing " + *options.json);
  }
  return tally[Row::Status::wrong] + tally[Row::Status::failed] == 0 ? 0 : exit_failure;
}

int dispatch(const Options& options) {
  if (options.help) {
    std::cout << usage(families());
    return 0;
  }
  const std::vector<Job> jobs = plan(options);
  if (!options.list) {
    return run(options, jobs);
  }
  for (const Job& job : jobs) {
    for (const Variant& variant : job.problem.variants) {
      std::cout << job.row_name(variant) << '\n';
    }
  }
  return 0;
}

}  // namespace
}  // namespace hyla::bench

int main(int argc, char** argv) {
  namespace bench = hyla::bench;
  try {
    const bench::Options options = bench::parse_options({argv + 1, argv + argc});
    int name_only = 1;
    benchmark::Initialize(&name_only, argv);
    return bench::dispatch(options);
  } catch (const bench::UsageError& error) {
    std::cerr << "hyla-bench: " << error.what() << "\nTry hyla-bench --help.\n";
    return bench::exit_usage;
  } catch (const std::exception& error) {
    std::cerr << "hyla-bench: " << error.what() << '\n';
    return bench::exit_failure;
  }
}
