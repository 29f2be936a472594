#include "places/cluster/bundling.h"

#include <algorithm>

#include <fmt/core.h>

#include "base/digest.h"
#include "base/errors.h"
#include "base/strings.h"
#include "places/cluster/site_values.h"

namespace muster {
namespace {

using namespace std::chrono_literals;

constexpr Duration kShortTask = 2min;
constexpr Duration kBundleLength = 10min;
constexpr Duration kBundleMargin = 1min;
constexpr int kBundleCpus = 4;    // Few enough to fit between other people's jobs.
constexpr int kTasksPerCard = 4;  // Where only the card itself can tell how many fit.
constexpr int64_t kLargestBundle = 1000;

struct Group {
  std::vector<JobTask> job_tasks;
  Variables settings;
  JobLimits limits;
};

struct Shape {
  int64_t size = 1;
  int lanes = 1;
  Duration length = Duration::max();  // Of one task, at most, as far as is known.
};

int64_t divide_up(int64_t a, int64_t b) { return (a + b - 1) / b; }

// Tasks with the same key can be in one submission.
uint64_t key_of(const JobTask& job_task, const Cluster& cluster) {
  const Order& order = job_task.order();
  Digester digester;
  digester.add(job_task.step).add(job_task.priority).add(job_task.needs.empty() ? 0 : 1);
  digester.add(order.time_limit.value_or(Duration()).count()).add(order.command.container.image);
  digester.add(job_task.is_resized() ? 1 : 0);
  for_each_number({order.start.allocation.request},
                  [&](std::string_view name, int64_t number) { digester.add(name).add(number); });
  for (const auto& [key, value] : order.command.settings_for(cluster.name())) {
    digester.add(key).add(cluster.may_vary(order.command, key) ? "" : value);
  }
  return digester.value();
}

std::vector<Group> groups_of(std::vector<JobTask> job_tasks, const Cluster& cluster) {
  std::vector<Group> groups;
  std::map<uint64_t, size_t> by_key;
  for (JobTask& job_task : job_tasks) {
    const auto [found, is_new] = by_key.try_emplace(key_of(job_task, cluster), groups.size());
    if (is_new) groups.emplace_back();
    groups[found->second].job_tasks.push_back(std::move(job_task));
  }
  return groups;
}

bool sets_devices(const Variables& settings) {
  return std::ranges::any_of(settings, [](const auto& setting) {
    return !is_off(setting.second) &&
           (setting.first == "gres" || setting.first.starts_with("gpus"));
  });
}

int lanes_for(const Request& request, const Group& group, bool is_long) {
  const GpuRequest& gpu = request.gpu;
  if (gpu.is_whole() || gpu.overflows > 0 || sets_resources(group.settings)) return 1;
  int64_t lanes = is_long || sets_devices(group.settings) ? 1 : kBundleCpus / request.cpus;
  if (gpu.is_wanted()) lanes = tasks_per_card(gpu);
  const JobLimits& most = group.limits;
  if (most.cpus) lanes = std::min<int64_t>(lanes, *most.cpus / request.cpus);
  const std::optional<Duration>& time = group.job_tasks.front().order().time_limit;
  if (most.cpu_time && time)
    lanes = std::min(
        lanes, *most.cpu_time / std::chrono::ceil<std::chrono::minutes>(*time) / request.cpus);
  if (most.memory && request.memory > Bytes{})
    lanes = std::min(lanes, most.memory->count / request.memory.count);
  return static_cast<int>(std::max<int64_t>(lanes, 1));
}

std::optional<Duration> most_time_for(int cpus, JobLimits limits) {
  if (limits.cpu_time)
    limits.tighten({.time = std::chrono::floor<std::chrono::minutes>(*limits.cpu_time / cpus)});
  return limits.time;
}

Shape shape_of(const Group& group, const SiteSettings& site, const SiteLimits& limits) {
  const JobTask& sample = group.job_tasks.front();
  const Order& order = sample.order();
  const Request& request = order.start.allocation.request;
  if (request.exclusive || request.nodes > 1 || request.ranks > 1 || request.gpu.takes_all ||
      sample.at_once || sample.is_resized() || order.command.is_job_script)
    return {};

  // A forecast may be wrong, so the longest is taken twice.
  const std::optional<Duration> usual =
      std::ranges::max_element(group.job_tasks, {}, &JobTask::usual_time)->usual_time;
  const Duration length =
      std::min(order.time_limit.value_or(Duration::max()), usual ? 2 * *usual : Duration::max());
  const bool is_known = length != Duration::max();
  const int lanes = lanes_for(request, group, is_known && length > kShortTask);
  const auto most_in = [&](Duration room) {
    return std::max<int64_t>(room / std::max<Duration>(length, 1s), 1) * lanes;
  };
  const std::optional<Duration> most_time = most_time_for(lanes * request.cpus, group.limits);
  if (site.bundle) {
    const int64_t most = is_known && most_time ? most_in(*most_time) : INT64_MAX;
    return {std::min<int64_t>(*site.bundle, most), lanes, length};
  }
  if (length > kShortTask || order.saves || !limits.bundles_short_tasks) {
    return request.gpu.is_wanted() ? Shape{lanes, lanes} : Shape{};
  }
  const Duration room = std::min(kBundleLength, most_time.value_or(kBundleLength));
  const int64_t count = std::ssize(group.job_tasks);
  const int64_t jobs = divide_up(count, std::min(most_in(room), kLargestBundle));
  return {divide_up(count, jobs), lanes, length};
}

void size_jobs(Submission& submission, Shape shape, const JobLimits& limits) {
  const Order& order = submission.sample().order();
  const int64_t size = std::ssize(submission.jobs.front());
  submission.lanes = static_cast<int>(std::min<int64_t>(shape.lanes, size));
  submission.request = order.start.allocation.request;
  submission.request.cpus *= submission.lanes;
  submission.request.memory.count *= submission.lanes;
  submission.time_limit = order.time_limit;
  if (!order.time_limit || size == 1) return;
  const GpuRequest& gpu = submission.request.gpu;
  const bool may_take_turns = gpu.is_wanted() && gpu.share == Share{};
  const int64_t rounds = may_take_turns ? size : divide_up(size, submission.lanes);
  // The last task still gets its whole time, unless the others take so little of it that asking
  // for more would only risk the site's limits.
  const Duration before_last = std::min(shape.length, *order.time_limit) * (rounds - 1);
  if (before_last <= *order.time_limit / 10) return;
  // A bundle that is cut off gives back the rest, which is better than one that never starts.
  const Duration wanted = before_last + *order.time_limit + kBundleMargin;
  submission.time_limit =
      std::max(*order.time_limit,
               std::min(wanted, most_time_for(submission.request.cpus, limits).value_or(wanted)));
}

std::string title_for(const Batch& batch, const Submission& submission) {
  const auto given = setting_in(submission.settings, "job-name");
  if (given && submission.sample().order().command.is_job_script) return *given;
  std::string title = given.value_or(batch.campaign + "." + submission.sample().step);
  std::ranges::replace_if(
      title, [](char c) { return !is_word_character(c) && c != '.' && c != '-'; }, '_');
  return title.substr(0, 60) + "." + submission.name;
}

// Moves the group's tasks into submissions, which are numbered on from `first_number`.
std::vector<Submission> submissions_of(Group& group, Shape shape, const Batch& batch,
                                       const SiteLimits& limits, size_t first_number) {
  std::vector<Submission> submissions;
  for (auto next = group.job_tasks.begin(); next != group.job_tasks.end();) {
    Submission& submission = submissions.emplace_back(Submission{batch.manifest});
    while (next != group.job_tasks.end() && std::ssize(submission.jobs) < limits.most_jobs) {
      const auto end = next + std::min<int64_t>(shape.size, group.job_tasks.end() - next);
      submission.jobs.emplace_back(std::make_move_iterator(std::exchange(next, end)),
                                   std::make_move_iterator(end));
    }
    submission.name = fmt::format("{}-{}", batch.name, first_number++);
    submission.settings = group.settings;
    submission.title = title_for(batch, submission);
    submission.setup = setting_in(group.settings, "setup").value_or("");
    std::erase_if(submission.settings, [](const auto& setting) {
      return setting.first == "setup" || setting.first == "job-name";
    });
    submission.program = batch.program;
    submission.at_once = submission.sample().at_once;
    size_jobs(submission, shape, group.limits);
  }
  return submissions;
}

}  // namespace

bool sets_resources(const Variables& settings) {
  return std::ranges::any_of(settings, [](const auto& setting) {
    const std::string key = to_lower(setting.first);
    return !is_off(setting.second) &&
           (key.starts_with("mem") || key.starts_with("ntasks") || key.starts_with("cpus-per-") ||
            key == "nodes" || key.starts_with("request_"));
  });
}

int tasks_per_card(const GpuRequest& request) {
  if (request.wants_empty_card()) return 1;
  if (request.share == Share{}) return kTasksPerCard;
  return static_cast<int>(Share::kUnitsPerCard / request.share.units);
}

Variables settings_of_job(const JobTask& task, const std::string& campaign, const Cluster& cluster,
                          const SiteSettings& site) {
  const Order& order = task.order();
  const SiteValues values =
      fill_site_values(site.settings, order.start.allocation.request, campaign, task.step);
  const JobTask silent{.orders = {Order()}};
  const Variables own =
      cluster.with_defaults(values.filled, order.command.settings_for(cluster.name()), silent);
  return cluster.with_defaults(values.fixed, own, task);
}

PackedBatch Bundler::pack(Batch batch, const Cluster& cluster, const SiteSettings& site,
                          const SiteLimits& limits) {
  PackedBatch packed;
  for (Group& group : groups_of(std::move(batch.job_tasks), cluster)) {
    std::vector<TaskId> tasks;
    std::ranges::transform(group.job_tasks, std::back_inserter(tasks), &JobTask::task);
    try {
      const JobTask& sample = group.job_tasks.front();
      group.settings = settings_of_job(sample, batch.campaign, cluster, site);
      limits.choose_cards(sample.order().start.allocation.request.gpu, group.settings);
      group.limits = limits.of_job(group.settings);
      const bool travels = cluster.sends_files(sample, group.settings);
      const Shape shape =
          travels || batch.manifest.is_for_workers ? Shape() : shape_of(group, site, limits);
      std::vector<Submission> submissions =
          submissions_of(group, shape, batch, limits, packed.submissions.size() + 1);
      for (Submission& submission : submissions) cluster.complete(submission);
      std::ranges::move(submissions, std::back_inserter(packed.submissions));
    } catch (const Error& error) {
      packed.refused.push_back({std::move(tasks), {error.what(), error.hint()}});
    }
  }
  for (Submission& submission : packed.submissions) link(submission);
  return packed;
}

void Bundler::link(Submission& submission) {
  for (int job = 0; job < std::ssize(submission.jobs); ++job) {
    for (JobTask& job_task : submission.jobs[job]) {
      places_[job_task.task()] = {submission.name, job};
      for (NeededTask& need : job_task.needs) {
        const JobPlace& place = places_[need.task];
        need.submission = place.submission;
        need.job = place.job;
        if (!place.submission.empty()) submission.after.insert(place.submission);
      }
    }
  }
  if (!submission.at_once) return;
  // A cluster throttles each submission by itself, so those of one step take turns.
  std::string& last = last_throttled_[submission.sample().step];
  if (!last.empty()) submission.after.insert(last);
  last = submission.name;
}

}  // namespace muster
