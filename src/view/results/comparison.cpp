#include "view/results/comparison.h"

#include <algorithm>
#include <cmath>

#include <fmt/core.h>

#include "base/errors.h"
#include "base/strings.h"
#include "view/results/columns.h"

namespace muster {
namespace {

using Verdict = Change::Verdict;

constexpr double kSignificance = 0.05;
constexpr size_t kLeastSettings = 3;  // For a change over all settings.

void set_direction(Change& change, std::optional<Goal> goal) {
  change.goal = goal;
  change.is_for_the_worse = goal && (goal == Goal::kMin ? change.share > 0 : change.share < 0);
}

Change change_between(const Summary& a, const Summary& b, std::optional<Goal> goal) {
  Change change{.a = a, .b = b};
  if (!std::isfinite(a.mean) || !std::isfinite(b.mean)) {
    const bool is_lost = std::isfinite(a.mean) && !(goal && is_better(b.mean, a.mean, *goal));
    change.verdict = is_lost ? Verdict::kBroken : Verdict::kUnknown;
    return change;
  }
  const Difference difference = difference_between(a, b);
  const auto share_of = [&](double amount) { return amount == 0 ? 0 : amount / std::abs(a.mean); };
  change.share = share_of(difference.estimate);
  change.low = share_of(difference.estimate - difference.margin);
  change.high = share_of(difference.estimate + difference.margin);
  change.p = difference.p;
  set_direction(change, goal);
  return change;
}

// The geometric mean of the ratios. The settings stand in for repeats, so none are needed.
std::optional<Change> change_over_all(std::span<const Change> changes, std::optional<Goal> goal) {
  std::vector<double> logs;
  double noise = 0;  // The sum of the logs' variances, as far as repeats tell.
  for (const Change& change : changes) {
    if (!std::isfinite(change.a.mean) || !std::isfinite(change.b.mean)) continue;
    if (change.a.mean <= 0 || change.b.mean <= 0) return std::nullopt;
    logs.push_back(std::log(change.b.mean / change.a.mean));
    for (const Summary& side : {change.a, change.b}) {
      if (side.n > 1)
        noise += std::pow(side.deviation / side.mean, 2) / static_cast<double>(side.n);
    }
  }
  if (logs.size() < kLeastSettings) return std::nullopt;
  // Settings that share their seeds may agree more closely than their noise warrants.
  Summary summary = summarise(logs);
  summary.deviation =
      std::max(summary.deviation, std::sqrt(noise / static_cast<double>(summary.n)));
  const Difference difference = difference_from_zero(summary);
  Change change{.share = std::expm1(difference.estimate),
                .low = std::expm1(difference.estimate - difference.margin),
                .high = std::expm1(difference.estimate + difference.margin),
                .p = difference.p};
  set_direction(change, goal);
  return change;
}

bool has_only_stale(const Rows& rows) {
  return std::ranges::any_of(counted(rows), &ResultRow::is_stale);
}

void pass_verdicts(std::vector<Change>& changes) {
  std::vector<double> p_values;
  p_values.reserve(changes.size());
  for (const Change& change : changes) p_values.push_back(change.p);
  p_values = correct_for_many(p_values);
  for (size_t i = 0; i < changes.size(); ++i) {
    Change& change = changes[i];
    change.p = p_values[i];
    if (change.share == 0 || change.p >= kSignificance) {
      change.verdict = Verdict::kSame;
    } else if (change.p < kSignificance && !change.goal) {
      change.verdict = change.share > 0 ? Verdict::kHigher : Verdict::kLower;
    } else if (change.p < kSignificance) {
      change.verdict = change.is_for_the_worse ? Verdict::kWorse : Verdict::kBetter;
    }
  }
}

}  // namespace

Comparison::Comparison(const Results& results, const ResultOptions& options)
    : results_(results),
      side_(results.find(kSideColumn).front()),
      sweeps_(sweeps_of(results, options)) {
  const Places chosen = listed_columns(results, options, "metrics");
  const bool has_metrics = any_has_metrics(sweeps_);
  size_t matched = 0;
  for (Sweep& sweep : sweeps_) {
    sweep.metrics =
        has_metrics ? without_progress(results, sweep.metrics) : Places{Results::kSeconds};
    if (!chosen.empty()) sweep.metrics = chosen;
    set_constants_aside(sweep);
    matched += compare(sweep);
  }
  if (matched == 0) {
    throw UsageError("the two runs have no tasks in common",
                     "tasks are matched by their step and their parameters, seeds aside");
  }
  pass_verdicts(changes_);
  note_uncompared(chosen, has_metrics);
}

void Comparison::note_uncompared(const Places& chosen, bool has_metrics) {
  // A metric that only B lacks is compared, and found broken.
  const auto is_compared = [](const Change& change) {
    return change.a.n > 0 && std::isfinite(change.a.mean);
  };
  for (const size_t metric : chosen) {
    const auto is_of_it = [&](const Change& change) {
      return change.metric == metric && is_compared(change);
    };
    if (std::ranges::any_of(changes_, is_of_it)) continue;
    uncompared_.push_back(fmt::format("{} was not compared, since A has no value of it",
                                      results_.columns[metric].name));
  }
  if (!chosen.empty()) return;
  // The seconds stand in for metrics where there are none, not where all have gone missing.
  const bool expects_metrics = std::ranges::any_of(results_.columns, [](const auto& column) {
    return column.source == ResultColumn::Source::kMetric && !column.is_hidden;
  });
  if ((expects_metrics && !has_metrics) || std::ranges::none_of(changes_, is_compared))
    uncompared_.emplace_back("no metric was compared, since A has no value of any");
}

std::pair<Rows, Rows> Comparison::split(const Rows& rows) const {
  std::pair<Rows, Rows> sides;
  for (const ResultRow* row : rows)
    (text_in((*row)[side_]) == "A" ? sides.first : sides.second).push_back(row);
  return sides;
}

const Places& Comparison::axes_of(size_t step) const {
  return std::ranges::find(sweeps_, step, &Sweep::step)->axes;
}

std::string Comparison::name_of(const Rows& setting) const {
  const ResultRow& row = *setting.front();
  const std::string label = label_of(results_, row, axes_of(row.step));
  return results_.steps[row.step] + (label.empty() ? "" : " " + label);
}

std::string Comparison::name_of(const Change& change) const {
  return fmt::format("{} of {}", results_.columns[change.metric].name,
                     change.setting != nullptr
                         ? name_of(Rows{change.setting})
                         : results_.steps[change.step] + " over all settings");
}

// A parameter with one value in A and another in B, such as a version, is what is being compared.
void Comparison::set_constants_aside(Sweep& sweep) {
  const auto [a, b] = split(sweep.rows);
  if (a.empty() || b.empty()) return;
  for (size_t place = 0; place < results_.columns.size(); ++place) {
    const ResultColumn& column = results_.columns[place];
    if (column.source != ResultColumn::Source::kParam || place == side_ ||
        column.name.starts_with("jube_"))
      continue;
    const std::string before = text_in((*a.front())[place]);
    const std::string after = text_in((*b.front())[place]);
    if (before == after || !determine(sweep.rows, {side_}, place)) continue;
    std::erase(sweep.axes, place);
    // A derived path tends to lie in the run's own folder.
    if (column.role == Param::Role::kDerived && after.find('/') != std::string::npos) continue;
    const auto is_listed = [&](const std::vector<Cell>& row) { return row[0].text == column.name; };
    if (std::ranges::none_of(constants_, is_listed)) {
      constants_.push_back(
          {column.name, before.empty() ? "-" : before, after.empty() ? "-" : after});
    }
  }
}

// Gives the number of settings that both runs have.
size_t Comparison::compare(const Sweep& sweep) {
  std::vector<std::pair<Rows, Rows>> settings;
  for (const Rows& setting : group_rows(sweep.rows, sweep.axes)) {
    auto sides = split(setting);
    if (sides.first.empty() || sides.second.empty()) {
      unmatched_.push_back(
          fmt::format("{} is only in {}", name_of(setting), sides.first.empty() ? "B" : "A"));
    } else {
      note_failures(sides.first, sides.second);
      settings.push_back(std::move(sides));
    }
  }
  for (const size_t metric : sweep.metrics) {
    const auto goal = results_.columns[metric].goal_in(sweep.step);
    std::vector<Change> changes;
    for (const auto& [a, b] : settings) {
      Change change = change_between(summarise(a, metric), summarise(b, metric), goal);
      change.setting = a.front();
      change.marks = marks_of(a, b);
      change.is_stale = has_only_stale(a) || has_only_stale(b);
      if (change.a.n + change.b.n > 0) changes.push_back(change);
    }
    // Like any mean, the one over the settings does not mix stale tasks with current ones.
    const auto is_stale = [](const Change& change) { return change.is_stale; };
    std::vector<Change> alike = changes;
    if (!std::ranges::all_of(alike, is_stale)) std::erase_if(alike, is_stale);
    if (auto overall = change_over_all(alike, goal)) {
      overall->is_stale = alike.front().is_stale;
      if (overall->is_stale) overall->marks = "stale";
      changes.push_back(*overall);
    }
    for (Change& change : changes) {
      change.step = sweep.step;
      change.metric = metric;
      changes_.push_back(change);
    }
  }
  return settings.size();
}

std::string Comparison::marks_of(const Rows& a, const Rows& b) const {
  std::vector<std::string> marks;
  for (const auto& [rows, side] : {std::pair(&a, 'A'), std::pair(&b, 'B')}) {
    const auto stale = std::ranges::count_if(*rows, &ResultRow::is_stale);
    const auto pruned = std::ranges::count_if(*rows, &ResultRow::is_pruned);
    if (has_only_stale(*rows)) {
      marks.push_back(fmt::format("{} is stale", side));
    } else if (stale > 0) {
      marks.push_back(fmt::format("{} without {} stale", side, stale));
    }
    if (pruned > 0) marks.push_back(fmt::format("{} without {} pruned", side, pruned));
    if (const auto codes = codes_of(results_, counted(*rows)); !codes.empty())
      marks.push_back(fmt::format("{} ran code {}", side, join(codes, " + ")));
  }
  return join(marks, "; ");
}

void Comparison::note_failures(const Rows& a, const Rows& b) {
  const auto is_lacking = [](const ResultRow* row) {
    return !has_succeeded(row->state) && !row->is_pruned;
  };
  const ptrdiff_t before = std::ranges::count_if(a, is_lacking);
  const ptrdiff_t after = std::ranges::count_if(b, is_lacking);
  if (after * std::ssize(a) <= before * std::ssize(b)) return;
  new_failures_.push_back(fmt::format("{}: {} of {} did not succeed in B, and {} of {} in A",
                                      name_of(b), after, b.size(), before, a.size()));
}

}  // namespace muster
