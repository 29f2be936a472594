#include "schedule/room.h"

namespace muster {

Room::Room(const Capacity& capacity, const std::vector<std::optional<int>>& step_limits)
    : capacity_(capacity) {
  for (const auto& limit : step_limits) steps_.push_back({limit});
}

std::optional<Shortage> Room::shortage(const Kind& kind) const {
  const Request& request = kind.request;
  const StepUse& step = steps_[kind.step];
  if (step.limit && step.tasks >= *step.limit) return Shortage::kStepLimit;
  if (exclusive_tasks_ > 0) return Shortage::kExclusive;
  if (request.exclusive && tasks_ > 0) return Shortage::kSolitude;
  if (capacity_.tasks && tasks_ >= *capacity_.tasks) return Shortage::kTaskLimit;
  if (capacity_.cpus && request.cpus > 0 && cpus_ + request.cpus > *capacity_.cpus) {
    return Shortage::kCpus;
  }
  if (capacity_.memory && request.memory > Bytes{} &&
      memory_ + request.memory > *capacity_.memory) {
    return Shortage::kMemory;
  }
  return std::nullopt;
}

void Room::take(StepIndex step, const Request& request) { add(step, request, 1); }
void Room::give_back(StepIndex step, const Request& request) { add(step, request, -1); }

bool Room::is_full() const {
  return exclusive_tasks_ > 0 || (capacity_.tasks && tasks_ >= *capacity_.tasks);
}

void Room::add(StepIndex step, const Request& request, int sign) {
  steps_[step].tasks += sign;
  tasks_ += sign;
  exclusive_tasks_ += request.exclusive ? sign : 0;
  cpus_ += sign * request.cpus;
  memory_ += Bytes{sign * request.memory.count};
}

}  // namespace muster
