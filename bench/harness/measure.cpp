#include "harness/measure.hpp"

#include <algorithm>
#include <array>
#include <chrono>
#include <cmath>
#include <new>
#include <string_view>
#include <thread>

#include "harness/peers.hpp"
#include "harness/text.hpp"

namespace hyla::bench {
namespace {

/// A sample repeats a short call until it lasts about this long.
constexpr double sample_seconds = 1e-3;
constexpr int fewest_samples = 3;

/// A problem whose peer takes longer than `heavy_call` is timed under sustained load.
constexpr double heavy_call = 0.008;
constexpr double sustained_seconds = 0.3;

/// The GPU's rest after a compute-bound contender, for each second of one of its calls.
constexpr double rest_per_second = 10;
constexpr double longest_rest = 0.04;

/// How much time a contender gets. The CPU's times vary more than the GPU's.
struct Budget {
  double seconds;
  double long_call;  // beyond which one sample will do
  int most_samples;
};
constexpr Budget device_budget{0.025, 0.1, 15};
constexpr Budget host_budget{0.15, 0.3, 45};

/// A variant or a peer.
struct Contender {
  std::string name;
  std::function<void()> call;
  std::function<void()> select = {};  // untimed
  bool needs_warm_up = true;
  std::function<void()> inspect = {};  // after the verified call
  double error = 0;
  Index calls = 1;  // in a sample
  std::size_t samples_wanted = 1;
  std::vector<double> samples = {};

  [[nodiscard]] bool unfinished() const { return samples.size() < samples_wanted; }

  Measurement result() {
    std::ranges::sort(samples);
    return {name, (samples[samples.size() / 2] + samples[(samples.size() - 1) / 2]) / 2, error};
  }
};

/// Takes the samples of one trial.
class Stopwatch {
 public:
  Stopwatch(Bench& bench, const Trial& trial, bool on_device, std::optional<int> repetitions)
      : bench_(bench),
        trial_(trial),
        budget_(on_device ? device_budget : host_budget),
        on_device_(on_device),
        repetitions_(repetitions) {}

  /// Verifies and times hyla's variants and their peers.
  void run(std::vector<Contender>& variants, std::vector<Contender>& peers) const {
    std::vector<Contender*> order;
    for (std::vector<Contender>* group :
         on_device_ ? std::array{&peers, &variants} : std::array{&variants, &peers}) {
      for (Contender& contender : *group) {
        order.push_back(&contender);
      }
    }
    on_device_ ? one_after_another(order) : in_turns(order);
  }

  [[nodiscard]] std::vector<runtime::Timeline::Entry> trace(const Contender& contender) const {
    ready(contender);
    bench_.queue().stream().synchronize();
    const runtime::Timeline timeline(bench_.queue().stream());
    contender.call();
    return timeline.entries();
  }

 private:
  /// A GPU that one kernel has driven to its power limit slows the next for tens of milliseconds.
  /// So each contender takes its samples together and bears its own heat, a rest follows heavy
  /// work, and the peers go first.
  void one_after_another(const std::vector<Contender*>& order) const {
    for (Contender* contender : order) {
      start(*contender);
      if (!repetitions_ && trial_.bytes == 0 && order.front()->result().seconds > heavy_call) {
        sustain(*contender);
      }
      while (contender->unfinished()) {
        contender->samples.push_back(sample(*contender));
      }
      if (trial_.bytes == 0) {
        const double rest = std::min(rest_per_second * contender->result().seconds, longest_rest);
        std::this_thread::sleep_for(std::chrono::duration<double>(rest));
      }
    }
  }

  /// Runs a contender until the power limiter has caught up, and keeps the last third of its
  /// samples.
  void sustain(Contender& contender) const {
    std::vector<double>& samples = contender.samples;
    const double span = samples.front() * static_cast<double>(contender.calls);
    // The verified call counts too.
    while (span * static_cast<double>(samples.size() + 1) < sustained_seconds) {
      samples.push_back(sample(contender));
    }
    samples.erase(samples.begin(), samples.end() - ceil_div(std::ssize(samples), 3));
    contender.samples_wanted = samples.size();
  }

  /// A CPU's speed drifts, so contenders alternate, forwards and then backwards.
  void in_turns(std::vector<Contender*> order) const {
    for (Contender* contender : order) {
      start(*contender);
    }
    while (std::ranges::any_of(order, &Contender::unfinished)) {
      std::ranges::reverse(order);
      for (Contender* contender : order) {
        if (contender->unfinished()) {
          contender->samples.push_back(sample(*contender));
        }
      }
    }
  }

