#include "worker/thread_counts.h"

#include <algorithm>

#include "base/strings.h"
#include "os/limits.h"
#include "os/process.h"
#include "worker/launchers.h"

namespace muster {
namespace {

constexpr const char* kThreadsVariable = "OMP_NUM_THREADS";
// Has the same value, by which a run that the task starts tells that from the user's own.
constexpr const char* kThreadsMark = "MUSTER_THREADS";

}  // namespace

ThreadCounts::ThreadCounts()
    : ThreadCounts(static_cast<int>(os::allowed_cpus().size()),
                   {os::variable(kThreadsVariable), os::variable(kThreadsMark)}) {}

ThreadCounts::ThreadCounts(int allowed_cpus, const Inherited& inherited)
    : allowed_cpus_(allowed_cpus),
      users_own_(inherited.count != inherited.mark ? inherited.count : std::nullopt),
      of_parent_task_(parse_integer(inherited.count.value_or(""))) {}

void ThreadCounts::add_variables(Order& order, int cpu_share) const {
  Variables& env = order.command.env;
  // A container need not inherit the user's value.
  if (users_own_ && order.threads != Threads::kUntouched && !order.command.container.image.empty())
    offer(env, kThreadsVariable, *users_own_);
  if (users_own_ || std::ranges::count(env, kThreadsVariable, &Variables::value_type::first) > 0)
    return;
  const auto count = count_for(order, cpu_share);
  if (!count) return;
  for (const char* name : {kThreadsVariable, kThreadsMark})
    offer(env, name, std::to_string(*count));
}

std::optional<int> ThreadCounts::count_for(const Order& order, int cpu_share) const {
  const bool has_share = order.threads == Threads::kShare;
  // With the machine to itself a library chooses best, as by leaving out hyperthreads.
  if (order.threads == Threads::kUntouched || (has_share && cpu_share >= allowed_cpus_))
    return std::nullopt;
  const Allocation& allocation = order.start.allocation;
  const Request& request = allocation.request;
  const int processes = processes_on_node(order.command.argv, request);
  if (!has_share) return std::max(request.cpus / processes, 1);

  // A launcher gives its processes one thread or one core each, unless it is told otherwise.
  if (processes > 1) return 1;
  // Several cards usually mean a process for each, whatever starts those.
  const int64_t count = cpu_share / std::max<int64_t>(std::ssize(allocation.cards), 1);
  return static_cast<int>(std::max<int64_t>(std::min(count, of_parent_task_.value_or(count)), 1));
}

}  // namespace muster
