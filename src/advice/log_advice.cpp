#include "advice/log_advice.h"

#include <algorithm>
#include <cmath>
#include <map>
#include <set>

#include <fmt/core.h>

#include "advice/mean_and_peak.h"
#include "advice/usage.h"
#include "advice/wording.h"
#include "base/strings.h"

namespace muster {
namespace {

constexpr size_t kMostRemarks = 8;
constexpr double kLeastEmptyShare = 0.05;  // To be worth a sentence.

std::string cards_text(const std::set<int>& gpus) {
  std::vector<std::string> indices;
  indices.reserve(gpus.size());
  for (const int gpu : gpus) indices.push_back(std::to_string(gpu));
  return (gpus.size() == 1 ? "GPU " : "GPUs ") + join(indices, ", ");
}

std::string subject_of(const LoggedJob& job) {
  return fmt::format("job {} ({})", job.number, cards_text({job.gpus.begin(), job.gpus.end()}));
}

LoggedJob job_of(const Trace& trace, Advice advice) {
  LoggedJob job{.number = 1, .mean_util = trace.gpus.empty() ? NAN : 0, .peak_mib = NAN};
  for (const GpuTrace& gpu : trace.gpus) {
    job.gpus.push_back(gpu.index);
    job.mean_util += mean_and_peak(gpu.util).mean / static_cast<double>(trace.gpus.size());
    job.peak_mib = std::fmax(job.peak_mib, mean_and_peak(gpu.memory_mib).peak);
  }
  if (const auto seconds = advice::length_of(trace)) job.period = {0, *seconds};
  job.advice = std::move(advice);
  return job;
}

// For a card on which no job was seen in a log that is long enough to tell.
std::optional<Finding> unused_card(const GpuTrace& gpu, bool has_jobs) {
  const advice::Curve util(gpu.time, gpu.util);
  const bool is_long = is_enough(util) || advice::is_enough({gpu.time, gpu.memory_mib}) ||
                       advice::is_enough({gpu.time, gpu.programs});
  if (!is_long) return std::nullopt;
  return Finding{
      .id = "idle_gpu",
      .gpu = gpu.index,
      .evidence =
          fmt::format("left GPU {} idle ({:.1f}% used)", gpu.index, util.mean().value_or(0)),
      .advice = has_jobs
                    ? "start one worker for each GPU, or take fewer; if this one was not "
                      "yours, --devices leaves it out"
                    : "check that the code finds the GPU, and that it ran while this was logged",
      .severity = 0.95};
}

// For a card whose jobs were each too short to judge, but not all of them together.
std::optional<Finding> underuse_in_short_jobs(const std::vector<advice::Stay>& stays) {
  GpuTrace all;
  double seconds = 0;
  for (const advice::Stay& stay : stays) {
    const Samples util = advice::trace_of({stay}).gpus.front().util;
    all.util.insert(all.util.end(), util.begin(), util.end());
    seconds += stay.period.length();
  }
  const advice::Curve util(all.time, all.util);
  const double mean = util.mean().value_or(100);
  if (!is_enough(util) || seconds < advice::kFewestSeconds || mean >= advice::kBusyUtil)
    return std::nullopt;
  const int gpu = stays.front().gpu->index;
  return Finding{.id = "gpu_underused",
                 .gpu = gpu,
                 .evidence = fmt::format("used {:.0f}% of GPU {} in {} too short to judge", mean,
                                         gpu, count_of(std::ssize(stays), "run")),
                 .advice = "run several at once on the card, or log more often to see why",
                 .severity = 0.9 * (1 - mean / 100)};
}

// For each kind of finding, that of the median job.
std::vector<Remark> typical_remarks(const std::vector<LoggedJob>& jobs) {
  std::map<std::string, std::vector<std::pair<const LoggedJob*, const Finding*>>> by_id;
  for (const LoggedJob& job : jobs) {
    for (const Finding& finding : job.advice.findings)
      by_id[finding.id].emplace_back(&job, &finding);
  }
  std::vector<Remark> remarks;
  for (auto& [id, found] : by_id) {
    std::set<int> numbers;
    std::set<int> gpus;
    for (const auto& [job, finding] : found) {
      numbers.insert(job->number);
      gpus.insert(job->gpus.begin(), job->gpus.end());
    }
    std::ranges::stable_sort(found, {}, [](const auto& one) { return one.second->severity; });
    const auto [job, finding] = found[found.size() / 2];
    remarks.push_back({numbers.size() == 1
                           ? subject_of(*job)
                           : fmt::format("job {}, one of {} such on {},", job->number,
                                         numbers.size(), cards_text(gpus)),
                       *finding});
  }
  return remarks;
}

// The first finding of each kind, which names the other cards that have it.
std::vector<Finding> one_of_each(const std::vector<Finding>& of_cards) {
  std::vector<Finding> firsts;
  std::map<std::string, std::set<int>> others;
  for (const Finding& finding : of_cards) {
    if (std::ranges::count(firsts, finding.id, &Finding::id) == 0) {
      firsts.push_back(finding);
    } else {
      others[finding.id].insert(finding.gpu.value_or(0));
    }
  }
  for (Finding& first : firsts) {
    if (others.contains(first.id))
      first.evidence += ", and likewise " + cards_text(others[first.id]);
  }
  return firsts;
}

}  // namespace

bool LogAdvice::is_too_short() const {
  return of_cards.empty() &&
         std::ranges::all_of(jobs, [](const LoggedJob& job) { return job.advice.is_too_short; });
}

std::vector<Remark> LogAdvice::remarks() const {
  std::vector<Remark> all;
  for (const LoggedJob& job : jobs) {
    for (const Finding& finding : job.advice.findings)
      all.push_back({jobs.size() == 1 ? "the job" : subject_of(job), finding});
  }
  if (jobs.size() > 1 && all.size() > kMostRemarks) all = typical_remarks(jobs);
  const bool are_few = all.size() + of_cards.size() <= kMostRemarks;
  for (const Finding& finding : are_few ? of_cards : one_of_each(of_cards))
    all.push_back({jobs.size() > 1 ? "the jobs" : "the job", finding});
  return all;
}

std::vector<std::string> LogAdvice::empty_times() const {
  std::vector<std::string> sentences;
  for (const auto& [gpu, share, seconds, is_by_load_alone] : empty) {
    const bool has_jobs = std::ranges::any_of(jobs, [index = gpu](const LoggedJob& job) {
      return std::ranges::count(job.gpus, index) > 0;
    });
    if (share < kLeastEmptyShare || seconds.value_or(INFINITY) < advice::kFewestSeconds ||
        !has_jobs)
      continue;
    const std::string time = fmt::format(
        "{}{:.0f}% of the log", seconds ? advice::time_text(*seconds) + ", " : "", 100 * share);
    sentences.push_back(
        is_by_load_alone
            ? fmt::format("GPU {} did nothing for {}: it was empty, or a job waited; logging its "
                          "memory would tell",
                          gpu, time)
            : fmt::format("GPU {} had nothing on it for {}", gpu, time));
  }
  return sentences;
}

std::vector<std::string> LogAdvice::caveats() const {
  std::vector<std::string> all;
  for (const LoggedJob& job : jobs) {
    for (const std::string& caveat : job.advice.caveats)
      all.push_back(fmt::format("{} {}", jobs.size() == 1 ? "the job" : subject_of(job), caveat));
  }
  return all;
}

LogAdvice as_one_job(const Trace& trace, Advice advice) {
  return {.jobs = {job_of(trace, std::move(advice))}};
}

LogAdvice advise_on_log(const Trace& trace, const TraceContext& context) {
  if (!trace.host.time.empty()) return as_one_job(trace, advise(trace, {.context = context}));

  advice::LogJobs found = advice::split_into_jobs(trace);
  LogAdvice log{.empty = std::move(found.empty)};
  std::map<int, std::vector<advice::Stay>> unjudged;  // By card, for each that has any job.
  for (const advice::JobStays& stays : found.jobs) {
    const Trace own = advice::trace_of(stays);
    LoggedJob& job = log.jobs.emplace_back(job_of(own, advise(own, {.context = context})));
    job.number = static_cast<int>(log.jobs.size());
    const double from = stays.front().period.from;
    if (job.period) job.period = {from, from + job.period->to};
    for (const advice::Stay& stay : stays) {
      std::vector<advice::Stay>& of_card = unjudged[stay.gpu->index];
      if (job.advice.is_too_short) of_card.push_back(stay);
    }
  }
  for (const GpuTrace& gpu : trace.gpus) {
    const auto stays = unjudged.find(gpu.index);
    std::optional<Finding> finding = stays == unjudged.end()
                                         ? unused_card(gpu, !log.jobs.empty())
                                         : underuse_in_short_jobs(stays->second);
    if (finding) log.of_cards.push_back(std::move(*finding));
  }
  return log;
}

}  // namespace muster
