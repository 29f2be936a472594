// How each task stands in this launch. That is never stored, unlike its Progress.
#pragma once

#include <map>
#include <optional>
#include <string>
#include <tuple>
#include <type_traits>
#include <vector>

#include "worker/executor.h"

namespace muster {
namespace standing {

struct Idle {};   // The task waits for others, is left out, or is over.
struct Ready {};  // The worker has the task, and waits for room.
struct Held {};   // A generator keeps the task from starting.

// A queue has the task, although what the task needs has not ended.
struct Ahead {
  Executor* executor = nullptr;
};

// An executor has the task, and no attempt is under way.
struct Submitted {
  Executor* executor = nullptr;
  bool is_cancelled = false;
};

struct Running {
  Executor* executor = nullptr;
  bool is_cancelled = false;
  AttemptStarted start;
  std::optional<std::string> stop_reason;  // Once a `stop` rule has ended the attempt.
};

// A queue goes on with the task, and this launch, which was interrupted, does not.
struct Left {
  Executor* executor = nullptr;
};

}  // namespace standing

// Each task has exactly one standing, and is Idle at first.
class TaskTable {
 public:
  template <typename Standing>
  void set(TaskIndex task, Standing standing = {}) {
    if (!is<standing::Idle>(task) && !is<standing::Ready>(task))
      std::apply([&](auto&... tasks) { (tasks.erase(task), ...); }, by_standing_);
    if (task >= is_ready_.size()) is_ready_.resize(task + 1);
    is_ready_[task] = std::is_same_v<Standing, standing::Ready>;
    if constexpr (!std::is_same_v<Standing, standing::Idle> &&
                  !std::is_same_v<Standing, standing::Ready>)
      std::get<Tasks<Standing>>(by_standing_).emplace(task, std::move(standing));
  }

  template <typename Standing>
  bool is(TaskIndex task) const {
    if constexpr (std::is_same_v<Standing, standing::Ready>) {
      return task < is_ready_.size() && is_ready_[task];
    } else if constexpr (std::is_same_v<Standing, standing::Idle>) {
      return !is<standing::Ready>(task) && !is<standing::Held>(task) &&
             executor_of(task) == nullptr;
    } else {
      return all<Standing>().contains(task);
    }
  }

  // Null if the task stands otherwise.
  template <typename Standing>
  Standing* find(TaskIndex task) {
    auto& tasks = std::get<Tasks<Standing>>(by_standing_);
    const auto found = tasks.find(task);
    return found != tasks.end() ? &found->second : nullptr;
  }

  template <typename Standing>
  const std::map<TaskIndex, Standing>& all() const {
    return std::get<Tasks<Standing>>(by_standing_);
  }

  // Null unless the task is Ahead, Submitted, Running or Left.
  Executor* executor_of(TaskIndex task) const;

  // Both leave out the tasks that are Left.
  bool has_tasks_at_executors() const;
  std::vector<TaskIndex> tasks_at_executors() const;  // In the campaign's order.

 private:
  template <typename Standing>
  using Tasks = std::map<TaskIndex, Standing>;

  std::vector<bool> is_ready_;  // Millions of tasks may be ready at once.
  std::tuple<Tasks<standing::Held>, Tasks<standing::Ahead>, Tasks<standing::Submitted>,
             Tasks<standing::Running>, Tasks<standing::Left>>
      by_standing_;
};

}  // namespace muster
