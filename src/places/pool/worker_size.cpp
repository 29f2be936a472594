#include "places/pool/worker_size.h"

#include <algorithm>

#include "places/cluster/bundling.h"

namespace muster {
namespace {

using namespace std::chrono_literals;

constexpr int kUsualWorkerCpus = 8;
constexpr int kTasksInTurn = 4;
constexpr Duration kShortestWorkerTime = 1h;
constexpr Duration kWorkerTimeMargin = 2min;

// Without a task's `time`, a worker gets what a job for that task would have got.
std::optional<Duration> time_of_worker(const Order& order, const WorkerWishes& wishes,
                                       const JobLimits& limits) {
  if (!order.time_limit) return wishes.time;
  const Duration for_one = *order.time_limit + kWorkerTimeMargin;
  const Duration least = std::min(for_one, *order.time_limit * 5 / 4);
  if (wishes.time) return order.saves ? *wishes.time : std::max(*wishes.time, least);
  const Duration wanted = std::max(kTasksInTurn * for_one, kShortestWorkerTime);
  const Duration allowed = std::min(wanted, limits.time.value_or(wanted));
  return order.saves ? allowed : std::max(allowed, *order.time_limit);
}

int64_t lanes_of_worker(const Request& task, int cards, const JobLimits& limits) {
  if (task.exclusive || task.gpu.takes_all) return 1;
  if (task.gpu.is_wanted()) return int64_t{cards / task.gpu.count} * tasks_per_card(task.gpu);
  // Where the size of the nodes is unknown, a larger job might wait for ever.
  return limits.cpus ? kUsualWorkerCpus / task.cpus : 1;
}

}  // namespace

WorkerSize size_of_worker(const SizeBasis& basis, const WorkerWishes& wishes,
                          const Variables& settings, const SiteLimits& limits) {
  const Request& task = basis.sample.order().start.allocation.request;
  const JobLimits most = limits.of_job(settings);
  const bool is_whole = limits.gives_whole_nodes(settings);
  Request beside{.cpus = 0};
  for (const Request& companion : basis.companions) {
    beside.cpus += companion.cpus;
    beside.memory += companion.memory;
    beside.gpu.count = std::max(beside.gpu.count, companion.gpu.count);
  }

  int cards = std::max(task.gpu.count, beside.gpu.count);
  if (is_whole && cards > 0) cards = std::max(cards, limits.cards_of_node(settings).value_or(0));
  cards = std::max(wishes.gpus.value_or(cards), task.gpu.count);

  int64_t lanes = lanes_of_worker(task, cards, most);
  if (const auto cpus = wishes.cpus ? wishes.cpus : is_whole ? most.cpus : std::nullopt) {
    lanes = task.gpu.is_wanted() && task.gpu.share > Share{}
                ? std::min<int64_t>(lanes, *cpus / task.cpus)
                : *cpus / task.cpus;
  } else {
    lanes = std::min(lanes, basis.has_own_size ? 1 : basis.most_at_once);
  }
  if (most.cpus) lanes = std::min<int64_t>(lanes, (*most.cpus - beside.cpus) / task.cpus);
  const auto room = wishes.memory ? wishes.memory : most.memory;
  if (room && task.memory > Bytes{})
    lanes = std::min(lanes, (*room - beside.memory).count / task.memory.count);
  lanes = std::max<int64_t>(lanes, 1);

  const int cpus =
      std::min(static_cast<int>(lanes) * task.cpus + beside.cpus, most.cpus.value_or(INT32_MAX));
  const Bytes memory = task.memory > Bytes{}
                           ? std::min(Bytes{lanes * task.memory.count} + beside.memory,
                                      most.memory.value_or(Bytes{INT64_MAX}))
                           : Bytes{};
  WorkerSize size{.request = {.cpus = std::max(wishes.cpus.value_or(cpus), task.cpus),
                              .memory = std::max(wishes.memory.value_or(memory), task.memory),
                              .exclusive = task.exclusive || is_whole},
                  .lanes = lanes};
  if (cards > 0) size.request.gpu = {cards, task.gpu.takes_all, Share::whole(), task.gpu.memory};
  JobLimits for_time = most;
  if (most.cpu_time) for_time.tighten({.time = *most.cpu_time / size.request.cpus});
  size.time = time_of_worker(basis.sample.order(), wishes, for_time);
  return size;
}

WorkerSize size_of_worker(const Machine& machine, bool needs_cards, const WorkerWishes& wishes) {
  WorkerSize size{.request = {.cpus = machine.cpus}, .time = wishes.time, .lanes = machine.cpus};
  if (needs_cards && machine.cards > 0) size.request.gpu = {machine.cards, false, Share::whole()};
  return size;
}

bool promises_room(const Request& size, const Request& request) {
  return request.cpus <= size.cpus && request.memory <= size.memory &&
         request.gpu.count <= size.gpu.count && request.gpu.memory <= size.gpu.memory;
}

Variables settings_beside(const WorkerWishes& wishes, const JobTask& stand_in,
                          const Cluster& cluster) {
  const Order& order = stand_in.order();
  const Request& size = order.start.allocation.request;
  const Request said{.cpus = wishes.cpus ? size.cpus : 1,
                     .memory = wishes.memory ? size.memory : Bytes{},
                     .gpu = wishes.gpus ? size.gpu : GpuRequest()};
  const Order wished{.start = {.allocation = {said}},
                     .time_limit = wishes.time ? order.time_limit : std::nullopt};
  return cluster.with_defaults(order.command.settings_for(cluster.name()), {},
                               {.orders = {wished}, .states_cpus = wishes.cpus.has_value()});
}

JobTask stand_in_for(TaskId worker, const WorkerSize& size, const JobTask& sample) {
  const Order& model = sample.order();
  const Order order{.task = worker,
                    .start = {.allocation = {size.request}},
                    .command = {.place_settings = model.command.place_settings},
                    .time_limit = size.time,
                    .grace = model.grace,
                    .saves = model.saves,
                    .threads = model.threads};
  return {.orders = {order},
          .step = sample.step,
          .priority = sample.priority,
          .states_cpus = true,
          .states_gpus = sample.states_gpus,
          .states_exclusive = sample.states_exclusive};
}

}  // namespace muster
