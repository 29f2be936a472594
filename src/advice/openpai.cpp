#include "advice/openpai.h"

#include <algorithm>
#include <cmath>
#include <numeric>
#include <span>

#include <fmt/core.h>

#include "base/errors.h"
#include "base/strings.h"

namespace muster::openpai {
namespace {

using Series = std::vector<double>;

enum Pattern { kImbalance, kBothFree, kMemoryFull, kAlternating };

constexpr double kWindowSeconds = 10;
constexpr double kBusyPercent = 85;
constexpr double kFullShare = 0.8;
constexpr size_t kSmoothedRows = 10;

struct Window {
  size_t begin = 0;
  size_t end = 0;
};

// Adds in NumPy's order, since rounding decides a mean that lies on a threshold.
double pairwise_sum(std::span<const double> values) {
  constexpr size_t kLanes = 8;
  if (values.size() > 128) {
    const size_t half = values.size() / 2 / kLanes * kLanes;
    return pairwise_sum(values.first(half)) + pairwise_sum(values.subspan(half));
  }
  std::array<double, kLanes> lane{};
  const std::span<const double> rest = values.last(values.size() % kLanes);
  for (size_t i = 0; i < values.size() - rest.size(); ++i) lane[i % kLanes] += values[i];
  const double sum =
      ((lane[0] + lane[1]) + (lane[2] + lane[3])) + ((lane[4] + lane[5]) + (lane[6] + lane[7]));
  return std::accumulate(rest.begin(), rest.end(), sum);
}

// The mean of the known values. NaN, which passes no threshold, if there are none.
double mean_of(Series values) {
  std::erase_if(values, [](double value) { return std::isnan(value); });
  return pairwise_sum(values) / static_cast<double>(values.size());
}

// A trace holds floats. Rounding gives back the doubles that the log's decimals stood for, in the
// log's own unit, of which `scale` make one of the trace's.
Series as_logged(const Samples& samples, Window window, double scale = 1) {
  Series values;
  values.reserve(window.end - window.begin);
  for (size_t i = window.begin; i < std::min(window.end, samples.size()); ++i) {
    const double exact = samples[i] * scale;
    const double rounded = std::round(exact * 1000) / 1000;
    values.push_back(static_cast<float>(rounded / scale) == samples[i] ? rounded : exact);
  }
  return values;
}

double memory_share(const GpuTrace& gpu, Window window) {
  Series shares = as_logged(gpu.memory_mib, window, 1.0 / 1024);
  for (double& share : shares) share /= gpu.total_mib.value_or(NAN) / 1024;
  return mean_of(std::move(shares));
}

bool is_imbalanced(const Trace& trace, Window window) {
  double fullest = 0;
  double emptiest = INFINITY;
  for (const GpuTrace& gpu : trace.gpus) {
    const double share = memory_share(gpu, window);
    fullest = std::fmax(fullest, share);
    emptiest = std::fmin(emptiest, share);
  }
  return fullest >= 0.01 && (fullest - emptiest) / fullest > 0.15;
}

// The mean is updated rather than summed afresh, so that ties break as in the original.
Series trailing_means(const Series& values) {
  Series means(values.size());
  double mean = 0;
  for (size_t i = 0; i < values.size(); ++i) {
    const double leaving = i < kSmoothedRows ? 0 : values[i - kSmoothedRows];
    const auto before = static_cast<double>(std::min(i, kSmoothedRows));
    const auto now = static_cast<double>(std::min(i + 1, kSmoothedRows));
    means[i] = mean = (mean * before - leaving + values[i]) / now;
  }
  return means;
}

double percentile(Series values, double share) {
  const auto place =
      values.begin() + static_cast<int64_t>(share * static_cast<double>(values.size()));
  std::nth_element(values.begin(), place, values.end());
  return *place;
}

struct Tally {
  double agreeing = 0;
  double all = 0;

