#include "advice/jobs.h"

#include <algorithm>
#include <cmath>
#include <map>

#include "advice/patterns.h"
#include "advice/usage.h"

namespace muster::advice {
namespace {

constexpr double kNoProgramMib = 100;     // Less than any CUDA context takes.
constexpr double kMostDesktopMib = 1536;  // What a display may hold of an empty card.
constexpr double kDesktopSwing = 1.25;
constexpr double kStrayUtil = 10;
constexpr double kBusyDesktopUtil = 50;
constexpr double kNominalCardMib = 24 * 1024;  // For a log that has only percentages.
constexpr double kShortestDesktopGap = 10;     // Seconds.
constexpr double kShortestIdleGap = 60;        // Seconds, in a log that has only loads.
constexpr size_t kFewestIdleSamples = 10;
// Between samples so far apart, memory that has doubled or halved is another job's.
constexpr double kSparseStep = 300;

constexpr double kEdgeSteps = 1.5;  // How far apart one job's starts, and ends, may lie.
constexpr double kEdgeShare = 0.1;
constexpr double kMostEdgeSeconds = 60;
constexpr double kLikeMemory = 0.9;
constexpr double kLikeUtilGap = 10;
constexpr double kInStep = 0.7;  // The correlation of two cards' loads.

float sample_at(const Samples& samples, size_t i) { return i < samples.size() ? samples[i] : NAN; }

Samples memory_of(const GpuTrace& gpu) {
  Samples mib = gpu.memory_mib.empty() ? gpu.memory_percent : gpu.memory_mib;
  if (!gpu.memory_mib.empty()) return mib;
  for (float& value : mib)
    value *= static_cast<float>(gpu.total_mib.value_or(kNominalCardMib) / 100);
  return mib;
}

// Which of a card's samples have nothing on the card: 1 for those, and 0 for the others.
class Emptiness {
 public:
  Emptiness(const GpuTrace& gpu, const Samples& memory) : gpu_(gpu), flags_(gpu.sample_count) {
    if (!gpu.programs.empty()) {
      mark(0, 1, [&](size_t i) { return sample_at(gpu.programs, i) == 0; });
    } else if (!memory.empty()) {
      mark_by_memory(memory);
    } else {
      mark(kShortestIdleGap, kFewestIdleSamples, [&](size_t i) { return util_at(i) < kIdleUtil; });
    }
  }

  Curve curve() const { return {gpu_.time, flags_}; }

 private:
  float util_at(size_t i) const { return sample_at(gpu_.util, i); }

  void mark_by_memory(const Samples& memory) {
    mark(0, 1, [&](size_t i) {
      return sample_at(memory, i) <= kNoProgramMib && !(util_at(i) >= kStrayUtil);
    });
    float least = NAN;
    for (const float mib : memory) least = std::fmin(least, mib);
    // The least that a card ever holds is a display's if a job stands out from it, or none came.
    const bool is_display = least > kNoProgramMib && least <= kMostDesktopMib &&
                            (Curve(gpu_.time, memory).peak() >= 2 * least ||
                             !(Curve(gpu_.time, gpu_.util).mean() >= kIdleUtil));
    if (!is_display) return;
    mark(kShortestDesktopGap, 1, [&](size_t i) {
      return sample_at(memory, i) <= kDesktopSwing * least && !(util_at(i) >= kBusyDesktopUtil);
    });
  }

  // Marks each long enough row of samples that look empty. At the log's edges any length will do.
  void mark(double shortest, size_t fewest, const auto& looks_empty) {
    const Curve times = curve();
    for (size_t first = 0; first < times.size(); ++first) {
      size_t last = first;
      double length = 0;
      for (; last < times.size() && looks_empty(last); ++last) length += times.weight(last);
      if ((length >= shortest && last - first >= fewest) || first == 0 || last == times.size())
        std::fill(flags_.begin() + std::ptrdiff_t(first), flags_.begin() + std::ptrdiff_t(last), 1);
      first = last;
    }
  }

