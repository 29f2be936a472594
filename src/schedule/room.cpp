#include "schedule/room.h"

namespace muster {

Fit Room::fit(const Kind& kind, const CardRoom::Preference& preference) const {
  const auto shortage = shortage_besides_cards(kind);
  if (capacity_->is_queue()) return {shortage};
  if (!kind.request.gpu.is_wanted() || shortage == Shortage::kStepLimit) return {shortage};
  // Cards are named before CPUs, since they are what people wait for.
  auto cards = cards_.choose(kind.request.gpu, preference);
  if (!cards) return {Shortage::kGpus};
  return {shortage, std::move(*cards)};
}

std::optional<Shortage> Room::shortage_besides_cards(const Kind& kind) const {
  if (capacity_->delegates_limits) return std::nullopt;
  const Request& request = kind.request;
  const auto& step_limit = campaign_->steps[kind.step].max_parallel;
  if (step_limit && step_tasks_[kind.step] >= *step_limit) return Shortage::kStepLimit;
  if (exclusive_tasks_ > 0) return Shortage::kExclusive;
  if (is_solitary(request) && tasks_ > 0) return Shortage::kSolitude;
  if (capacity_->tasks && tasks_ >= *capacity_->tasks) return Shortage::kTaskLimit;
  if (capacity_->cpus && cpus_ + request.cpus > *capacity_->cpus) return Shortage::kCpus;
  if (capacity_->memory && request.memory > Bytes{} &&
      memory_ + request.memory > *capacity_->memory) {
    return Shortage::kMemory;
  }
  return std::nullopt;
}

void Room::take(StepIndex step, const Request& request, const CardPlaces& cards, Bytes gpu_peak) {
  ++step_tasks_[step];
  ++tasks_;
  exclusive_tasks_ += is_solitary(request) ? 1 : 0;
  cpus_ += request.cpus;
  memory_ += request.memory;
  cards_.take(request.gpu, cards, gpu_peak);
}

bool Room::is_full() const {
  return exclusive_tasks_ > 0 || (capacity_->tasks && tasks_ >= *capacity_->tasks);
}

}  // namespace muster
