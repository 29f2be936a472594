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
constexpr double kMostSpread = 1.3;  // Of like tasks' times, for an end to be counted on.
constexpr int kMostOverdue = 2;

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

// The time until a waiting task is expected to fit.
struct Scheduler::Gap {
  Kind kind;
  Duration length;
  Room then;  // With what is expected still to run.
};

// One decision, as it is being made.
struct Scheduler::Round {
  const GpuState& gpus;
  const RunClaim& own;
  const OtherRuns& others;
  Room actual;
  Room open;  // Less what is set aside.
  std::vector<TaskIndex> set_aside_for;
  std::optional<Gap> gap;  // Before the first of those.
  std::map<KindIndex, int64_t> placed;
  Decisions decisions;
};

Scheduler::Scheduler(const Campaign& campaign, const Capacity& capacity, IntakeLimit takes,
                     const Forecast* forecast)
    : campaign_(campaign),
      capacity_(capacity),
      takes_(std::move(takes)),
      forecast_(forecast),
      ready_(campaign, forecast),
      running_by_step_(campaign.steps.size()),
      cpu_shares_(campaign, capacity),
      companions_(campaign) {}

void Scheduler::follow_forecast() {
  if (!ready_.catch_up()) return;
  for (auto& [task, running] : running_) {
    const GpuNeed need = forecast_->gpu_need_of(task);
    if (need.is_known()) running.allocation.request.gpu.need = need;
  }
}

Kind Scheduler::sized_kind_of(TaskIndex task) const {
  Kind kind{.step = kind_of(task).step, .request = kind_of(task).request};
  if (forecast_ != nullptr && kind.request.gpu.profile != 0 && !capacity_.is_queue())
    kind.request.gpu.need = forecast_->gpu_need_of(task);
  return kind;
}

void Scheduler::enqueue(TaskIndex task) {
  follow_forecast();
  ready_.add(task);
}

void Scheduler::withdraw_if(const std::function<bool(TaskIndex)>& unwanted) {
  follow_forecast();
  ready_.remove_if(unwanted);
}

bool Scheduler::has_ready_gpu_tasks() const {
  if (capacity_.is_queue()) return false;
  return std::ranges::any_of(
      ready_.heads(), [&](const Turn& turn) { return kind_of(turn.task).request.gpu.is_wanted(); });
}

void Scheduler::adopt(TaskIndex task, const Allocation& allocation) {
  if (running_.emplace(task, Running{allocation, starts_++, now_}).second)
    ++running_by_step_[kind_of(task).step];
  last_start_ = now_;
  blocked_since_.erase(task);
}

void Scheduler::release(TaskIndex task) {
  running_by_step_[kind_of(task).step] -= static_cast<int64_t>(running_.erase(task));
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
  for (const auto& [task, running] : running_)
    room.take(kind_of(task).step, running.allocation.request, places_of(running.allocation, empty));
  if (kind.request.gpu.profile == 0) return !fit_beside_judge(kind, room, empty).shortage;
  Kind without_cards{.step = kind.step, .request = kind.request};
  without_cards.request.gpu = {};
  return !room.fit(without_cards).shortage;
}

Decisions Scheduler::decide(const GpuState& gpus, const MachineView& machine) {
  now_ = machine.now;
  follow_forecast();
  if (machine.others.empty()) {
    wanted_.clear();
    return place(gpus, machine.own, {});
  }
  // A run that gave way now might wait for a task which in turn waits for the one that is ready.
  const bool gives_way = std::ranges::none_of(ready_.heads(), [&](const Turn& turn) {
    return joins_running_task(turn) || is_first_companion(turn);
  });
  const OtherRuns others(claim(machine.own, gpus), machine.others, gives_way);
  GpuState left = gpus;
  for (const auto& [id, kept] : others.kept_cards()) {
    const auto card = std::ranges::find(left.cards, id, &Card::id);
    if (card != left.cards.end()) card->other_runs.push_back(kept);
  }
  Decisions decisions = place(left, machine.own, others);
  const Room without_turns = room_with(gpus, [](TaskIndex, const Running&) { return true; });
  for (Wait& wait : decisions.waiting) {
    if (wait.shortage == Shortage::kGpus && !wait.set_aside_for &&
        !without_turns.fit(sized_kind_of(wait.first)).shortage)
      wait.shortage = Shortage::kOtherRun;
    if (wait.shortage == Shortage::kOtherRun) wait.other_run = others.foremost();
  }
  note_wanted(decisions.waiting, gpus, machine.own);
  return decisions;
}

