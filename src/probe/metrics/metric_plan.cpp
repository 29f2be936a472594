#include "probe/metrics/metric_plan.h"

#include <algorithm>

#include "model/campaign.h"

namespace muster {
namespace {

constexpr size_t kMostPlans = 256;

std::vector<MetricPlan::Source> sources_of(const std::vector<MetricSpec>& specs) {
  std::map<std::string, std::vector<size_t>> by_file;
  for (size_t i = 0; i < specs.size(); ++i) {
    if (specs[i].formula.empty() && specs[i].logged.empty()) by_file[specs[i].file].push_back(i);
  }
  std::vector<MetricPlan::Source> sources;
  for (const auto& [file, places] : by_file) {
    std::vector<MetricSpec> group;
    for (const size_t place : places) group.push_back(specs[place]);
    const MetricPatterns patterns(group);
    using enum SeriesReader::Origin;
    const auto origin = !file.empty() ? kFile : group.front().spans_attempts ? kEveryLog : kLog;
    sources.push_back({file.empty() ? "stdout.log" : file, places, patterns, origin});
    if (file.empty()) sources.push_back({"stderr.log", places, patterns, origin});
  }
  return sources;
}

}  // namespace

MetricPlan::MetricPlan(std::vector<MetricSpec> metrics)
    : specs(std::move(metrics)),
      digest(digest_of(specs)),
      is_judged(std::ranges::any_of(specs, &MetricSpec::is_judged)),
      is_whole(specs.size()),
      sources(sources_of(specs)) {
  const bool has_logged =
      std::ranges::any_of(specs, [](const auto& spec) { return !spec.logged.empty(); });
  for (size_t i = 0; i < specs.size(); ++i) {
    const MetricSpec& spec = specs[i];
    if (spec.is_judged || spec.reduce == Reduce::kMedian || !spec.at.empty() ||
        (is_judged && spec.logged.empty()))
      is_whole[i] = true;
    if (place_of(spec.at) < specs.size()) is_whole[place_of(spec.at)] = true;
    if (!spec.at.empty() && place_of(spec.at) == specs.size()) whole_logged.push_back(spec.at);
    if (!spec.logged.empty()) searches[spec.file] = {spec.file, spec.has_own_file};
    if (!spec.formula.empty()) formulas.try_emplace(i, spec.formula, specs);
  }
  // From the last, since a formula may use those above it. Logged values are paired by their steps.
  for (auto formula = formulas.rbegin(); formula != formulas.rend(); ++formula) {
    for (const size_t input : formula->second.inputs())
      is_whole[input] = is_whole[input] || is_whole[formula->first] || has_logged;
  }
  for (size_t i = 0; i < specs.size(); ++i) {
    if (is_whole[i] && !specs[i].logged.empty()) whole_logged.push_back(specs[i].logged);
  }
}

size_t MetricPlan::place_of(std::string_view name) const {
  return std::ranges::find(specs, name, &MetricSpec::name) - specs.begin();
}

std::shared_ptr<const MetricPlan> MetricPlans::plan_for(const std::vector<MetricSpec>& metrics) {
  if (plans_.size() > kMostPlans) plans_.clear();  // Every task may have patterns of its own.
  Digester key;
  key.add(digest_of(metrics, true));
  for (const MetricSpec& metric : metrics) key.add(metric.is_judged ? "judged" : "");
  auto& plan = plans_[key.value()];
  if (!plan) plan = std::make_shared<MetricPlan>(metrics);
  return plan;
}

}  // namespace muster
