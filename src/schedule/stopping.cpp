#include "schedule/stopping.h"

#include <algorithm>
#include <cmath>

#include <fmt/core.h>

#include "base/strings.h"
#include "model/progress.h"

namespace muster {

void StopDecider::report(TaskIndex index, double value) {
  Trial& trial = trials_[index];
  const double margin = rule_.goal == Goal::kMin ? rule_.min_delta : -rule_.min_delta;
  if (++trial.count == 1 || is_better(value + margin, trial.best, rule_.goal)) {
    trial.best = value;
    trial.best_at = trial.count;
  }
  trial.nans = std::isnan(value) ? trial.nans + 1 : 0;
  const size_t rung = trial.at_rungs.size();
  if (!rule_.halving || trial.count != count_at_rung(rung)) return;
  trial.at_rungs.push_back(value);
  if (trial.seat) return seated_.reach(*trial.seat, rung, value);
  if (rung == rungs_.size()) rungs_.emplace_back();
  rungs_[rung].insert(place_in(rungs_[rung], value), value);
}

void StopDecider::forget(TaskIndex index) {
  const auto trial = trials_.extract(index);
  if (const auto seat = trial ? trial.mapped().seat : std::nullopt) return seated_.forget(*seat);
  for (size_t rung = 0; trial && rung < trial.mapped().at_rungs.size(); ++rung) {
    rungs_[rung].erase(place_in(rungs_[rung], trial.mapped().at_rungs[rung]));
  }
}

void StopDecider::note_pruned(TaskIndex task) {
  if (const auto seat = trials_[task].seat) seated_.cut(seat->trial);
}

std::optional<std::string> StopDecider::verdict(TaskIndex index) {
  Trial& trial = trials_[index];
  constexpr int64_t kNansAtFirst = 3;
  if (trial.nans > 0 && (trial.nans < trial.count || trial.nans >= kNansAtFirst))
    return fmt::format("{} has become {}", rule_.metric, rule_.halving ? kDiverged : "nan");
  if (rule_.patience && trial.count - trial.best_at >= *rule_.patience) {
    return fmt::format("{} has not beaten {:.6g} in {}", rule_.metric, trial.best,
                       count_of(trial.count - trial.best_at, "report"));
  }
  if (!rule_.halving) return std::nullopt;
  return trial.seat ? verdict_with_seeds(trial.seat->trial) : verdict_alone(trial);
}

// A trial's latest rung is judged again and again, and any that it has rushed through once.
std::optional<std::string> StopDecider::verdict_alone(Trial& trial) {
  if (!rule_.halving || trial.at_rungs.empty()) return std::nullopt;
  const Halving& halving = *rule_.halving;
  const size_t latest = trial.at_rungs.size() - 1;
  for (size_t rung = std::min(trial.rungs_passed, latest); rung <= latest; ++rung) {
    std::vector<double>& values = rungs_[rung];
    const double value = halving.goes_by_best ? trial.best : trial.at_rungs[rung];
    const int64_t kept = survivors_of(values.size(), halving);
    if (place_in(values, value) - values.begin() >= kept) {
      return fmt::format("after {}, its {} of {:.6g} was not among the best {} of {}",
                         count_of(count_at_rung(rung), "report"), rule_.metric, value, kept,
                         values.size());
    }
  }
  trial.rungs_passed = latest + 1;
  return std::nullopt;
}

std::optional<std::string> StopDecider::verdict_with_seeds(int64_t trial) {
  if (seated_.is_cut(trial)) return "its trial was not among the best with its other seeds";
  const auto defeat = seated_.judge(trial);
  if (!defeat) return std::nullopt;
  seated_.cut(trial);
  return fmt::format("after {}, its trial's mean {} of {:.6g} was not among the best {} of {}",
                     count_of(count_at_rung(defeat->rung), "report"), rule_.metric, defeat->mean,
                     defeat->survivors, defeat->rivals);
}

int64_t StopDecider::count_at_rung(size_t rung) const {
  if (!rule_.halving) return INT64_MAX;
  const Halving& halving = *rule_.halving;
  if (!halving.rungs.empty()) return rung < halving.rungs.size() ? halving.rungs[rung] : INT64_MAX;
  double count = halving.first;
  for (; rung > 0; --rung) count = std::max(std::round(count * halving.factor), count + 1);
  return static_cast<int64_t>(std::min(count, 1e18));
}

std::vector<double>::iterator StopDecider::place_in(std::vector<double>& rung, double value) const {
  return std::ranges::lower_bound(rung, value,
                                  [&](double a, double b) { return is_better(a, b, rule_.goal); });
}

}  // namespace muster
