#include "probe/task_metrics.h"

#include <algorithm>

#include <fmt/core.h>

#include "model/campaign.h"
#include "os/path.h"

namespace muster {
namespace {

constexpr size_t kMostPlans = 256;

}  // namespace

MetricPlan::MetricPlan(std::vector<MetricSpec> metrics)
    : specs(std::move(metrics)), digest(digest_of(specs)) {
  std::map<std::string, std::vector<size_t>> by_file;
  for (size_t i = 0; i < specs.size(); ++i) by_file[specs[i].file].push_back(i);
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
  auto& plan = plans_[digest_of(metrics)];
  if (!plan) plan = std::make_shared<MetricPlan>(metrics);
  return plan;
}

MetricReader::MetricReader(std::shared_ptr<const MetricPlan> plan, const std::string& dir)
    : plan_(std::move(plan)) {
  for (const MetricPlan::Source& source : plan_->sources) {
    readers_.emplace_back(source.patterns, source.metrics.size(), os::join_path(dir, source.file),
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

// The source before stderr is stdout, with the same metrics.
bool MetricReader::is_needed(size_t source) const {
  const std::vector<size_t>& metrics = plan_->sources[source].metrics;
  if (source == 0 || plan_->sources[source - 1].metrics != metrics) return true;
  for (size_t i = 0; i < metrics.size(); ++i) {
    if (readers_[source - 1].series(i).empty()) return true;
  }
  return false;
}

const std::vector<double>& MetricReader::series(size_t metric) const {
  static const std::vector<double> none;
  for (size_t source = 0; source < readers_.size(); ++source) {
    const std::vector<size_t>& metrics = plan_->sources[source].metrics;
    const size_t place = std::ranges::find(metrics, metric) - metrics.begin();
    if (place < metrics.size() && !readers_[source].series(place).empty()) {
      return readers_[source].series(place);
    }
  }
  return none;
}

const std::vector<double>& MetricReader::series(std::string_view name) const {
  return series(std::ranges::find(plan_->specs, name, &MetricSpec::name) - plan_->specs.begin());
}

std::string MetricReader::problem(size_t metric) const {
  std::string problem;
  for (size_t source = 0; source < readers_.size(); ++source) {
    const std::vector<size_t>& metrics = plan_->sources[source].metrics;
    const size_t place = std::ranges::find(metrics, metric) - metrics.begin();
    if (place == metrics.size()) continue;
    const SeriesReader& reader = readers_[source];
    if (!reader.series(place).empty()) return reader.problem(place);
    if (!reader.problem(place).empty()) problem = reader.problem(place);
    if (!reader.has_file() && problem.empty()) {
      problem =
          fmt::format("there is no file '{}' in the task's folder", plan_->sources[source].file);
    }
  }
  return problem;
}

MetricValues MetricReader::values() const {
  MetricValues result{.specs = plan_->digest};
  for (size_t metric = 0; metric < plan_->specs.size(); ++metric) {
    const MetricSpec& spec = plan_->specs[metric];
    const std::vector<double>& values = series(metric);
    const std::string trouble = problem(metric);
    if (!trouble.empty()) result.problems.push_back(fmt::format("{}: {}", spec.name, trouble));
    const auto value =
        values.empty() && !trouble.empty() ? std::nullopt : reduce(values, spec.reduce);
    if (!value) continue;
    MetricValue& found = result.found.emplace_back(MetricValue{spec.name, *value});
    if (values.empty() || spec.reduce == Reduce::kCount) continue;
    found.latest = values.back();
    found.best =
        reduce(values, spec.goal == Goal::kMin ? Reduce::kMin : Reduce::kMax).value_or(*value);
  }
  return result;
}

}  // namespace muster
