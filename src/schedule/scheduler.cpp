#include "schedule/scheduler.h"

#include <algorithm>

namespace muster {
namespace {

// Bounds the cost of a decision where every task is of a kind of its own.
constexpr size_t kLookahead = 64;
constexpr size_t kMostKindsWanted = 8;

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

}  // namespace

const Kind* judge_of(const Kind& kind, const Campaign& campaign) {
  const auto& rule = campaign.steps[kind.step].stop;
  const auto judge =
      rule && rule->judge ? campaign.steps[*rule->judge].expected_kind : std::nullopt;
  return judge ? &campaign.kinds[*judge] : nullptr;
}

Scheduler::Scheduler(const Campaign& campaign, const Capacity& capacity, IntakeLimit takes)
    : campaign_(campaign),
      capacity_(capacity),
      takes_(std::move(takes)),
      feeds_stop_(campaign.steps.size()),
      running_by_step_(campaign.steps.size()),
      cpu_shares_(campaign, capacity),
      companions_(campaign) {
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
  if (running_.emplace(turn_of(task), Running{allocation, starts_++, now_}).second)
    ++running_by_step_[kind_of(task).step];
  last_start_ = now_;
  blocked_since_.erase(task);
}

void Scheduler::release(TaskIndex task) {
  running_by_step_[kind_of(task).step] -= static_cast<int64_t>(running_.erase(turn_of(task)));
}

bool Scheduler::is_companion(TaskIndex task) const {
  return runs_any(
      [&](StepIndex step) { return companions_.accompanies(kind_of(task).step, step); });
}

bool Scheduler::has_open_ended_task() const {
  return runs_any([&](StepIndex step) { return companions_.is_open_ended(step); });
}

bool Scheduler::might_fit(const Kind& kind) const {
  if (takes_ && !takes_(kind, {})) return false;
  const GpuState empty{.cards = when_empty(capacity_.cards)};
  Capacity limits = capacity_;
  limits.delegates_limits = false;
  Room room(campaign_, limits, empty);
  for (const auto& [turn, running] : running_)
    room.take(kind_of(turn.task).step, running.allocation.request,
              places_of(running.allocation, empty));
  if (kind.request.gpu.profile == 0) return !fit_beside_judge(kind, room, empty).shortage;
  Kind without_cards{.step = kind.step, .request = kind.request};
  without_cards.request.gpu = {};
  return !room.fit(without_cards).shortage;
}

Decisions Scheduler::decide(const GpuState& gpus, const MachineView& machine) {
  now_ = machine.now;
  if (machine.others.empty()) {
    wanted_.clear();
    return place(gpus, machine.own, {});
  }
  // A run that gave way now might wait for a task which in turn waits for the one that is ready.
  const bool gives_way = std::ranges::none_of(heads_, [&](const Turn& turn) {
    return joins_running_task(turn) || is_first_companion(turn);
  });
  const OtherRuns others(claim(machine.own, gpus), machine.others, gives_way);
  GpuState left = gpus;
  for (const auto& [id, kept] : others.kept_cards()) {
    const auto card = std::ranges::find(left.cards, id, &Card::id);
    if (card != left.cards.end()) card->other_runs.push_back(kept);
  }
  Decisions decisions = place(left, machine.own, others);
  const Room without_turns = room_with(gpus, [](const Turn&, const Running&) { return true; });
  for (Wait& wait : decisions.waiting) {
    if (wait.shortage == Shortage::kGpus && !wait.set_aside_for &&
        !without_turns.fit(campaign_.kinds[wait.kind]).shortage)
      wait.shortage = Shortage::kOtherRun;
    if (wait.shortage == Shortage::kOtherRun) wait.other_run = others.foremost();
  }
  note_wanted(decisions.waiting, gpus, machine.own);
  return decisions;
}

Decisions Scheduler::place(const GpuState& gpus, const RunClaim& own, const OtherRuns& others) {
  Decisions decisions;
  Room actual = room_with(gpus, [](const Turn&, const Running&) { return true; });
  Room open = actual;  // Less what is set aside.
  std::optional<TaskIndex> set_aside_for;
  std::map<KindIndex, int64_t> placed;

  for (auto head = heads_.begin(); head != heads_.end() && decisions.waiting.size() < kLookahead;) {
    const Turn turn = *head;
    const KindIndex kind_index = campaign_.tasks[turn.task].kind;
    const Kind& kind = campaign_.kinds[kind_index];
    const auto beside_others = [&](Fit fit, const Room& room, Instant time = Instant::max()) {
      if (!fit.shortage && !others.leave_room(awaited_by(turn, own), room.used(), time))
        fit.shortage = Shortage::kOtherRun;
      return fit;
    };
    Fit fit = beside_others(fit_beside_judge(kind, open, gpus), open);
    const bool would_shut_out = !spares_companions(kind, fit, gpus, own, others);
    if (would_shut_out) fit.shortage = Shortage::kOtherRun;
    if (!fit.shortage && takes_ &&
        !takes_(kind, {placed[kind_index]++, std::ssize(decisions.start)}))
      fit.shortage = Shortage::kWorkers;

    if (fit.shortage) blocked_since_.emplace(turn.task, starts_);
    if (!fit.shortage) {
      Allocation allocation{.request = kind.request};
      for (const size_t place : fit.cards) allocation.cards.push_back(gpus.cards[place].id);
      pop(kind_index);
      adopt(turn.task, allocation);
      for (Room* room : {&actual, &open}) room->take(kind.step, kind.request, fit.cards);
      decisions.start.push_back({turn.task, std::move(allocation)});
    } else if (fit.shortage == Shortage::kStepLimit || fit.shortage == Shortage::kJudge ||
               fit.shortage == Shortage::kWorkers || would_shut_out) {
      decisions.waiting.push_back({kind_index, *fit.shortage});
    } else {
      const auto real = beside_others(actual.fit(kind), actual).shortage;
      decisions.waiting.push_back(
          {kind_index, real.value_or(*fit.shortage), real ? std::nullopt : set_aside_for});
      const bool needs_no_room =
          open.is_full() || (real == Shortage::kGpus && can_put_off_draining(turn, gpus));
      Fit due = fit;
      if (!needs_no_room) {
        const Room older = room_without_passers(turn, gpus);
        due = beside_others(older.fit(kind, {.tie_break = &actual.cards()}), older,
                            wanted_since(turn.task));
      }
      if (!due.shortage) {
        open.take(kind.step, kind.request, due.cards);
        set_aside_for = set_aside_for.value_or(turn.task);
      }
    }
    head = heads_.upper_bound(turn);
  }
  return decisions;
}

RunClaim Scheduler::claim(RunClaim own, const GpuState& gpus) const {
  own.last_start = last_start_;
  own.cards = static_cast<int>(gpus.cards.size());
  for (const Card& card : gpus.cards) own.card_memory += card.total.value_or(Bytes{});
  for (const auto& [turn, running] : running_) {
    const Request& request = running.allocation.request;
    const StepIndex step = kind_of(turn.task).step;
    HeldRoom& held = own.held.emplace_back(
        HeldRoom{own.held_by(request), running.since, {}, companions_.is_open_ended(step)});
    const auto peak = gpus.peaks.find(turn.task);
    for (const size_t place : places_of(running.allocation, gpus)) {
      GpuClaim charged = claim_for(request.gpu, gpus.cards[place], gpus);
      if (peak != gpus.peaks.end()) charged.memory = std::max(charged.memory, peak->second);
      held.cards.emplace_back(gpus.cards[place].id, charged);
    }
  }
  for (const auto& [task, wanted] : wanted_) own.wanted.push_back(wanted);
  for (const StepIndex step : claimed_steps()) add_companions(step, gpus, own);
  return own;
}

std::set<StepIndex> Scheduler::claimed_steps() const {
  std::set<StepIndex> steps;
  for (const auto& [turn, running] : running_) steps.insert(kind_of(turn.task).step);
  for (const auto& [task, wanted] : wanted_) steps.insert(kind_of(task).step);
  return steps;
}

// A first companion waits for no other run's CPUs, so those are left out.
void Scheduler::add_companions(StepIndex step, const GpuState& gpus, RunClaim& own) const {
  for (const KindIndex kind : companions_.kinds_beside(step)) {
    const Request& request = campaign_.kinds[kind].request;
    const StepIndex companion = campaign_.kinds[kind].step;
    if (companions_.is_open_ended(companion) && is_running(companion)) continue;
    WantedRoom& room = own.companions.emplace_back();
    room.is_open_ended = companions_.is_open_ended(companion);
    room.amount.memory = own.awaited_by(request).memory;
    add_wanted_cards(request.gpu, without_other_runs(gpus), room);
  }
}

bool Scheduler::spares_companions(const Kind& kind, const Fit& fit, const GpuState& gpus,
                                  const RunClaim& own, const OtherRuns& others) const {
  if (fit.shortage || others.is_empty() || !companions_.is_open_ended(kind.step)) return true;
  RunClaim after = claim(own, gpus);
  HeldRoom& held = after.held.emplace_back(HeldRoom{own.held_by(kind.request), now_, {}, true});
  for (const size_t place : fit.cards) {
    const Card& card = gpus.cards[place];
    held.cards.emplace_back(card.id, claim_for(kind.request.gpu, card, gpus));
  }
  if (!claimed_steps().contains(kind.step)) add_companions(kind.step, gpus, after);
  return others.spare_companions(after);
}

int Scheduler::cpu_share(TaskIndex task, const GpuState& gpus) {
  return cpu_shares_.share_of(kind_of(task), gpus, [&] {
    std::vector<const Kind*> kinds;
    kinds.reserve(running_.size());
    for (const auto& [turn, running] : running_) kinds.push_back(&kind_of(turn.task));
    return kinds;
  });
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
  if (fit.shortage == Shortage::kGpus && must_take_failing_cards(kind, gpus))
    fit = open.fit(kind, {.worst_health = feeds_stop_[kind.step] ? CardHealth::kWithheld
                                                                 : CardHealth::kSetAside});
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

// Whether the better cards are held by tasks that may be waiting for this one. A follower that is
// likely to fail does better to wait, since its training would not be stopped either way.
bool Scheduler::must_take_failing_cards(const Kind& kind, const GpuState& gpus) const {
  const auto is_good = [](const Card& card) { return card.health == CardHealth::kGood; };
  const bool has_been_moved = feeds_stop_[kind.step] && kind.request.gpu.avoids_failures;
  if (has_been_moved || std::ranges::all_of(gpus.cards, is_good)) return false;
  const Room servers = room_with(gpus, [&](const Turn& turn, const Running&) {
    return companions_.accompanies(kind.step, kind_of(turn.task).step);
  });
  return !servers.is_empty() && servers.fit(kind).shortage == Shortage::kGpus;
}

// Draining cards leaves them partly idle. Tasks of a kind that is queued in numbers inherit each
// other's cards, so it pays to drain for them less often.
bool Scheduler::can_put_off_draining(const Turn& turn, const GpuState& gpus) const {
  const bool is_ordinary = kind_of(turn.task).request.gpu.overflows == 0 && !turn.feeds_stop &&
                           turn.priority == heads_.rbegin()->priority;
  return is_ordinary && queues_[campaign_.tasks[turn.task].kind].size() >= kLongQueue &&
         starts_ - blocked_since_.at(turn.task) < kPassesPerCard * gpus.cards.size();
}

Room Scheduler::room_without_passers(const Turn& turn, const GpuState& gpus) const {
  const uint64_t blocked_since = blocked_since_.at(turn.task);
  return room_with(gpus, [&](const Turn& other, const Running& running) {
    return other < turn || running.number < blocked_since;
  });
}

bool Scheduler::joins_running_task(const Turn& turn) const {
  return std::ranges::any_of(campaign_.tasks[turn.task].gates, [&](GateIndex index) {
    return campaign_.gates[index].until == Until::kStarted;
  });
}

bool Scheduler::runs_any(const std::function<bool(StepIndex)>& counts) const {
  for (StepIndex step = 0; step < running_by_step_.size(); ++step) {
    if (is_running(step) && counts(step)) return true;
  }
  return false;
}

bool Scheduler::is_first_companion(const Turn& turn) const {
  return is_companion(turn.task) && !is_running(kind_of(turn.task).step);
}

// What the task must find free of other runs. A running task may need it in order ever to end, and
// a stop rule needs one follower in order to act.
Amount Scheduler::awaited_by(const Turn& turn, const RunClaim& own) const {
  if (joins_running_task(turn)) return {};
  Amount amount = own.awaited_by(kind_of(turn.task).request);
  if (is_first_companion(turn)) amount.cpus = 0;
  return amount;
}

Instant Scheduler::wanted_since(TaskIndex task) const {
  const auto found = std::ranges::find(wanted_, task, &decltype(wanted_)::value_type::first);
  return found != wanted_.end() ? found->second.since : now_;
}

// Asks the other runs for room only where this run's own limits would let the task have it.
void Scheduler::note_wanted(const std::vector<Wait>& waits, const GpuState& gpus,
                            const RunClaim& own) {
  const GpuState alone = without_other_runs(gpus);
  decltype(wanted_) wanted;
  for (const Wait& wait : waits) {
    if (wanted.size() == kMostKindsWanted) break;
    const std::vector<TaskIndex>& queue = queues_[wait.kind];
    const Turn turn = turn_of(queue.front());
    const Kind& kind = campaign_.kinds[wait.kind];
    if (wait.set_aside_for || wait.shortage == Shortage::kJudge ||
        room_without_passers(turn, alone).fit(kind).shortage)
      continue;
    WantedRoom room{awaited_by(turn, own), wanted_since(turn.task), std::ssize(queue)};
    room.is_open_ended = companions_.is_open_ended(kind.step);
    room.is_urgent = is_first_companion(turn);
    add_wanted_cards(kind.request.gpu, alone, room);
    if (room.amount.cpus > 0 || room.amount.memory > Bytes{} || room.gpu.is_wanted())
      wanted.emplace_back(turn.task, std::move(room));
  }
  wanted_ = std::move(wanted);
}

}  // namespace muster
