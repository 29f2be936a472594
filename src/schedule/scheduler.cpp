#include "schedule/scheduler.h"

#include <algorithm>

namespace muster {
namespace {

// Bounds the cost of a decision where every task is of a kind of its own.
constexpr size_t kLookahead = 64;

std::vector<std::optional<int>> step_limits(const Campaign& campaign) {
  std::vector<std::optional<int>> limits;
  limits.reserve(campaign.steps.size());
  for (const Step& step : campaign.steps) limits.push_back(step.max_parallel);
  return limits;
}

}  // namespace

Scheduler::Scheduler(const Campaign& campaign, const Capacity& capacity)
    : campaign_(campaign), room_(capacity, step_limits(campaign)) {}

void Scheduler::enqueue(TaskIndex task) {
  queues_.resize(campaign_.kinds.size());
  std::vector<TaskIndex>& queue = queues_[campaign_.tasks[task].kind];
  if (queue.empty() || task < queue.front()) {
    if (!queue.empty()) heads_.erase(turn_of(queue.front()));
    heads_.insert(turn_of(task));
  }
  queue.push_back(task);
  std::ranges::push_heap(queue, std::greater());
}

void Scheduler::withdraw_if(const std::function<bool(TaskIndex)>& unwanted) {
  heads_.clear();
  for (std::vector<TaskIndex>& queue : queues_) {
    std::erase_if(queue, unwanted);
    std::ranges::make_heap(queue, std::greater());
    if (!queue.empty()) heads_.insert(turn_of(queue.front()));
  }
}

void Scheduler::adopt(TaskIndex task, const Allocation& allocation) {
  running_.emplace(turn_of(task), Running{allocation, decision_});
  blocked_since_.erase(task);
  room_.take(kind_of(task).step, allocation.request);
}

void Scheduler::release(TaskIndex task) {
  const auto held = running_.extract(turn_of(task));
  if (held) room_.give_back(kind_of(task).step, held.mapped().allocation.request);
}

Decisions Scheduler::decide() {
  ++decision_;
  Decisions decisions;
  Room open = room_;  // Less what is set aside.
  std::optional<TaskIndex> set_aside_for;

  for (auto head = heads_.begin(); head != heads_.end() && decisions.waiting.size() < kLookahead;) {
    const Turn turn = *head;
    const KindIndex kind_index = campaign_.tasks[turn.task].kind;
    const Kind& kind = campaign_.kinds[kind_index];

    if (const auto shortage = open.shortage(kind)) {
      const auto real = room_.shortage(kind);
      decisions.waiting.push_back(
          {kind_index, real.value_or(*shortage), real ? std::nullopt : set_aside_for});
      if (shortage != Shortage::kStepLimit && !open.is_full() && only_passers_block(turn)) {
        open.take(kind.step, kind.request);
        set_aside_for = set_aside_for.value_or(turn.task);
      }
    } else {
      const Allocation allocation{.request = kind.request};
      pop(kind_index);
      adopt(turn.task, allocation);
      open.take(kind.step, kind.request);
      decisions.start.push_back({turn.task, allocation});
    }
    head = heads_.upper_bound(turn);
  }
  return decisions;
}

void Scheduler::pop(KindIndex kind) {
  std::vector<TaskIndex>& queue = queues_[kind];
  heads_.erase(turn_of(queue.front()));
  std::ranges::pop_heap(queue, std::greater());
  queue.pop_back();
  if (!queue.empty()) heads_.insert(turn_of(queue.front()));
}

bool Scheduler::only_passers_block(const Turn& turn) {
  const uint64_t blocked_since = blocked_since_.emplace(turn.task, decision_).first->second;
  Room without_passers = room_;
  for (auto later = running_.upper_bound(turn); later != running_.end(); ++later) {
    const auto& [allocation, since] = later->second;
    if (since >= blocked_since) {
      without_passers.give_back(kind_of(later->first.task).step, allocation.request);
    }
  }
  return !without_passers.shortage(kind_of(turn.task));
}

}  // namespace muster
