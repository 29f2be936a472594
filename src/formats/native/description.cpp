#include "formats/native/description.h"

#include <algorithm>
#include <iterator>

namespace muster::native {

std::vector<const Text*> ParamSpec::texts() const {
  std::vector<const Text*> all;
  for (const Literal& value : values) value.collect_texts(all);
  return all;
}

const ParamSpec* find_param(const std::vector<ParamSpec>& params, std::string_view name) {
  const auto found = std::ranges::find(params, name, &ParamSpec::name);
  return found != params.end() ? &*found : nullptr;
}

std::vector<const Text*> MetricTexts::texts() const {
  std::vector<const Text*> all;
  for (const auto* text : {&pattern, &json, &file, &unit, &reduce, &goal}) {
    if (*text) all.push_back(&**text);
  }
  return all;
}

std::vector<const Text*> StepSpec::command_texts() const {
  std::vector<const Text*> all;
  if (script) all.push_back(&*script);
  if (cwd) all.push_back(&*cwd);
  if (image) all.push_back(&*image);
  for (const auto* texts : {&argv, &setup, &inputs, &mounts}) {
    for (const Text& text : *texts) all.push_back(&text);
  }
  for (const auto& [variable, text] : env) all.push_back(&text);
  for (const auto& [place, settings] : place_settings) {
    for (const auto& [key, text] : settings) all.push_back(&text);
  }
  return all;
}

std::vector<const Text*> StepSpec::kind_texts() const {
  std::vector<const Text*> all;
  for (const auto& [key, text] : kind_settings) all.push_back(&text);
  for (const MetricTexts& metric : metrics)
    std::ranges::copy(metric.texts(), std::back_inserter(all));
  return all;
}

bool StepSpec::has_metric(std::string_view metric) const {
  return std::ranges::any_of(metrics,
                             [&](const MetricTexts& texts) { return texts.name.text == metric; });
}

ParamList Description::all_params() const {
  ParamList all;
  for (const ParamSpec& param : params) all.push_back(&param);
  for (const StepSpec& step : steps) {
    for (const ParamSpec& param : step.params) all.push_back(&param);
  }
  return all;
}

std::optional<StepIndex> Description::find_step(std::string_view step) const {
  for (StepIndex index = 0; index < steps.size(); ++index) {
    if (steps[index].name.text == step) return index;
  }
  return std::nullopt;
}

}  // namespace muster::native
