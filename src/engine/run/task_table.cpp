#include "engine/run/task_table.h"

#include <algorithm>

namespace muster {
namespace {

using namespace standing;

template <typename Standing>
Executor* executor_in(const std::map<TaskIndex, Standing>& tasks, TaskIndex task) {
  const auto found = tasks.find(task);
  return found != tasks.end() ? found->second.executor : nullptr;
}

}  // namespace

Executor* TaskTable::executor_of(TaskIndex task) const {
  if (Executor* executor = executor_in(all<Running>(), task)) return executor;
  if (Executor* executor = executor_in(all<Submitted>(), task)) return executor;
  if (Executor* executor = executor_in(all<Left>(), task)) return executor;
  return executor_in(all<Ahead>(), task);
}

bool TaskTable::has_tasks_at_executors() const {
  return !all<Running>().empty() || !all<Submitted>().empty() || !all<Ahead>().empty();
}

std::vector<TaskIndex> TaskTable::tasks_at_executors() const {
  std::vector<TaskIndex> tasks;
  for (const auto& [task, running] : all<Running>()) tasks.push_back(task);
  for (const auto& [task, submitted] : all<Submitted>()) tasks.push_back(task);
  for (const auto& [task, ahead] : all<Ahead>()) tasks.push_back(task);
  std::ranges::sort(tasks);
  return tasks;
}

}  // namespace muster