  /// Verifies the first call, which is also the warm-up; then takes the first sample, and decides
  /// how many follow.
  void start(Contender& contender) const {
    if (trial_.prepare) {
      trial_.prepare();
    }
    double seconds = sample(contender);
    contender.error = trial_.error();
    if (contender.inspect) {
      contender.inspect();
    }
    if (contender.needs_warm_up || seconds <= budget_.long_call) {
      seconds = sample(contender);
    }
    const Index most_calls = trial_.reset ? trial_.calls_per_reset : Index{1} << 20;
    const auto span = [&] { return seconds * static_cast<double>(contender.calls); };
    while (span() < sample_seconds / 2 && contender.calls < most_calls) {
      const double growth = std::clamp(sample_seconds / span(), 2.0, 1000.0);
      contender.calls = std::min(most_calls, std::lround(growth * contender.calls));
      seconds = sample(contender);
    }
    contender.samples = {seconds};
    const double affordable =
        std::clamp<double>(budget_.seconds / span(), fewest_samples, budget_.most_samples);
    contender.samples_wanted =
        repetitions_.value_or(seconds > budget_.long_call ? 1 : static_cast<int>(affordable));
  }

  void ready(const Contender& contender) const {
    if (contender.select) {
      contender.select();
    }
    if (trial_.reset) {
      trial_.reset();
    }
  }

  /// The seconds that one call takes.
  [[nodiscard]] double sample(const Contender& contender) const {
    const auto repeat = [&] {
      for (Index call = 0; call < contender.calls; ++call) {
        contender.call();
      }
    };
    const auto calls = static_cast<double>(contender.calls);
    if (on_device_) {
      runtime::Event start(runtime::Event::Kind::timing);
      runtime::Event end(runtime::Event::Kind::timing);
      ready(contender);
      start.record(bench_.queue().stream());
      repeat();
      end.record(bench_.queue().stream());
      end.synchronize();
      return end.seconds_since(start) / calls;
    }
    ready(contender);
    const auto start = std::chrono::steady_clock::now();
    repeat();
    return std::chrono::duration<double>(std::chrono::steady_clock::now() - start).count() / calls;
  }

