#include "formats/jube/run/holds.h"

#include "base/strings.h"
#include "formats/jube/run/layout.h"
#include "formats/jube/run/worker.h"

namespace muster::jube {
namespace {

using Phase = Position::Phase;

std::pair<int, size_t> place_of(const Position& position) {
  return {position.cycle, position.operation};
}

}  // namespace

Holds::Holds(const Run& run) : run_(run), steps_(run.benchmark().steps.size()), files_(run) {}

void Holds::add(WorkpackageId id, bool has_begun) {
  StepState& step = steps_[run_.graph()[id].step];
  step.unfinished.insert(id);
  if (has_begun) step.under_way.insert(id);
}

void Holds::remove(WorkpackageId id) {
  StepState& step = steps_[run_.graph()[id].step];
  for (auto* set : {&step.unfinished, &step.under_way, &step.in_line}) set->erase(id);
  step.at_barrier.erase(id);
  files_.remove(id);
  reasons_.erase(id);
}

void Holds::paused(WorkpackageId id, bool is_old) {
  const std::string dir = run_.dir_of(id);
  Position position = read_position(dir);
  const std::string reason = reason_to_wait(position);
  if (reason.empty() || standing_of(dir) != Standing::kBegun) return;
  if (position.phase == Phase::kAwaiting) {
    if (FileWaits::is_over(position)) return;
    files_.add(id, std::move(position), is_old);
  } else {
    StepState& step = steps_[run_.graph()[id].step];
    step.under_way.erase(id);
    step.at_barrier[id] = std::move(position);
  }
  reasons_[id] = reason;
}

void Holds::review() {
  for (const WorkpackageId id : files_.take_ready()) release(id);
  for (size_t index = 0; index < steps_.size(); ++index) {
    StepState& step = steps_[index];
    while (!step.in_line.empty() && step.under_way.size() < max_async_of(*step.in_line.begin())) {
      release(*step.in_line.begin());
      step.under_way.insert(step.in_line.extract(step.in_line.begin()));
    }
    if (is_barrier_full(index)) open_barrier(index);
  }
}

std::optional<std::string> Holds::hold(WorkpackageId id) {
  if (const auto reason = reasons_.find(id); reason != reasons_.end()) return reason->second;
  StepState& step = steps_[run_.graph()[id].step];
  const size_t most = max_async_of(id);
  if (!step.under_way.contains(id) && step.under_way.size() >= most) {
    step.in_line.insert(id);
    return fmt::format("waits for its turn, since max_async is {}", most);
  }
  step.under_way.insert(id);
  return std::nullopt;
}

void Holds::release(WorkpackageId id) {
  reasons_.erase(id);
  released_.push_back(id);
}

size_t Holds::max_async_of(WorkpackageId id) const {
  const Workpackage& workpackage = run_.graph()[id];
  const std::string& text = run_.benchmark().steps[workpackage.step].max_async;
  const int64_t most =
      parse_integer(trim(Scope(run_.context(), workpackage).fill_in(text))).value_or(0);
  return most > 0 ? static_cast<size_t>(most) : SIZE_MAX;
}

// While an ancestor step is unfinished, more workpackages may come.
bool Holds::is_barrier_full(size_t step) const {
  const StepState& state = steps_[step];
  return !state.at_barrier.empty() && state.at_barrier.size() == state.unfinished.size() &&
         std::ranges::all_of(run_.benchmark().ancestors_of(step),
                             [&](size_t ancestor) { return steps_[ancestor].unfinished.empty(); });
}

// First one workpackage is let through, to run the shared command. Once it is back, all go on.
void Holds::open_barrier(size_t step) {
  std::map<WorkpackageId, Position>& waiting = steps_[step].at_barrier;
  const Position first = std::ranges::min_element(waiting, {}, [](const auto& entry) {
                           return place_of(entry.second);
                         })->second;
  Ids here;
  for (const auto& [id, position] : waiting) {
    if (place_of(position) == place_of(first)) here.push_back(id);
  }
  // The leader is released last, so that a crash in between does not hide that the command has run.
  std::ranges::stable_sort(here, {}, [&](WorkpackageId id) { return waiting[id].phase; });
  const bool has_run = waiting[here.back()].phase == Phase::kHasLed;
  const auto culprit = has_run ? std::nullopt : failed_leader(step, first);
  if (!has_run && !culprit) here.erase(here.begin(), here.end() - 1);

  for (const WorkpackageId id : here) {
    Position position = std::move(waiting.extract(id).mapped());
    if (culprit) {
      mark_error(run_.dir_of(id),
                 fmt::format("the shared command failed in workpackage {}", *culprit));
    } else if (has_run) {
      position.go_to_next_operation();
    } else {
      position.phase = Phase::kLeading;
    }
    save_position(run_.dir_of(id), position);
    release(id);
  }
}

std::optional<WorkpackageId> Holds::failed_leader(size_t step, const Position& place) const {
  for (const WorkpackageId id : run_.graph().of_step(step)) {
    if (steps_[step].unfinished.contains(id) || !error_in(run_.dir_of(id))) continue;
    const Position position = read_position(run_.dir_of(id));
    const bool has_led = position.phase == Phase::kBegun || position.phase == Phase::kAwaiting;
    if (has_led && place_of(position) == place_of(place)) return id;
  }
  return std::nullopt;
}

}  // namespace muster::jube