Decisions Scheduler::place(const GpuState& gpus, const RunClaim& own, const OtherRuns& others) {
  const Room room = room_with(gpus, [](TaskIndex, const Running&) { return true; });
  Round round{gpus, own, others, room, room};
  const std::set<Turn>& heads = ready_.heads();
  for (auto head = heads.begin();
       head != heads.end() && round.decisions.waiting.size() < kLookahead;) {
    const Turn turn = *head;
    const Kind kind = sized_kind_of(turn.task);
    const Fit fit = fit_in(round.open, turn, kind, round);
    if (!fit.shortage) {
      start(turn.task, turn.task, fit, round);
    } else if (fill_gap(turn.task, round)) {
      head = heads.lower_bound(turn);
      continue;
    } else {
      make_wait(turn, kind, fit, round);
    }
    head = heads.upper_bound(turn);
  }
  return std::move(round.decisions);
}

Fit Scheduler::fit_in(const Room& room, const Turn& turn, const Kind& kind, Round& round) const {
  Fit fit = fit_beside_judge(kind, room, round.gpus);
  if (fit.shortage) return fit;
  const KindIndex index = campaign_.tasks[turn.task].kind;
  if (!round.others.leave_room(awaited_by(turn, round.own), room.used(), Instant::max())) {
    fit.shortage = Shortage::kOtherRun;
  } else if (!spares_companions(kind, fit, round.gpus, round.own, round.others)) {
    fit.shortage = Shortage::kOtherRun;
    fit.would_shut_out = true;
  } else if (takes_ && !takes_(campaign_.kinds[index],
                               {round.placed[index], std::ssize(round.decisions.start)})) {
    fit.shortage = Shortage::kWorkers;
  }
  return fit;
}

void Scheduler::start(TaskIndex head, TaskIndex task, const Fit& fit, Round& round) {
  const Kind kind = sized_kind_of(task);
  Allocation allocation{.request = kind.request};
  for (const size_t place : fit.cards) allocation.cards.push_back(round.gpus.cards[place].id);
  ready_.remove(head, task);
  adopt(task, allocation);
  for (Room* room : {&round.actual, &round.open}) room->take(kind.step, kind.request, fit.cards);
  if (round.gap && !ends_within(task, round.gap->length))
    round.gap->then.take(kind.step, kind.request, fit.cards);
  ++round.placed[campaign_.tasks[task].kind];
  round.decisions.start.push_back({task, std::move(allocation)});
}

// Notes why the task waits, and sets room aside for it if that is due.
void Scheduler::make_wait(const Turn& turn, const Kind& kind, const Fit& fit, Round& round) {
  blocked_since_.emplace(turn.task, starts_);
  Wait& wait =
      round.decisions.waiting.emplace_back(Wait{.kind = campaign_.tasks[turn.task].kind,
                                                .shortage = fit.shortage.value_or(Shortage()),
                                                .first = turn.task,
                                                .need = kind.request.gpu.need});
  if (fit.shortage == Shortage::kStepLimit || fit.shortage == Shortage::kJudge ||
      fit.shortage == Shortage::kWorkers || fit.would_shut_out)
    return;
  const auto beside_others = [&](Fit own, const Room& room, Instant time) {
    if (!own.shortage && !round.others.leave_room(awaited_by(turn, round.own), room.used(), time))
      own.shortage = Shortage::kOtherRun;
    return own;
  };
  const auto real = beside_others(round.actual.fit(kind), round.actual, Instant::max()).shortage;
  if (real) {
    wait.shortage = *real;
  } else if (!round.set_aside_for.empty()) {
    wait.set_aside_for = round.set_aside_for.front();
  }
  if (round.open.is_full()) return;
  const bool is_first = round.set_aside_for.empty();
  if (is_first && real != Shortage::kOtherRun) round.gap = gap_before(turn.task, round.gpus);
  // For others, to keep room so early would leave more of it idle than it gains.
  const bool is_booked =
      is_first && round.gap && (kind.request.gpu.count > 1 || outranks_others(turn));
  if (!is_booked && real == Shortage::kGpus && can_put_off_draining(turn, round.gpus)) return;
  const Room older = is_booked ? round.gap->then : room_without_passers(turn, round.gpus);
  const Fit due = beside_others(older.fit(kind, {.tie_break = &round.actual.cards()}), older,
                                wanted_since(turn.task));
  if (due.shortage) return;
  round.open.take(kind.step, kind.request, due.cards);
  round.set_aside_for.push_back(turn.task);
}

bool Scheduler::ends_within(TaskIndex task, Duration length) const {
  const auto time = forecast_->time_of(task);
  return time && time->typical <= length;
}

// Starts a task of the lane in room that is set aside, if one would not be in the way.
bool Scheduler::fill_gap(TaskIndex head, Round& round) {
  if (round.set_aside_for.empty() || !round.gap) return false;
  const Gap& gap = *round.gap;
  const Kind kind = sized_kind_of(head);
  const Fit now = round.actual.fit(kind);
  if (now.shortage) return false;
  Room then = gap.then;
  then.take(kind.step, kind.request, now.cards);
  const std::optional<TaskIndex> task =
      !then.fit(gap.kind).shortage
          ? head
          : ready_.first_in_lane(head, [&](TaskIndex one) { return ends_within(one, gap.length); });
  if (!task) return false;
  const Fit fit = fit_in(round.actual, ready_.turn_of(*task), sized_kind_of(*task), round);
  if (!fit.shortage) start(head, *task, fit, round);
  return !fit.shortage;
}

