#include "view/results/better_removed.h"

#include <algorithm>
#include <cmath>
#include <set>

#include <fmt/core.h>

#include "base/strings.h"
#include "text/json.h"
#include "view/results/columns.h"
#include "view/results/sweep.h"
#include "view/text/style.h"

namespace muster {
namespace {

Places followed_by(Places places, const Places& more) {
  for (const size_t place : more) {
    if (std::ranges::count(places, place) == 0) places.push_back(place);
  }
  return places;
}

Rows those_removed(Rows rows, bool are_removed) {
  std::erase_if(rows, [&](const ResultRow* row) { return row->is_removed != are_removed; });
  return rows;
}

// Ranks one step's removed tasks as --best ranks the others.
class RemovedRanking {
 public:
  RemovedRanking(const Results& tasks, const ResultOptions& options, const Sweep& sweep,
                 size_t metric, Goal goal)
      : tasks_(tasks),
        sweep_(sweep),
        metric_(metric),
        goal_(goal),
        current_(those_removed(sweep.rows, false)),
        run_(tasks.find(kSideColumn)),
        per_(listed_columns(tasks, options, "per")) {
    const Places pivot = listed_columns(tasks, options, "pivot");
    per_ = followed_by(per_, pivot);
    if (!options.list("group-by").empty()) {
      keys_ = group_keys(tasks, options);
    } else if (!pivot.empty()) {
      keys_ = followed_by(group_keys(tasks, options), sweep.axes);
    }
  }

  void add_to(std::vector<BetterRemoved>& found) const {
    const double overall = value_of_best(current_);
    const std::set<const ResultRow*> repeats = dropped_repeats();
    for (const Rows& rivals : group_rows(sweep_.rows, per_)) {
      Rows removed = those_removed(rivals, true);
      std::erase_if(removed, [&](const ResultRow* row) { return repeats.contains(row); });
      const Best best = best_removed(removed);
      const double own = value_of_best(those_removed(rivals, false));
      const double to_beat = std::isnan(own) ? overall : own;
      if (is_better(best.value, to_beat, goal_)) found.push_back(described(best, to_beat));
    }
  }

 private:
  bool is_of_trial(const ResultRow& task) const { return is_searched(tasks_, task, metric_); }

  Best best_mean(const std::vector<Rows>& groups) const {
    Best best;
    for (const Rows& group : groups) {
      const double mean = summarise(group, metric_).mean;
      if (is_better(mean, best.value, goal_)) best = {counted(group), mean};
    }
    return best;
  }

  double value_of_best(const Rows& rows) const {
    if (!keys_) return best_among(tasks_, rows, metric_, goal_).value;
    return best_mean(group_rows(candidates(rows), followed_by(*keys_, per_))).value;
  }

  // Where means are ranked, a seed that was dropped from a setting is no rival of that setting.
  std::set<const ResultRow*> dropped_repeats() const {
    std::set<const ResultRow*> repeats;
    for (const Rows& setting : group_rows(sweep_.rows, followed_by(run_, sweep_.axes))) {
      if (!std::ranges::all_of(setting, &ResultRow::is_removed) &&
          (keys_ || is_of_trial(*setting.front())))
        repeats.insert(setting.begin(), setting.end());
    }
    return repeats;
  }

  Best best_removed(const Rows& removed) const {
    if (keys_) {
      // Tasks from before and after a parameter was changed never were one group.
      Places changed = sweep_.axes;
      std::erase_if(changed, [&](size_t axis) { return !determine(current_, run_, axis); });
      return best_mean(group_rows(removed, followed_by(followed_by(run_, *keys_), changed)));
    }
    std::vector<Rows> rivals;
    for (const Rows& setting : group_rows(removed, followed_by(run_, sweep_.axes))) {
      if (!is_of_trial(*setting.front())) {
        for (const ResultRow* task : setting) rivals.push_back({task});
      } else if (std::ranges::all_of(setting, &ResultRow::has_finished)) {
        rivals.push_back(setting);
      }
    }
    return best_mean(rivals);
  }

  BetterRemoved described(const Best& best, double to_beat) const {
    const ResultRow& first = *best.rows.front();
    BetterRemoved found{.run = first.run};
    for (const ResultRow* task : best.rows) found.ids.push_back(task->id());
    std::ranges::sort(found.ids);

    Places shared = followed_by(sweep_.axes, sweep_.seeds);
    std::erase_if(shared, [&](size_t param) { return !determine(best.rows, {}, param); });
    const std::string label = label_of(tasks_, first, shared);
    const bool is_one = best.rows.size() == 1;
    const auto shown = [&](double value) {
      return format_metric(best.value) == format_metric(to_beat) ? json_number(value)
                                                                 : format_metric(value);
    };
    found.sentence =
        fmt::format("{}{}, which the campaign no longer has, {} better: {}{} {}{}",
                    is_one ? fmt::format("task {}", found.ids.front())
                           : count_of(std::ssize(best.rows), "task"),
                    label.empty() ? "" : " (" + label + ")", is_one ? "was" : "were",
                    is_one ? "" : "mean ", tasks_.columns[metric_].name, shown(best.value),
                    std::isnan(to_beat) ? "" : " against " + shown(to_beat));
    return found;
  }

  const Results& tasks_;
  const Sweep& sweep_;
  size_t metric_;
  Goal goal_;
  Rows current_;
  Places run_;
  Places per_;
  std::optional<Places> keys_;  // Those of a group, if groups are ranked.
};

}  // namespace

std::vector<BetterRemoved> better_removed(const Results& tasks, const ResultOptions& options) {
  std::vector<BetterRemoved> found;
  for (std::string name : options.list("best")) {
    if (tasks.find(name).empty() && name.ends_with("_mean")) name.resize(name.rfind('_'));
    const Places metric = tasks.find(name);
    if (metric.empty()) continue;
    for (const Sweep& sweep : sweeps_of(tasks, options)) {
      if (const auto goal = tasks.columns[metric.front()].goal_in(sweep.step))
        RemovedRanking(tasks, options, sweep, metric.front(), *goal).add_to(found);
    }
  }
  return found;
}

}  // namespace muster
