#include "places/pool/worker_planner.h"

#include <algorithm>

#include "places/cluster/bundling.h"
#include "schedule/feasibility.h"
#include "worker/named_cards.h"

namespace muster {
namespace {

constexpr Duration kUsualIdleTime = std::chrono::minutes(1);
// Only for the sake of a runner that is gone.
constexpr Duration kIdleTimeInAllocation = std::chrono::minutes(10);

}  // namespace

const std::vector<Machine>& WorkerPlanner::machines() const {
  static const std::vector<Machine> none;
  const std::optional<SiteLimits>& limits = link().limits;
  const bool is_sized = wishes().cpus || wishes().gpus || wishes().memory;
  return limits && (parts_.place.is_allocation || !is_sized) ? limits->machines : none;
}

int WorkerPlanner::most_workers() const {
  if (wishes().count > 0) return wishes().count.value_or(1);
  return machines().empty() ? 1 : INT32_MAX;
}

const WorkerSize* WorkerPlanner::size_for(const Line& line) {
  const Campaign& campaign = parts_.context.campaign;
  const Kind& kind = campaign.kinds[line.key.kind];
  const std::pair key(kind.id, line.key.terms);
  if (const auto known = sizes_.find(key); known != sizes_.end()) return &known->second;
  const std::optional<SiteLimits>& limits = link().limits;
  if (!limits) return nullptr;
  if (!machines().empty()) {
    const Machine largest = std::ranges::max(machines(), {}, &Machine::cpus);
    return &(sizes_[key] = size_of_worker(largest, true, wishes()));
  }
  SizeBasis basis{line.sample(),
                  {},
                  parts_.placer.most_at_once(kind.step),
                  sets_resources(line.sample().order().command.settings_for(parts_.place.name))};
  for (const Kind* client : parts_.placer.clients_of(kind.step)) {
    GpuRequest& gpu = basis.companions.emplace_back(client->request).gpu;
    if (gpu.is_wanted() && (gpu.is_whole() || kind.request.gpu.is_whole()))
      gpu.count += kind.request.gpu.count;  // The two cannot share.
  }
  for (const Step& step : campaign.steps) {
    if (step.follows && step.follows->step == kind.step && step.expected_kind)
      basis.companions.push_back(campaign.kinds[*step.expected_kind].request);
  }
  const Variables settings =
      settings_of_job(line.sample(), campaign.name, *link().cluster, link().site);
  return &(sizes_[key] = size_of_worker(basis, wishes(), settings, *limits));
}

std::optional<Duration> WorkerPlanner::time_for(const Line& line) {
  const WorkerSize* size = size_for(line);
  return size != nullptr ? size->time : std::nullopt;
}

int64_t WorkerPlanner::lanes_to_come(const Kind& kind, int present) const {
  const auto size = sizes_.lower_bound({kind.id, 0});
  if (size == sizes_.end() || size->first.first != kind.id || !machines().empty()) return 0;
  return std::max(most_workers() - present, 0) * size->second.lanes;
}

bool WorkerPlanner::serves(const WorkerLink& worker, const Line& line) {
  if (worker.is_leaving()) return false;
  if (worker.has_come()) return parts_.placer.suits(worker, line, time_for(line));
  const WorkerPlan& plan = worker.plan();
  const bool has_time = plan.time.value_or(Duration::max()) >= time_for(line).value_or(Duration());
  return plan.terms == line.key.terms &&
         (!plan.machine.empty() ||
          plan.made_for == parts_.context.campaign.kinds[line.key.kind].id ||
          (has_time && promises_room(plan.size, line.request())));
}

// Until a worker has been there, the cluster's word counts.
bool WorkerPlanner::could_hold(const Machine& machine, const Line& line) const {
  if (!machine.suits(line.sample().order().command.settings_for(parts_.place.name))) return false;
  const Request& request = line.request();
  const std::optional<Capacity>& seen = parts_.hosts.of(machine.name).capacity;
  if (seen) return !lack_for(request, *seen);
  return parts_.place.is_allocation ||
         (request.cpus <= machine.cpus && request.gpu.count <= machine.cards);
}

std::vector<NewWorker> WorkerPlanner::plan_workers(const std::vector<Line*>& lines) {
  std::vector<NewWorker> planned;
  std::set<TaskId> promised;  // Workers that are on their way, and counted on by an earlier line.
  for (Line* line : lines) {
    if (std::ssize(parts_.jobs.all()) + std::ssize(planned) >= most_workers()) break;
    machines().empty() ? plan_for_line(*line, promised, planned)
                       : plan_for_machines(*line, planned);
  }
  return planned;
}

void WorkerPlanner::plan_for_line(Line& line, std::set<TaskId>& promised,
                                  std::vector<NewWorker>& planned) {
  if (parts_.placer.home_of(line) != nullptr) return;
  const WorkerSize& size = *size_for(line);
  int64_t left = std::ssize(line.tasks);
  for (const auto& [id, worker] : parts_.jobs.all()) {
    if (left > 0 && !worker.has_come() && serves(worker, line) && promised.insert(id).second)
      left -= size.lanes;
  }
  for (; left > 0 && std::ssize(parts_.jobs.all()) + std::ssize(planned) < most_workers();
       left -= size.lanes)
    planned.push_back(new_worker(line, size, nullptr));
}

void WorkerPlanner::plan_for_machines(Line& line, std::vector<NewWorker>& planned) {
  std::set<std::string_view> taken;
  for (const auto& [id, worker] : parts_.jobs.all()) taken.insert(worker.plan().machine);
  for (const Machine& machine : machines()) {
    const HostRecords::Record& record = parts_.hosts.of(machine.name);
    const auto is_planned = [&](const NewWorker& worker) {
      return worker.plan.machine == machine.name;
    };
    if (std::ssize(parts_.jobs.all()) + std::ssize(planned) >= most_workers()) return;
    if (taken.contains(machine.name) || record.is_spent || record.health == CardHealth::kSetAside ||
        !could_hold(machine, line) || std::ranges::any_of(planned, is_planned))
      continue;
    const bool needs_cards = may_want_cards(parts_.context.campaign);
    planned.push_back(new_worker(line, size_of_worker(machine, needs_cards, wishes()), &machine));
  }
}

NewWorker WorkerPlanner::new_worker(const Line& line, const WorkerSize& size,
                                    const Machine* machine) {
  const Campaign& campaign = parts_.context.campaign;
  const Cluster& cluster = *link().cluster;
  const TaskId id = parts_.jobs.new_id();
  NewWorker worker{{.id = id,
                    .terms = line.key.terms,
                    .machine = machine != nullptr ? machine->name : "",
                    .size = size.request,
                    .time = size.time,
                    .made_for = campaign.kinds[line.key.kind].id},
                   stand_in_for(id, size, line.sample())};
  Variables& own = worker.stand_in.orders.front().command.place_settings[cluster.name()];
  own = settings_beside(wishes(), worker.stand_in, cluster);
  Variables added = machine != nullptr ? machine->settings : Variables();
  if (const auto hosts = parts_.hosts.set_aside(); !hosts.empty() && machine == nullptr) {
    const Variables usual = settings_of_job(worker.stand_in, campaign.name, cluster, link().site);
    cluster.avoid_hosts(hosts, added = usual);
    std::erase_if(added,
                  [&](const auto& setting) { return std::ranges::count(usual, setting) > 0; });
  }
  for (auto& [key, value] : added) set_setting(own, key, std::move(value));
  return worker;
}

mail::Terms WorkerPlanner::terms_for(const WorkerPlan& plan) const {
  const bool is_allocation = parts_.place.is_allocation;
  mail::Terms terms{
      .idle = wishes().idle.value_or(is_allocation ? kIdleTimeInAllocation : kUsualIdleTime)};
  const GpuOptions& given = parts_.context.options.gpus;
  if (is_allocation)
    terms = {terms.idle, wishes().cpus, wishes().memory, {.devices = given.devices}};
  terms.gpus.ignores_strangers = given.ignores_strangers;
  // Cards that a job has not asked for may be visible, and someone else's.
  terms.wants_cards =
      is_allocation ? may_want_cards(parts_.context.campaign) : plan.size.gpu.is_wanted();
  return terms;
}

}  // namespace muster