// Nothing if that depends on a task whose end cannot be told.
std::optional<Scheduler::Gap> Scheduler::gap_before(TaskIndex task, const GpuState& gpus) const {
  if (forecast_ == nullptr || !forecast_->has_ranks() || ready_.heads().size() < 2)
    return std::nullopt;
  std::map<TaskIndex, Duration> left;
  std::vector<Duration> ends;
  for (const auto& [other, running] : running_) {
    const auto time = forecast_->time_of(other);
    const bool is_foreseeable = time && time->ample <= kMostSpread * time->typical &&
                                now_ - running.since <= kMostOverdue * time->ample;
    if (!is_foreseeable || companions_.is_open_ended(kind_of(other).step)) continue;
    ends.push_back(left[other] = running.since + time->typical - now_);
  }
  std::ranges::sort(ends);
  const auto room_after = [&](Duration length) {
    return room_with(gpus, [&](TaskIndex other, const Running&) {
      return !left.contains(other) || left.at(other) > length;
    });
  };
  Kind kind = sized_kind_of(task);
  const auto first = std::ranges::partition_point(
      ends, [&](Duration length) { return room_after(length).fit(kind).shortage.has_value(); });
  if (first == ends.end()) return std::nullopt;
  return Gap{std::move(kind), *first, room_after(*first)};
}

RunClaim Scheduler::claim(RunClaim own, const GpuState& gpus) const {
  own.last_start = last_start_;
  own.cards = static_cast<int>(gpus.cards.size());
  for (const Card& card : gpus.cards) own.card_memory += card.total.value_or(Bytes{});
  for (const auto& [task, running] : running_) {
    const Request request = charged(task, running, gpus);
    const StepIndex step = kind_of(task).step;
    HeldRoom& held = own.held.emplace_back(
        HeldRoom{own.held_by(request), running.since, {}, companions_.is_open_ended(step)});
    const auto peak = gpus.peaks.find(task);
    for (const size_t place : places_of(running.allocation, gpus)) {
      GpuClaim taken = claim_for(request.gpu, gpus.cards[place]);
      if (peak != gpus.peaks.end()) taken.memory = std::max(taken.memory, peak->second);
      held.cards.emplace_back(gpus.cards[place].id, taken);
    }
  }
  for (const auto& [task, wanted] : wanted_) own.wanted.push_back(wanted);
  for (const StepIndex step : claimed_steps()) add_companions(step, gpus, own);
  return own;
}

std::set<StepIndex> Scheduler::claimed_steps() const {
  std::set<StepIndex> steps;
  for (const auto& [task, running] : running_) steps.insert(kind_of(task).step);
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
  if (others.is_empty() || !companions_.is_open_ended(kind.step)) return true;
  RunClaim after = claim(own, gpus);
  HeldRoom& held = after.held.emplace_back(HeldRoom{own.held_by(kind.request), now_, {}, true});
  for (const size_t place : fit.cards) {
    const Card& card = gpus.cards[place];
    held.cards.emplace_back(card.id, claim_for(kind.request.gpu, card));
  }
  if (!claimed_steps().contains(kind.step)) add_companions(kind.step, gpus, after);
  return others.spare_companions(after);
}

int Scheduler::cpu_share(TaskIndex task, const GpuState& gpus) {
  return cpu_shares_.share_of(sized_kind_of(task), gpus, [&] {
    std::vector<const Kind*> kinds;
    kinds.reserve(running_.size());
    for (const auto& [other, running] : running_) kinds.push_back(&kind_of(other));
    return kinds;
  });
}

std::optional<TaskIndex> Scheduler::take_successor_of(TaskIndex running) {
  follow_forecast();
  const KindIndex kind = campaign_.tasks[running].kind;
  const std::set<Turn>& heads = ready_.heads();
  if (heads.empty() || campaign_.tasks[heads.begin()->task].kind != kind) return std::nullopt;
  const Turn next = *heads.begin();
  // What a success makes ready is of a later step, and comes later unless something puts it first.
  const auto may_come_first = [&](const Kind& other) {
    return other.priority > next.priority || ready_.feeds_stop(other.step);
  };
  if (campaign_.kinds.size() > kLookahead || std::ranges::any_of(campaign_.kinds, may_come_first))
    return std::nullopt;
  ready_.remove(next.task, next.task);
  blocked_since_.erase(next.task);
  return next.task;
}

