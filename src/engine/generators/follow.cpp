#include "engine/generators/follow.h"

namespace muster {

void FollowGenerator::finish() {
  checkpoints_.holder().release_unneeded(metric_);
  checkpoints_.holder().clear_away();
}

Growth FollowGenerator::take_growth() {
  if (std::exchange(may_release_copies_, false)) checkpoints_.holder().release_unneeded(metric_);
  checkpoints_.save(store_);
  return checkpoints_.take_growth();
}

bool FollowGenerator::awaits_copy(TaskIndex task) const {
  const auto checkpoint = campaign_.tasks[task].checkpoint;
  return checkpoint && checkpoints_.holder().is_copying(*checkpoint);
}

std::optional<std::string> FollowGenerator::hold(TaskIndex task) {
  if (!awaits_copy(task)) return std::nullopt;
  held_.insert(task);
  return "waiting for a copy of its checkpoint";
}

std::vector<TaskIndex> FollowGenerator::take_released() {
  std::vector<TaskIndex> released;
  for (const TaskIndex task : held_) {
    if (!awaits_copy(task)) released.push_back(task);
  }
  for (const TaskIndex task : released) held_.erase(task);
  return released;
}

void FollowGenerator::settled(TaskIndex task) {
  checkpoints_.task_ended(campaign_.tasks[task]);
  may_release_copies_ = true;
}

void FollowGenerator::prepare(os::Poller& poller) {
  writers_.prepare(poller);
  checkpoints_.holder().prepare(poller);
}

void FollowGenerator::work(const os::Poller& poller) {
  writers_.look(poller);
  checkpoints_.holder().work(poller);
}

}  // namespace muster
