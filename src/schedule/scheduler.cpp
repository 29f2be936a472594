#include "schedule/scheduler.h"

#include <algorithm>

namespace muster {
namespace {

// Bounds the cost of a decision where every task is of a kind of its own.
constexpr size_t kLookahead = 64;

// Chosen with `./dev bench makespan`.
constexpr size_t kLongQueue = 8;
constexpr size_t kPassesPerCard = 3;

// A card that an adopted task has, and that is no longer in the pool, is left out.
CardPlaces places_of(const Allocation& allocation, const GpuState& gpus) {
  CardPlaces places;
  for (const std::string& id : allocation.cards) {
    const auto card = std::ranges::find(gpus.cards, id, &Card::id);
    if (card != gpus.cards.end()) places.push_back(card - gpus.cards.begin());
  }
  return places;
}

const Kind* judge_of(const Kind& kind, const Campaign& campaign) {
  const auto& rule = campaign.steps[kind.step].stop;
  const auto judge =
      rule && rule->judge ? campaign.steps[*rule->judge].expected_kind : std::nullopt;
  return judge ? &campaign.kinds[*judge] : nullptr;
}

}  // namespace

Scheduler::Scheduler(const Campaign& campaign, const Capacity& capacity)
    : campaign_(campaign), capacity_(capacity), feeds_stop_(campaign.steps.size()) {
  for (const Step& step : campaign.steps) {
    if (step.stop && step.stop->judge) feeds_stop_[*step.stop->judge] = true;
  }
}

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

bool Scheduler::has_ready_gpu_tasks() const {
  if (capacity_.is_queue()) return false;
  return std::ranges::any_of(
      heads_, [&](const Turn& turn) { return kind_of(turn.task).request.gpu.is_wanted(); });
}

void Scheduler::adopt(TaskIndex task, const Allocation& allocation) {
  running_.emplace(turn_of(task), Running{allocation, starts_++});
  blocked_since_.erase(task);
}

void Scheduler::release(TaskIndex task) { running_.erase(turn_of(task)); }

Decisions Scheduler::decide(const GpuState& gpus) {
  Decisions decisions;
  Room actual = room_with(gpus, [](const Turn&, const Running&) { return true; });
  Room open = actual;  // Less what is set aside.
  std::optional<TaskIndex> set_aside_for;

  for (auto head = heads_.begin(); head != heads_.end() && decisions.waiting.size() < kLookahead;) {
    const Turn turn = *head;
    const KindIndex kind_index = campaign_.tasks[turn.task].kind;
    const Kind& kind = campaign_.kinds[kind_index];
    const Fit fit = fit_beside_judge(kind, open, gpus);

    if (fit.shortage) blocked_since_.emplace(turn.task, starts_);
    if (!fit.shortage) {
      Allocation allocation{.request = kind.request};
      for (const size_t place : fit.cards) allocation.cards.push_back(gpus.cards[place].id);
      pop(kind_index);
      adopt(turn.task, allocation);
      for (Room* room : {&actual, &open}) room->take(kind.step, kind.request, fit.cards);
      decisions.start.push_back({turn.task, std::move(allocation)});
    } else if (fit.shortage == Shortage::kStepLimit || fit.shortage == Shortage::kJudge) {
      decisions.waiting.push_back({kind_index, *fit.shortage});
    } else {
      const auto real = actual.fit(kind).shortage;
      decisions.waiting.push_back(
          {kind_index, real.value_or(*fit.shortage), real ? std::nullopt : set_aside_for});
      const bool needs_no_room =
          open.is_full() || (real == Shortage::kGpus && can_put_off_draining(turn, gpus));
      if (const Fit due = needs_no_room ? fit : fit_without_passers(turn, actual, gpus);
          !due.shortage) {
        open.take(kind.step, kind.request, due.cards);
        set_aside_for = set_aside_for.value_or(turn.task);
      }
    }
    head = heads_.upper_bound(turn);
  }
  return decisions;
}

std::optional<TaskIndex> Scheduler::take_successor_of(TaskIndex running) {
  const KindIndex kind = campaign_.tasks[running].kind;
  if (heads_.empty() || campaign_.tasks[heads_.begin()->task].kind != kind) return std::nullopt;
  const Turn next = *heads_.begin();
  // What a success makes ready is of a later step, and comes later unless something puts it first.
  const auto may_come_first = [&](const Kind& other) {
    return other.priority > next.priority || feeds_stop_[other.step];
  };
  if (campaign_.kinds.size() > kLookahead || std::ranges::any_of(campaign_.kinds, may_come_first))
    return std::nullopt;
  pop(kind);
  blocked_since_.erase(next.task);
  return next.task;
}

Scheduler::Turn Scheduler::turn_of(TaskIndex task) const {
  const Kind& kind = kind_of(task);
  return {kind.priority, feeds_stop_[kind.step], task};
}

void Scheduler::pop(KindIndex kind) {
  std::vector<TaskIndex>& queue = queues_[kind];
  heads_.erase(turn_of(queue.front()));
  std::ranges::pop_heap(queue, std::greater());
  queue.pop_back();
  if (!queue.empty()) heads_.insert(turn_of(queue.front()));
}

// The room is made anew each time, since what a task is charged changes as more is seen of it.
Room Scheduler::room_with(const GpuState& gpus, const RunningFilter& counts) const {
  Room room(campaign_, capacity_, gpus);
  for (const auto& [turn, running] : running_) {
    if (!counts(turn, running)) continue;
    const auto peak = gpus.peaks.find(turn.task);
    room.take(kind_of(turn.task).step, running.allocation.request,
              places_of(running.allocation, gpus),
              peak != gpus.peaks.end() ? peak->second : Bytes{});
  }
  return room;
}

size_t Scheduler::whole_cards_wanted() const {
  size_t wanted = 0;
  size_t seen = 0;
  for (auto head = heads_.begin(); head != heads_.end() && seen++ < kLookahead; ++head) {
    const GpuRequest& request = kind_of(head->task).request.gpu;
    if (!request.wants_empty_card()) continue;
    wanted += request.count * queues_[campaign_.tasks[head->task].kind].size();
  }
  return wanted;
}

// Tasks that only a follower can stop must never take all the room between them.
Fit Scheduler::fit_beside_judge(const Kind& kind, const Room& open, const GpuState& gpus) const {
  Fit fit = open.fit(kind, {kind.request.gpu.is_wanted() ? whole_cards_wanted() : 0});
  const Kind* judge = judge_of(kind, campaign_);
  if (judge == nullptr || fit.shortage == Shortage::kStepLimit) return fit;

  const Room trials = room_with(gpus, [&](const Turn& turn, const Running&) {
    return judge_of(kind_of(turn.task), campaign_) != nullptr;
  });
  const auto leaves_room = [&](const Fit& candidate) {
    Room room = trials;
    room.take(kind.step, kind.request, candidate.cards);
    return trials.is_empty() || (!candidate.shortage && !room.fit(*judge).shortage);
  };
  const CardRoom::Preference packed{gpus.cards.size()};
  if (fit.shortage) return leaves_room(trials.fit(kind, packed)) ? fit : Fit{Shortage::kJudge};
  if (!leaves_room(fit)) fit = open.fit(kind, packed);
  return leaves_room(fit) ? fit : Fit{Shortage::kJudge};
}

// Draining cards leaves them partly idle. Tasks of a kind that is queued in numbers inherit each
// other's cards, so it pays to drain for them less often.
bool Scheduler::can_put_off_draining(const Turn& turn, const GpuState& gpus) const {
  const bool is_ordinary = kind_of(turn.task).request.gpu.overflows == 0 && !turn.feeds_stop &&
                           turn.priority == heads_.rbegin()->priority;
  return is_ordinary && queues_[campaign_.tasks[turn.task].kind].size() >= kLongQueue &&
         starts_ - blocked_since_.at(turn.task) < kPassesPerCard * gpus.cards.size();
}

Fit Scheduler::fit_without_passers(const Turn& turn, const Room& actual,
                                   const GpuState& gpus) const {
  const uint64_t blocked_since = blocked_since_.at(turn.task);
  const Room room = room_with(gpus, [&](const Turn& other, const Running& running) {
    return other < turn || running.number < blocked_since;
  });
  return room.fit(kind_of(turn.task), {.tie_break = &actual.cards()});
}

}  // namespace muster