Request Scheduler::charged(TaskIndex task, const Running& running, const GpuState& gpus) const {
  Request request = running.allocation.request;
  if (const auto settled = gpus.settled.find(task); settled != gpus.settled.end())
    request.gpu.need = settled->second;
  return request;
}

// The room is made anew each time, since what a task is charged changes as more is seen of it.
Room Scheduler::room_with(const GpuState& gpus, const RunningFilter& counts) const {
  Room room(campaign_, capacity_, gpus);
  for (const auto& [task, running] : running_) {
    if (!counts(task, running)) continue;
    const auto peak = gpus.peaks.find(task);
    room.take(kind_of(task).step, charged(task, running, gpus), places_of(running.allocation, gpus),
              peak != gpus.peaks.end() ? peak->second : Bytes{});
  }
  return room;
}

size_t Scheduler::whole_cards_wanted() const {
  size_t wanted = 0;
  size_t seen = 0;
  const std::set<Turn>& heads = ready_.heads();
  for (auto head = heads.begin(); head != heads.end() && seen++ < kLookahead; ++head) {
    const GpuRequest& request = kind_of(head->task).request.gpu;
    if (request.wants_empty_card()) wanted += request.count * ready_.lane_size(head->task);
  }
  return wanted;
}

// Tasks that only a follower can stop must never take all the room between them.
Fit Scheduler::fit_beside_judge(const Kind& kind, const Room& open, const GpuState& gpus) const {
  Fit fit = open.fit(kind, {kind.request.gpu.is_wanted() ? whole_cards_wanted() : 0});
  if (fit.shortage == Shortage::kGpus && must_take_failing_cards(kind, gpus))
    fit = open.fit(kind, {.worst_health = ready_.feeds_stop(kind.step) ? CardHealth::kWithheld
                                                                       : CardHealth::kSetAside});
  const Kind* expected = judge_of(kind, campaign_);
  if (expected == nullptr || fit.shortage == Shortage::kStepLimit) return fit;
  Kind judge{.step = expected->step, .request = expected->request};
  if (forecast_ != nullptr) judge.request.gpu.need = forecast_->gpu_need_of(*expected, Params());

  const Room trials = room_with(gpus, [&](TaskIndex task, const Running&) {
    return judge_of(kind_of(task), campaign_) != nullptr;
  });
  const auto leaves_room = [&](const Fit& candidate) {
    Room room = trials;
    room.take(kind.step, kind.request, candidate.cards);
    return trials.is_empty() || (!candidate.shortage && !room.fit(judge).shortage);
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
  const bool has_been_moved = ready_.feeds_stop(kind.step) && kind.request.gpu.avoids_failures;
  if (has_been_moved || std::ranges::all_of(gpus.cards, is_good)) return false;
  const Room servers = room_with(gpus, [&](TaskIndex task, const Running&) {
    return companions_.accompanies(kind.step, kind_of(task).step);
  });
  return !servers.is_empty() && servers.fit(kind).shortage == Shortage::kGpus;
}

bool Scheduler::outranks_others(const Turn& turn) const {
  return turn.feeds_stop || turn.priority != ready_.heads().rbegin()->priority;
}

// Draining cards leaves them partly idle. Tasks of a kind that is queued in numbers inherit each
// other's cards, so it pays to drain for them less often.
bool Scheduler::can_put_off_draining(const Turn& turn, const GpuState& gpus) const {
  const bool is_ordinary = kind_of(turn.task).request.gpu.overflows == 0 && !outranks_others(turn);
  return is_ordinary && ready_.lane_size(turn.task) >= kLongQueue &&
         starts_ - blocked_since_.at(turn.task) < kPassesPerCard * gpus.cards.size();
}

Room Scheduler::room_without_passers(const Turn& turn, const GpuState& gpus) const {
  const uint64_t blocked_since = blocked_since_.at(turn.task);
  return room_with(gpus, [&](TaskIndex other, const Running& running) {
    return ready_.turn_of(other) < turn || running.number < blocked_since;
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
    const Turn turn = ready_.turn_of(wait.first);
    const Kind kind = sized_kind_of(wait.first);
    if (wait.set_aside_for || wait.shortage == Shortage::kJudge ||
        room_without_passers(turn, alone).fit(kind).shortage)
      continue;
    WantedRoom room{awaited_by(turn, own), wanted_since(turn.task),
                    static_cast<int64_t>(ready_.lane_size(turn.task))};
    room.is_open_ended = companions_.is_open_ended(kind.step);
    room.is_urgent = is_first_companion(turn);
    add_wanted_cards(kind.request.gpu, alone, room);
    if (room.amount.cpus > 0 || room.amount.memory > Bytes{} || room.gpu.is_wanted())
      wanted.emplace_back(turn.task, std::move(room));
  }
  wanted_ = std::move(wanted);
}

}  // namespace muster
