#include "places/cluster/job_task_maker.h"

#include <algorithm>

#include <fmt/core.h>

#include "base/digest.h"
#include "base/errors.h"
#include "os/process.h"
#include "places/cluster/bundling.h"

namespace muster {
namespace {

constexpr int kFirstPort = 20000;
constexpr int kPortCount = 12000;
constexpr int kPortChoices = 4;    // Which ports are free is known only on the node.
constexpr int kSpareAttempts = 3;  // For preemptions.
constexpr int kMostAttemptsAhead = 20;

}  // namespace

JobTaskMaker::JobTaskMaker(ClusterLink& link)
    : link_(link), next_port_(static_cast<int>(os::random_number() % kPortCount)) {}

JobTask JobTaskMaker::without_orders(const Assignment& assignment) const {
  const Campaign& campaign = link_.context.campaign;
  const Task& task = campaign.tasks[assignment.task];
  const Kind& kind = campaign.kind_of(task);
  const Step& step = campaign.step_of(task);
  return {.memory_varies = kind.first_memory.has_value(),
          .progress = task.progress,
          .retries = kind.retries,
          .step = step.name,
          .priority = kind.priority,
          .states_cpus = step.threads == Threads::kReserved,
          .states_gpus = step.gpu_wish == GpuWish::kStated,
          .states_exclusive = step.setting_spans.contains("exclusive"),
          .usual_time = assignment.usual_time};
}

JobTask JobTaskMaker::make_for_one_attempt(const Assignment& assignment) {
  JobTask job_task = without_orders(assignment);
  add_orders(assignment, 0, job_task);
  return job_task;
}

JobTask JobTaskMaker::make(const Assignment& assignment) {
  const Campaign& campaign = link_.context.campaign;
  const Task& task = campaign.tasks[assignment.task];
  const Kind& kind = campaign.kind_of(task);
  const Step& step = campaign.step_of(task);
  JobTask job_task = without_orders(assignment);
  for (const Need& need : assignment.needs) job_task.needs.push_back({need.task, need.may_fail});
  if (capacity_.delegates_limits && (step.max_parallel || capacity_.tasks)) {
    job_task.at_once =
        std::min(step.max_parallel.value_or(INT32_MAX), capacity_.tasks.value_or(INT32_MAX));
  }
  add_orders(assignment, std::min(kind.retries + kSpareAttempts, kMostAttemptsAhead), job_task);
  if (job_task.memory_varies && !kind.first_memory && kind.retries > 0 &&
      capacity_.delegates_limits && link_.warned_of.insert("retries of " + step.name).second) {
    link_.news.warnings.push_back(
        {fmt::format("retries of step '{}' need the runner, since its '{}:' depends on the attempt",
                     step.name, link_.cluster->name()),
         "if the runner is ended, run the same command again to pick them up"});
  }
  for (Order& order : job_task.orders) link_.cluster->add_inputs(campaign, task, order.command);
  job_task.terms = terms_for(assignment.preview(), kind.retries);
  return job_task;
}

void JobTaskMaker::add_orders(const Assignment& assignment, int most_later, JobTask& job_task) {
  Allocation allocation{assignment.allocation.request};
  GpuRequest& gpu = allocation.request.gpu;
  if (gpu.takes_all) gpu.count = cards_of_node(assignment, job_task);
  allocation.cards.resize(gpu.count);  // Only their number is known here.
  std::vector<Order>& orders = job_task.orders;
  const auto settings_of = [&](const Order& order) {
    return order.command.settings_for(link_.cluster->name());
  };
  for (int choice = 0; choice < (allocation.request.ports > 0 ? kPortChoices : 1); ++choice) {
    allocation.first_port = next_ports(allocation.request.ports);
    orders.push_back(assignment.make_order(0, allocation));
    for (int later = 1; later <= most_later; ++later) {
      Order order = assignment.make_order(later, allocation);
      job_task.varies_by_attempt |= order.command != orders.back().command;
      job_task.memory_varies |= settings_of(order) != settings_of(orders.back());
      if (!job_task.varies_by_attempt && later > job_task.retries) break;
      orders.push_back(std::move(order));
    }
  }
  const uint32_t first = orders.front().attempt;
  if (!job_task.varies_by_attempt)
    std::erase_if(orders, [&](const Order& order) { return order.attempt != first; });
  for (Order& order : orders) {
    order.start.allocation.cards.clear();
    if (order.command.is_job_script) order.time_limit.reset();  // Its own options see to that.
  }
}

// The command may name the number, so the cluster has to be asked before there is a job.
int JobTaskMaker::cards_of_node(const Assignment& assignment, JobTask job_task) {
  const Cluster& cluster = *link_.cluster;
  if (!link_.limits) link_.limits = cluster.limits(link_.site, {});
  const auto order_with = [&](size_t cards) {
    return assignment.make_order(
        0, {assignment.allocation.request, 1, std::vector<std::string>(cards)});
  };
  const Order& order = job_task.orders.emplace_back(order_with(1));
  const Variables settings =
      settings_of_job(job_task, link_.context.campaign.name, cluster, link_.site);
  if (const auto count = link_.limits ? link_.limits->cards_of_node(settings) : std::nullopt)
    return *count;
  if (order.command == order_with(2).command) return 1;
  throw Error(fmt::format("{} does not say how many cards a node has; give 'gpus' a number",
                          cluster.title()));
}

int JobTaskMaker::next_ports(int count) {
  if (count == 0) return 0;
  if (next_port_ + count > kPortCount) next_port_ = 0;
  return kFirstPort + std::exchange(next_port_, next_port_ + count);
}

// A later release must give the same terms, or it would submit all waiting jobs anew.
std::string JobTaskMaker::terms_for(Order preview, int retries) const {
  preview.start.allocation.request.gpu.overflows = 0;
  const Order order{.start = {.allocation = preview.start.allocation},
                    .command = std::move(preview.command),
                    .time_limit = preview.time_limit,
                    .stall_limit = preview.stall_limit,
                    .saves = preview.saves};
  Digester digester;
  digester.add(encode(order)).add(retries);
  const auto add_settings = [&](const Variables& settings) {
    for (const auto& [key, value] : settings) digester.add(key).add(value);
  };
  const auto& by_place = order.command.place_settings;  // Read backwards, as format 1 had them.
  for (auto place = by_place.rbegin(); place != by_place.rend(); ++place)
    add_settings(place->second);
  add_settings(link_.site.settings);
  return fmt::format("{:016x}", digester.value());
}

}  // namespace muster
