#include "formats/native/description.h"

#include <algorithm>
#include <iterator>

namespace muster::native {

std::vector<const Text*> ParamSpec::texts() const {
  std::vector<const Text*> all;
  for (const Literal& value : values) value.collect_texts(all);
  if (when) all.push_back(&*when);
  return all;
}

const ParamSpec* find_param(const std::vector<ParamSpec>& params, std::string_view name) {
  const auto found = std::ranges::find(params, name, &ParamSpec::name);
  return found != params.end() ? &*found : nullptr;
}

std::vector<const Text*> MetricTexts::texts() const {
  std::vector<const Text*> all;
  for (const auto* text : {&pattern, &json, &logged, &file, &unit, &reduce, &goal}) {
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

std::vector<python::Reference> Description::references_in(const Text& text) const {
  std::vector<python::Reference> references = text.references();
  const auto dotted_start = [&](std::string_view path) {
    const auto found = std::ranges::find_if(
        dotted_names, [&](const std::string& dotted) { return is_within(path, dotted); });
    return found != dotted_names.end() ? *found : "";
  };
  for (python::Reference& reference : references) {
    if (reference.attribute.empty()) continue;
    const std::string_view path = reference.path;
    if (std::string dotted = dotted_start(path); !dotted.empty()) {
      const std::string_view rest = path.substr(std::min(dotted.size() + 1, path.size()));
      reference.attribute = rest.substr(0, rest.find('.'));
      reference.name = std::move(dotted);
      reference.length = reference.path_length;
    } else if (dotted = dotted_start(path.substr(reference.name.size() + 1));
               !dotted.empty() && find_step(reference.name)) {
      reference.attribute = std::move(dotted);
      reference.length = reference.path_length;
    }
  }
  return references;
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