  const GpuTrace& gpu_;
  Samples flags_;
};

void add_stays(const GpuTrace& gpu, const Curve& empty, const Samples& memory,
               std::vector<Stay>& stays) {
  const auto begins_stay = [&](size_t i) {
    if (i == 0 || empty.value(i - 1) == 1 || empty.follows_break(i)) return true;
    const double ratio = sample_at(memory, i) / std::max(sample_at(memory, i - 1), 1.0F);
    return empty.weight(i) >= kSparseStep && (ratio >= 2 || ratio <= 0.5);
  };
  for (size_t i = 0; i < empty.size(); ++i) {
    if (empty.value(i) == 1) continue;
    if (begins_stay(i))
      stays.push_back({&gpu, i, i, {.from = std::max(empty.time(i) - empty.weight(i), 0.0)}});
    stays.back().last = i + 1;
    stays.back().period.to = empty.time(i);
  }
}

double edge_tolerance(const Stay& stay) {
  const double length = stay.period.length();
  return std::max(kEdgeSteps * length / static_cast<double>(stay.last - stay.first),
                  std::min(kEdgeShare * length, kMostEdgeSeconds));
}

// Two programs may well start together, or both outlast the log. Then the cards must be alike too.
bool are_one_job(const Stay& a, const Stay& b) {
  const double tolerance = edge_tolerance(a);
  if (a.gpu == b.gpu || std::abs(a.period.from - b.period.from) > tolerance ||
      std::abs(a.period.to - b.period.to) > tolerance)
    return false;
  const auto is_seen_whole = [](const Stay& stay) {
    return stay.first > 0 && stay.last < stay.gpu->sample_count;
  };
  if (is_seen_whole(a) && is_seen_whole(b)) return true;

  const Trace both = trace_of({a, b});
  const GpuTrace& one = both.gpus.front();
  const GpuTrace& other = both.gpus.back();
  const Curve util(one.time, one.util);
  const Curve other_util(other.time, other.util);
  const double memory = Curve(one.time, memory_of(one)).peak().value_or(NAN) /
                        Curve(other.time, memory_of(other)).peak().value_or(NAN);
  const double util_gap = std::abs(util.mean().value_or(NAN) - other_util.mean().value_or(NAN));
  return correlation_of(util, other_util) >= kInStep ||
         (std::isnan(memory) ? util_gap <= kLikeUtilGap
                             : std::min(memory, 1 / memory) >= kLikeMemory);
}

template <typename Number>
std::vector<Number> part_of(const std::vector<Number>& all, const Stay& stay) {
  if (all.size() < stay.last) return {};
  return {all.begin() + std::ptrdiff_t(stay.first), all.begin() + std::ptrdiff_t(stay.last)};
}

}  // namespace

LogJobs split_into_jobs(const Trace& log) {
  LogJobs found;
  std::vector<Stay> stays;
  for (const GpuTrace& gpu : log.gpus) {
    const Samples memory = memory_of(gpu);
    const Emptiness emptiness(gpu, memory);
    const Curve empty = emptiness.curve();
    add_stays(gpu, empty, memory, stays);
    const double share = empty.mean().value_or(0);
    if (share == 0) continue;
    found.empty.push_back(
        {.gpu = gpu.index,
         .share = share,
         .seconds = empty.is_timed() ? std::optional(share * empty.known_time()) : std::nullopt,
         .is_by_load_alone = memory.empty() && gpu.programs.empty()});
  }
  std::ranges::stable_sort(stays, {}, [](const Stay& stay) { return stay.period.from; });

  std::map<const GpuTrace*, size_t> latest_jobs;  // By the card of their first stay.
  for (const Stay& stay : stays) {
    const auto joined = std::ranges::find_if(latest_jobs, [&](const auto& entry) {
      const JobStays& job = found.jobs[entry.second];
      return std::ranges::count(job, stay.gpu, &Stay::gpu) == 0 && are_one_job(job.front(), stay);
    });
    if (joined != latest_jobs.end()) {
      found.jobs[joined->second].push_back(stay);
    } else {
      latest_jobs[stay.gpu] = found.jobs.size();
      found.jobs.push_back({stay});
    }
  }
  return found;
}

Trace trace_of(const JobStays& job) {
  Trace trace;
  for (const Stay& stay : job) {
    const GpuTrace& whole = *stay.gpu;
    GpuTrace& gpu = trace.gpus.emplace_back(GpuTrace{.index = whole.index,
                                                     .sample_count = stay.last - stay.first,
                                                     .time = part_of(whole.time, stay),
                                                     .total_mib = whole.total_mib,
                                                     .includes_others = whole.includes_others});
    for (double& time : gpu.time) time -= job.front().period.from;
    for (const auto series :
         {&GpuTrace::util, &GpuTrace::memory_mib, &GpuTrace::memory_percent, &GpuTrace::throttled})
      gpu.*series = part_of(whole.*series, stay);
  }
  std::ranges::sort(trace.gpus, {}, &GpuTrace::index);
  return trace;
}

}  // namespace muster::advice