  Bench& bench_;
  const Trial& trial_;
  Budget budget_;
  bool on_device_;
  std::optional<int> repetitions_;
};

/// Adds a peer, unless a faster one has its name.
void keep_fastest(std::vector<Measurement>& peers, const Measurement& peer) {
  const auto rival = std::ranges::find(peers, peer.name, &Measurement::name);
  if (rival == peers.end()) {
    peers.push_back(peer);
  } else if (peer.seconds < rival->seconds) {
    *rival = peer;
  }
}

/// A wrong peer fails the row too, since a ratio to it would mean nothing.
void judge(Row& row, const Measurement& result, double tolerance) {
  if (row.status == Row::Status::right && !(result.error <= tolerance)) {
    row.status = Row::Status::wrong;
    row.message = format("WRONG RESULT: %s's error is %.1e, and at most %.1e is right",
                         result.name.c_str(), result.error, tolerance);
  }
}

}  // namespace

Runner::Runner(std::optional<int> repetitions) : repetitions_(repetitions) {
  if (context_.has_gpu()) {
    scope_.emplace(runtime::device());
    CUstream_st* const stream =
        queue_.emplace(runtime::device(), runtime::OwnedStream::Kind::ordered).stream().handle();
    context_.set_stream(stream);
    cublas().set_stream(stream);
    cusolver().set_stream(stream);
  }
}

std::vector<Row> Runner::run(const Job& job) {
  std::vector<Row> rows;
  const auto give_up = [&](Row::Status status, const std::string& why) {
    Row row;
    row.status = status;
    row.message = (status == Row::Status::skipped ? "skipped: " : "FAILED: ") + why;
    rows.assign(job.problem.variants.size(), row);
  };
  Bench bench(context_, queue_ ? &*queue_ : nullptr, job.problem,
              [&](Bench& self, const Trial& trial) {
                const std::vector<Row> measured = measure(self, job, trial);
                // This is what stays of the variants that the family has dropped.
                give_up(Row::Status::skipped, "this GPU cannot run it");
                for (std::size_t i = 0; i < measured.size(); ++i) {
                  const auto& all = job.problem.variants;
                  rows[std::ranges::find(all, self.variants()[i]) - all.begin()] = measured[i];
                }
              });
  try {
    job.family->in(job.precision)(bench);
  } catch (const Unavailable& error) {
    give_up(Row::Status::skipped, error.what());
  } catch (const std::bad_alloc&) {
    give_up(Row::Status::skipped, "too large for this machine's memory");
  } catch (const std::exception& error) {
    // The public API has one type of error, so only CUDA's words tell that a matrix does not fit.
    const bool too_large = std::string_view(error.what()).ends_with("out of memory");
    give_up(too_large ? Row::Status::skipped : Row::Status::failed, error.what());
  }
  return rows;
}

std::vector<Row> Runner::measure(Bench& bench, const Job& job, const Trial& trial) {
  const Stopwatch stopwatch(bench, trial, job.family->operands == Operands::device, repetitions_);
  std::vector<Row> rows(bench.variants().size());
  std::vector<Contender> variants;
  for (const Variant& variant : bench.variants()) {
    const auto select = [this, math = variant.math.value_or(default_math_),
                         double_math = variant.double_math.value_or(default_double_math_)] {
      context_.set_math(math);
      context_.set_double_math(double_math);
      if (queue_) {
        queue_->math = math;
        queue_->double_math = double_math;
      }
    };
    const auto read_extras = [&, row = &rows[variants.size()]] {
      row->extras = trial.extras ? trial.extras(variant) : Extras{};
    };
    variants.push_back({.name = "hyla",
                        .call = [&] { trial.hyla(variant); },
                        .select = select,
                        .inspect = read_extras});
  }
  std::vector<Contender> peers;
  for (const Peer& peer : trial.peers) {
    if (peer.call) {
      // Through one more call, as hyla's goes: it matters when a call takes nanoseconds.
      peers.push_back(
          {.name = peer.name, .call = [&] { peer.call(); }, .needs_warm_up = peer.needs_warm_up});
    }
  }
  stopwatch.run(variants, peers);

  for (std::size_t i = 0; i < rows.size(); ++i) {
    Row& row = rows[i];
    row.hyla = variants[i].result();
    judge(row, row.hyla, trial.tolerance);
    for (Contender& peer : peers) {
      judge(row, peer.result(), trial.tolerance);
      keep_fastest(row.peers, peer.result());
    }
    row.in_bytes = trial.bytes > 0;
    row.work = row.in_bytes ? trial.bytes : trial.flops;
    if (trial.timeline) {
      row.spans = stopwatch.trace(variants[i]);
    }
    add_limits(row, job, bench.variants()[i], trial.ceiling);
  }
  return rows;
}

void Runner::add_limits(Row& row, const Job& job, const Variant& variant, Ceiling ceiling) {
  if (!queue_) {
    return;
  }
  const runtime::Device& device = queue_->device;
  if (row.in_bytes) {
    row.peak = device.memory_bytes_per_second;
  } else {
    row.peak = is_double(job.precision) ? device.peak_fp64() : device.peak_fp32();
  }
  if (ceiling != Ceiling::none) {
    row.ceiling = bandwidth(ceiling);
  } else if (!row.in_bytes && variant.math.value_or(Math::ieee) != Math::ieee &&
             device.peak_bf16() > 0) {
    const int products = variant.math == Math::accurate ? 6 : 3;
    row.ceiling = device.peak_bf16() / products;
  }
}

/// The fastest contender of the `read` or `copy` row, on data far larger than the cache.
double Runner::bandwidth(Ceiling ceiling) {
  if (!bandwidths_.contains(ceiling)) {
    const runtime::Device& device = runtime::device();
    const std::size_t bytes = std::min(40 * device.l2_bytes, device.memory_bytes / 16);
    Options options;
    options.routines = {ceiling == Ceiling::read ? "read" : "copy"};
    options.sizes = {{static_cast<Index>(bytes / sizeof(float))}};
    const Row row = run(plan(options).front()).front();
    if (row.status != Row::Status::right) {
      throw Error("measuring the bandwidth: " + row.message);
    }
    double seconds = row.hyla.seconds;
    for (const Measurement& peer : row.peers) {
      seconds = std::min(seconds, peer.seconds);
    }
    bandwidths_[ceiling] = row.work / seconds;
  }
  return bandwidths_.at(ceiling);
}

}  // namespace hyla::bench
