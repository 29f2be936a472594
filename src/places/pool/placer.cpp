#include "places/pool/placer.h"

#include <algorithm>
#include <set>

#include "schedule/feasibility.h"
#include "schedule/scheduler.h"

namespace muster {
namespace {

constexpr size_t kMostWaitingLines = 64;  // Bounds the cost of a round.
constexpr int64_t kLongestShortQueue = 1000;
constexpr Duration kWaitForOtherHosts = std::chrono::seconds(30);

size_t task_count_of(const WorkerLink* worker) { return worker->tasks().size(); }

bool holds(const WorkerLink& worker, TaskId task) {
  return std::ranges::any_of(worker.tasks(),
                             [&](const auto& entry) { return entry.second.task == task; });
}

// The hosts on which tasks of several nodes have their ranks.
std::set<std::string> lent_hosts(const Placer::Workers& workers) {
  std::set<std::string> hosts;
  for (const auto& [id, worker] : workers) {
    if (worker.tasks().size() != 1) continue;
    const std::vector<std::string>& own = worker.tasks().begin()->second.hosts;
    if (own.size() > 1) hosts.insert(own.begin(), own.end());
  }
  return hosts;
}

}  // namespace

void Placer::begin(Options options) {
  options_ = options;
  for (const Step& step : campaign_.steps)
    tasks_by_step_.push_back(step.follows ? INT32_MAX : step.tasks_to_come);
  for (const Task& task : campaign_.tasks)
    tasks_by_step_[campaign_.kind_of(task).step] += task.is_unfinished() ? 1 : 0;

  std::map<StepIndex, const Kind*> largest;
  const auto size_of = [](const Kind& kind) {
    return std::tuple(kind.request.gpu.count, kind.request.cpus, kind.request.memory);
  };
  for (const Kind& kind : campaign_.kinds) {
    const Kind*& known = largest.try_emplace(kind.step, &kind).first->second;
    if (size_of(kind) > size_of(*known)) known = &kind;
  }
  clients_.assign(campaign_.steps.size(), {});
  for (const auto& [step, kind] : largest) {
    for (const auto& [server, until] : campaign_.steps[step].needs) {
      if (until == Until::kStarted) clients_[server].push_back(kind);
    }
  }
}

int64_t Placer::most_at_once(StepIndex step) const {
  return std::clamp<int64_t>(std::min(tasks_by_step_[step], options_.most_tasks), 1,
                             campaign_.steps[step].max_parallel.value_or(INT32_MAX));
}

// Recent tasks count most, and long ones at once.
void Placer::note_success(KindIndex kind, Duration time) {
  Pace& pace = paces_[kind];
  pace.usual = std::max(time, (7 * pace.usual.value_or(time) + time) / 8);
  ++pace.successes;
}

void Placer::note_cut(KindIndex kind, Duration time) {
  paces_[kind].least = std::max(paces_[kind].least, 2 * time);
}

// Which workers will do.

Duration Placer::time_needed(const WorkerLink& worker, const Line& line) const {
  const Order& order = line.sample().order();
  const std::optional<mail::Lease>& lease = worker.lease();
  if (!lease) return {};
  if (order.saves) return time_to_save(*order.saves, *lease) * 5 / 4;
  if (options_.is_allocation) return {};
  if (order.time_limit) return *order.time_limit;
  const auto found = paces_.find(line.key.kind);
  const Pace pace = found != paces_.end() ? found->second : Pace();
  return std::max(pace.least,
                  line.sample().usual_time.value_or(pace.usual.value_or(Duration())) * 5 / 4);
}

bool Placer::has_time(const WorkerLink& worker, const Line& line,
                      std::optional<Duration> time_of_new) const {
  const Timestamp now = os::wall_clock();
  if (!worker.lease() || now + time_needed(worker, line) < worker.lease()->until) return true;
  // No other worker would give the task more.
  const bool has_asked_for_all =
      worker.plan().time.value_or(Duration::max()) >= time_of_new.value_or(Duration::max());
  return !options_.is_allocation && !line.sample().order().saves && has_asked_for_all &&
         worker.is_fresh();
}

bool Placer::suits(const WorkerLink& worker, const Line& line,
                   std::optional<Duration> time_of_new) const {
  const bool has_bad_cards =
      line.request().gpu.is_wanted() && worker.best_card() == CardHealth::kSetAside;
  return worker.plan().terms == line.key.terms && !has_bad_cards &&
         hosts_.of(worker.host()).health != CardHealth::kSetAside &&
         !lack_for(line.request(), worker.capacity()) && has_time(worker, line, time_of_new);
}

NodeRoom Placer::room_beside_servers(const WorkerLink& worker) const {
  return worker.room_beside([&](const HeldTask& held) {
    return !held.kind || !clients_of(campaign_.kinds[*held.kind].step).empty();
  });
}

const WorkerLink* Placer::home_of(const Line& line) const {
  if (!line.key.beside) return nullptr;
  for (const auto& [id, worker] : workers_) {
    if (!holds(worker, *line.key.beside)) continue;
    const bool will_do = worker.is_open() && suits(worker, line, std::nullopt) &&
                         room_beside_servers(worker).fit(line.request());
    return will_do ? &worker : nullptr;
  }
  return nullptr;
}

// A server may run until a client tells it to stop, so servers must leave room for one.
bool Placer::spares_clients(const WorkerLink& worker, const Line& line) const {
  return std::ranges::all_of(
      clients_of(campaign_.kinds[line.key.kind].step), [&](const Kind* client) {
        const auto fits_beside = [&](NodeRoom room) {
          room.take(line.request());
          return room.fit(client->request).has_value();
        };
        return fits_beside(room_beside_servers(worker)) || !fits_beside(worker.empty_room());
      });
}

// A host is avoided only where there is a better one, or the task would wait for ever.
void Placer::keep_to_best(const Line& line, std::vector<WorkerLink*>& candidates) const {
  if (const WorkerLink* home = home_of(line))
    std::erase_if(candidates, [&](const WorkerLink* worker) { return worker != home; });
  if (line.request().nodes > 1) return;

  const auto health_of = [&](const WorkerLink* worker) {
    return std::max(hosts_.of(worker->host()).health,
                    line.request().gpu.is_wanted() ? worker->best_card() : CardHealth::kGood);
  };
  CardHealth best = CardHealth::kSetAside;
  for (const WorkerLink* worker : candidates) best = std::min(best, health_of(worker));
  const CardHealth worst =
      std::max(best, line.key.is_retry ? CardHealth::kGood : CardHealth::kFailing);
  std::erase_if(candidates, [&](const WorkerLink* worker) { return health_of(worker) > worst; });
  if (best != CardHealth::kGood) await_other_hosts(line, candidates);
}

// A bad node can fail a whole campaign in the moment by which it comes before the others, and then
// nothing shows that it was at fault.
void Placer::await_other_hosts(const Line& line, std::vector<WorkerLink*>& candidates) const {
  const bool has_others_to_come = std::ranges::any_of(workers_, [&](const auto& entry) {
    const WorkerLink& worker = entry.second;
    return !worker.has_come() && !worker.is_leaving() && worker.plan().terms == line.key.terms;
  });
  if (!has_others_to_come) return;
  std::erase_if(candidates, [&](const WorkerLink* worker) {
    const std::optional<Instant>& since = hosts_.of(worker->host()).first_worker_at;
    return since && os::now() < *since + kWaitForOtherHosts;
  });
}

bool Placer::may_queue(const WorkerLink& worker, const Line& line) const {
  const auto pace = paces_.find(line.key.kind);
  const Kind& kind = campaign_.kinds[line.key.kind];
  const Step& step = campaign_.steps[kind.step];
  if (pace == paces_.end() || step.follows || step.stop || step.searched != Searched::kNo ||
      !clients_of(kind.step).empty())
    return false;
  const Duration usual = std::max(pace->second.usual.value_or(Duration::max()), Duration(1));
  if (usual >= options_.mail_time) return false;
  const int64_t lanes =
      std::max(worker.capacity().cpus.value_or(1) / std::max(line.request().cpus, 1), 1);
  const int64_t length =
      std::min({pace->second.successes, kLongestShortQueue, lanes * options_.mail_time / usual});
  // Behind tasks of another kind, there is no telling how long it would wait.
  const auto& tasks = worker.tasks();
  return std::ssize(tasks) < lanes + length && !tasks.empty() &&
         tasks.rbegin()->second.kind == line.key.kind;
}

// Tasks that only a follower can stop must never take all the room between them.
bool Placer::spares_judge(const WorkerLink& worker, const Line& line) const {
  const Kind* judge = judge_of(campaign_.kinds[line.key.kind], campaign_);
  if (judge == nullptr) return true;
  bool has_trials = false;
  const auto is_trial = [&](const HeldTask& held) {
    const bool counts = held.kind && judge_of(campaign_.kinds[*held.kind], campaign_) != nullptr;
    has_trials |= counts;
    return counts;
  };
  bool could_judge = false;
  for (const auto& [id, other] : workers_) {
    if (!other.is_open() || !other.empty_room().fit(judge->request)) continue;
    could_judge = true;
    NodeRoom room = other.room_beside(is_trial);
    if (&other == &worker) room.take(line.request());
    if (room.fit(judge->request)) return true;
  }
  return !could_judge || !has_trials;
}

// A round.

std::vector<Placer::Placement> Placer::place(const TimeOfWorker& time_for,
                                             const std::function<bool(TaskId)>& is_silent) {
  size_t waiting_lines = 0;
  for (Line* line : backlog_.lines()) {
    const std::set<std::string> lent = lent_hosts(workers_);
    const std::optional<Duration> time_of_new = time_for(*line);
    std::vector<WorkerLink*> candidates;
    for (auto& [id, worker] : workers_) {
      if (worker.is_open() && !lent.contains(worker.host()) && suits(worker, *line, time_of_new) &&
          !is_silent(id))
        candidates.push_back(&worker);
    }
    keep_to_best(*line, candidates);
    line->request().nodes > 1 ? place_on_several(*line, std::move(candidates))
                              : place_line(*line, std::move(candidates));
    if (!line->tasks.empty() && ++waiting_lines == kMostWaitingLines) break;
  }
  for (auto& [id, worker] : workers_) worker.forget_kept_room();
  lanes_.clear();
  return std::exchange(placed_, {});
}

// In turns, so that a few tasks are spread, while a trickle lets the last workers go.
void Placer::place_line(Line& line, std::vector<WorkerLink*> candidates) {
  std::erase_if(candidates,
                [&](const WorkerLink* worker) { return worker->is_crowded_for(line.key.kind); });
  for (const bool queues : {false, true}) {
    for (std::vector<WorkerLink*> open = candidates; !open.empty() && !line.tasks.empty();) {
      std::erase_if(open, [&](WorkerLink* worker) {
        if (line.tasks.empty()) return true;
        const bool takes = queues
                               ? may_queue(*worker, line)
                               : worker->room().fit(line.request()) &&
                                     spares_judge(*worker, line) && spares_clients(*worker, line);
        if (takes) give(line, *worker, {worker->host()});
        return !takes;
      });
    }
  }
  if (line.tasks.empty() || candidates.empty()) return;
  const auto has_room = [&](WorkerLink* worker) {
    return worker->room().fit(line.request()).has_value();
  };
  if (std::ranges::none_of(candidates, has_room))
    std::ranges::min(candidates, {}, task_count_of)->keep_room_for(line.request());
}

void Placer::place_on_several(Line& line, std::vector<WorkerLink*> candidates) {
  const Request request = line.request();
  std::ranges::stable_sort(candidates, {}, task_count_of);
  for (std::span rest(candidates); !line.tasks.empty() && std::ssize(rest) >= request.nodes;
       rest = rest.subspan(request.nodes)) {
    const std::span group = rest.first(request.nodes);
    std::vector<std::string> hosts;
    for (WorkerLink* worker : group) {
      if (worker->room().fit(request)) hosts.push_back(worker->host());
    }
    if (hosts.size() < group.size()) {
      for (WorkerLink* worker : group) worker->keep_room_for(request);
      return;
    }
    give(line, *group.front(), hosts);
  }
}

void Placer::give(Line& line, WorkerLink& worker, const std::vector<std::string>& hosts) {
  const Duration needed = time_needed(worker, line);
  const bool has_time = !worker.lease() || os::wall_clock() + needed < worker.lease()->until;
  const StepIndex step = campaign_.kinds[line.key.kind].step;
  const auto [lanes, is_new] = lanes_.try_emplace({worker.plan().id, line.key.kind});
  if (is_new) lanes->second = worker.empty_room().count_that_fit(line.request());

  mail::Task task = backlog_.pop(line).mail;
  task.time = has_time ? needed : Duration();
  task.cpu_share = static_cast<int>(worker.capacity().cpus.value_or(1) /
                                    std::clamp<int64_t>(lanes->second, 1, most_at_once(step)));
  for (Order& order : task.job_task.orders) {
    if (options_.is_allocation) order.hosts = hosts;
  }
  placed_.push_back({task.job_task.task(), task.ticket, worker.plan().id});
  worker.give(std::move(task), line.key.kind);
}

}  // namespace muster
