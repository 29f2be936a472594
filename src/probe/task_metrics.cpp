#include "probe/task_metrics.h"

#include <algorithm>

#include <fmt/core.h>

#include "base/errors.h"
#include "model/campaign.h"
#include "os/path.h"

namespace muster {
namespace {

constexpr size_t kMostPlans = 256;

}  // namespace

MetricPlan::MetricPlan(std::vector<MetricSpec> metrics)
    : specs(std::move(metrics)),
      digest(digest_of(specs)),
      is_judged(std::ranges::any_of(specs, &MetricSpec::is_judged)) {
  std::map<std::string, std::vector<size_t>> by_file;
  for (size_t i = 0; i < specs.size(); ++i) {
    if (specs[i].formula.empty()) {
      by_file[specs[i].file].push_back(i);
    } else {
      formulas.try_emplace(i, specs[i].formula, specs);
    }
  }
  for (const auto& [file, places] : by_file) {
    std::vector<MetricSpec> group;
    for (const size_t place : places) group.push_back(specs[place]);
    const MetricPatterns patterns(group);
    using enum SeriesReader::Origin;
    const auto origin = !file.empty() ? kFile : group.front().spans_attempts ? kEveryLog : kLog;
    sources.push_back({file.empty() ? "stdout.log" : file, places, patterns, origin});
    if (file.empty()) sources.push_back({"stderr.log", places, patterns, origin});
  }
}

std::shared_ptr<const MetricPlan> MetricPlans::plan_for(const std::vector<MetricSpec>& metrics) {
  if (plans_.size() > kMostPlans) plans_.clear();  // Every task may have patterns of its own.
  const bool is_judged = std::ranges::any_of(metrics, &MetricSpec::is_judged);
  auto& plan = plans_[digest_of(metrics, true) + (is_judged ? 1 : 0)];
  if (!plan) plan = std::make_shared<MetricPlan>(metrics);
  return plan;
}

MetricReader::MetricReader(std::shared_ptr<const MetricPlan> plan, const std::string& dir)
    : plan_(std::move(plan)) {
  for (const MetricPlan::Source& source : plan_->sources) {
    std::vector<Tally> tallies;
    tallies.reserve(source.metrics.size());
    for (const size_t metric : source.metrics) {
      tallies.emplace_back(plan_->is_judged || plan_->specs[metric].reduce == Reduce::kMedian);
    }
    readers_.emplace_back(source.patterns, std::move(tallies), os::join_path(dir, source.file),
                          source.origin);
  }
}

bool MetricReader::advance(size_t bytes) {
  for (size_t source = 0; source < readers_.size(); ++source) {
    if (is_needed(source) && !readers_[source].advance(bytes)) return false;
  }
  return true;
}

MetricValues MetricReader::finish() {
  for (size_t source = 0; source < readers_.size(); ++source) {
    if (!is_needed(source)) continue;
    size_t unlimited = SIZE_MAX;
    readers_[source].advance(unlimited);
    readers_[source].finish();
  }
  return values();
}

// stderr is needed only for metrics not found in stdout, which is the source before it.
bool MetricReader::is_needed(size_t source) const {
  const std::vector<size_t>& metrics = plan_->sources[source].metrics;
  if (source == 0 || plan_->sources[source - 1].metrics != metrics) return true;
  for (size_t i = 0; i < metrics.size(); ++i) {
    if (readers_[source - 1].tally(i).count() == 0) return true;
  }
  return false;
}

size_t MetricReader::place_of(std::string_view name) const {
  return std::ranges::find(plan_->specs, name, &MetricSpec::name) - plan_->specs.begin();
}

const Tally& MetricReader::tally(size_t metric) const {
  static const Tally none(false);
  for (size_t source = 0; source < readers_.size(); ++source) {
    const std::vector<size_t>& metrics = plan_->sources[source].metrics;
    const size_t place = std::ranges::find(metrics, metric) - metrics.begin();
    if (place < metrics.size() && readers_[source].tally(place).count() > 0) {
      return readers_[source].tally(place);
    }
  }
  return none;
}

size_t MetricReader::stride(size_t metric) const {
  const auto formula = plan_->formulas.find(metric);
  if (formula == plan_->formulas.end()) return tally(metric).stride();
  size_t widest = 1;
  for (const size_t input : formula->second.inputs()) widest = std::max(widest, stride(input));
  return widest;
}

const std::vector<double>& MetricReader::series(size_t metric) const {
  const auto found = plan_->formulas.find(metric);
  if (found == plan_->formulas.end()) return tally(metric).kept();
  const Formula& formula = found->second;
  std::vector<double>& derived = derived_series_[metric];
  // What was worked out before still holds if the inputs can only have grown.
  const auto is_file = [](const MetricSpec& spec) { return !spec.file.empty(); };
  if (!plan_->is_judged || std::ranges::any_of(plan_->specs, is_file) ||
      std::ranges::any_of(readers_, &SeriesReader::has_earlier_logs))
    derived.clear();

  std::vector<std::pair<const std::vector<double>*, size_t>> inputs;  // Each input with its step.
  size_t length = formula.inputs().empty() ? 0 : SIZE_MAX;
  for (const size_t input : formula.inputs()) {
    const auto& [values, step] =
        inputs.emplace_back(&series(input), stride(metric) / stride(input));
    length = std::min(length, (values->size() + step - 1) / step);
  }
  derived.resize(std::min(derived.size(), length));
  for (std::vector<double> row; derived.size() < length; row.clear()) {
    for (const auto& [values, step] : inputs) row.push_back((*values)[derived.size() * step]);
    try {
      derived.push_back(formula.evaluate(row));
    } catch (const Error&) {
      derived.push_back(NAN);
    }
  }
  return derived;
}

std::string MetricReader::problem(size_t metric) const {
  std::string problem;
  for (size_t source = 0; source < readers_.size(); ++source) {
    const std::vector<size_t>& metrics = plan_->sources[source].metrics;
    const size_t place = std::ranges::find(metrics, metric) - metrics.begin();
    if (place == metrics.size()) continue;
    const SeriesReader& reader = readers_[source];
    if (reader.tally(place).count() > 0) return reader.problem(place);
    if (!reader.problem(place).empty()) problem = reader.problem(place);
    if (!reader.has_file() && problem.empty()) {
      problem =
          fmt::format("there is no file '{}' in the task's folder", plan_->sources[source].file);
    }
  }
  return problem;
}

MetricValues MetricReader::values() const {
  MetricValues values{.specs = plan_->digest};
  for (size_t metric = 0; metric < plan_->specs.size(); ++metric) {
    if (!plan_->formulas.contains(metric)) add_found(metric, values);
  }
  for (const auto& [metric, formula] : plan_->formulas) add_derived(metric, values);
  return values;
}

void MetricReader::add_found(size_t metric, MetricValues& values) const {
  const MetricSpec& spec = plan_->specs[metric];
  const Tally& all = tally(metric);
  const std::string trouble = problem(metric);
  if (!trouble.empty()) values.problems.push_back(fmt::format("{}: {}", spec.name, trouble));
  const auto value = all.count() == 0 && !trouble.empty() ? std::nullopt : all.reduce(spec.reduce);
  if (!value) return;
  MetricValue& found = values.found.emplace_back(MetricValue{spec.name, *value});
  if (spec.reduce == Reduce::kCount) return;
  found.latest = all.reduce(Reduce::kLast).value_or(*value);
  if (!spec.goal) return;
  found.best = all.reduce(spec.goal == Goal::kMin ? Reduce::kMin : Reduce::kMax).value_or(*value);
}

void MetricReader::add_derived(size_t metric, MetricValues& values) const {
  const std::string& name = plan_->specs[metric].name;
  const Formula& formula = plan_->formulas.at(metric);
  try {
    std::vector<double> inputs;
    for (const size_t input : formula.inputs()) {
      const auto value = values.find(plan_->specs[input].name);
      if (!value) throw Error(fmt::format("'{}' is missing", plan_->specs[input].name));
      inputs.push_back(*value);
    }
    values.found.push_back({name, formula.evaluate(inputs)});
  } catch (const Error& error) {
    values.problems.push_back(fmt::format("{}: {}", name, error.what()));
  }
}

}  // namespace muster