  void count(bool agrees) {
    all += 1;
    agreeing += agrees ? 1 : 0;
  }
  bool mostly_agrees() const { return agreeing / all > 0.6; }
};

bool alternates(const Series& cpu_percent, const Series& util) {
  const Series cpu = trailing_means(cpu_percent);
  if (std::isnan(cpu.back())) return false;  // One unknown value spoils every later mean.
  const double low = percentile(cpu, 0.2);
  const double high = percentile(cpu, 0.8);
  Tally troughs;
  Tally peaks;
  std::optional<bool> is_rising;  // A level stretch belongs to the slope before it.
  for (size_t i = 1; i + 1 < cpu.size(); ++i) {
    if (util[i] > util[i - 1] || util[i] < util[i - 1]) is_rising = util[i] > util[i - 1];
    if (!is_rising) continue;
    if (cpu[i] < std::min({cpu[i - 1], cpu[i + 1], low})) troughs.count(!*is_rising);
    if (cpu[i] > std::max({cpu[i - 1], cpu[i + 1], high})) peaks.count(*is_rising);
  }
  return troughs.all > 0 && peaks.all > 0 && (troughs.mostly_agrees() || peaks.mostly_agrees());
}

Ballot vote(const Trace& trace, Window window) {
  Ballot ballot;
  ballot[kImbalance] = is_imbalanced(trace, window);
  const Series util = as_logged(trace.gpus.front().util, window);
  if (mean_of(util) < kBusyPercent) {
    const double share = memory_share(trace.gpus.front(), window);
    ballot[kBothFree] = share < kFullShare;
    ballot[kMemoryFull] = share >= kFullShare;
    ballot[kAlternating] =
        has_cpu_rows(trace) && alternates(as_logged(trace.host.cpu, window, 100), util);
  }
  return ballot;
}

const char* what_is_lacking(const Trace& trace) {
  if (trace.gpus.empty()) return "a GPU";
  const GpuTrace& gpu = trace.gpus.front();
  if (gpu.time.empty()) return "the time of each sample";
  if (gpu.util.empty()) return "GPU utilisation";
  return gpu.memory_mib.empty() || !gpu.total_mib ? "used and total GPU memory" : nullptr;
}

struct Wording {
  std::string_view evidence;
  std::string_view advice;
};

constexpr std::array<Wording, kPatterns.size()> kWordings = {{
    {"held over 15% less memory on its emptiest GPU than on its fullest",
     "spread the model and the batch evenly over the GPUs"},
    {"used under 85% of its first GPU and under 80% of that card's memory",
     "raise the batch size, or fuse small kernels"},
    {"used under 85% of its first GPU with 80% or more of that card's memory",
     "the batch cannot grow, so look at the input pipeline and at small kernels"},
    {"kept the CPU and its first GPU busy in turn",
     "prefetch, so that the next batch loads while the GPU computes"},
}};

}  // namespace

size_t Poll::votes(size_t pattern) const {
  return static_cast<size_t>(std::count_if(windows.begin(), windows.end(),
                                           [&](const Ballot& ballot) { return ballot[pattern]; }));
}

std::string_view Poll::verdict(size_t pattern) const {
  const size_t count = votes(pattern);
  if (count == 0) return "NO";
  if (count * 10 >= windows.size() * 8) return "MOST";
  return count * 10 >= windows.size() * 3 ? "SEVERAL" : "A LITTLE";
}

bool has_cpu_rows(const Trace& trace) {
  return !trace.gpus.empty() && trace.host.cpu.size() == trace.gpus.front().sample_count;
}

Poll take_poll(const Trace& trace) {
  if (const char* lacking = what_is_lacking(trace)) {
    throw UsageError(fmt::format("OpenPAI's rules need {}, which this log lacks", lacking),
                     "leave out --rules, and Muster judges what there is");
  }
  const std::vector<double>& time = trace.gpus.front().time;
  Poll poll;
  Window window;
  double previous_end = 0;
  for (size_t row = 0; row < time.size(); ++row) {
    if (time[row] - previous_end < kWindowSeconds) continue;
    previous_end = time[row];
    window = {window.end, row + 1};
    if (window.begin == row && trace.gpus.front().util[row] < kBusyPercent) {
      return {.rows_dropped = time.size(),
              .why_no_vote = fmt::format("the window that ends at {:g} s has only one sample, and "
                                         "OpenPAI's rules need several in every 10 s",
                                         time[row])};
    }
    poll.windows.push_back(vote(trace, window));
  }
  poll.rows_dropped = time.size() - window.end;
  if (poll.windows.empty()) {
    poll.why_no_vote = fmt::format(
        "the log covers {:g} s, and OpenPAI's rules need a window of 10 s", time.back());
  }
  return poll;
}

Advice advice_from(const Poll& poll, const Trace& trace) {
  Advice advice{.is_too_short = poll.windows.empty()};
  for (size_t pattern = 0; pattern < kPatterns.size(); ++pattern) {
    const size_t votes = poll.votes(pattern);
    if (votes == 0) continue;
    advice.findings.push_back({
        .id = std::string(kPatterns[pattern]),
        .gpu = pattern == kImbalance ? std::nullopt : std::optional(trace.gpus.front().index),
        .evidence = fmt::format("{}, in {} of {}", kWordings[pattern].evidence, votes,
                                count_of(std::ssize(poll.windows), "window")),
        .advice = std::string(kWordings[pattern].advice),
        .severity = static_cast<double>(votes) / static_cast<double>(poll.windows.size()),
    });
  }
  std::ranges::stable_sort(advice.findings, std::ranges::greater{}, &Finding::severity);
  return advice;
}

}  // namespace muster::openpai
