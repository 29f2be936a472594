#include "places/pool/worker_supply.h"

#include <algorithm>

#include <fmt/core.h>

#include "base/strings.h"
#include "schedule/feasibility.h"
#include "worker/named_cards.h"

namespace muster {
namespace {

using namespace std::chrono_literals;

constexpr Duration kHandOverTime = 2s;  // For a job that has ended to leave the queue.
constexpr Duration kPutOffTime = 10s;
constexpr Duration kLongestHoldOff = 5min;
constexpr Duration kMachineLookInterval = 1min;
constexpr int kMostVainWorkers = 3;
constexpr int kMostLostWorkers = 3;  // On one host.

}  // namespace

// An earlier launch may have allowed more.
void WorkerSupply::keep_to_count() {
  if (link().site.workers.count.value_or(0) == 0 ||
      std::ssize(parts_.jobs.all()) <= planner_.most_workers())
    return;
  std::vector<WorkerLink*> staying;
  for (auto& [id, worker] : parts_.jobs.all()) {
    if (!worker.is_leaving()) staying.push_back(&worker);
  }
  std::ranges::stable_sort(staying, std::greater(), [](const WorkerLink* worker) {
    return std::pair(worker->has_come(), worker->tasks().size());
  });
  for (size_t i = planner_.most_workers(); i < staying.size(); ++i) staying[i]->drain();
}

void WorkerSupply::adjust() {
  present_workers_ = 0;
  for (auto& [id, worker] : parts_.jobs.all()) {
    present_workers_ += worker.has_come() ? 1 : 0;
    has_worked_ |= worker.has_come();
    if (worker.has_started_tasks() && !worker.is_leaving()) troubles_.erase(worker.plan().terms);
    const bool is_set_aside = parts_.hosts.of(worker.host()).health == CardHealth::kSetAside;
    if ((is_set_aside || worker.is_leaving()) && worker.tasks().empty() &&
        !worker.has_said_farewell())
      parts_.jobs.dismiss(worker);
  }
  if (parts_.backlog.size() == 0) return;
  const bool looks_again = parts_.place.needs_workers && !parts_.place.is_allocation;
  if (!link().limits || (looks_again && os::now() >= next_machine_look_)) {
    link().wants_limits = true;
    next_machine_look_ = os::now() + kMachineLookInterval;
  }
  if (!link().limits) return;
  if (parts_.place.is_allocation && !std::exchange(has_told_of_cards_, true)) tell_of_cards();
  for (Line* line : parts_.backlog.lines())
    machines().empty() ? check_line(*line) : check_machines(*line);
  const std::vector<Line*> lines = parts_.backlog.lines();
  make_way(lines);
  if (os::now() < next_submission_ || parts_.news.refusal || parts_.news.closure) return;
  for (NewWorker& worker : planner_.plan_workers(lines))
    parts_.jobs.submit(worker.plan, std::move(worker.stand_in), planner_.terms_for(worker.plan));
}

void WorkerSupply::tell_of_cards() const {
  std::vector<std::string> numbers;
  for (const Machine& machine : machines()) {
    while (std::ssize(numbers) < machine.cards) numbers.push_back(std::to_string(numbers.size()));
  }
  const ExecutorContext& context = parts_.context;
  tell_of_named_cards(context.campaign, context.options.gpus.devices, join(numbers, ","),
                      context.observer);
}

std::vector<JobTask> WorkerSupply::rehearse() {
  link().limits = link().cluster->limits(link().site, {}).value_or(SiteLimits());
  std::vector<JobTask> job_tasks;
  for (NewWorker& worker : planner_.plan_workers(parts_.backlog.lines()))
    job_tasks.push_back(std::move(worker.stand_in));
  return job_tasks;
}

// Where no further worker is allowed, one that is of no use to the waiting tasks has to go.
void WorkerSupply::make_way(const std::vector<Line*>& lines) {
  auto& workers = parts_.jobs.all();
  if (lines.empty() || (machines().empty() && std::ssize(workers) < planner_.most_workers()))
    return;
  const Line& first = *lines.front();
  bool is_first_served = false;
  bool is_one_leaving = false;
  for (auto& entry : workers) {
    WorkerLink& worker = entry.second;
    const auto is_served = [&](const Line* line) { return planner_.serves(worker, *line); };
    is_first_served |= is_served(&first);
    const bool is_late =
        worker.is_open() && !parts_.placer.has_time(worker, first, planner_.time_for(first));
    const bool could_be_bettered =
        machines().empty() || is_late || worker.plan().terms != first.key.terms;
    if (!worker.is_leaving() && worker.tasks().empty() && could_be_bettered &&
        std::ranges::none_of(lines, is_served)) {
      if (is_late && parts_.place.is_allocation && !worker.plan().is_adopted)
        parts_.hosts[worker.host()].is_spent = true;
      parts_.jobs.dismiss(worker);
    }
    is_one_leaving |= worker.is_leaving();
  }
  if (is_first_served || is_one_leaving || workers.empty() || !machines().empty()) return;
  const auto task_count = [](const auto& entry) { return entry.second.tasks().size(); };
  WorkerLink& emptiest = std::ranges::min_element(workers, {}, task_count)->second;
  // One that is only short of time gets nothing of the first line anyway, and is fit for others.
  if (emptiest.plan().terms != first.key.terms || !emptiest.has_come() ||
      lack_for(first.request(), emptiest.capacity()))
    emptiest.drain();
}

// Workers that do not come.

void WorkerSupply::hear(const WorkerJobs::End& end) {
  next_submission_ = std::max(next_submission_, os::now() + kHandOverTime);
  if (end.plan.is_adopted) return;
  HostRecords::Record& record = parts_.hosts[end.host];
  const std::string loss =
      fmt::format("{} {}: {}", end.name, end.has_come ? "is gone" : "could not start", end.reason);
  last_loss_ = loss;
  const bool has_no_job = !end.has_come && !end.has_failed && !end.was_dismissed;
  record.is_spent |= parts_.place.is_allocation && (end.is_out_of_time || has_no_job);
  if (end.was_dismissed || (end.has_started_tasks && !end.is_lost) || record.is_spent) return;

  if (end.was_put_off) {
    parts_.context.observer.note(loss + "; Muster submits another");
    next_submission_ = os::now() + kPutOffTime;
    next_machine_look_ = Instant();
    return;
  }
  const bool has_failed_there = end.has_failed && !end.plan.machine.empty();
  record.lost_workers += end.host.empty() ? 0 : 1;
  const bool sets_aside = (has_failed_there || record.lost_workers >= kMostLostWorkers) &&
                          parts_.hosts.rate(end.host, CardHealth::kSetAside);
  const bool is_repeat =
      !end.has_come && end.plan.machine.empty() && troubles_.contains(end.plan.terms);
  if (!is_repeat || sets_aside) {
    parts_.news.warnings.push_back({loss, sets_aside ? end.host + " is set aside for this launch"
                                          : end.has_started_tasks ? "its tasks run again"
                                                                  : "Muster submits another"});
  }
  next_machine_look_ = Instant();
  if (end.has_started_tasks || !end.plan.machine.empty()) return;
  Trouble& trouble = troubles_[end.plan.terms];
  trouble = {trouble.vain_workers + 1, loss};
  next_submission_ =
      os::now() + std::min<Duration>(kHandOverTime * (1 << std::min(trouble.vain_workers - 1, 10)),
                                     kLongestHoldOff);
}

void WorkerSupply::check_line(Line& line) {
  const uint64_t kind = parts_.context.campaign.kinds[line.key.kind].id;
  std::optional<std::string> lack;
  for (const auto& [id, worker] : parts_.jobs.all()) {
    if (planner_.serves(worker, line)) return;
    if (!worker.is_open() || worker.plan().made_for != kind ||
        worker.plan().terms != line.key.terms)
      continue;
    if (const auto found = lack_for(line.request(), worker.capacity())) {
      lack = fmt::format("cannot start at {}, which was submitted for it: {}", worker.name(),
                         replace_all(found->message, "the run", "the worker"));
    } else if (line.request().gpu.is_wanted() && worker.best_card() == CardHealth::kSetAside) {
      parts_.hosts.rate(worker.host(), CardHealth::kSetAside);
    }
    if (parts_.hosts.of(worker.host()).health == CardHealth::kSetAside &&
        !worker.has_started_tasks())
      lack = fmt::format("its workers are sent to {}, which is set aside", worker.host());
  }
  const auto trouble = troubles_.find(line.key.terms);
  if (lack) {
    fail(line, *lack);
  } else if (trouble != troubles_.end() && trouble->second.vain_workers >= kMostVainWorkers) {
    give_up(line, trouble->second.reason);
  }
}

void WorkerSupply::check_machines(Line& line) {
  const int wanted = std::max(line.request().nodes, 1);
  int able = 0;
  int usable = 0;
  for (const Machine& machine : machines()) {
    const HostRecords::Record& record = parts_.hosts.of(machine.name);
    if (!planner_.could_hold(machine, line)) continue;
    ++able;
    usable += !record.is_spent && record.health != CardHealth::kSetAside ? 1 : 0;
  }
  // What a node has been able to hold does not fail for that node's absence.
  const uint64_t kind = parts_.context.campaign.kinds[line.key.kind].id;
  if (able >= wanted && !parts_.place.is_allocation) had_machines_.insert({kind, line.key.terms});
  if (usable >= wanted) return;
  if (able < wanted && !had_machines_.contains({kind, line.key.terms})) {
    const Machine largest = std::ranges::max(machines(), {}, &Machine::cpus);
    const Capacity nominal{.cpus = largest.cpus,
                           .cards = std::vector<Card>(largest.cards),
                           .why_no_cards = parts_.place.title + " knows of none",
                           .nodes = INT32_MAX};
    const auto lack =
        lack_for(line.request(), parts_.hosts.of(largest.name).capacity.value_or(nominal));
    return fail(line, fmt::format("can never start on any node: {}",
                                  lack ? replace_all(lack->message, "the run", largest.name)
                                       : "too few are large enough, and meet its settings"));
  }
  const auto has_tasks = [](const auto& entry) { return !entry.second.tasks().empty(); };
  if (std::ranges::any_of(parts_.jobs.all(), has_tasks)) return;
  if (!has_worked_) return give_up(line, last_loss_);
  const bool is_out_of_time = std::ranges::any_of(
      machines(), [&](const Machine& machine) { return parts_.hosts.of(machine.name).is_spent; });
  parts_.news.closure = {
      is_out_of_time ? "the allocation is at its end" : "no node is left to run tasks on",
      is_out_of_time ? "in the next one, the same command goes on from here"
                     : "once that is mended, the same command goes on from here"};
}

// As with a refused job, no task has failed if nothing at all can run.
void WorkerSupply::give_up(Line& line, const std::string& reason) {
  if (has_worked_) return fail(line, "no worker can be had for it: " + reason);
  parts_.news.refusal = {reason, "nothing has run; --dry-run shows what is submitted"};
}

void WorkerSupply::fail(Line& line, const std::string& reason) {
  while (!line.tasks.empty()) {
    parts_.events.push_back(
        {parts_.backlog.pop(line).mail.job_task.task(), Returned{State::kFailed, reason}});
  }
}

}  // namespace muster
