#include "places/cluster/job_task_maker.h"

#include <algorithm>

#include <fmt/core.h>

#include "base/digest.h"
#include "os/process.h"

namespace muster {
namespace {

constexpr int kFirstPort = 20000;
constexpr int kPortCount = 12000;
constexpr int kPortChoices = 4;    // Which ports are free is known only on the node.
constexpr int kSpareAttempts = 3;  // For preemptions.
constexpr int kMostAttemptsAhead = 20;

}  // namespace

JobTaskMaker::JobTaskMaker(const ClusterLink& link)
    : link_(link), next_port_(static_cast<int>(os::random_number() % kPortCount)) {}

JobTask JobTaskMaker::make(const Assignment& assignment) {
  const Campaign& campaign = link_.context.campaign;
  const Task& task = campaign.tasks[assignment.task];
  const Kind& kind = campaign.kind_of(task);
  const Step& step = campaign.step_of(task);
  JobTask job_task{.memory_varies = kind.first_memory.has_value(),
                   .progress = task.progress,
                   .retries = kind.retries,
                   .step = step.name,
                   .priority = kind.priority,
                   .usual_time = assignment.usual_time};
  for (const Need& need : assignment.needs) job_task.needs.push_back({need.task, need.may_fail});
  if (capacity_.delegates_limits && (step.max_parallel || capacity_.tasks)) {
    job_task.at_once =
        std::min(step.max_parallel.value_or(INT32_MAX), capacity_.tasks.value_or(INT32_MAX));
  }
  add_orders(assignment, job_task);
  for (Order& order : job_task.orders) link_.cluster->add_inputs(campaign, task, order.command);
  job_task.terms = terms_for(assignment.preview(), kind.retries);
  return job_task;
}

void JobTaskMaker::add_orders(const Assignment& assignment, JobTask& job_task) {
  Allocation allocation{assignment.allocation.request};
  allocation.cards.resize(allocation.request.gpu.count);  // Only their number is known here.
  const int most_later = std::min(job_task.retries + kSpareAttempts, kMostAttemptsAhead);
  std::vector<Order>& orders = job_task.orders;
  for (int choice = 0; choice < (allocation.request.ports > 0 ? kPortChoices : 1); ++choice) {
    allocation.first_port = next_ports(allocation.request.ports);
    orders.push_back(assignment.make_order(0, allocation));
    for (int later = 1; later <= most_later; ++later) {
      Order order = assignment.make_order(later, allocation);
      job_task.varies_by_attempt |= order.command != orders.back().command;
      if (!job_task.varies_by_attempt && later > job_task.retries) break;
      orders.push_back(std::move(order));
    }
  }
  const uint32_t first = orders.front().attempt;
  if (!job_task.varies_by_attempt)
    std::erase_if(orders, [&](const Order& order) { return order.attempt != first; });
  for (Order& order : orders) order.start.allocation.cards.clear();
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
