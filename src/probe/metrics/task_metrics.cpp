#include "probe/metrics/task_metrics.h"

#include <algorithm>
#include <set>

#include <fmt/core.h>

#include "base/errors.h"
#include "base/strings.h"
#include "metrics/pairing.h"
#include "text/json.h"
#include "text/regex.h"

namespace muster {
namespace {

// Views that have room for one metric, or a few, show the first.
int rank_of_interest(const std::string& name) {
  static const Regex timing("runtime|_per_sec|(?:^|_)(?:time|seconds|flos)$");
  static const Regex validation("(?:^|_)(?:val|valid|validation|eval|dev)(?:_|$)");
  const std::string words = snake_case(name);
  if (timing.search(words) || name == "hp_metric") return 6;
  if (!known_goal(name)) return 5;
  const int kind = words.find("loss") != kNowhere ? 0 : 1;
  return validation.search(words) ? kind : words.find("test") != kNowhere ? 2 : 3 + kind;
}

MetricValue value_of(const std::string& name, double value, const Tally& all,
                     std::optional<Goal> goal) {
  const Reduce best = goal == Goal::kMin ? Reduce::kMin : Reduce::kMax;
  return {name, value, all.reduce(Reduce::kLast).value_or(value),
          goal ? all.reduce(best).value_or(value) : value};
}

}  // namespace

MetricValues MetricReader::finish(State state) {
  series_.finish(state == State::kDone ? logs::LogEnd::kWhole : logs::LogEnd::kCut);
  return values();
}

SeriesView MetricReader::series(std::string_view name) const {
  const size_t metric = series_.plan().place_of(name);
  return metric < series_.plan().specs.size() ? series_.view(metric) : SeriesView();
}

// What the wildcard stands for, if there is one.
std::vector<std::pair<std::string, const logs::Series*>> MetricReader::other_logged() const {
  const std::vector<MetricSpec>& specs = series_.plan().specs;
  if (!has_wildcard(specs)) return {};
  const logs::MergedLogs& logged = series_.logged("");
  std::set<const logs::Series*> taken;
  for (const MetricSpec& spec : specs) {
    if (!spec.is_wildcard()) taken.insert(logged.find(spec.logged));
  }
  std::vector<std::pair<std::string, const logs::Series*>> others;
  std::ranges::copy_if(logged.all(), std::back_inserter(others),
                       [&](const auto& entry) { return !taken.contains(entry.second); });
  std::ranges::stable_sort(others, {},
                           [&](const auto& entry) { return meaning_of(entry.first).rank; });
  return others;
}

const MetricReader::Meaning& MetricReader::meaning_of(const std::string& name) const {
  const auto [place, is_new] = meanings_.try_emplace(name);
  if (is_new) place->second = {known_goal(name), rank_of_interest(name)};
  return place->second;
}

std::vector<std::pair<std::string, SeriesView>> MetricReader::curves() const {
  std::vector<std::pair<std::string, SeriesView>> curves;
  for (const MetricSpec& spec : series_.plan().specs) {
    if (!spec.is_wildcard() && (spec.reduce != Reduce::kCount || !spec.logged.empty()))
      curves.emplace_back(spec.name, series(spec.name));
  }
  for (const auto& [name, logged] : other_logged()) curves.emplace_back(name, view_of(*logged));
  return curves;
}

MetricValues MetricReader::values() const {
  const MetricPlan& plan = series_.plan();
  MetricValues values{.specs = plan.digest};
  for (size_t metric = 0; metric < plan.specs.size(); ++metric) {
    if (!plan.formulas.contains(metric) && !plan.specs[metric].is_wildcard())
      add_found(metric, values);
  }
  for (const auto& [metric, formula] : plan.formulas) add_derived(metric, values);
  for (const auto& [name, logged] : other_logged()) {
    const Tally& all = logged->values;
    values.found.push_back(
        value_of(name, all.reduce(Reduce::kLast).value_or(NAN), all, meaning_of(name).goal));
  }
  const bool takes_all = has_wildcard(plan.specs);
  for (const std::string& problem : series_.log_problems(takes_all || !values.problems.empty()))
    values.problems.push_back(std::string(MetricValues::kOfLog) + problem);
  return values;
}

void MetricReader::add_found(size_t metric, MetricValues& values) const {
  const MetricSpec& spec = series_.plan().specs[metric];
  const Tally& all = series_.tally(metric);
  const std::string trouble = series_.problem(metric);
  if (!trouble.empty()) values.problems.push_back(fmt::format("{}: {}", spec.name, trouble));
  auto value = all.count() == 0 && !trouble.empty() ? std::nullopt : all.reduce(spec.reduce);
  if (!value) return;
  try {
    if (!spec.at.empty()) value = value_at_best(metric);
  } catch (const Error& error) {
    return values.problems.push_back(fmt::format("{}: {}", spec.name, error.what()));
  }
  values.found.push_back(spec.reduce == Reduce::kCount || !spec.at.empty()
                             ? MetricValue{spec.name, *value}
                             : value_of(spec.name, *value, all, spec.goal));
}

// A value from a step nearby would look just as right, so none is taken. Throws Error.
double MetricReader::value_at_best(size_t metric) const {
  const MetricPlan& plan = series_.plan();
  const MetricSpec& spec = plan.specs[metric];
  const SeriesView own = series_.view(metric);
  SeriesView judge = series(spec.at);
  if (plan.place_of(spec.at) == plan.specs.size() && !spec.logged.empty()) {
    const logs::MergedLogs& logged = series_.logged(spec.file);
    const logs::Series* found = logged.find(spec.at);
    if (found == nullptr) throw Error(tell_of_absent(spec.at, logged));
    judge = view_of(*found);
  }
  const auto best = std::ranges::min_element(
      judge.values, [&](double a, double b) { return is_better(a, b, spec.at_goal); });
  if (best == judge.values.end() || std::isnan(*best))
    throw Error(fmt::format("'{}' has no best value", spec.at));
  const size_t place = best - judge.values.begin();

  if (own.axis != judge.axis || own.axis == logs::Axis::kOrder) {
    if (own.values.size() == judge.values.size()) return own.values[place];
    throw Error(fmt::format("it has {} and '{}' has {}, and no steps tell which belong together",
                            count_of(std::ssize(own.values), "value"), spec.at,
                            with_commas(std::ssize(judge.values))));
  }
  if (const std::optional<size_t> paired =
          pair_by_x(judge.xs, own.xs, own.axis == logs::Axis::kCall)[place])
    return own.values[*paired];
  throw Error(fmt::format("it has no single value at {} {}, where '{}' is best",
                          own.axis == logs::Axis::kEpoch ? "epoch" : "step",
                          json_number(judge.xs[place]), spec.at));
}

void MetricReader::add_derived(size_t metric, MetricValues& values) const {
  const MetricPlan& plan = series_.plan();
  const std::string& name = plan.specs[metric].name;
  const Formula& formula = plan.formulas.at(metric);
  try {
    std::vector<double> inputs;
    for (const size_t input : formula.inputs()) {
      const auto value = values.find(plan.specs[input].name);
      if (!value) throw Error(fmt::format("'{}' is missing", plan.specs[input].name));
      inputs.push_back(*value);
    }
    values.found.push_back({name, formula.evaluate(inputs)});
  } catch (const Error& error) {
    values.problems.push_back(fmt::format("{}: {}", name, error.what()));
  }
}

}  // namespace muster
